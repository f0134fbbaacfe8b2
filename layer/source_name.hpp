#pragma once

#include <string>
#include <string_view>

namespace hotkern::layer {

/// A name for a source that has none, after what looks like its last kernel: "saxpy.cl". The reason for a miss compares
/// a program with earlier ones of its name.
std::string source_name(std::string_view source);

} // namespace hotkern::layer
