#pragma once

#include <hotkern/type.hpp>

#include <cstddef>
#include <string>
#include <vector>

namespace hotkern {

/// How a parameter is passed. A buffer is a pointer to global or constant memory.
enum class ParameterKind { value, buffer, local, image, sampler };

/// A kernel's parameter as the device compiler sees it.
struct Parameter {
    std::string name;                          ///< Empty if it cannot be told
    ParameterKind kind = ParameterKind::value; ///< How it is passed
    bool is_const = false;                     ///< Of a buffer: the kernel only reads it
    Type type;             ///< Of the value or the pointer's element, with typedefs resolved and the device's layout
    std::string type_name; ///< The same type as the device compiler names it, such as "real_t" or "ns::Body"
};

/// A kernel's name and parameters.
struct Signature {
    std::string name;                  ///< As in the source; a template instance has its name expression
    std::vector<Parameter> parameters; ///< In order
};

/// As a declaration: "const float *x".
HOTKERN_API std::string to_string(const Parameter &parameter);

/// As a declaration: "saxpy(float *y, const float *x, float a, int n)".
HOTKERN_API std::string to_string(const Signature &signature);

/// What a kernel needs and allows on one device.
struct KernelLimits {
    std::size_t max_local_size = 0;          ///< Work-items in a group, all dimensions together
    std::size_t required_local_size[3] = {}; ///< Zeros unless the source fixes it
    std::size_t local_size_multiple = 1;     ///< The warp or its like
    std::size_t local_memory = 0;            ///< Static local (shared) bytes of a group
    std::size_t private_memory = 0;          ///< Bytes of a work-item outside registers
    std::size_t constant_memory = 0;         ///< 0 where the driver does not tell
    std::size_t registers = 0;               ///< 0 where the driver does not tell
};

} // namespace hotkern
