#include "support/system/scratch_mappings.hpp"

#include "support/library.hpp"

#include <algorithm>
#include <cstring>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

namespace hotkern::support {

namespace {

constexpr std::size_t least_heap_bytes = std::size_t{128} << 20U;
constexpr int read_and_write = PROT_READ | PROT_WRITE;

thread_local bool has_scratch_mappings = false;

/// Fills memory as a private mapping of the file would, without reading its holes. False if it cannot.
bool fill_from_scratch_file(char *address, std::size_t size, int file, off_t offset) {
    // The second test fails unless all of the memory is mapped already.
    if ((::fcntl(file, F_GETFL) & O_ACCMODE) != O_RDWR || ::mprotect(address, size, read_and_write) != 0)
        return false;
    const off_t position = ::lseek(file, 0, SEEK_CUR);
    const off_t data = ::lseek(file, offset, SEEK_DATA);
    if (::lseek(file, position, SEEK_SET) < 0 || data < 0)
        return false;
    const std::size_t hole = std::min(size, static_cast<std::size_t>(data - offset));
    std::memset(address, 0, size);
    return ::pread(file, address + hole, size - hole, data) >= 0;
}

void *map_scratch(void *address, std::size_t size, int protection, int flags, int file, off_t offset) {
    if (!has_scratch_mappings || protection != read_and_write)
        return ::mmap(address, size, protection, flags, file, offset);
    if (flags == (MAP_PRIVATE | MAP_FIXED) && fill_from_scratch_file(static_cast<char *>(address), size, file, offset))
        return address;
    void *const mapped = ::mmap(address, size, protection, flags, file, offset);
    if (mapped != MAP_FAILED && (flags & MAP_ANONYMOUS) != 0 && size >= least_heap_bytes)
        ::madvise(mapped, size, MADV_HUGEPAGE);
    return mapped;
}

} // namespace

ScratchMappings::ScratchMappings(std::string_view library) {
    redirect_imports({library}, {{"mmap", reinterpret_cast<void *>(&map_scratch)}});
    has_scratch_mappings = true;
}

ScratchMappings::~ScratchMappings() {
    has_scratch_mappings = false;
}

} // namespace hotkern::support
