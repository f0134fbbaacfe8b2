#pragma once

#include "dlpack_types.hpp"

#include <optional>

// Reading other libraries' arrays and streams, without running Python code where the library allows.

namespace hotkern::python {

/// The order is that of the kinds in hotkern/_interop.py.
enum class ForeignKind : std::uint8_t {
    other,
    torch_tensor,
    table_array, ///< Of any other library that has DLPack's C exchange table
    cupy_array,
    pyopencl_array,
    described_array, ///< What hotkern/_borrow.py makes of any other array
    torch_stream,
    cupy_stream,
    pyopencl_queue,
};

/// How to read the instances of one class.
struct ForeignClass {
    ForeignKind kind = ForeignKind::other;
    const DLPackExchangeAPI *table = nullptr;

    bool is_array() const { return kind != ForeignKind::other && !is_stream(); }
    bool is_stream() const { return kind >= ForeignKind::torch_stream; }
    bool operator==(const ForeignClass &) const = default;
};

ForeignClass foreign_class_of(nb::handle object);

/// What was read of one array. It points into itself, and into the array or `holder`.
struct ArrayReading {
    ArrayReading(const ForeignClass &kind, nb::handle object);
    ArrayReading(const ArrayReading &) = delete;

    ForeignClass lender;
    nb::handle source;
    detail::ForeignArray array;
    DLDevice device{};
    nb::object holder; ///< Set if the array itself does not keep the memory alive

    static constexpr std::size_t max_rank = 64;
    std::int64_t shape[max_rank];
    std::int64_t strides[max_rank];
};

/// Another library's stream or queue.
struct Stream {
    DLDevice device{}; ///< An OpenCL queue tells its device itself
    std::uint64_t handle = 0;
    nb::object object; ///< Set if it is what keeps the stream alive

    bool is(const Queue &queue) const;
};

/// Where the array's library would now run work on it. Nothing if the library does not tell.
std::optional<Stream> current_stream(const ForeignClass &lender, nb::handle array, DLDevice device);

Stream stream_from(const ForeignClass &kind, nb::handle stream);

/// The queue that all calls share for the stream. It is touched only by commands, so the stream may be closed later.
Queue queue_over(const Stream &stream);

/// The same, but it keeps the stream's object alive.
Queue lasting_queue_over(const Stream &stream);

} // namespace hotkern::python
