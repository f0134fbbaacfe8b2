#pragma once

#include <hotkern/trace/operators.hpp>

#include <cstddef>
#include <initializer_list>

// Arrays, atomics, and what a work-item knows of its launch.

namespace hotkern {

/// An array as a kernel sees it: an argument, or a shared or per-thread array. A copy names the same elements.
class HOTKERN_API ArrayRef {
public:
    using Operand = detail::Operand;

    explicit ArrayRef(detail::Ref array) : array_(array) {}

    /// In row-major order, whatever the rank and the strides.
    Element operator[](const Operand &index) const;

    /// With one index for each axis.
    Element at(detail::Operands indices) const;
    Element operator()() const { return at({}); }
    Element operator()(const Operand &i) const { return at({i}); }
    Element operator()(const Operand &i, const Operand &j) const { return at({i, j}); }
    Element operator()(const Operand &i, const Operand &j, const Operand &k) const { return at({i, j, k}); }
    template <class... More>
    Element operator()(const Operand &i, const Operand &j, const Operand &k, const Operand &l,
                       const More &...more) const {
        return at({i, j, k, l, Operand(more, l.where)...});
    }

    Expr size() const { return Expr(detail::builder().size(array_)); }
    Expr shape(Size axis, detail::Location at = detail::Location::here()) const {
        return Expr(detail::builder(at).extent(array_, axis));
    }
    Expr stride(Size axis, detail::Location at = detail::Location::here()) const {
        return Expr(detail::builder(at).stride(array_, axis));
    }

    // These are known while the kernel is traced.
    const Type &type() const { return detail::builder().type(array_); }
    std::size_t rank() const { return detail::builder().rank(array_); }
    bool is_contiguous() const { return detail::builder().is_contiguous(array_); }

    /// A contiguous argument as a row of a wider type, such as a vector, for which it must be aligned. Elements that
    /// do not fill one are left out.
    ArrayRef as(const Type &type, detail::Location at = detail::Location::here()) const {
        return ArrayRef(detail::builder(at).reinterpret(array_, type));
    }
    template <class T>
    ArrayRef as(detail::Location at = detail::Location::here()) const {
        return as(type_of<T>(), at);
    }

    detail::Ref ref() const { return array_; }

private:
    detail::Ref array_;
};

namespace detail {

/// An extent that is known while tracing.
struct Extent {
    template <Integer T>
    Extent(T size, Location at = Location::here()) : value(Size(size)), where(at) {}
    template <class T, T Value>
    Extent(std::integral_constant<T, Value>, Location at = Location::here()) : Extent(Value, at) {}
    template <AnyTraced T>
    Extent(const T &) {
        static_assert(never<T>, "hotkern: this size must be known on the host. Pass it as hk::constant(n), or pass "
                                "the memory itself as hk::local<T>(n)");
    }

    std::size_t value = 0;
    Location where;
};

HOTKERN_API ArrayRef declare_array(Space space, const Type &type, std::initializer_list<Extent> extents);
HOTKERN_API Expr atomic(Atomic op, Ref place, const Operand &value, Ref expected = {});

} // namespace detail

/// Uninitialised memory that a group shares: `hk::shared<float>(16, 17)`, or `hk::shared(x.type(), 256)`.
template <class... More>
ArrayRef shared(const Type &type, const detail::Extent &extent, const More &...more) {
    return detail::declare_array(detail::Space::shared, type, {extent, more...});
}

template <class T, class... More>
ArrayRef shared(const detail::Extent &extent, const More &...more) {
    return shared(type_of<T>(), extent, more...);
}

/// The same for each work-item by itself.
template <class... More>
ArrayRef per_thread(const Type &type, const detail::Extent &extent, const More &...more) {
    return detail::declare_array(detail::Space::thread, type, {extent, more...});
}

template <class T, class... More>
ArrayRef per_thread(const detail::Extent &extent, const More &...more) {
    return per_thread(type_of<T>(), extent, more...);
}

/// Waits for the whole group, and makes its writes so far visible within it. All of its work-items must get here.
inline void barrier(detail::Location at = detail::Location::here()) {
    detail::builder(at).barrier();
}

#define HOTKERN_DETAIL_WORK_ITEM(name)                                                                                 \
    inline Expr name(Size dimension = 0, detail::Location at = detail::Location::here()) {                             \
        return Expr(detail::builder(at).work_item(detail::WorkItem::name, dimension));                                 \
    }

HOTKERN_DETAIL_WORK_ITEM(global_id)
HOTKERN_DETAIL_WORK_ITEM(local_id)
HOTKERN_DETAIL_WORK_ITEM(group_id)
HOTKERN_DETAIL_WORK_ITEM(global_size)
HOTKERN_DETAIL_WORK_ITEM(local_size)
HOTKERN_DETAIL_WORK_ITEM(group_count)

// `hk::atomic_add(bins[k], 1)`, on integers and floating-point numbers of 32 and 64 bits. Each returns the old value,
// and orders no other access.
#define HOTKERN_DETAIL_ATOMIC(name, op)                                                                                \
    template <class Target>                                                                                            \
    Expr name(Target &&element, const detail::Operand &value) {                                                        \
        return detail::atomic(detail::Atomic::op, detail::place_of(std::forward<Target>(element)), value);             \
    }

HOTKERN_DETAIL_ATOMIC(atomic_add, add)
HOTKERN_DETAIL_ATOMIC(atomic_sub, subtract)
HOTKERN_DETAIL_ATOMIC(atomic_min, min)
HOTKERN_DETAIL_ATOMIC(atomic_max, max)
HOTKERN_DETAIL_ATOMIC(atomic_and, bit_and)
HOTKERN_DETAIL_ATOMIC(atomic_or, bit_or)
HOTKERN_DETAIL_ATOMIC(atomic_xor, bit_xor)
HOTKERN_DETAIL_ATOMIC(atomic_exchange, exchange)

#undef HOTKERN_DETAIL_ATOMIC
#undef HOTKERN_DETAIL_WORK_ITEM

/// Stores `value` if the element has the bits of `expected`.
template <class Target>
Expr atomic_compare_exchange(Target &&element, const detail::Operand &expected, const detail::Operand &value) {
    return detail::atomic(detail::Atomic::compare_exchange, detail::place_of(std::forward<Target>(element)), value,
                          expected.ref);
}

} // namespace hotkern
