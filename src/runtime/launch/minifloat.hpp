#pragma once

#include <hotkern/signature.hpp>

// Floating-point formats of one byte, such as float8_e4m3fn. Device compilers know them only as structs of libraries,
// so the host describes one as a struct of one byte whose only member is named after the format.

namespace hotkern::runtime {

bool is_minifloat(const Type &type);

/// Whether an array of the format can be given for a pointer: one to bytes, or to a struct of one byte whose name
/// tells no other format.
bool minifloat_fits(const Type &host, const Parameter &pointer);

} // namespace hotkern::runtime
