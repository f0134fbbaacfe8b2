#pragma once

#include <hotkern/array.hpp>
#include <hotkern/multi_queue.hpp>
#include <hotkern/per_device.hpp>

#include <cstddef>
#include <span>
#include <vector>

namespace hotkern {

namespace detail {
struct MultiArrayState;
}

/// How an array is spread over a multi-queue's devices. It is cut along its first dimension, into rows.
struct Split {
    std::vector<double> weights{}; ///< One for each queue, in their order; empty for equal shares
    Size halo{};                   ///< Rows that each part holds before its own, and again after them
    bool periodic = false; ///< Whether the outermost halos mirror the array's other end. If not, they start as 0.
    bool clone = false;    ///< Not cut at all: every device has all the rows
};

/// An array in parts, one on each device of a multi-queue, whose element type is known only at run time. Copies of the
/// object share the parts. What takes a multi-queue needs one of the same context, with all the array's devices.
class HOTKERN_API AnyMultiArray : public detail::Handle<detail::MultiArrayState> {
public:
    AnyMultiArray() = default; ///< An empty handle.

    /// Uninitialised.
    AnyMultiArray(const MultiQueue &queues, const Type &type, const Shape &shape, const Split &split = {});

    const Context &context() const;                  ///< The context of all its parts
    const std::vector<std::size_t> &devices() const; ///< Their indices among the context's devices
    const Type &type() const;                        ///< Of each element
    const Shape &shape() const;                      ///< Of the whole, without halos
    std::size_t size() const;                        ///< The number of elements in the whole
    const Split &split() const;                      ///< How it was cut

    /// What a kernel on that device is given: halo, own rows, halo. A part with no rows of its own is empty.
    AnyArray part(std::size_t device) const;

    /// The part less its halos.
    AnyArray own_rows(std::size_t device) const;

    // These are for a launch's sizes and arguments. Halos do not count, and a device without a part has no rows.
    PerDevice<std::size_t> offsets() const; ///< The index in the whole of the part's first row
    PerDevice<std::size_t> counts() const;  ///< Its number of rows
    PerDevice<Shape> shapes() const;        ///< The shape of its own rows
    PerDevice<Range> ranges() const; ///< The shape backwards, since a launch has x first. Up to three dimensions.

    /// Copies the whole array from the host, sets the halos, and returns when that is done. `count` is its size.
    void write(const MultiQueue &queues, const void *host, std::size_t count) const;

    /// As `write`, to the host. A cloned array is read from its first device.
    void read(const MultiQueue &queues, void *host, std::size_t count) const;

    /// Sets every element, those of the outermost halos too. Returns at once.
    void fill(const MultiQueue &queues, const void *element) const;

    /// Copies into each halo the rows that it stands for, as they are after the commands so far. Later commands of
    /// these queues see them. The host waits only between devices of different APIs or OpenCL platforms.
    void exchange_halos(const MultiQueue &queues) const;
};

/// An AnyMultiArray of T.
template <class T>
class MultiArray : public AnyMultiArray {
public:
    using value_type = T; ///< The element type

    MultiArray() = default; ///< An empty handle.

    /// Uninitialised.
    MultiArray(const MultiQueue &queues, const Shape &shape, const Split &split = {})
        : AnyMultiArray(queues, type_of<T>(), shape, split) {}

    /// Uninitialised, with one dimension.
    MultiArray(const MultiQueue &queues, Size size, const Split &split = {})
        : MultiArray(queues, Shape{size.value}, split) {}

    /// A copy of any contiguous range of T.
    template <RangeOf<T> Elements>
    MultiArray(const MultiQueue &queues, const Elements &host, const Split &split = {})
        : MultiArray(queues, Shape{std::span<const T>(host).size()}, host, split) {}

    /// A copy of a row-major range with as many elements as the shape.
    template <RangeOf<T> Elements>
    MultiArray(const MultiQueue &queues, const Shape &shape, const Elements &host, const Split &split = {})
        : MultiArray(queues, shape, split) {
        write(queues, host);
    }

    /// What a kernel on that device is given: halo, own rows, halo.
    Array<T> part(std::size_t device) const { return Array<T>(AnyMultiArray::part(device)); }

    /// The part less its halos.
    Array<T> own_rows(std::size_t device) const { return Array<T>(AnyMultiArray::own_rows(device)); }

    /// Copies the whole array from the host, sets the halos, and returns when that is done.
    void write(const MultiQueue &queues, std::span<const T> host) const {
        AnyMultiArray::write(queues, host.data(), host.size());
    }

    /// As `write`, to the host.
    void read(const MultiQueue &queues, std::span<T> host) const {
        AnyMultiArray::read(queues, host.data(), host.size());
    }

    /// Sets every element, those of the outermost halos too. Returns at once.
    void fill(const MultiQueue &queues, const T &value) const { AnyMultiArray::fill(queues, &value); }

    /// The same from another type of number. Throws ArgumentError if that would cut, wrap or overflow it.
    template <OtherNumberThan<T> Number>
    void fill(const MultiQueue &queues, Number value) const {
        fill(queues, detail::as_element<T>(value));
    }

    /// The whole array after the queues' earlier commands, in row-major order.
    std::vector<T> to_host(const MultiQueue &queues) const {
        std::vector<T> host(size());
        read(queues, host);
        return host;
    }
};

} // namespace hotkern
