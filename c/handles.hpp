#pragma once

#include <hotkern/bundle.hpp>
#include <hotkern/cache.hpp>
#include <hotkern/hotkern.h>
#include <hotkern/hotkern.hpp>

#include <algorithm>
#include <cstring>

// Each of the C interface's handles is a C++ object, and each function is one call of the C++ interface.

struct hotkern_context : hotkern::Context {};
struct hotkern_queue : hotkern::Queue {};
struct hotkern_event : hotkern::Event {};
struct hotkern_source : hotkern::Source {};
struct hotkern_options : hotkern::BuildOptions {};
struct hotkern_program : hotkern::Program {};
struct hotkern_kernel : hotkern::Kernel {};
struct hotkern_bundle : hotkern::Bundle {};
struct hotkern_configuration : hotkern::Configuration {};
struct hotkern_cache_key : hotkern::CacheKey {};

struct hotkern_bytes : hotkern::CachedBytes {
    bool is_incomplete = false; ///< An append failed
};

struct hotkern_buffer : hotkern::Buffer {
    hotkern::Memory typed; ///< What a kernel is given
};

namespace hotkern::c {

/// Keeps the exception that is being handled as the thread's last error.
hotkern_status status_of_exception();

template <class Work>
hotkern_status guarded(const Work &work) {
    try {
        work();
        return HOTKERN_OK;
    } catch (...) {
        return status_of_exception();
    }
}

[[noreturn]] void refuse_null(const char *name);
[[noreturn]] void refuse_enumerator(const char *name, long long value);
[[noreturn]] void refuse_struct_size(const char *name, std::size_t size);
[[noreturn]] void refuse_later_members(const char *name);

template <class T>
T *not_null(T *pointer, const char *name) {
    if (pointer == nullptr)
        refuse_null(name);
    return pointer;
}

/// Throws ArgumentError, which names the parameter, if it is null.
#define HOTKERN_GIVEN(pointer) ::hotkern::c::not_null(pointer, #pointer)

/// Gives the caller a new handle for what `make` returns.
template <class Handle, class Make>
hotkern_status create(Handle **result, const Make &make) {
    return guarded([&] {
        Handle *&place = *not_null(result, "the place for the new handle");
        place = new Handle{make()};
    });
}

static_assert(HOTKERN_F64 == static_cast<int>(Scalar::f64) && HOTKERN_BYPASS == static_cast<int>(CacheResult::bypass) &&
              HOTKERN_CACHE_REQUIRE == static_cast<int>(CacheMode::require) &&
              HOTKERN_PARAMETER_SAMPLER == static_cast<int>(ParameterKind::sampler));

/// C++'s enumerator with the value of a C one. C lets an enum hold any int, so it is read as one.
template <auto Last, class CEnum>
decltype(Last) enumerator(const CEnum &given, const char *name) {
    std::conditional_t<std::is_enum_v<CEnum>, int, CEnum> value = 0;
    static_assert(sizeof value == sizeof given);
    std::memcpy(&value, &given, sizeof value);
    if (static_cast<unsigned>(value) > static_cast<unsigned>(Last))
        refuse_enumerator(name, value);
    return static_cast<decltype(Last)>(value);
}

/// For a struct that the caller has filled. It may be a later release's, if what that release added is zero.
template <class Struct>
void require_known_size(const char *name, const Struct &given) {
    if (given.size < sizeof given || given.size > 4096)
        refuse_struct_size(name, given.size);
    const auto *const bytes = reinterpret_cast<const char *>(&given);
    if (std::any_of(bytes + sizeof given, bytes + given.size, [](char byte) { return byte != 0; }))
        refuse_later_members(name);
}

/// Fills as much of the caller's struct as its `size` says. What this release does not know becomes zero.
template <class Struct>
void fill(Struct *callers, Struct known) {
    known.size = not_null(callers, "the struct to fill")->size;
    if (known.size <= sizeof known.size || known.size > 4096)
        refuse_struct_size("the struct to fill", known.size);
    std::memset(callers, 0, known.size);
    std::memcpy(callers, &known, std::min(known.size, sizeof known));
}

inline const BuildOptions &or_defaults(const hotkern_options *options) {
    static const BuildOptions &defaults = *new BuildOptions; // handles may be used after `main`
    return options != nullptr ? *options : defaults;
}

inline std::string_view bytes_at(const void *bytes, std::size_t size) {
    return size == 0 ? std::string_view() : std::string_view(static_cast<const char *>(HOTKERN_GIVEN(bytes)), size);
}

} // namespace hotkern::c
