#pragma once

// Opt-in: built-in modules for any mix of integer, real and complex types. Each is one function, called as
// `${mul}(a, b)`. Templates have them too, as `functions.mul(T, U, out=V)`. They need the prelude.
//
// The result has `result_type` of the operands, or the type `out`; the work is done in a type that holds both.
// Each throws ArgumentError for a type that it cannot take, and for a complex result with a real `out`.

#include <hotkern/module.hpp>
#include <hotkern/type.hpp>

#include <vector>

namespace hotkern::functions {

/// As C promotes numbers; complex if any operand is.
HOTKERN_API const Type &result_type(const std::vector<const Type *> &operands);

HOTKERN_API Module cast(const Type &from, const Type &to);

/// Of one or more operands: `add(types_of<float, std::complex<float>>())`.
HOTKERN_API Module add(const std::vector<const Type *> &operands, const Type *out = nullptr);
HOTKERN_API Module mul(const std::vector<const Type *> &operands, const Type *out = nullptr);

/// Integers divide as in C, unless `out` is real or complex.
HOTKERN_API Module div(const Type &dividend, const Type &divisor, const Type *out = nullptr);

/// An integer exponent leaves the base's type as it is. Zero to the power of zero is one.
HOTKERN_API Module pow(const Type &base, const Type &exponent, const Type *out = nullptr);

HOTKERN_API Module conj(const Type &type);

/// The squared magnitude, as `std::norm`.
HOTKERN_API Module norm(const Type &type);

/// Of a real or complex number.
HOTKERN_API Module exp(const Type &type);

/// `(rho, theta)` to a complex number; `real` is float or double.
HOTKERN_API Module polar(const Type &real);

/// `theta` to the complex number of magnitude one.
HOTKERN_API Module polar_unit(const Type &real);

} // namespace hotkern::functions
