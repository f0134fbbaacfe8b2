#pragma once

#include <string_view>

namespace hotkern::support {

/// Makes a compiler's large heap cheap to fill. NVRTC reserves the heap for precompiled headers, and then maps a sparse
/// temporary file over it, 64 KiB at a time, so each new page costs a fault in the file system and a copy. While one of
/// these exists, the library's calls of `mmap` on this thread leave the reserved memory in place, with the bytes that
/// the file would have shown, and ask for huge pages there.
class ScratchMappings {
public:
    /// Covers the loaded libraries whose file name holds `library`.
    explicit ScratchMappings(std::string_view library);
    ScratchMappings(const ScratchMappings &) = delete;
    ScratchMappings &operator=(const ScratchMappings &) = delete;
    ~ScratchMappings();
};

} // namespace hotkern::support
