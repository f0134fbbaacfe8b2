#include "runtime/build/deferred_entry.hpp"

#include "runtime/build/workers.hpp"
#include "support/fork.hpp"
#include "support/log.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace hotkern::runtime {

namespace {

// A first launch usually follows a build at once, and further first launches follow that one. Waiting for them lets
// one fetch take in their machine code.
constexpr double seconds_after_build = 1;
constexpr double seconds_after_launch = 0.25;

/// Bounds an entry's growth, and the work for it, in a program that keeps changing its local size.
constexpr std::size_t most_variants = 64;

} // namespace

DeferredEntry::DeferredEntry(const detail::ArtifactState &built, double build_seconds)
    : plan_(built.plan), id_(built.id), build_seconds_(build_seconds), artifact_(built.artifact),
      variants_(built.artifact.variants.begin(), built.artifact.variants.end()) {}

std::shared_ptr<DeferredEntry> DeferredEntry::for_unfetched(const detail::ArtifactState &built,
                                                            std::shared_ptr<backend::Module> module,
                                                            std::unique_ptr<cache::Claim> claim, double build_seconds) {
    auto entry = std::make_shared<DeferredEntry>(built, build_seconds);
    entry->is_cached_ = claim != nullptr;
    entry->claim_ = std::move(claim);
    entry->module_ = std::move(module);
    if (entry->is_cached_) {
        // The module and the entry now own each other, until the first store lets the module go.
        entry->observe(*entry->module_);
        store_later(entry, seconds_after_build);
    }
    return entry;
}

std::shared_ptr<DeferredEntry> DeferredEntry::for_stored(const detail::ArtifactState &built, backend::Module &module,
                                                         double build_seconds) {
    if (built.plan->cache->settings().mode != CacheMode::on)
        return nullptr;
    auto entry = std::make_shared<DeferredEntry>(built, build_seconds);
    entry->observe(module);
    return entry;
}

void DeferredEntry::observe(backend::Module &module) {
    if (module.compiles_late && is_cached_ && plan_->cache->settings().mode == CacheMode::on)
        module.observer = [entry = shared_from_this()](const std::string &variant) { entry->note_variant(variant); };
}

void DeferredEntry::note_variant(const std::string &variant) {
    {
        const std::lock_guard lock(mutex_);
        if (variants_.size() >= most_variants || !variants_.insert(variant).second)
            return;
    }
    store_later(shared_from_this(), seconds_after_launch);
}

bool DeferredEntry::is_awaited() {
    const std::lock_guard lock(mutex_);
    return claim_ && claim_->is_awaited();
}

backend::SharedBytes DeferredEntry::binary() {
    support::require_usable_drivers();
    const std::lock_guard storing(storing_);
    std::unique_lock lock(mutex_);
    if (const std::shared_ptr<backend::Module> module = module_) {
        const std::set<std::string> variants = variants_;
        lock.unlock();
        store(backend::SharedBytes::of(module->fetch_binary()), variants, nullptr);
        lock.lock();
    }
    if (artifact_.binary.view.empty())
        throw DeviceError(fmt::format("the driver gives no binary for {}", plan_->request.name));
    return artifact_.binary;
}

bool DeferredEntry::store_through_worker() {
    try {
        return compile_and_store(true);
    } catch (const std::exception &error) {
        support::log(LogLevel::debug,
                     fmt::format("a worker could not store {}: {}", plan_->request.name, error.what()));
        return false;
    }
}

void DeferredEntry::store_here() noexcept {
    try {
        binary();
        compile_and_store(false);
    } catch (const std::exception &error) {
        support::warn_once("late store", fmt::format("{} was not stored: {}", plan_->request.name, error.what()));
        const std::lock_guard lock(mutex_);
        claim_.reset();
        module_.reset();
    }
}

bool DeferredEntry::compile_and_store(bool in_worker) {
    std::unique_lock storing(storing_);
    std::unique_lock lock(mutex_);
    const std::set<std::string> variants = variants_;
    if (!module_ && variants.size() == artifact_.variants.size())
        return true;
    lock.unlock();
    storing.unlock();

    const std::optional<ResolvedInputs> work = scan_again(*plan_, id_);
    if (!work)
        return false;
    const backend::CompileRequest request = compile_request(*plan_, *work);
    const std::optional<backend::Artifact> compiled =
        in_worker ? compile_in_worker(plan_->target, request, CompilePolicy::beside_others)
                  : plan_->target.compiler->compile(request);
    if (!compiled || !scanner::compiler_saw_scanned_bytes(work->scan))
        return false;
    storing.lock();
    store(compiled->binary, variants, &work->key);
    return true;
}

/// `key` is needed only to replace a stored entry.
void DeferredEntry::store(backend::SharedBytes binary, const std::set<std::string> &variants, const cache::Key *key) {
    std::unique_lock lock(mutex_);
    const std::shared_ptr<backend::Module> module = std::move(module_);
    const std::unique_ptr<cache::Claim> claim = std::move(claim_);
    if (binary.view.empty() || (!module && (key == nullptr || variants.size() <= artifact_.variants.size())))
        return;
    artifact_.variants.assign(variants.begin(), variants.end());
    backend::Artifact stored = artifact_;
    stored.binary = binary;
    if (artifact_.binary.view.empty())
        artifact_.binary = std::move(binary); // never replaced: Artifact::binary hands out views of it
    lock.unlock();

    if (claim)
        claim->publish(backend::serialise(stored), build_seconds_);
    else if (key != nullptr)
        plan_->cache->improve(*key, backend::serialise(stored), build_seconds_);
}

} // namespace hotkern::runtime
