#pragma once

#include "scanner/inputs.hpp"

namespace hotkern::scanner {

/// Scans for a compiler that the user runs, such as GCC, Clang or nvcc. It reads the user's own files, has macros that
/// are unknown here, and takes folders and options from the environment. The scan's `fields` cover all of that, and it
/// has no use for its `unit`. `request` needs no dialect. Throws as `scan` does.
Scan scan_for_external_compiler(Request request);

} // namespace hotkern::scanner
