// Bundles, and the cache for any compiler.

#include "handles.hpp"

#include <fmt/core.h>

using namespace hotkern;
using namespace hotkern::c;

hotkern_status hotkern_bundle_open(const char *path, hotkern_bundle **bundle) {
    return create(bundle, [&] { return Bundle::file(HOTKERN_GIVEN(path)); });
}

hotkern_status hotkern_bundle_from_bytes(const void *bytes, size_t size, hotkern_bundle **bundle) {
    return create(bundle, [&] { return Bundle::from_bytes(std::string(bytes_at(bytes, size))); });
}

hotkern_status hotkern_bundle_of_this_run(hotkern_bundle **bundle) {
    return create(bundle, Bundle::of_this_run);
}

hotkern_status hotkern_bundle_compile(const hotkern_source *source, const char *target, const hotkern_options *options,
                                      hotkern_bundle **bundle) {
    return create(bundle, [&] {
        return Bundle::compile({Source(*HOTKERN_GIVEN(source))}, {HOTKERN_GIVEN(target)}, or_defaults(options));
    });
}

hotkern_status hotkern_bundle_save(const hotkern_bundle *bundle, const char *path) {
    return guarded([&] { HOTKERN_GIVEN(bundle)->save(HOTKERN_GIVEN(path)); });
}

hotkern_status hotkern_bundle_use(const hotkern_bundle *bundle) {
    return guarded([&] { use_bundle(*HOTKERN_GIVEN(bundle)); });
}

void hotkern_bundle_release(hotkern_bundle *bundle) {
    delete bundle;
}

hotkern_status hotkern_flush_cache() {
    return guarded(flush_cache);
}

hotkern_status hotkern_cache_key_create(const char *name, hotkern_cache_key **key) {
    return create(key, [&] { return CacheKey(HOTKERN_GIVEN(name)); });
}

hotkern_status hotkern_cache_key_add(hotkern_cache_key *key, const char *label, const void *bytes, size_t size) {
    return guarded([&] { HOTKERN_GIVEN(key)->add(HOTKERN_GIVEN(label), bytes_at(bytes, size)); });
}

hotkern_status hotkern_cache_key_add_file(hotkern_cache_key *key, const char *label, const char *path) {
    return guarded([&] { HOTKERN_GIVEN(key)->add_file(HOTKERN_GIVEN(label), HOTKERN_GIVEN(path)); });
}

hotkern_status hotkern_cache_key_add_source(hotkern_cache_key *key, const char *path, const hotkern_options *options) {
    return guarded([&] {
        const BuildOptions &given = or_defaults(options);
        HOTKERN_GIVEN(key)->add_source(HOTKERN_GIVEN(path), {given.include_folders, given.defines, given.options});
    });
}

void hotkern_cache_key_release(hotkern_cache_key *key) {
    delete key;
}

hotkern_status hotkern_get_or_build(const hotkern_cache_key *key, hotkern_build_function build, void *user,
                                    const hotkern_options *options, hotkern_bytes **result) {
    const auto call = [&] {
        hotkern_bytes built;
        if (const int status = build(user, &built); status != 0)
            throw BuildError(fmt::format("cannot build {}: its build function returned {}", key->name(), status));
        if (built.is_incomplete)
            throw BuildError(fmt::format("cannot build {}: a hotkern_bytes_append failed", key->name()));
        return std::move(built.bytes);
    };
    return create(result, [&] {
        const BuildOptions &given = or_defaults(options);
        HOTKERN_GIVEN(build);
        return get_or_build(*HOTKERN_GIVEN(key), call, {{}, given.cache_folder, given.cache_mode, given.configuration});
    });
}

hotkern_status hotkern_bytes_append(hotkern_bytes *bytes, const void *data, size_t size) {
    const hotkern_status status = guarded([&] { HOTKERN_GIVEN(bytes)->bytes += bytes_at(data, size); });
    if (status != HOTKERN_OK && bytes != nullptr)
        bytes->is_incomplete = true;
    return status;
}

hotkern_status hotkern_bytes_get(const hotkern_bytes *bytes, const void **data, size_t *size,
                                 hotkern_cache_result *cache) {
    return guarded([&] {
        std::tie(*HOTKERN_GIVEN(data), *HOTKERN_GIVEN(size)) =
            std::pair(HOTKERN_GIVEN(bytes)->bytes.data(), HOTKERN_GIVEN(bytes)->bytes.size());
        if (cache != nullptr)
            *cache = static_cast<hotkern_cache_result>(bytes->cache);
    });
}

void hotkern_bytes_release(hotkern_bytes *bytes) {
    delete bytes;
}
