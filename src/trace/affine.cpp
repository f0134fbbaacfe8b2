#include "trace/affine.hpp"

#include <algorithm>
#include <utility>

namespace hotkern::trace {

std::optional<std::int64_t> compute(Term::Kind operation, std::int64_t left, std::int64_t right) {
    std::int64_t result = 0;
    switch (operation) {
    case Term::Kind::add:
        return __builtin_add_overflow(left, right, &result) ? std::nullopt : std::optional(result);
    case Term::Kind::multiply:
        return __builtin_mul_overflow(left, right, &result) ? std::nullopt : std::optional(result);
    case Term::Kind::min:
        return std::min(left, right);
    case Term::Kind::max:
        return std::max(left, right);
    default:
        if (left < 0 || right <= 0)
            return std::nullopt;
        return operation == Term::Kind::divide ? left / right : left % right;
    }
}

TermId TermPool::intern(const Term &term) {
    const auto [found, is_new] = ids_.try_emplace(term, static_cast<TermId>(terms_.size()));
    if (is_new)
        terms_.push_back(term);
    return found->second;
}

TermId TermPool::apply(Term::Kind operation, TermId left, TermId right) {
    const auto is_constant = [&](TermId id) { return terms_[id].kind == Term::Kind::constant; };
    if (is_constant(left) && is_constant(right))
        if (const std::optional<std::int64_t> folded = compute(operation, terms_[left].value, terms_[right].value))
            return constant(*folded);
    if (operation == Term::Kind::add || operation == Term::Kind::multiply) {
        if (std::pair(is_constant(left), left) > std::pair(is_constant(right), right))
            std::swap(left, right);
        if (right == zero_term)
            return operation == Term::Kind::add ? left : zero_term;
        if (operation == Term::Kind::multiply && right == constant(1))
            return left;
    }
    return intern({operation, 0, left, right});
}

Affine TermPool::sum(const Affine &left, const Affine &right) {
    using enum detail::WorkItem;
    Affine result{apply(Term::Kind::add, left.base, right.base)};
    for (std::size_t id = 0; id != id_kinds; ++id)
        if (left.factors[id] != zero_term || right.factors[id] != zero_term)
            result.factors[id] = apply(Term::Kind::add, left.factors[id], right.factors[id]);

    // group_id * local_size + local_id is the global id without the launch's offset.
    for (std::uint32_t dimension = 0; dimension != 3; ++dimension) {
        TermId &global = result.factors[id_index(global_id, dimension)];
        TermId &local = result.factors[id_index(local_id, dimension)];
        TermId &group = result.factors[id_index(group_id, dimension)];
        if (local == zero_term || group != apply(Term::Kind::multiply, local, leaf(Term::Kind::local_size, dimension)))
            continue;
        const TermId offset = apply(Term::Kind::multiply, local, leaf(Term::Kind::offset, dimension));
        result.base = apply(Term::Kind::add, result.base, apply(Term::Kind::multiply, offset, constant(-1)));
        global = apply(Term::Kind::add, global, local);
        local = group = zero_term;
    }
    return result;
}

Affine TermPool::scaled(const Affine &value, TermId factor) {
    Affine result{apply(Term::Kind::multiply, value.base, factor)};
    for (std::size_t id = 0; id != id_kinds; ++id)
        if (value.factors[id] != zero_term)
            result.factors[id] = apply(Term::Kind::multiply, value.factors[id], factor);
    return result;
}

} // namespace hotkern::trace
