#pragma once

#include "dialect/dialect.hpp"

#include <hotkern/trace/builder.hpp>

#include <string>
#include <string_view>

// The portable built-ins that call the same helpers as traced kernels do.

namespace hotkern::dialect {

/// The definitions of those that `wants`. Its second argument says whether the name needs GROUP_SCRATCH.
std::string shared_builtins_for(const Dialect &dialect, const DriverFaults &faults,
                                detail::Callback<bool(std::string_view, bool)> wants);

/// All the texts that those are made of.
std::string shared_builtin_texts();

} // namespace hotkern::dialect
