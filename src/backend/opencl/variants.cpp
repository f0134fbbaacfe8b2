#include "backend/opencl/variants.hpp"

#include "backend/opencl/event.hpp"
#include "support/background.hpp"
#include "support/clock.hpp"
#include "support/forever.hpp"
#include "support/log.hpp"

#include <fmt/core.h>

#include <list>
#include <mutex>

namespace hotkern::backend::opencl {

namespace {

struct ExpectedVariant {
    std::shared_ptr<Module> module;
    std::string name;
    Owned<cl_event> launch;
    double since = support::steady_seconds();
};

struct ExpectedVariants {
    std::mutex mutex;
    std::list<ExpectedVariant> launches;
};

std::atomic<bool> any_variant_expected{false};

std::string local_size_text(VariantKey key, char separator) {
    constexpr VariantKey size_mask = (1 << 20) - 1;
    return fmt::format("{1}{0}{2}{0}{3}", separator, key >> 42, key >> 22 & size_mask, key >> 2 & size_mask);
}

/// Exiting while PoCL makes code would lose the variant, and destroy LLVM's globals under PoCL's thread.
void await_variants_at_exit() {
    constexpr double patience_seconds = 10;
    if (!may_release()) // also keeps a second run of the exit's steps from waiting again
        return;
    const double deadline = support::steady_seconds() + patience_seconds;
    for (report_finished_variants(); any_variant_expected && support::steady_seconds() < deadline;
         report_finished_variants())
        support::sleep_seconds(0.002);
}

} // namespace

std::string variant_name(std::string_view kernel, VariantKey key) {
    return fmt::format("{} {}{}{}", kernel, local_size_text(key, 'x'), (key & 2) != 0 ? " offset" : "",
                       (key & 1) != 0 ? " large" : "");
}

std::string variant_folder(VariantKey key) {
    return fmt::format("{}{}{}", local_size_text(key, '-'), (key & 2) != 0 ? "" : "-goffs0",
                       (key & 1) != 0 ? "" : "-smallgrid");
}

void expect_variant(std::shared_ptr<Module> module, std::string variant, Owned<cl_event> launch) {
    support::at_exit(support::ExitStep::await_launches, await_variants_at_exit);
    report_finished_variants();
    auto &expected = support::forever<ExpectedVariants>();
    const std::lock_guard lock(expected.mutex);
    expected.launches.push_back({std::move(module), std::move(variant), std::move(launch)});
    any_variant_expected = true;
}

void report_finished_variants() noexcept {
    if (!any_variant_expected.load(std::memory_order_acquire))
        return;
    std::list<ExpectedVariant> finished;
    {
        auto &expected = support::forever<ExpectedVariants>();
        const std::lock_guard lock(expected.mutex);
        for (auto next = expected.launches.begin(); next != expected.launches.end();)
            if (const auto each = next++; status_of(each->launch.get()) <= CL_COMPLETE)
                finished.splice(finished.end(), expected.launches, each);
        any_variant_expected = !expected.launches.empty();
    }
    for (const ExpectedVariant &variant : finished) {
        try {
            const auto &on_variant = variant.module->late_code->on_variant;
            if (on_variant && status_of(variant.launch.get()) == CL_COMPLETE)
                on_variant(variant.name, support::steady_seconds() - variant.since);
        } catch (const std::exception &error) {
            support::log(LogLevel::debug, error.what()); // a poorer cache entry must not fail the caller's wait
        }
    }
}

} // namespace hotkern::backend::opencl
