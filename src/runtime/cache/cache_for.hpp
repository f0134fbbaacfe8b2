#pragma once

#include "cache/cache.hpp"
#include "support/log.hpp"

#include <hotkern/build_options.hpp>
#include <hotkern/context.hpp>

namespace hotkern::runtime {

/// A cache that is kept open for the builds with one pair of overrides.
struct OpenedCache {
    std::string folder;
    CacheMode mode;
    std::shared_ptr<cache::Cache> cache;
};

/// The cache of a configuration, or of the process if that is empty, with one program's overrides; an empty folder is
/// none. Null in the mode `off`.
std::shared_ptr<cache::Cache> cache_for(const Configuration &configuration, const std::string &folder,
                                        std::optional<CacheMode> mode);

inline const Configuration &configuration_for(const Context &context, const BuildOptions &options) {
    return options.configuration ? options.configuration : context.configuration();
}

/// Sends this thread's messages to a configuration's log, which must outlive the result.
[[nodiscard]] support::LogScope log_scope(const Configuration &configuration);

} // namespace hotkern::runtime

struct hotkern::detail::ConfigurationState {
    CacheSettings settings;
    std::shared_ptr<cache::AddedBundles> bundles = std::make_shared<cache::AddedBundles>();
    support::Logger logger;
    std::vector<runtime::OpenedCache> opened; ///< Guarded by the lock on the process's settings
};
