#pragma once

#include <hotkern/trace/operators.hpp>

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <vector>

// Arrays, atomics, and what a work-item knows of its launch.

namespace hotkern {

/// An array as a kernel sees it: an argument, or a shared or per-thread array. A copy names the same elements.
class HOTKERN_API ArrayRef {
public:
    /// @private
    explicit ArrayRef(detail::Ref array) noexcept;
    /// Another name for the same elements.
    ArrayRef(const ArrayRef &other) noexcept : ArrayRef(other.array_) {}
    /// Makes this a name for `other`'s elements. That happens on the host, while tracing, so a traced branch or loop
    /// must end with each ArrayRef from outside it as it was. Otherwise it throws TraceError.
    ArrayRef &operator=(const ArrayRef &other);

    /// The element at `index`, counted in row-major order, whatever the rank and the strides.
    Element operator[](const Operand &index) const;

    /// The element at one index for each axis.
    Element at(Operands indices) const;
    /// The one element of an array of rank 0.
    Element operator()() const { return at({}); }
    /// An element of an array of rank 1.
    Element operator()(const Operand &i) const { return at({i}); }
    /// An element of an array of rank 2.
    Element operator()(const Operand &i, const Operand &j) const { return at({i, j}); }
    /// An element of an array of rank 3.
    Element operator()(const Operand &i, const Operand &j, const Operand &k) const { return at({i, j, k}); }
    /// An element of an array of rank 4 or more.
    template <class... More>
    Element operator()(const Operand &i, const Operand &j, const Operand &k, const Operand &l,
                       const More &...more) const {
        return at({i, j, k, l, Operand(more, l.where)...});
    }

    /// The number of elements.
    Expr size() const { return Expr(detail::builder().size(array_)); }
    /// The extent of an axis.
    Expr shape(Size axis, SourceLocation at = SourceLocation::here()) const {
        return Expr(detail::builder(at).extent(array_, axis));
    }
    /// The distance between neighbours along an axis, in elements.
    Expr stride(Size axis, SourceLocation at = SourceLocation::here()) const {
        return Expr(detail::builder(at).stride(array_, axis));
    }

    /// The elements' type, which is known while tracing.
    const Type &type() const { return detail::builder().type(array_); }
    /// The number of axes, which is known while tracing.
    std::size_t rank() const { return detail::builder().rank(array_); }
    /// Whether the elements lie in row-major order with no gaps, which is known while tracing.
    bool is_contiguous() const { return detail::builder().is_contiguous(array_); }

    /// A contiguous argument as a row of a wider type, such as a vector, for which it must be aligned. Elements that
    /// do not fill one are left out.
    ArrayRef as(const Type &type, SourceLocation at = SourceLocation::here()) const {
        return ArrayRef(detail::builder(at).reinterpret(array_, type));
    }
    /// The same with the type as a template argument.
    template <class T>
    ArrayRef as(SourceLocation at = SourceLocation::here()) const {
        return as(type_of<T>(), at);
    }

    /// @private
    detail::Ref ref() const { return array_; }

private:
    detail::Ref array_;
    std::uint32_t block_; ///< Of the trace, in which this object was made
};

/// An extent of a shared or per-thread array, which must be known while tracing.
struct ConstantExtent {
    /// A host integer.
    template <AnyInteger T>
    ConstantExtent(T size, SourceLocation at = SourceLocation::here()) : value(Size(size)), where(at) {}
    /// A compile-time integer.
    template <class T, T Value>
    ConstantExtent(std::integral_constant<T, Value>, SourceLocation at = SourceLocation::here())
        : ConstantExtent(Value, at) {}
    /// Does not compile, since a traced value is not known on the host.
    template <detail::AnyTraced T>
    ConstantExtent(const T &) {
        static_assert(detail::never<T>, "hotkern: this size must be known on the host. Pass it as hk::constant(n), or "
                                        "pass the memory itself as hk::local<T>(n)");
    }

    /// @cond INTERNAL
    std::size_t value = 0;
    SourceLocation where;
    /// @endcond
};

namespace detail {

HOTKERN_API ArrayRef declare_array(Space space, const Type &type, std::initializer_list<ConstantExtent> extents);
HOTKERN_API Expr atomic(Atomic op, Ref place, const Operand &value, Ref expected = {});

} // namespace detail

/// Uninitialised memory that a group shares: `hk::shared<float>(16, 17)`, or `hk::shared(x.type(), 256)`.
template <class... More>
ArrayRef shared(const Type &type, const ConstantExtent &extent, const More &...more) {
    return detail::declare_array(detail::Space::shared, type, {extent, more...});
}

/// The same with the type as a template argument.
template <class T, class... More>
ArrayRef shared(const ConstantExtent &extent, const More &...more) {
    return shared(type_of<T>(), extent, more...);
}

/// Uninitialised memory that each work-item has for itself.
template <class... More>
ArrayRef per_thread(const Type &type, const ConstantExtent &extent, const More &...more) {
    return detail::declare_array(detail::Space::thread, type, {extent, more...});
}

/// The same with the type as a template argument.
template <class T, class... More>
ArrayRef per_thread(const ConstantExtent &extent, const More &...more) {
    return per_thread(type_of<T>(), extent, more...);
}

/// `count` neighbours along the last axis, from the element at `indices` on: `hk::load(x, {row, 8 * i}, 8)`. Those
/// outside that axis give `fill`. They are read up to 16 bytes at a time where their address allows.
HOTKERN_API std::vector<Expr> load(const ArrayRef &array, Operands indices, const ConstantExtent &count,
                                   const Operand &fill = 0);

/// Writes neighbours in the same way, and leaves out those outside the last axis.
HOTKERN_API void store(const ArrayRef &array, Operands indices, const std::vector<Expr> &values,
                       SourceLocation at = SourceLocation::here());

/// Waits for the whole group, and makes its writes so far visible within it. All of its work-items must get here.
inline void barrier(SourceLocation at = SourceLocation::here()) {
    detail::builder(at).barrier();
}

#define HOTKERN_DETAIL_WORK_ITEM(name)                                                                                 \
    inline Expr name(Size dimension = 0, SourceLocation at = SourceLocation::here()) {                                 \
        return Expr(detail::builder(at).work_item(detail::WorkItem::name, dimension));                                 \
    }

/// The work-item's index in the launch, with the launch's offset added.
HOTKERN_DETAIL_WORK_ITEM(global_id)
/// The work-item's index in its group.
HOTKERN_DETAIL_WORK_ITEM(local_id)
/// The index of the work-item's group.
HOTKERN_DETAIL_WORK_ITEM(group_id)
/// The number of work-items in a dimension of the launch.
HOTKERN_DETAIL_WORK_ITEM(global_size)
/// The number of work-items in a dimension of a group.
HOTKERN_DETAIL_WORK_ITEM(local_size)
/// The number of groups in a dimension of the launch.
HOTKERN_DETAIL_WORK_ITEM(group_count)

// Atomics take floating-point numbers, and integers of 32 and 64 bits. They order no other access.
#define HOTKERN_DETAIL_ATOMIC(name, op)                                                                                \
    template <class Target>                                                                                            \
    Expr name(Target &&element, const Operand &value) {                                                                \
        return detail::atomic(detail::Atomic::op, detail::place_of(std::forward<Target>(element)), value);             \
    }

/// Atomically adds to an element, as in `hk::atomic_add(bins[k], 1)`, and returns the old value.
HOTKERN_DETAIL_ATOMIC(atomic_add, add)
/// Atomically subtracts from an element, and returns the old value.
HOTKERN_DETAIL_ATOMIC(atomic_sub, subtract)
/// Atomically stores the smaller of an element and `value`, and returns the old value.
HOTKERN_DETAIL_ATOMIC(atomic_min, min)
/// Atomically stores the larger of an element and `value`, and returns the old value.
HOTKERN_DETAIL_ATOMIC(atomic_max, max)
/// Atomically applies `&=` to an integer element, and returns the old value.
HOTKERN_DETAIL_ATOMIC(atomic_and, bit_and)
/// Atomically applies `|=` to an integer element, and returns the old value.
HOTKERN_DETAIL_ATOMIC(atomic_or, bit_or)
/// Atomically applies `^=` to an integer element, and returns the old value.
HOTKERN_DETAIL_ATOMIC(atomic_xor, bit_xor)
/// Atomically stores `value`, and returns the old value.
HOTKERN_DETAIL_ATOMIC(atomic_exchange, exchange)

#undef HOTKERN_DETAIL_ATOMIC
#undef HOTKERN_DETAIL_WORK_ITEM

/// Reads an element whole and anew, so that it sees what other work-items write meanwhile.
template <class Target>
Expr atomic_load(Target &&element, SourceLocation at = SourceLocation::here()) {
    return Expr(detail::builder(at).atomic(detail::Atomic::load, detail::place_of(std::forward<Target>(element)), {}));
}

/// Writes an element whole and at once, for other work-items' `atomic_load`.
template <class Target>
void atomic_store(Target &&element, const Operand &value) {
    detail::atomic(detail::Atomic::store, detail::place_of(std::forward<Target>(element)), value);
}

/// Atomically stores `value` if the element has the bits of `expected`, and returns the old value.
template <class Target>
Expr atomic_compare_exchange(Target &&element, const Operand &expected, const Operand &value) {
    return detail::atomic(detail::Atomic::compare_exchange, detail::place_of(std::forward<Target>(element)), value,
                          expected.ref);
}

} // namespace hotkern
