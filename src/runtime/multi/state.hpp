#pragma once

#include "runtime/device/state.hpp"

#include <hotkern/multi_array.hpp>

#include <mutex>
#include <string>
#include <vector>

namespace hotkern::detail {

struct MultiQueueState {
    std::vector<Queue> queues; ///< Never empty
};

struct MultiArrayState {
    struct Part {
        std::size_t first_row = 0;
        std::size_t rows = 0;
        AnyArray whole; ///< Empty handles on a device without a part
        AnyArray own;
    };

    /// Rows that one part owns and another mirrors in a halo. They travel through `parcel`, so that no device touches
    /// another's part: OpenCL does not define two devices' use of one buffer at a time, and drivers move all of it.
    struct Route {
        std::size_t sender = 0;
        std::size_t receiver = 0;
        AnyArray rows;
        AnyArray parcel; ///< On the receiver, which uses it last. An empty handle within one part.
        AnyArray halo;
        Event packed;
        Event unpacked;
    };

    explicit MultiArrayState(Context of) : context(std::move(of)) {}

    Context context;
    const Type *type = nullptr;
    Shape shape;
    std::size_t size = 0;
    Split split;
    std::vector<std::size_t> devices;
    std::vector<Part> parts; ///< One for each device of the context

    std::mutex mutex; ///< Guards the routes' events
    std::vector<Route> routes;
};

} // namespace hotkern::detail

namespace hotkern::runtime {

/// For messages: "device 0, cuda:0 (NVIDIA H100) in context 0x1; device 2, ...".
std::string describe(const Context &context, const std::vector<std::size_t> &devices);

/// Throws ArgumentError, which names both, unless the multi-array is of the queue's context.
void require_same_context(const char *operation, const AnyMultiArray &array, const Queue &queue);

/// Throws ArgumentError if the values vary, and are not one for each of the context's devices.
void require_one_each(std::string_view what, bool varies, std::size_t count, const Context &context);

template <class T>
void require_one_each(std::string_view what, const PerDevice<T> &values, const Context &context) {
    require_one_each(what, values.varies(), values.values().size(), context);
}

} // namespace hotkern::runtime
