#pragma once

#include <hotkern/size.hpp>
#include <hotkern/type.hpp>

#include <cstddef>
#include <string>
#include <utility>

namespace hotkern {

/// A table in constant memory, which `Program::set_constant` fills. hotkern declares it in a portable source, whose
/// kernels read it by name if they end their parameters with CONSTANT_ARGS. A CUDA source has its own `__constant__`
/// array of this name, and an OpenCL kernel its own last `__constant` parameters, which calls leave out.
struct ConstantArray {
    std::string name;           ///< As kernels spell it
    const Type *type = nullptr; ///< Of each element
    std::size_t size = 0;       ///< In elements
};

/// Describes `size` elements of T, for BuildOptions::constants.
template <class T>
ConstantArray constant_array(std::string name, Size size) {
    return {std::move(name), &type_of<T>(), size};
}

} // namespace hotkern
