#pragma once

#include "backend/opencl/probe.hpp"

#include <optional>

// OpenCL C's types: known by name where the language fixes them, and otherwise by reflection.

namespace hotkern::backend::opencl {

/// Of a name such as "uint4" or "void".
std::optional<Type> built_in_type(std::string_view name);

/// A probe with no query yet, which declares what `type_query` needs.
Probe type_probe(const DeviceInfo &device);

/// Keeps the user's macros away from the identifiers in `text`.
void protect_names(std::string_view text, Probe &probe);

/// Has three expressions. `type` may be any type name or `__typeof__`.
ProbeQuery type_query(std::string_view type);

/// A pointer to rows, `float (*)[4]`, takes a buffer of floats. So does one to `atomic_float`.
std::string_view stored_type(std::string_view name);

/// From a result that begins with the values of a `type_query`. Untyped if the query was refused, as for a
/// struct that is only declared.
Type reflected_type(const ProbeResult &result);
bool is_sampler(const ProbeResult &result);

} // namespace hotkern::backend::opencl
