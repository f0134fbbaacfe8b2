#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_icd.h>

#include <cstddef>
#include <cstring>
#include <string>
#include <vector>

namespace hotkern::layer {

/// What lies below the layer: further layers, and then the drivers. Filled before any call arrives.
extern cl_icd_dispatch driver;

/// Calls a clGet...Info function, whose leading arguments end with the property's name. Zero if that fails.
template <class Value, class Getter, class... Arguments>
Value query(Getter getter, Arguments... arguments) {
    Value value{};
    getter(arguments..., sizeof(Value), &value, nullptr); // NOLINT(bugprone-sizeof-expression): handles are pointers
    return value;
}

/// The same for a list, which is empty if the call fails.
template <class Item, class Getter, class... Arguments>
std::vector<Item> query_list(Getter getter, Arguments... arguments) {
    std::size_t bytes = 0;
    getter(arguments..., 0, nullptr, &bytes);
    std::vector<Item> items(bytes / sizeof(Item)); // NOLINT(bugprone-sizeof-expression)
    if (!items.empty() && getter(arguments..., bytes, items.data(), nullptr) != CL_SUCCESS)
        return {};
    return items;
}

/// The last three arguments of a clGet...Info function.
struct Reply {
    std::size_t room;
    void *place;
    std::size_t *size;

    cl_int bytes(const void *data, std::size_t count) const {
        if (place != nullptr && room < count)
            return CL_INVALID_VALUE;
        if (place != nullptr && count != 0)
            std::memcpy(place, data, count);
        if (size != nullptr)
            *size = count;
        return CL_SUCCESS;
    }

    template <class Value>
    cl_int value(const Value &given) const {
        return bytes(&given, sizeof(Value)); // NOLINT(bugprone-sizeof-expression)
    }

    template <class Item>
    cl_int list(const std::vector<Item> &items) const {
        return bytes(items.data(), items.size() * sizeof(Item)); // NOLINT(bugprone-sizeof-expression)
    }

    cl_int text(const std::string &given) const { return bytes(given.c_str(), given.size() + 1); }

    /// Lets a clGet...Info function give the reply.
    template <class Getter, class... Arguments>
    cl_int from(Getter getter, Arguments... arguments) const {
        return getter(arguments..., room, place, size);
    }
};

/// A source program that the layer does not follow.
inline cl_program driver_program(cl_context context, const std::string &source) {
    const char *text = source.c_str();
    return driver.clCreateProgramWithSource(context, 1, &text, nullptr, nullptr);
}

/// PoCL answers a few queries in a way of its own.
bool is_pocl(cl_device_id device);

// Each of these puts one file's functions into the layer's table. They throw nothing, and the layer has no others, so
// launches and copies go straight to the driver. preload/preload.cpp exports the same ones.
void intercept_lifetimes(cl_icd_dispatch &table);
void intercept_builds(cl_icd_dispatch &table);
void intercept_queries(cl_icd_dispatch &table);

/// Makes a table's entry of a function that can throw. Nothing but a lack of memory is expected.
template <auto function>
struct Guarded;

template <class... Arguments, cl_int (*function)(Arguments...)>
struct Guarded<function> {
    static cl_int CL_API_CALL call(Arguments... arguments) {
        try {
            return function(arguments...);
        } catch (const std::exception &) {
            return CL_OUT_OF_HOST_MEMORY;
        }
    }
};

} // namespace hotkern::layer
