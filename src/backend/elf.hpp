#pragma once

#include "support/file.hpp"

#include <string>
#include <string_view>

namespace hotkern::backend {

/// Whether `bytes` are a 64-bit ELF image whose tables and sections all lie inside them.
bool is_whole_elf(std::string_view bytes);

/// Tells a library from any other build, by its size and the linker's build id: reading all of NVRTC would take
/// longer than a hundred hits. A library without an id is hashed whole.
std::string library_fingerprint(const support::File &library);

} // namespace hotkern::backend
