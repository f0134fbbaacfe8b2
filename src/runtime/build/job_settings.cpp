#include <hotkern/async.hpp>

#include "runtime/build/workers.hpp"
#include "support/environment.hpp"
#include "support/forever.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <charconv>
#include <mutex>

namespace hotkern {

namespace {

void warn_of_variable(const char *name, const std::string &value, const char *expected) {
    support::log(LogLevel::warn, fmt::format("{} is '{}', and is ignored: it takes {}", name, value, expected));
}

template <class Number>
void read_positive(const char *name, Number &setting) {
    const std::string value(support::trim(support::environment(name)));
    Number number{};
    const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), number);
    if (error == std::errc() && end == value.data() + value.size() && number > 0)
        setting = number;
    else if (!value.empty())
        warn_of_variable(name, value, "a positive number");
}

JobSettings job_settings_from_environment() {
    JobSettings settings;
    read_positive("HOTKERN_JOBS", settings.jobs);
    read_positive("HOTKERN_COMPILE_TIMEOUT", settings.compile_timeout);
    const std::string workers = support::lower_case(support::trim(support::environment("HOTKERN_WORKERS")));
    if (workers == "never" || workers == "always")
        settings.workers = workers == "never" ? WorkerUse::never : WorkerUse::always;
    else if (!workers.empty() && workers != "async")
        warn_of_variable("HOTKERN_WORKERS", workers, "never, async or always");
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
