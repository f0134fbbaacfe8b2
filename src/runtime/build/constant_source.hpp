#pragma once

#include <hotkern/build_options.hpp>
#include <hotkern/device_info.hpp>
#include <hotkern/signature.hpp>

#include <span>
#include <string>
#include <vector>

// Constant arrays as the compiler sees them. The dialect says whether they are variables or last parameters.

namespace hotkern::runtime {

/// Throws BuildError for a bad name, type or size, or if they are more than the device has room for.
void check_constants(std::span<const ConstantArray> constants, const DeviceInfo &device);

/// The structs that must be declared before a portable source: those that were asked for, and its constants'.
std::vector<const Type *> structs_with_constants(const BuildOptions &options);

/// How many of a kernel's last parameters stand for constants, and are not the caller's.
std::size_t hidden_parameters(std::span<const ConstantArray> constants, Api api, const Signature &signature);

/// Its index, or the number of constants if there is none of this name.
std::size_t find_constant(std::span<const ConstantArray> constants, std::string_view name);

} // namespace hotkern::runtime
