#pragma once

#include <hotkern/buffer.hpp>
#include <hotkern/shape.hpp>
#include <hotkern/type.hpp>

#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace hotkern {

/// An array on a device whose element type is known only at run time. Copies of the object share the elements.
/// Like a const std::vector, a const array cannot be given to a kernel that writes it.
class HOTKERN_API AnyArray : public Memory {
public:
    AnyArray() = default; ///< An empty handle.

    /// Uninitialised, on the queue's device.
    AnyArray(const Queue &queue, const Type &type, Size size);

    /// Uninitialised and row-major, on the queue's device.
    AnyArray(const Queue &queue, const Type &type, const Shape &shape);

    /// The buffer's bytes as elements.
    AnyArray(const Buffer &buffer, const Type &type);

    /// Any view of the buffer's bytes. `strides` and `offset` count elements, and must stay inside the buffer.
    AnyArray(const Buffer &buffer, const Type &type, const Shape &shape, std::span<const std::ptrdiff_t> strides,
             Size offset = 0);

    const Type &type() const;                           ///< Of each element
    std::size_t size() const;                           ///< The number of elements
    std::size_t rank() const { return shape().rank(); } ///< The number of dimensions
    const Shape &shape() const;                         ///< The extents, outermost first

    /// In elements, one for each dimension.
    std::span<const std::ptrdiff_t> strides() const;

    /// Whether the elements lie in row-major order with no gaps.
    bool is_contiguous() const;

    /// Elements from the start of the memory to the view's first.
    std::size_t offset() const;

    /// The same bytes, untyped. The array must be contiguous.
    Buffer buffer() const;

    /// All of the memory that this is a view of. `offset` counts from its start.
    Buffer base() const;

    /// A view from `begin` up to `end` along the first dimension.
    AnyArray slice(Size begin, Size end) const;

    /// A view, as NumPy's `a[1:, 3, ::2]` is `a.view({Slice{.begin = 1}, 3, Slice{.step = 2}})`. `new_axis` adds a
    /// dimension, as NumPy's `None` does.
    AnyArray view(const std::vector<Index> &indices) const;

    /// A view of a contiguous array with another shape of the same size.
    AnyArray reshape(const Shape &shape) const;

    /// A view whose dimension i is this one's `axes[i]`. With no axes, their order is reversed.
    AnyArray transpose(const std::vector<std::size_t> &axes = {}) const;

    /// A view that kernels and copies may only read.
    AnyArray read_only() const;

    /// Copies from the host, and returns when that is done. `count` must be the array's size. The host's side is
    /// row-major.
    void write(const Queue &queue, const void *host, std::size_t count) const;

    /// As `write`, to the host.
    void read(const Queue &queue, void *host, std::size_t count) const;

    /// As `write`, but returns at once. `host` must stay as it is until the copy is done.
    void write_async(const Queue &queue, const void *host, std::size_t count, const Order &order = {}) const;

    /// As `read`, but returns at once. `host` has the elements when the copy is done.
    void read_async(const Queue &queue, void *host, std::size_t count, const Order &order = {}) const;

    /// From an array of the same type and shape, on any device. The two may overlap, as for `memmove`.
    void copy_from(const Queue &queue, const AnyArray &source, const Order &order = {}) const;

    /// Sets every element to the one at `element`.
    void fill(const Queue &queue, const void *element, const Order &order = {}) const;

    /// A new row-major array with the same elements, on the queue's device. Returns at once.
    AnyArray copy(const Queue &queue) const;

    /// As `copy`, with each element cast to another type of number. It runs a kernel.
    AnyArray astype(const Queue &queue, const Type &other) const;

protected:
    /// Throws ArgumentError unless the elements have this type.
    void require_type(const Type &expected) const;

    /// Throws ArgumentError unless there is one element.
    void read_item(const Queue &queue, void *host) const;
};

/// A contiguous range of T, such as a `std::vector<T>`.
template <class Elements, class T>
concept RangeOf = std::is_constructible_v<std::span<const T>, std::add_lvalue_reference_t<const Elements>>;

/// A number of another type than the number T.
template <class Number, class T>
concept OtherNumberThan = std::is_arithmetic_v<Number> && std::is_arithmetic_v<T> && !std::is_same_v<Number, T>;

namespace detail {

/// Throws ArgumentError if an element of `type` would cut, wrap or overflow the number. A float may round it.
HOTKERN_API void require_fit(long double number, const Type &type);

template <class T, class Number>
T as_element(Number number) {
    require_fit(static_cast<long double>(number), type_of<T>());
    return static_cast<T>(number);
}

} // namespace detail

/// An AnyArray of T.
template <class T>
class Array : public AnyArray {
public:
    using value_type = T; ///< The element type

    Array() = default; ///< An empty handle.

    /// Uninitialised.
    Array(const Queue &queue, Size size) : AnyArray(queue, type_of<T>(), size) {}

    /// Uninitialised and row-major.
    Array(const Queue &queue, const Shape &shape) : AnyArray(queue, type_of<T>(), shape) {}

    /// A copy of any contiguous range of T.
    template <RangeOf<T> Elements>
    Array(const Queue &queue, const Elements &host) : Array(queue, std::span<const T>(host).size()) {
        write(queue, host);
    }

    /// A copy of a row-major range with as many elements as the shape.
    template <RangeOf<T> Elements>
    Array(const Queue &queue, const Shape &shape, const Elements &host) : Array(queue, shape) {
        write(queue, host);
    }

    /// A new row-major array with this value in every element. Returns at once.
    template <class Value = T>
    static Array full(const Queue &queue, const Shape &shape, const Value &value) {
        Array array(queue, shape);
        array.fill(queue, value);
        return array;
    }

    /// As `full`, with `T{}`.
    static Array zeros(const Queue &queue, const Shape &shape) { return full(queue, shape, T{}); }

    /// The buffer's bytes as elements.
    explicit Array(const Buffer &buffer) : AnyArray(buffer, type_of<T>()) {}

    /// Throws ArgumentError if the element type is another.
    explicit Array(AnyArray array) : AnyArray(std::move(array)) { require_type(type_of<T>()); }

    /// A view from `begin` up to `end` along the first dimension.
    Array slice(Size begin, Size end) const { return Array(AnyArray::slice(begin, end)); }

    /// A view by slices and positions: see AnyArray::view.
    Array view(const std::vector<Index> &indices) const { return Array(AnyArray::view(indices)); }

    /// A view of a contiguous array with another shape of the same size.
    Array reshape(const Shape &shape) const { return Array(AnyArray::reshape(shape)); }

    /// A view whose dimension i is this one's `axes[i]`. With no axes, their order is reversed.
    Array transpose(const std::vector<std::size_t> &axes = {}) const { return Array(AnyArray::transpose(axes)); }

    /// A view that kernels and copies may only read.
    Array read_only() const { return Array(AnyArray::read_only()); }

    /// Copies from a row-major range of the array's size, and returns when that is done.
    void write(const Queue &queue, std::span<const T> host) const { AnyArray::write(queue, host.data(), host.size()); }

    /// As `write`, to the host.
    void read(const Queue &queue, std::span<T> host) const { AnyArray::read(queue, host.data(), host.size()); }

    /// As `write`, but returns at once. `host` must stay as it is until the copy is done.
    void write_async(const Queue &queue, std::span<const T> host, const Order &order = {}) const {
        AnyArray::write_async(queue, host.data(), host.size(), order);
    }

    /// A temporary that owns its elements would be gone before the copy reads them. Keep it, or use `write`.
    template <RangeOf<T> Elements>
    requires(!std::is_lvalue_reference_v<Elements> &&
             !std::ranges::enable_borrowed_range<std::remove_cv_t<Elements>>) void write_async(const Queue &queue,
                                                                                               Elements &&temporary,
                                                                                               const Order &order = {})
        const = delete;

    /// As `read`, but returns at once. `host` has the elements when the copy is done.
    void read_async(const Queue &queue, std::span<T> host, const Order &order = {}) const {
        AnyArray::read_async(queue, host.data(), host.size(), order);
    }

    /// Sets every element. Returns at once.
    void fill(const Queue &queue, const T &value, const Order &order = {}) const {
        AnyArray::fill(queue, &value, order);
    }

    /// The same from another type of number. Throws ArgumentError if that would cut, wrap or overflow it.
    template <OtherNumberThan<T> Number>
    void fill(const Queue &queue, Number value, const Order &order = {}) const {
        fill(queue, detail::as_element<T>(value), order);
    }

    /// A new row-major array with the same elements, on the queue's device. Returns at once.
    Array copy(const Queue &queue) const { return Array(AnyArray::copy(queue)); }

    using AnyArray::astype;

    /// As `copy`, with each element cast to another type of number. It runs a kernel.
    template <class Other>
    Array<Other> astype(const Queue &queue) const {
        return Array<Other>(astype(queue, type_of<Other>()));
    }

    /// The only element, after the queue's earlier commands. Throws ArgumentError if the size is not 1.
    T item(const Queue &queue) const {
        T value{};
        read_item(queue, &value);
        return value;
    }

    /// The elements after the queue's earlier commands, in row-major order.
    std::vector<T> to_host(const Queue &queue) const {
        // std::vector<bool> packs its elements, so those come as bytes.
        std::vector<std::conditional_t<std::is_same_v<T, bool>, unsigned char, T>> host(size());
        AnyArray::read(queue, host.data(), host.size());
        if constexpr (std::is_same_v<T, bool>)
            return std::vector<bool>(host.begin(), host.end());
        else
            return host;
    }
};

/// Takes the element type from the host's range.
template <class Elements>
Array(const Queue &, const Elements &host) -> Array<std::remove_cvref_t<decltype(*std::data(host))>>;

/// A new row-major array with another's type and shape, uninitialised.
template <class T>
Array<T> empty_like(const Queue &queue, const Array<T> &other) {
    return {queue, other.shape()};
}

/// As `empty_like`, with this value in every element. Returns at once.
template <class T, class Value = T>
Array<T> full_like(const Queue &queue, const Array<T> &other, const Value &value) {
    return Array<T>::full(queue, other.shape(), value);
}

/// As `full_like`, with `T{}`.
template <class T>
Array<T> zeros_like(const Queue &queue, const Array<T> &other) {
    return Array<T>::zeros(queue, other.shape());
}

} // namespace hotkern
