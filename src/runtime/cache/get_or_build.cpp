#include "runtime/cache/get_or_build.hpp"

#include "support/clock.hpp"
#include "support/log.hpp"

#include <fmt/core.h>

namespace hotkern::runtime {

namespace {

Outcome bypassed(const CacheJob &job, std::string reason) {
    cache::count_bypass();
    if (support::log_enabled(LogLevel::info))
        support::log(LogLevel::info, fmt::format("{} was built without the cache: {}", job.key.name, reason));
    return {CacheResult::bypass, std::move(reason)};
}

} // namespace

Outcome get_or_build(const CacheJob &job) {
    if (job.cache == nullptr || !job.bypass_reason.empty()) {
        if (job.cache != nullptr && job.cache->settings().mode == CacheMode::require)
            throw BuildError(fmt::format("{} cannot be cached, and the cache mode is 'require' (HOTKERN_CACHE): {}",
                                         job.key.name, job.bypass_reason));
        job.build();
        return bypassed(job, job.cache == nullptr ? "the cache is off" : job.bypass_reason);
    }
    if (job.cache->find(job.id, job.accept))
        return {};
    const cache::Obtained obtained = job.cache->obtain(job.key, job.accept, job.waiting);
    if (obtained.found)
        return {};

    const double start = support::steady_seconds();
    Product product = job.build();
    const double seconds = support::steady_seconds() - start;
    if (!product.bypass_reason.empty())
        return bypassed(job, std::move(product.bypass_reason));
    obtained.claim->publish(std::move(product.payload), seconds);
    return {CacheResult::miss, obtained.claim->reason(), seconds};
}

} // namespace hotkern::runtime
