#include "runtime/traced/reduce_scan_kernels.hpp"

#include "trace/types.hpp"

#include <hotkern/trace/control.hpp>
#include <hotkern/trace/math.hpp>

#include <fmt/core.h>

#include <vector>

namespace hotkern::runtime {

namespace {

class PassRecorder {
public:
    PassRecorder(const PassKernel &kernel, detail::Refs arguments)
        : kernel_(kernel), type_(*detail::erase(kernel.identity).type), local_(static_cast<int>(kernel.shape.local)),
          inputs_(arguments.first(arguments.size() - 3)), out_(arguments[inputs_.size()]),
          carries_(arguments[inputs_.size() + 1]), count_(as_index(Expr(arguments.back()))),
          identity_(cast(type_, {type_, detail::erase(kernel.identity).data, kernel.where})) {}

    void reduce() const {
        const int lanes = kernel_.shape.lanes;
        const auto tile = static_cast<int>(kernel_.shape.tile());
        const Expr tiles = count_ / tile;
        const Expr share = (tiles + group_count() - 1) / group_count();
        Var total = identity_;
        for (const Expr t : range(group_id() * share, hotkern::min(group_id() * share + share, tiles))) {
            // All of a round's loads are in flight together, and pairwise sums keep rounding errors small.
            std::vector<Expr> values;
            for (int item = 0; item != kernel_.shape.items; ++item)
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

    void scan() const {
        const int items = kernel_.shape.items;
        const auto tile = static_cast<int>(kernel_.shape.tile());
        const Expr share = ((count_ + (tile - 1)) / tile + group_count() - 1) / group_count() * tile;
        const Expr end = hotkern::min(group_id() * share + share, count_);
        const ArrayRef stage = shared(type_, tile);
        const ArrayRef sums = shared(type_, local_);
        Var carry = kernel_.shape.has_carries ? Expr(carries_[group_id()]) : identity_;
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
            if (kernel_.shape.step != PassKind::total)
                write_tile(stage, run,
                           select(
                               id_ > 0, [&] { return combine(carry, sums[id_ - 1]); }, [&] { return Expr(carry); }),
                           base, end);
            carry = combine(carry, sums[local_ - 1]);
            barrier();
        }
        if (kernel_.shape.step == PassKind::total)
            if_(id_ == 0, [&] { write(group_id(), carry); });
    }

private:
    /// Converts as an assignment does, and blames the user's line for what does not fit.
    Expr fitted(detail::Ref value) const {
        detail::Builder &builder = detail::builder(kernel_.where);
        return Expr(builder.read(builder.variable(type_, value)));
    }

    /// As `fitted`, for a value that is to be combined, of which nothing may be cut off.
    Expr whole(detail::Ref value) const {
        const Expr converted = fitted(value);
        const detail::Builder &builder = detail::builder();
        if (const Type &given = builder.type(value); !builder.is_weak(value) && is_narrower(type_, given))
            builder.fail(fmt::format("the values are {0}, but they would be combined as {1}, the identity's type. Give "
                                     "the identity as {0}, or cast the values",
                                     to_string(given), to_string(type_)));
        return converted;
    }

    void write(const Expr &index, const Expr &value) const {
        out_[{index, kernel_.where}] = Operand(value, kernel_.where);
    }

    Expr combine(const Expr &a, const Expr &b) const {
        detail::builder(kernel_.where);
        return fitted(kernel_.combine(a.ref(), b.ref()));
    }

    Expr combine_all(std::span<const Expr> values) const {
        if (values.size() == 1)
            return values[0];
        const Expr first = combine_all(values.first(values.size() / 2));
        return combine(first, combine_all(values.subspan(values.size() / 2)));
    }

    /// Appends the values at `index`, which counts in units of `lanes`.
    void load(const Expr &index, int lanes, std::vector<Expr> &values) const {
        std::vector<detail::Ref> loaded(inputs_.begin(), inputs_.end());
        std::vector<std::size_t> arrays;
        for (std::size_t input = 0; input != loaded.size(); ++input)
            if (loaded[input] && detail::builder().kind(loaded[input]) == detail::RefKind::array) {
                const ArrayRef array(loaded[input]);
                loaded[input] = (lanes == 1 ? array : array.as(type_of(array.type().scalar, lanes)))[index].ref();
                arrays.push_back(input);
            }
        for (int lane = 0; lane != lanes; ++lane) {
            std::vector<detail::Ref> items = loaded;
            if (lanes != 1)
                for (const std::size_t input : arrays)
                    items[input] = Expr(loaded[input])[lane].ref();
            detail::builder(kernel_.where);
            values.push_back(whole(kernel_.transform(items)));
        }
    }

    Expr value_at(const Expr &index) const {
        std::vector<Expr> values;
        load(index, 1, values);
        return values[0];
    }

    /// Leaves in `sums[i]` the work-items' values up to and including the i-th.
    void scan_group(const ArrayRef &sums, const Expr &own) const {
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

    void write_tile(const ArrayRef &stage, const std::vector<Expr> &run, const Expr &before, const Expr &base,
                    const Expr &end) const {
        const int items = kernel_.shape.items;
        // Last to first: PoCL 7.1 reads the stage again for `run`, so what that came from must be overwritten last.
        for (int item = items - 1; item >= 0; --item) {
            const std::size_t taken = item + (kernel_.shape.step == PassKind::inclusive ? 1U : 0U);
            stage[id_ * items + item] = taken == 0 ? before : combine(before, run[taken]);
        }
        barrier();
        for (int item = 0; item != items; ++item) {
            const Expr slot = item * local_ + id_;
            if_(base + slot < end, [&] { write(base + slot, stage[slot]); });
        }
    }

    const PassKernel &kernel_;
    const Type &type_;
    int local_;
    detail::Refs inputs_;
    ArrayRef out_;
    ArrayRef carries_;
    Expr count_;
    Expr identity_;
    Expr id_ = local_id();
};

} // namespace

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

void PassKernel::record(detail::Refs arguments) const {
    const PassRecorder recorder(*this, arguments);
    if (shape.step == PassKind::reduce)
        recorder.reduce();
    else
        recorder.scan();
}

} // namespace hotkern::runtime
