#pragma once

#include <hotkern/argument.hpp>
#include <hotkern/float8.hpp>

#include <string>

namespace hotkern::runtime {

enum class Converted { done, out_of_range, inexact, refused };

/// Writes a number as the type `to` into the 16 bytes at `out`, if the way it is passed allows that and its value
/// survives. Otherwise `out` is left as it is.
Converted convert_number(const detail::RawArgument &argument, const Type &to, void *out);

/// The same for a format of one byte. Only a number without a type of its own converts.
Converted convert_number(const detail::RawArgument &argument, Float8Format to, void *out);

/// Up to which value a 64-bit integer, of either sign, becomes the integer `to` by keeping its first bytes. It is 0 for
/// other types.
std::uint64_t largest_unchanged(const Type &from, const Type &to);

/// A scalar's value. A 64-bit integer is exact too, and `none` is read as one byte.
long double read_scalar(Scalar scalar, const void *bytes);

/// The value of a real number, for messages.
std::string number_text(const detail::RawArgument &argument);

} // namespace hotkern::runtime
