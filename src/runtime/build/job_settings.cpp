#include <hotkern/async.hpp>

#include "runtime/build/workers.hpp"
#include "support/environment.hpp"
#include "support/forever.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <climits>
#include <mutex>

namespace hotkern {

namespace {

JobSettings job_settings_from_environment() {
    JobSettings settings;
    settings.jobs = static_cast<unsigned>(
        std::min<std::uint64_t>(support::count_setting("HOTKERN_JOBS").value_or(settings.jobs), UINT_MAX));
    if (const std::optional<double> timeout = support::duration_setting("HOTKERN_COMPILE_TIMEOUT"); timeout == 0.0)
        support::warn_of_setting("HOTKERN_COMPILE_TIMEOUT", "a time above 0");
    else
        settings.compile_timeout = timeout.value_or(settings.compile_timeout);
    settings.memory_reserve = support::size_setting("HOTKERN_MEMORY_RESERVE").value_or(settings.memory_reserve);
    const std::string workers = support::lower_case(support::trim(support::environment("HOTKERN_WORKERS")));
    if (workers == "never" || workers == "always")
        settings.workers = workers == "never" ? WorkerUse::never : WorkerUse::always;
    else if (!workers.empty() && workers != "async")
        support::warn_of_setting("HOTKERN_WORKERS", "never, async or always");
    return settings;
}

struct CurrentJobSettings {
    std::mutex mutex;
    JobSettings settings = job_settings_from_environment();
};

} // namespace

JobSettings job_settings() {
    auto &current = support::forever<CurrentJobSettings>();
    const std::lock_guard lock(current.mutex);
    return current.settings;
}

void set_job_settings(const JobSettings &settings) {
    if (!(settings.compile_timeout > 0))
        throw ArgumentError(
            fmt::format("set_job_settings: the compile timeout must be positive, not {}", settings.compile_timeout));
    auto &current = support::forever<CurrentJobSettings>();
    const std::lock_guard lock(current.mutex);
    current.settings = settings;
}

unsigned runtime::job_limit() {
    const unsigned jobs = job_settings().jobs;
    return jobs != 0 ? jobs : support::usable_cores();
}

} // namespace hotkern
