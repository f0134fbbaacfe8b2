#pragma once

#include <hotkern/type.hpp>

namespace hotkern::runtime {

/// Of two host types.
bool same_type(const Type &a, const Type &b);

enum class Held { alone, in_array };

/// Whether the host's bytes mean the same to the device, as far as the two Types tell: a described struct's members
/// need a look of their own. A vector of three may be larger on the host only where it stands alone.
bool type_fits(const Type &host, const Type &device, Held held);

} // namespace hotkern::runtime
