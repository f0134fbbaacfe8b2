#pragma once

#include "backend/opencl/api.hpp"

#include <string>
#include <string_view>
#include <vector>

// PoCL keeps each program in a folder of its own within its cache: the bitcode, and a library for each variant that
// has run. It needs those files even to load a binary, and aborts the process on most faults with them.

namespace hotkern::backend::opencl {

/// Writes the path of a built program's bitcode. OpenCL has no way to ask for it, but PoCL 3.1 to 7.1 export this.
using BitcodePathFunction = void (*)(char *path, cl_program program, unsigned device);

/// Null if the platform's library has none.
BitcodePathFunction find_bitcode_path_function(cl_platform_id platform);

/// PoCL's cache folder, by the rule and the variables that PoCL itself goes by.
std::string find_pocl_folder();

/// For before PoCL writes, and after it has failed. Makes the folder again if it was deleted, and throws DeviceError,
/// which names it and the cause, if it has no room. Does nothing if `folder` is empty.
void check_pocl_folder(const std::string &folder);

/// A built program's own folder. Empty if `bitcode_path` is null.
std::string folder_of_program(BitcodePathFunction bitcode_path, cl_program program);

bool has_bitcode(const std::string &program_folder);

/// False if the bitcode is gone, or surely declares no local array in this kernel.
bool may_have_local_arrays(const std::string &program_folder, const std::string &kernel);

/// The paths "kernel/variant/kernel.so", sorted.
std::vector<std::string> libraries_in(const std::string &program_folder);

/// A program's bitcode and libraries in one string. Empty if the bitcode is gone.
std::string pack_snapshot(const std::string &program_folder);

/// Puts those of a snapshot's files into the cache `folder` that are not there. Throws support::FormatError or
/// support::FileError.
void unpack_snapshot(std::string_view snapshot, const std::string &folder);

} // namespace hotkern::backend::opencl
