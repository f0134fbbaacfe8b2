#pragma once

#include <hotkern/float8.hpp>
#include <hotkern/signature.hpp>

#include <optional>

// Small floating-point formats that a device compiler knows only as structs of libraries, such as `__nv_fp8_e4m3` and
// `cutlass::bfloat16_t`. Only the struct's name tells the format. The host describes a format of one byte as a struct
// whose only member is named after it.

namespace hotkern::runtime {

/// Whether a host's type is a format of one byte.
bool is_minifloat(const Type &type);

/// Whether the device's type takes such a format: it is `void`, a byte, or a struct of one byte whose name tells no
/// other format.
bool minifloat_fits(const Type &host, const Parameter &device);

/// The format of a device's struct of one byte, if its name tells one that the host can round to.
std::optional<Float8Format> float8_format_of(const Parameter &device);

/// `Scalar::f16` or `Scalar::bf16` for a device's struct of two bytes whose name tells that format; else none.
Scalar short_float_format_of(const Parameter &device);

} // namespace hotkern::runtime
