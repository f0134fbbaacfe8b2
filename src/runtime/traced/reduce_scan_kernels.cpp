#include "runtime/traced/reduce_scan_kernels.hpp"

#include "runtime/traced/elements.hpp"
#include "trace/types.hpp"

#include <hotkern/trace/control.hpp>
#include <hotkern/trace/math.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace hotkern::runtime {

bool is_narrower(const Type &identity, const Type &values) {
    if (identity.kind == TypeKind::structure || values.kind == TypeKind::structure ||
        identity.scalar == Scalar::boolean)
        return false;
    if (trace::is_floating(identity.scalar) != trace::is_floating(values.scalar))
        return trace::is_floating(values.scalar);
    const std::size_t room = type_of(identity.scalar).size, needed = type_of(values.scalar).size;
    if (room != needed || identity.scalar == values.scalar || values.scalar == Scalar::boolean)
        return room < needed;
    return !trace::is_unsigned(identity.scalar);
}

PassRecorder::PassRecorder(const PassKernel &kernel, detail::Refs inputs, detail::Refs own)
    : kernel_(kernel), shape_(kernel.shape), type_(*detail::erase(kernel.identity).type),
      local_(static_cast<int>(shape_.local)), inputs_(inputs), own_(own), out_(own[0]),
      count_(number(shape_.step == PassKind::segments ? 6 : 2)),
      identity_(cast(type_, {type_, detail::erase(kernel.identity).data, kernel.where})) {}

void PassRecorder::record() const {
    switch (shape_.step) {
    case PassKind::reduce:
        return reduce();
    case PassKind::total:
    case PassKind::scan:
        return scan();
    case PassKind::look_back:
        return look_back();
    case PassKind::segments:
        return segments();
    }
}

void PassRecorder::reduce() const {
    const int lanes = shape_.lanes;
    const auto tile = static_cast<int>(shape_.tile());
    const Expr tiles = count_ / tile;
    const Expr share = (tiles + group_count() - 1) / group_count();
    Var total = identity_;
    for (const Expr t : range(group_id() * share, hotkern::min(group_id() * share + share, tiles))) {
        // All of a round's loads are in flight together, and pairwise sums keep rounding errors small.
        std::vector<Expr> values;
        for (int item = 0; item != shape_.items; ++item)
            load(t * (tile / lanes) + item * local_ + id_, lanes, values);
        total = combine(total, combine_all(values));
    }
    for (const Expr i : range(tiles * tile + global_id(), count_, global_size()))
        total = combine(total, value_at(i));

    const ArrayRef totals = shared(type_, local_);
    totals[id_] = total;
    for (int half = local_ / 2; half != 0; half /= 2) {
        barrier();
        if_(id_ < half, [&] { totals[id_] = combine(totals[id_], totals[id_ + half]); });
    }
    if_(id_ == 0, [&] { write(group_id(), totals[0]); });
}

void PassRecorder::segments() const {
    const Expr length = number(1), inner = shape_.is_last_axis ? Expr(1) : number(2), run = number(3),
               width = number(4), parts = number(5), id = global_id();
    const int lanes = shape_.lanes, round = shape_.items * lanes;
    Var total = identity_;
    if_(id < count_, [&] {
        const Expr first = id / inner / parts * length * inner + id % inner;
        const Expr begin = hotkern::min(id / inner % parts * run, length), end = hotkern::min(begin + run, length);
        const Expr rounds_end = end - (end - begin) % round;
        for (const Expr start : range(begin, rounds_end, round)) {
            std::vector<Expr> values;
            for (int item = 0; item != shape_.items; ++item) {
                const Expr position = start + item * lanes;
                load((first + start * inner) / lanes + item * inner, lanes, values, &position);
            }
            total = combine(total, combine_all(values));
        }
        for (const Expr position : range(rounds_end, end))
            total = combine(total, value_at(first + position * inner, &position));
    });

    if (shape_.is_last_axis && local_ != 1) {
        const ArrayRef totals = shared(type_, local_);
        totals[id_] = total;
        for (int distance = 1; distance != local_; distance *= 2) {
            barrier();
            if_(distance < width && id_ % (2 * distance) == 0,
                [&] { totals[id_] = combine(totals[id_], totals[id_ + distance]); });
        }
        total = totals[id_];
    }
    if_(id < count_ && (id & (width - 1)) == 0, [&] {
        const Expr result = total;
        write(id / width, shape_.output == PassOutput::position ? result["position"] : result);
    });
}

void PassRecorder::scan() const {
    const int items = shape_.items;
    const auto tile = static_cast<int>(shape_.tile());
    const Expr share = ((count_ + (tile - 1)) / tile + group_count() - 1) / group_count() * tile;
    const Expr end = hotkern::min(group_id() * share + share, count_);
    const ArrayRef stage = shared(type_, tile);
    const ArrayRef sums = shared(type_, local_);
    Var carry = shape_.has_carries ? Expr(ArrayRef(own_[1])[group_id()]) : identity_;
    for (const Expr base : range(group_id() * share, end, tile)) {
        // Neighbours read neighbours; then each work-item takes a run of its own from the stage.
        for (int item = 0; item != items; ++item) {
            const Expr slot = item * local_ + id_;
            stage[slot] = select(
                base + slot < end, [&] { return value_at(base + slot); }, [&] { return identity_; });
        }
        barrier();
        std::vector<Expr> run{identity_, stage[id_ * items]};
        for (int item = 1; item != items; ++item)
            run.push_back(combine(run.back(), stage[id_ * items + item]));
        scan_group(sums, run.back());
        if (shape_.step == PassKind::scan) {
            const Expr before = select(
                id_ > 0, [&] { return combine(carry, sums[id_ - 1]); }, [&] { return Expr(carry); });
            write_tile(stage, run, compacts() ? Expr(carry) : identity_, before, base, end);
        }
        carry = combine(carry, sums[local_ - 1]);
        barrier();
    }
    if (shape_.step == PassKind::total)
        if_(id_ == 0, [&] { write(group_id(), carry); });
}

/// Leaves in `sums[i]` the work-items' values up to and including the i-th.
void PassRecorder::scan_group(const ArrayRef &sums, const Expr &own) const {
    Var sum = own;
    sums[id_] = sum;
    barrier();
    for (int distance = 1; distance < local_; distance *= 2) {
        if_(id_ >= distance, [&] { sum = combine(sums[id_ - distance], sum); });
        barrier();
        sums[id_] = sum;
        barrier();
    }
}

void PassRecorder::write_tile(const ArrayRef &stage, const std::vector<Expr> &run, const Expr &carry,
                              const Expr &before, const Expr &base, const Expr &end) const {
    const int items = shape_.items;
    // Last to first: PoCL 7.1 reads the stage again for `run`, so what that came from must be overwritten last.
    for (int item = items - 1; item >= 0; --item) {
        const std::size_t taken = item + (shape_.output == PassOutput::exclusive ? 0U : 1U);
        stage[id_ * items + item] = taken == 0 ? before : combine(before, run[taken]);
    }
    barrier();
    for (int item = 0; item != items; ++item) {
        const Expr slot = item * local_ + id_;
        if_(base + slot < end, [&] {
            if (!compacts())
                return write(base + slot, stage[slot]);
            const Expr earlier = stage[hotkern::max(slot - 1, 0)];
            keep(base + slot, select(slot == 0, carry, earlier), stage[slot]);
        });
    }
}

Expr PassRecorder::combine(const Expr &a, const Expr &b) const {
    detail::builder(kernel_.where);
    return converted(type_, kernel_.call.combine(a.ref(), b.ref()), kernel_.where);
}

Expr PassRecorder::combine_all(std::span<const Expr> values) const {
    if (values.size() == 1)
        return values[0];
    const Expr first = combine_all(values.first(values.size() / 2));
    return combine(first, combine_all(values.subspan(values.size() / 2)));
}

Expr PassRecorder::transformed(detail::Refs items, const Expr *position) const {
    const detail::Builder &builder = detail::builder(kernel_.where);
    const detail::Ref value = shape_.is_on_totals ? items[0] : kernel_.call.transform(items);
    if (shape_.adds_position)
        return make(type_, {Expr(value), *position});
    const Expr result = converted(type_, value, kernel_.where);
    if (const Type &given = builder.type(value); !builder.is_weak(value) && is_narrower(type_, given))
        builder.fail(fmt::format("the values are {0}, but they would be combined as {1}, the identity's type. Give "
                                 "the identity as {0}, or cast the values",
                                 to_string(given), to_string(type_)));
    return result;
}

void PassRecorder::load(const Expr &index, int lanes, std::vector<Expr> &values, const Expr *position) const {
    const std::vector<std::vector<detail::Ref>> items = load_lanes(inputs_, index, lanes);
    for (int lane = 0; lane != lanes; ++lane) {
        const Expr own = shape_.adds_position ? *position + lane : index;
        values.push_back(transformed(items[lane], &own));
    }
}

Expr PassRecorder::value_at(const Expr &index, const Expr *position) const {
    std::vector<Expr> values;
    load(index, 1, values, position);
    return values[0];
}

void PassRecorder::write(const Expr &index, const Expr &value) const {
    out_[{index, kernel_.where}] = Operand(value, kernel_.where);
}

void PassRecorder::keep(const Expr &index, const Expr &before, const Expr &after) const {
    if_(before != after && before < out_.size(), [&] {
        const auto is_array = [](detail::Ref ref) {
            return ref && detail::builder().kind(ref) == detail::RefKind::array;
        };
        const ArrayRef first(*std::ranges::find_if(inputs_, is_array));
        write(before, shape_.output == PassOutput::kept_indices ? index : Expr(first[index]));
    });
    const ArrayRef kept(own_.back());
    if_(index == count_ - 1, [&] { kept[{0, kernel_.where}] = Operand(after, kernel_.where); });
}

Expr PassRecorder::number(std::size_t argument) const {
    return as_index(Expr(own_[argument]));
}

} // namespace hotkern::runtime
