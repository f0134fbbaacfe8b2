#pragma once

#include <hotkern/cache_settings.hpp>
#include <hotkern/handle.hpp>
#include <hotkern/log.hpp>

namespace hotkern {

class Bundle;

namespace detail {
struct ConfigurationState;
}

/// One library's own cache settings, bundles and log function, so that it need not change those of the process.
/// Give it to `Context::with`, or to a single build in its options. Copies name the same one. Safe to share among
/// threads.
class HOTKERN_API Configuration : public detail::Handle<detail::ConfigurationState> {
public:
    /// An empty one, which stands for the process's settings. Its members throw Error.
    Configuration() = default;

    /// Start from `cache_settings()` to keep what the environment asks for. Throws as `set_cache_settings` does.
    explicit Configuration(CacheSettings settings);

    /// As they were given to the constructor.
    const CacheSettings &cache_settings() const;

    /// Makes its later builds look in `bundle` too, before the bundles that `use_bundle` gave to the whole process.
    void use_bundle(const Bundle &bundle) const;

    /// Sends the messages of its builds to `function`, under the rules of `set_log_function`. With an empty one, as at
    /// first, they go where the process's do.
    void set_log_function(LogFunction function) const;

    /// Until this is called, the process's level holds.
    void set_log_level(LogLevel level) const;

    /// As `Bundle::of_this_run`, with only the entries that were hit or built under this configuration.
    Bundle bundle_of_this_run() const;
};

} // namespace hotkern
