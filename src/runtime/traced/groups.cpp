// The compiled half of the C++ language's collective operations and runs.

#include <hotkern/trace/groups.hpp>
#include <hotkern/trace/memory.hpp>

#include <vector>

namespace hotkern {

namespace {

std::vector<detail::Ref> index_refs(Operands indices) {
    std::vector<detail::Ref> refs;
    refs.reserve(indices.size());
    for (const Operand &index : indices)
        refs.push_back(index.ref);
    return refs;
}

} // namespace

Expr detail::collective(Collective what, const Operand &value, Combination combine, Ref initial) {
    const auto on_refs = [&](Refs left, Refs right) {
        return std::vector{combine(Expr(left[0]), Expr(right[0])).ref()};
    };
    return Expr(builder(value.where).collective(what, {&value.ref, 1}, on_refs, {&initial, initial ? 1U : 0U})[0]);
}

std::vector<Expr> load(const ArrayRef &array, Operands indices, const ConstantExtent &count, const Operand &fill) {
    const std::vector<detail::Ref> refs =
        detail::builder(count.where).load_run(array.ref(), index_refs(indices), count.value, fill.ref);
    std::vector<Expr> values;
    values.reserve(refs.size());
    for (const detail::Ref ref : refs)
        values.emplace_back(ref);
    return values;
}

void store(const ArrayRef &array, Operands indices, const std::vector<Expr> &values, SourceLocation at) {
    std::vector<detail::Ref> refs;
    refs.reserve(values.size());
    for (const Expr &value : values)
        refs.push_back(value.ref());
    detail::builder(at).store_run(array.ref(), index_refs(indices), refs);
}

} // namespace hotkern
