#include "runtime/build/deferred_entry.hpp"

#include "runtime/build/background.hpp"
#include "runtime/build/workers.hpp"
#include "runtime/cache/cache_for.hpp"
#include "support/clock.hpp"
#include "support/fork.hpp"
#include "support/log.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace hotkern::runtime {

namespace {

// A first launch usually follows a build at once, and further first launches follow that one. Waiting for them lets
// one update take in their machine code.
constexpr double seconds_after_build = 1;
constexpr double seconds_after_launch = 0.25;

/// How long after its program's end a launch that was still queued is looked for.
constexpr double seconds_for_queued_launches = 5;

/// Bounds an entry's growth, and the work for it, in a program that keeps changing its local size.
constexpr std::size_t most_variants = 64;

/// About what the driver takes to compile a small kernel.
constexpr double seconds_a_kernel = 0.1;

/// The share of a process's running time that may go into compiling kernels that it never ran.
constexpr double share_for_idle_kernels = 0.1;

/// How long an exit waits for kernels that never ran. One of them may take minutes.
constexpr double seconds_for_idle_kernels = 3;

/// How long a compile in this process may be expected to take, since it holds up the host's own builds and its exit.
constexpr double seconds_without_worker = 10;

bool has_all(const backend::Artifact &artifact, const std::set<std::string> &variants) {
    return std::all_of(variants.begin(), variants.end(), [&](const std::string &variant) {
        return std::find(artifact.variants.begin(), artifact.variants.end(), variant) != artifact.variants.end();
    });
}

} // namespace

DeferredEntry::DeferredEntry(const detail::ArtifactState &built, std::shared_ptr<backend::LateCode> code)
    : plan_(built.plan), id_(built.id), artifact_(built.artifact), code_(std::move(code)),
      build_seconds_(built.build_seconds), made_at_(support::steady_seconds()),
      is_cached_(built.report.cache != CacheResult::bypass) {
    if (code_) // else the driver has not been given their code
        use_.variants.insert(artifact_.variants.begin(), artifact_.variants.end());
    use_.made_code = built.report.cache == CacheResult::miss;
    if (artifact_.has_driver_binary())
        binary_ = artifact_.binary;
}

bool DeferredEntry::may_update() const {
    return is_cached_ && plan_->cache->settings().mode == CacheMode::on;
}

void DeferredEntry::watch(backend::Module &module) {
    if (!module.late_code || !may_update())
        return;
    module.late_code->on_variant = [entry = shared_from_this()](const std::string &variant, double seconds) {
        entry->add_variant(variant, seconds);
    };
    if (!artifact_.has_driver_binary())
        update_later(shared_from_this(), made_at_ + seconds_after_build);
}

void DeferredEntry::watch_files(std::weak_ptr<const void> program) {
    if (!code_ || !may_update())
        return;
    {
        const std::lock_guard lock(use_mutex_);
        watched_program_ = std::move(program);
    }
    update_later(shared_from_this(), made_at_ + seconds_after_build);
}

/// Returns whether any is new.
bool DeferredEntry::find_variants() {
    const std::lock_guard lock(use_mutex_);
    if (!watched_program_)
        return false;
    const std::size_t before = use_.variants.size();
    for (std::string &variant : code_->variants_in_files())
        if (use_.variants.size() < most_variants)
            use_.variants.insert(std::move(variant));
    if (use_.variants.size() == before)
        return false;
    use_.made_code = true;
    use_.launch_seconds = support::steady_seconds() - made_at_;
    return true;
}

std::optional<double> DeferredEntry::next_look() {
    const std::lock_guard lock(use_mutex_);
    if (!watched_program_)
        return std::nullopt;
    const double now = support::steady_seconds();
    if (!watched_program_->expired())
        return now + std::max(now - made_at_, seconds_after_build);
    if (!last_look_at_)
        last_look_at_ = now + seconds_for_queued_launches;
    return now < *last_look_at_ ? last_look_at_ : std::nullopt;
}

void DeferredEntry::add_variant(const std::string &variant, double seconds) {
    {
        const std::lock_guard lock(use_mutex_);
        use_.launch_seconds += seconds;
        if (use_.variants.size() >= most_variants || !use_.variants.insert(variant).second)
            return;
        use_.made_code = true;
    }
    update_later(shared_from_this(), support::steady_seconds() + seconds_after_launch);
}

DeferredEntry::Use DeferredEntry::use() {
    const std::lock_guard lock(use_mutex_);
    return use_;
}

backend::SharedBytes DeferredEntry::binary() {
    support::require_usable_drivers();
    const std::lock_guard lock(binary_mutex_);
    if (binary_.view.empty()) {
        const Use before = use();
        binary_ = binary_made_here();
        store(backend::Format::opencl, binary_, before);
    }
    return binary_;
}

backend::Artifact DeferredEntry::loadable() {
    backend::Artifact artifact = artifact_;
    if (!is_cached_ || artifact.kernels.size() <= backend::few_kernels) {
        artifact.format = backend::Format::opencl;
        artifact.binary = binary();
    }
    return artifact;
}

std::optional<double> DeferredEntry::update(Occasion occasion, double deadline) noexcept {
    const support::LogScope scope = log_scope(plan_->configuration);
    try {
        if (find_variants() && occasion == Occasion::background) // more are likely to follow
            return support::steady_seconds() + seconds_after_build;
        const std::optional<double> again = try_update(occasion, deadline);
        const std::optional<double> look = next_look();
        return again && look ? std::min(again, look) : again ? again : look;
    } catch (const std::exception &error) {
        support::log(LogLevel::info,
                     fmt::format("the entry of {} stays as it is: {}", plan_->request.name, error.what()));
        return std::nullopt;
    }
}

std::optional<double> DeferredEntry::try_update(Occasion occasion, double deadline) {
    const Use seen = use();
    if (artifact_.has_driver_binary() && has_all(artifact_, seen.variants))
        return std::nullopt;
    const backend::Artifact stored = stored_now();
    const bool has_variants = has_all(stored, seen.variants);
    if (has_variants && (stored.has_driver_binary() || (occasion != Occasion::background && !seen.made_code)))
        return std::nullopt;
    // The snapshot comes first, since the rest may be cut short.
    if (!has_variants && !stored.has_driver_binary())
        store(backend::Format::snapshot, backend::SharedBytes::of(code_->snapshot()), seen);

    const double now = support::steady_seconds();
    const std::size_t kernels = artifact_.kernels.size();
    const std::size_t idle = code_->kernels_without_code();
    const double worthwhile_at = made_at_ + static_cast<double>(idle) * seconds_a_kernel / share_for_idle_kernels;
    if (idle > backend::few_kernels + (kernels - idle) && (occasion != Occasion::background || now < worthwhile_at))
        return occasion == Occasion::background ? std::optional(worthwhile_at) : std::nullopt;

    // This process is quicker than a worker, but cannot be interrupted. So it takes only work whose length is known.
    const double expected =
        stored.has_driver_binary() ? 0 : seen.launch_seconds + static_cast<double>(kernels) * seconds_a_kernel;
    const bool fits_here = idle == 0 && expected <= std::min(deadline - now, seconds_without_worker);
    if (occasion == Occasion::background || (occasion == Occasion::exit && !fits_here)) {
        const double seconds =
            occasion == Occasion::exit ? std::min(deadline - now, expected + seconds_for_idle_kernels) : deadline - now;
        if (seconds <= 0)
            return std::nullopt;
        if (const auto made = compile_in_worker(plan_->target, compile_request(*plan_, resolve_again()), seconds)) {
            store(made->format, made->binary, seen);
            return std::nullopt;
        }
        if (!fits_here)
            return std::nullopt;
        if (BuildInProgress::on_another_thread())
            return now + seconds_after_launch;
    }
    store(backend::Format::opencl, binary_made_here(), seen);
    return std::nullopt;
}

/// Another program of this process may have the same entry, and have updated it.
backend::Artifact DeferredEntry::stored_now() {
    const cache::FoundPointer found = plan_->cache->prefetch(id_);
    return found ? backend::parse_artifact({found->payload, found}) : artifact_;
}

ResolvedInputs DeferredEntry::resolve_again() const {
    std::optional<ResolvedInputs> inputs = scan_again(*plan_, id_);
    if (!inputs)
        throw BuildError(
            fmt::format("a header of {}, or a variable of its compiler, has changed since it was built. Build it again",
                        plan_->request.name));
    return std::move(*inputs);
}

backend::SharedBytes DeferredEntry::binary_made_here() {
    const BuildInProgress build;
    BuildInProgress::await_at_exit();
    if (std::string fetched = code_ ? code_->fetch_binary() : ""; !fetched.empty())
        return backend::SharedBytes::of(std::move(fetched));
    return plan_->target.compiler->compile(compile_request(*plan_, resolve_again())).binary;
}

void DeferredEntry::store(backend::Format format, backend::SharedBytes binary, const Use &use) {
    // The key is found again after the binary was made, which shows that no input changed meanwhile.
    const std::optional<ResolvedInputs> inputs =
        is_cached_ && !binary.view.empty() ? scan_again(*plan_, id_) : std::nullopt;
    if (!inputs)
        return;
    backend::Artifact artifact = artifact_;
    artifact.format = format;
    artifact.binary = std::move(binary);
    artifact.variants.assign(use.variants.begin(), use.variants.end());
    plan_->cache->improve(inputs->key, backend::serialise(artifact), build_seconds_);
}

} // namespace hotkern::runtime
