#include "backend/opencl/variants.hpp"

#include "backend/opencl/event.hpp"
#include "support/clock.hpp"
#include "support/forever.hpp"
#include "support/fork.hpp"
#include "support/log.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <list>
#include <mutex>
#include <thread>

namespace hotkern::backend::opencl {

namespace {

struct ExpectedVariant {
    std::shared_ptr<Module> module;
    std::string name;
    Owned<cl_event> launch;
};

struct ExpectedVariants {
    std::mutex mutex;
    std::list<ExpectedVariant> launches;
};

std::atomic<bool> any_variant_expected{false};
const std::thread::id loading_thread = std::this_thread::get_id();

/// Exiting while PoCL makes code would lose the variant, and destroy LLVM's globals under PoCL's thread.
void await_variants_at_exit() {
    constexpr double patience_seconds = 10;
    if (!support::drivers_usable())
        return;
    const double deadline = support::steady_seconds() + patience_seconds;
    for (report_finished_variants(); any_variant_expected && support::steady_seconds() < deadline;
         report_finished_variants())
        support::sleep_seconds(0.002);
}

/// LLVM registers exit handlers as it goes, and those would run before one that is registered now. The exiting
/// thread's own objects are destroyed before them all.
void guard_exit() {
    struct Guard {
        ~Guard() { await_variants_at_exit(); }
    };
    if (std::this_thread::get_id() == loading_thread) {
        thread_local const Guard guard;
    }
    [[maybe_unused]] static const int registered = std::atexit(await_variants_at_exit);
}

} // namespace

std::string variant_name(std::string_view kernel, VariantKey key) {
    constexpr VariantKey size_mask = (1 << 20) - 1;
    return fmt::format("{} {}x{}x{}{}{}", kernel, key >> 42, key >> 22 & size_mask, key >> 2 & size_mask,
                       (key & 2) != 0 ? " offset" : "", (key & 1) != 0 ? " large" : "");
}

void expect_variant(std::shared_ptr<Module> module, std::string variant, Owned<cl_event> launch) {
    guard_exit();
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
            if (variant.module->observer && status_of(variant.launch.get()) == CL_COMPLETE)
                variant.module->observer(variant.name);
        } catch (const std::exception &error) {
            support::log(LogLevel::debug, error.what()); // a poorer cache entry must not fail the caller's wait
        }
    }
}

} // namespace hotkern::backend::opencl
