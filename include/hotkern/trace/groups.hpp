#pragma once

#include <hotkern/trace/operators.hpp>

#include <type_traits>

// What the work-items of a sub-group or a group do together. A sub-group is 32 work-items that follow each other in
// their group, with x running fastest, on every device. A group's last one may have fewer.
//
// Each operation acts on the work-items that reach it, so it may stand in any branch or loop, and after a return.

namespace hotkern {

namespace detail {

using Combination = Callback<Expr(const Expr &, const Expr &)>;

HOTKERN_API Expr collective(Collective what, const Operand &value, Combination combine, Ref initial = {});

template <class F>
concept CombiningFunction = std::is_invocable_r_v<Expr, const F &, const Expr &, const Expr &>;

} // namespace detail

/// The number of work-items in a whole sub-group. The host knows it.
constexpr int sub_group_size() {
    return 32;
}

#define HOTKERN_DETAIL_SUB_GROUP(name)                                                                                 \
    inline Expr name(SourceLocation at = SourceLocation::here()) {                                                     \
        return Expr(detail::builder(at).work_item(detail::WorkItem::name, 0));                                         \
    }

/// The index of the work-item's sub-group in its group.
HOTKERN_DETAIL_SUB_GROUP(sub_group_id)
/// The work-item's index in its sub-group, from 0 to 31.
HOTKERN_DETAIL_SUB_GROUP(sub_group_local_id)
/// The number of sub-groups in a group.
HOTKERN_DETAIL_SUB_GROUP(sub_group_count)

// Shuffles take values of any type. Where the source is not there, a work-item gets its own value.
#define HOTKERN_DETAIL_SHUFFLE(name, how, operand)                                                                     \
    inline Expr name(const Operand &value, const Operand &operand) {                                                   \
        return Expr(detail::builder(value.where).shuffle(detail::Shuffle::how, value.ref, (operand).ref));             \
    }

/// The value of the sub-group's work-item `source`, which is taken modulo 32.
HOTKERN_DETAIL_SHUFFLE(shuffle, from, source)
/// The value of the work-item that is `distance` before this one in the sub-group.
HOTKERN_DETAIL_SHUFFLE(shuffle_up, up, distance)
/// The value of the work-item that is `distance` after this one in the sub-group.
HOTKERN_DETAIL_SHUFFLE(shuffle_down, down, distance)
/// The value of the work-item whose index in the sub-group differs from this one's in the bits of `mask`.
HOTKERN_DETAIL_SHUFFLE(shuffle_xor, butterfly, mask)

/// 32 bits, with one set for each work-item of the sub-group for which the condition holds.
inline Expr ballot(const Operand &condition) {
    return Expr(detail::builder(condition.where).collective(detail::Collective::ballot, condition.ref));
}

#define HOTKERN_DETAIL_VOTE(name, is_group, needs_all)                                                                 \
    inline Expr name(const Operand &condition) {                                                                       \
        return Expr(detail::builder(condition.where).vote(is_group, needs_all, condition.ref));                        \
    }

/// Whether the condition holds for any work-item of the sub-group.
HOTKERN_DETAIL_VOTE(sub_group_any, false, false)
/// Whether the condition holds for all work-items of the sub-group.
HOTKERN_DETAIL_VOTE(sub_group_all, false, true)
/// Whether the condition holds for any work-item of the group.
HOTKERN_DETAIL_VOTE(group_any, true, false)
/// Whether the condition holds for all work-items of the group.
HOTKERN_DETAIL_VOTE(group_all, true, true)

// Narrow numbers are promoted first, and vectors are combined lane by lane.
#define HOTKERN_DETAIL_COMBINING(name)                                                                                 \
    inline Expr name(const Operand &value, Combine op = Combine::add) {                                                \
        return Expr(detail::builder(value.where).collective(detail::Collective::name, value.ref, op));                 \
    }

/// Combines the values of the sub-group. Each work-item gets the result.
HOTKERN_DETAIL_COMBINING(sub_group_reduce)
/// Combines the values of the sub-group up to and including this work-item's.
HOTKERN_DETAIL_COMBINING(sub_group_inclusive_scan)
/// Combines the values of the sub-group before this work-item's. The first gets the operation's identity.
HOTKERN_DETAIL_COMBINING(sub_group_exclusive_scan)
/// Combines the values of the group. Each work-item gets the result.
HOTKERN_DETAIL_COMBINING(group_reduce)
/// Combines the values of the group up to and including this work-item's.
HOTKERN_DETAIL_COMBINING(group_inclusive_scan)
/// Combines the values of the group before this work-item's. The first gets the operation's identity.
HOTKERN_DETAIL_COMBINING(group_exclusive_scan)

/// A reduction of values of any type by an associative function. It gets the earlier work-items' value first.
template <detail::CombiningFunction Function>
Expr sub_group_reduce(const Operand &value, const Function &combine) {
    return detail::collective(detail::Collective::sub_group_reduce, value, combine);
}

/// An inclusive scan by an associative function.
template <detail::CombiningFunction Function>
Expr sub_group_inclusive_scan(const Operand &value, const Function &combine) {
    return detail::collective(detail::Collective::sub_group_inclusive_scan, value, combine);
}

/// An exclusive scan by an associative function, which starts from `initial`.
template <detail::CombiningFunction Function>
Expr sub_group_exclusive_scan(const Operand &value, const Function &combine, const Operand &initial) {
    return detail::collective(detail::Collective::sub_group_exclusive_scan, value, combine, initial.ref);
}

/// A reduction of values of any type by an associative function. It gets the earlier work-items' value first.
template <detail::CombiningFunction Function>
Expr group_reduce(const Operand &value, const Function &combine) {
    return detail::collective(detail::Collective::group_reduce, value, combine);
}

/// An inclusive scan by an associative function.
template <detail::CombiningFunction Function>
Expr group_inclusive_scan(const Operand &value, const Function &combine) {
    return detail::collective(detail::Collective::group_inclusive_scan, value, combine);
}

/// An exclusive scan by an associative function, which starts from `initial`.
template <detail::CombiningFunction Function>
Expr group_exclusive_scan(const Operand &value, const Function &combine, const Operand &initial) {
    return detail::collective(detail::Collective::group_exclusive_scan, value, combine, initial.ref);
}

#undef HOTKERN_DETAIL_COMBINING
#undef HOTKERN_DETAIL_SHUFFLE
#undef HOTKERN_DETAIL_SUB_GROUP
#undef HOTKERN_DETAIL_VOTE

/// Waits for the sub-group, and makes its writes so far visible within it.
inline void sub_group_barrier(SourceLocation at = SourceLocation::here()) {
    detail::builder(at).collective(detail::Collective::sub_group_barrier, {});
}

/// The whole device sees this work-item's earlier reads and writes before its later ones. It waits for nobody.
inline void fence(SourceLocation at = SourceLocation::here()) {
    detail::builder(at).fence(true);
}

/// The same as seen from the work-item's group, which is cheaper.
inline void group_fence(SourceLocation at = SourceLocation::here()) {
    detail::builder(at).fence(false);
}

} // namespace hotkern
