#pragma once

#include <hotkern/signature.hpp>

#include <string>
#include <vector>

namespace hotkern::runtime {

/// Of two host types.
bool same_type(const Type &a, const Type &b);

enum class Held { alone, in_array };

/// Whether the host's bytes mean the same to the device, as far as the two Types tell: the members of a device's
/// struct are left to `check_layout`. A vector of three may be larger on the host only where it stands alone.
bool type_fits(const Type &host, const Type &device, Held held);

/// The same for a parameter, whose type's name may tell a small floating-point format.
bool type_fits(const Type &host, const Parameter &device, Held held);

/// What a struct may call the lanes of a vector or a complex number: one name for each lane, for each spelling in turn.
std::vector<std::string> lane_names(const Type &type);

} // namespace hotkern::runtime
