#pragma once

#include "call.hpp"

#include <hotkern/multi.hpp>

namespace hotkern::python {

inline PyTypeObject *multi_queue_class = nullptr; ///< Set by `prepare_calls`

inline bool is_on_several_devices(const Call &call) {
    return call.count != 0 && Py_TYPE(call.arguments[0]) == multi_queue_class;
}

/// A call whose first argument is a MultiQueue. `launch` runs without the GIL. Gives None, or the list of events.
nb::object launch_on_each(const Call &call, const DeviceCall &launch);

bool is_per_device(nb::handle object);

/// `convert(object)` for all devices, or of each value of a `hk.PerDevice`.
template <class Convert>
auto per_device_from(nb::handle object, Convert convert) {
    using T = decltype(convert(object));
    if (!is_per_device(object))
        return PerDevice<T>(convert(object));
    std::vector<T> values;
    for (const nb::handle value : object)
        values.push_back(convert(value));
    return per_device(std::move(values));
}

} // namespace hotkern::python
