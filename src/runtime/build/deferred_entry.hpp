#pragma once

#include "runtime/build/build.hpp"

#include <memory>
#include <mutex>
#include <set>
#include <string>

namespace hotkern::runtime {

/// The cache entry of a program whose driver works late: it gives the binary slowly, or makes machine code at a
/// launch. Both are kept off the caller's path and stored in the background. Safe on any thread.
class DeferredEntry : public std::enable_shared_from_this<DeferredEntry> {
public:
    /// For a module whose binary is still to fetch. With no claim, that happens only on request.
    static std::shared_ptr<DeferredEntry> for_unfetched(const detail::ArtifactState &built,
                                                        std::shared_ptr<backend::Module> module,
                                                        std::unique_ptr<cache::Claim> claim, double build_seconds);

    /// For an entry that is stored, and can gain variants. Null if the cache may not be written.
    static std::shared_ptr<DeferredEntry> for_stored(const detail::ArtifactState &built, backend::Module &module,
                                                     double build_seconds);

    DeferredEntry(const detail::ArtifactState &built, double build_seconds);

    /// Learns of the variants that `module` runs.
    void observe(backend::Module &module);

    /// The binary of `for_unfetched`. Publishes it, if it is fetched now.
    backend::SharedBytes binary();

    bool is_awaited();
    double build_seconds() const { return build_seconds_; }

    /// Brings the entry up to date in a worker. False if that cannot be done.
    bool store_through_worker();

    /// The same in this process, which is quicker but holds up its other compiles. A failure is a warning.
    void store_here() noexcept;

private:
    void note_variant(const std::string &variant);
    bool compile_and_store(bool in_worker);
    void store(backend::SharedBytes binary, const std::set<std::string> &variants, const cache::Key *key);

    const PlanPointer plan_;
    const cache::KeyId id_;
    const double build_seconds_;

    /// Held through a fetch and a store, before `mutex_`, so that a flush never takes one under way for done.
    std::mutex storing_;
    std::mutex mutex_;
    backend::Artifact artifact_;
    std::shared_ptr<backend::Module> module_; ///< Until the first binary is there
    std::unique_ptr<cache::Claim> claim_;
    std::set<std::string> variants_; ///< Seen; those of `artifact_` are stored
    bool is_cached_ = true;
};

/// While one exists, this process is compiling, and late work that would hold it up waits.
class DriverBusy {
public:
    DriverBusy();
    DriverBusy(const DriverBusy &) = delete;
    DriverBusy &operator=(const DriverBusy &) = delete;
    ~DriverBusy();
};

/// Has `entry` stored in the background after `delay` seconds, or at once if someone waits for it.
void store_later(std::shared_ptr<DeferredEntry> entry, double delay);

/// Stores what is pending, on this thread. At exit it keeps to a deadline, and ends the background work.
void finish_deferred_entries(bool exiting);

} // namespace hotkern::runtime
