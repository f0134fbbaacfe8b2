#include "allocations.hpp"

#include <cstdlib>
#include <dlfcn.h>
#include <execinfo.h>
#include <new>
#include <string_view>

namespace {

thread_local std::size_t *counter = nullptr;

/// Whether no frame of a driver lies between here and the innermost frame of hotkern, or the end of the stack.
bool is_hotkerns() {
    Dl_info own{};
    ::dladdr(reinterpret_cast<void *>(&is_hotkerns), &own);
    void *frames[64];
    const int depth = ::backtrace(frames, 64);
    for (int index = 0; index != depth; ++index) {
        Dl_info place{};
        if (::dladdr(frames[index], &place) == 0)
            return false;
        const std::string_view file = place.dli_fname;
        const auto is = [&](std::string_view name) { return file.find(name) != std::string_view::npos; };
        if (is("libhotkern.so"))
            return true;
        if (place.dli_fbase != own.dli_fbase && !is("libstdc++") && !is("libc++") && !is("libc.so") && !is("libfmt"))
            return false;
    }
    return true;
}

[[maybe_unused]] void *allocate(std::size_t bytes, std::size_t alignment) {
    if (counter != nullptr && is_hotkerns())
        ++*counter;
    void *memory = nullptr;
    if (::posix_memalign(&memory, alignment < sizeof(void *) ? sizeof(void *) : alignment, bytes) != 0)
        throw std::bad_alloc();
    return memory;
}

} // namespace

// The array and nothrow forms call these. A sanitizer brings its own, which must stay.
#ifndef HOTKERN_SANITIZED
[[gnu::visibility("default")]] void *operator new(std::size_t bytes) {
    return allocate(bytes, alignof(std::max_align_t));
}

[[gnu::visibility("default")]] void *operator new(std::size_t bytes, std::align_val_t alignment) {
    return allocate(bytes, static_cast<std::size_t>(alignment));
}

[[gnu::visibility("default")]] void operator delete(void *memory) noexcept {
    std::free(memory);
}

[[gnu::visibility("default")]] void operator delete(void *memory, std::size_t) noexcept {
    std::free(memory);
}
#endif

std::size_t hotkern::test::count_allocations(const std::function<void()> &work) {
    std::size_t count = 0;
    counter = &count;
    work();
    counter = nullptr;
    return count;
}
