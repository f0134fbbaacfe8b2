#pragma once

#include "host_array.hpp"

#include <hotkern/utility.hpp>

#include <cstdint>
#include <cstdio>
#include <string>

// NumPy's .npy format, versions 1 to 3:
//
//     file   = "\x93NUMPY" major:u8 minor:u8 length header elements
//     length = the header's bytes, little-endian: u16 in version 1, then u32
//     header = a Python literal, padded with spaces: {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3)}

namespace hotkern::cli {

inline constexpr FileFormat npy_format{"a .npy file", "\x93NUMPY"};

/// Throws Error for a file that is malformed, cut short, or has more than `max_bytes` of elements. Memory is taken
/// only for bytes that the file really has.
HostArray read_npy(const std::string &path, std::uint64_t max_bytes);
HostArray read_npy(std::FILE *file, const std::string &name, std::uint64_t max_bytes);

/// All of a file that comes before `array.bytes`.
std::string npy_header(const HostArray &array);

} // namespace hotkern::cli
