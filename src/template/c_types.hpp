#pragma once

#include "dialect/scalars.hpp"
#include "template/budget.hpp"
#include "template/values.hpp"

#include <hotkern/device_info.hpp>
#include <hotkern/type.hpp>

#include <string>
#include <string_view>

// Host types and their values in device code.

namespace hotkern::templates {

using dialect::is_floating;
using dialect::is_signed;

/// The type of a word such as "f32", "c64" or "uint"; null if it names none.
const Type *type_named(std::string_view word);

/// The same on every API, and fit for an identifier: "f32", "c64", "u8x4", or a struct's name.
std::string type_word(const Type &type);

bool same_type(const Type &a, const Type &b);

/// The type's name in device code. What declares it is added to the render's modules.
std::string c_name(const Type &type, Renderer &renderer);

/// An expression of exactly this value and type, or an initialiser for a list or a struct. With no type, the value's
/// own is taken. Fails for a value that the type cannot hold.
std::string c_literal(const Value &value, const Type *type, Api api, Budget &budget);

} // namespace hotkern::templates
