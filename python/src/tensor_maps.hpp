#pragma once

#include "casters.hpp"

#include <hotkern/tensor_map.hpp>

namespace hotkern::python {

struct PythonTensorMap {
    TensorMap map;
    /// As the user gave it. Another library's is read again at each launch, and so is ordered like any argument.
    nb::object array;
    bool is_lent = false; ///< Whether `array` is another library's
    NativeHandle memory;  ///< Where that library had it when the map was made
};

} // namespace hotkern::python
