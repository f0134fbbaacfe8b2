// The Builder's operations of sub-groups and groups.

#include "trace/draft.hpp"
#include "trace/types.hpp"

#include <fmt/core.h>

#include <vector>

namespace hotkern::detail {

using trace::Draft;
using trace::Id;
using trace::Op;

namespace {

/// No device has a larger group than this many sub-groups.
constexpr std::size_t max_sub_groups = 256;

Id add_collective(Draft &draft, Collective what, const Type *result, std::initializer_list<Id> operands,
                  Combine op = {}) {
    draft.graph.has_barrier = draft.graph.has_collective = true;
    draft.note_effect();
    return draft.add({Op::collective, result, static_cast<std::uint64_t>(op), static_cast<std::uint8_t>(what)},
                     operands);
}

void append_parts(Draft &draft, Id id, std::vector<Id> &parts, const Member &member, unsigned axis) {
    if (axis == trace::rank_of(member))
        return parts.push_back(id);
    for (std::uint32_t index = 0; index != member.extents[axis]; ++index)
        append_parts(draft, draft.subscript(id, draft.constant(Scalar::i32, index)), parts, member, axis + 1);
}

/// The lanes or members of a value, as `compose` takes them.
std::vector<Id> parts_of(Draft &draft, Id whole) {
    const Type &type = draft.type(whole);
    std::vector<Id> parts;
    for (std::size_t index = 0; trace::has_lanes(type) && index != type.lanes; ++index)
        parts.push_back(draft.lane(whole, index));
    for (std::uint32_t index = 0; index != type.member_count; ++index)
        append_parts(draft, draft.member(whole, index), parts, type.members[index], 0);
    return parts;
}

/// A source that is not from 0 to 31 gives the work-item's own value.
Id shuffled(Draft &draft, Id value, Id source) {
    const Type &type = draft.type(value);
    if (!trace::is_scalar(type)) {
        std::vector<Id> parts = parts_of(draft, value);
        for (Id &part : parts)
            part = shuffled(draft, part, source);
        return draft.compose(type, parts);
    }
    if (type.size >= 4)
        return add_collective(draft, Collective::shuffle, &type, {value, source});
    const bool is_half = trace::is_half(type.scalar);
    const Id word =
        draft.cast(Scalar::u32, is_half ? draft.add({Op::bit_cast, &type_of(Scalar::u16)}, {value}) : value);
    const Id found = shuffled(draft, word, source);
    return is_half ? draft.add({Op::bit_cast, &type}, {draft.cast(Scalar::u16, found)}) : draft.cast(type, found);
}

Id combined(Draft &draft, Collective what, Combine op, Id value) {
    const Type &given = draft.type(value);
    if (given.kind == TypeKind::structure || (given.kind == TypeKind::complex && op != Combine::add))
        draft.fail(
            fmt::format("{} cannot be combined in this way. Give a function of two such values", to_string(given)));
    if (trace::has_lanes(given)) {
        std::vector<Id> parts = parts_of(draft, value);
        for (Id &part : parts)
            part = combined(draft, what, op, part);
        return draft.recompose(given, parts);
    }
    if (op >= Combine::bit_and && trace::is_floating(given.scalar))
        draft.fail(fmt::format("a bitwise operation takes integers, not {}", to_string(given)));
    // Integers are added and multiplied without their signs, so that they wrap in whichever order.
    const Type &result = type_of(trace::promoted(given.scalar));
    const bool keeps_type = trace::is_floating(result.scalar) || op == Combine::min || op == Combine::max;
    const Type &type = keeps_type ? result : type_of(trace::unsigned_of_size(result.size));
    return draft.cast(result, add_collective(draft, what, &type, {draft.cast(type, draft.cast(result, value))}, op));
}

/// A reduction or scan with the user's function. It asks nothing of the work-items that do not get here.
class CustomScan {
public:
    CustomScan(Builder &builder, Refs values, const Builder::Combiner &combine) : in_(builder), combine_(combine) {
        for (const Ref value : values)
            own_.push_back(in_.variable(in_.type(value), value));
        lanes_ = in_.collective(Collective::ballot, number(1));
        lane_ = in_.work_item(WorkItem::sub_group_local_id, 0);
        const Ref lower = in_.apply(Operator::bit_not, in_.apply(Operator::shift_left, all_lanes(), lane_));
        previous_ = highest(in_.apply(Operator::bit_and, lanes_, lower));

        // Each round doubles the run that `own_` covers. `before` is the work-item that has the run before it.
        const Ref before = in_.variable(type_of(Scalar::i32), previous_);
        in_.begin_range(number(0), number(5), number(1));
        const std::vector<Ref> others = from_lane(own_, before);
        const Ref further = in_.shuffle(Shuffle::from, before, before);
        in_.begin_if(in_.apply(Operator::greater_equal, before, number(0)));
        assign(own_, combine_(others, read(own_)));
        in_.assign(before, further);
        in_.end();
        in_.end();
    }

    std::vector<Ref> result(Collective what, Refs initial) {
        const bool is_exclusive =
            what == Collective::sub_group_exclusive_scan || what == Collective::group_exclusive_scan;
        const bool reduces = what == Collective::sub_group_reduce || what == Collective::group_reduce;
        if (what == Collective::sub_group_reduce)
            return from_lane(own_, highest(lanes_));
        const std::vector<Ref> nearer = is_exclusive ? from_lane(own_, previous_) : read(own_);
        std::vector<Ref> total;
        total.reserve(own_.size());
        for (std::size_t part = 0; part != own_.size(); ++part)
            total.push_back(in_.variable(in_.type(own_[part]), is_exclusive ? initial[part] : Ref{}));
        const Ref has_total = in_.variable(type_of(Scalar::boolean), number(is_exclusive));
        const auto append = [&](Refs values) {
            in_.begin_if(has_total);
            assign(total, combine_(read(total), values));
            in_.begin_else();
            assign(total, values);
            in_.end();
            in_.assign(has_total, number(1));
        };
        if (what >= Collective::group_any)
            append_sub_groups(reduces, append);
        if (!reduces) {
            in_.begin_if(is_exclusive ? in_.apply(Operator::greater_equal, previous_, number(0)) : number(1));
            append(nearer);
            in_.end();
        }
        return read(total);
    }

private:
    Ref number(int value) const { return in_.integer(value); }
    Ref all_lanes() const { return in_.cast(type_of(Scalar::u32), number(-1)); }

    /// The highest bit that is set, or -1.
    Ref highest(Ref bits) const { return in_.apply(Operator::subtract, number(31), in_.math("clz", {&bits, 1})); }

    std::vector<Ref> read(std::vector<Ref> places) const {
        for (Ref &place : places)
            place = in_.read(place);
        return places;
    }

    std::vector<Ref> from_lane(std::vector<Ref> values, Ref lane) const {
        for (Ref &value : values)
            value = in_.shuffle(Shuffle::from, value, lane);
        return values;
    }

    void assign(Refs places, Refs values) const {
        if (values.size() != places.size())
            in_.fail(
                fmt::format("this function must give {} values, as it takes, not {}", places.size(), values.size()));
        std::vector<Ref> now = read({values.begin(), values.end()});
        for (std::size_t part = 0; part != places.size(); ++part)
            in_.assign(places[part], now[part]);
    }

    /// Gives `append` the totals of all sub-groups that are here, or of those before this one.
    void append_sub_groups(bool takes_all, Callback<void(Refs)> append) const {
        const Ref is_last = in_.apply(Operator::equal, lane_, highest(lanes_));
        const Ref slot = in_.collective(Collective::group_exclusive_scan, is_last);
        std::vector<Ref> totals;
        totals.reserve(own_.size());
        for (const Ref part : own_)
            totals.push_back(in_.array(Space::shared, in_.type(part), {&max_sub_groups, 1}));
        const auto at = [&](Ref index) {
            std::vector<Ref> places = totals;
            for (Ref &place : places)
                place = in_.flat_element(place, index);
            return places;
        };
        in_.begin_if(is_last);
        assign(at(slot), own_);
        in_.end();
        in_.barrier();
        const Ref count = takes_all ? in_.collective(Collective::group_reduce, is_last) : slot;
        append(read(at(in_.begin_range(number(0), count, number(1)))));
        in_.end();
        in_.barrier();
    }

    Builder &in_;
    const Builder::Combiner &combine_;
    std::vector<Ref> own_; ///< Variables, with the sub-group's values up to this work-item's
    Ref lanes_;            ///< A bit for each work-item of the sub-group that is here
    Ref lane_;
    Ref previous_; ///< The nearest of them before this one, or -1
};

} // namespace

Ref Builder::shuffle(Shuffle how, Ref value, Ref operand) {
    const Id moved = draft_.value(value);
    const Id given = draft_.value(operand);
    if (!trace::is_integer(draft_.type(given)))
        fail(fmt::format("a shuffle finds its source from an integer, not from {}", draft_.type_name(given)));
    const Id amount = draft_.cast(Scalar::u32, given);
    const Id source =
        how == Shuffle::from
            ? draft_.binary(Operator::bit_and, amount, draft_.constant(Scalar::u32, 31))
            : draft_.binary(how == Shuffle::up     ? Operator::subtract
                            : how == Shuffle::down ? Operator::add
                                                   : Operator::bit_xor,
                            draft_.cast(Scalar::u32, work_item(WorkItem::sub_group_local_id, 0).node), amount);
    return draft_.ref(shuffled(draft_, moved, draft_.cast(Scalar::i32, source)));
}

Ref Builder::collective(Collective what, Ref value, Combine op) {
    if (what == Collective::sub_group_barrier) {
        add_collective(draft_, what, nullptr, {});
        return {};
    }
    const Id id = draft_.value(value);
    if (what == Collective::ballot || what == Collective::group_any)
        return draft_.ref(add_collective(
            draft_, what, &type_of(what == Collective::ballot ? Scalar::u32 : Scalar::boolean), {draft_.truth(id)}));
    return draft_.ref(combined(draft_, what, op, id));
}

Ref Builder::vote(bool is_group, bool needs_all, Ref condition) {
    const Ref test = needs_all ? apply(Operator::logical_not, condition) : condition;
    const Ref any =
        cast(type_of(Scalar::boolean), collective(is_group ? Collective::group_any : Collective::ballot, test));
    return needs_all ? apply(Operator::logical_not, any) : any;
}

std::vector<Ref> Builder::collective(Collective what, Refs values, const Combiner &combine, Refs initial) {
    if ((what == Collective::sub_group_exclusive_scan || what == Collective::group_exclusive_scan) &&
        initial.size() != values.size())
        fail("an exclusive scan with a function of your own needs an initial value, which the first work-item gets");
    return CustomScan(*this, values, combine).result(what, initial);
}

void Builder::fence(bool is_for_device) {
    draft_.note_effect();
    draft_.add({Op::fence, nullptr, 0, is_for_device});
}

} // namespace hotkern::detail
