#pragma once

#include "runtime/build/build.hpp"

#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>

namespace hotkern::runtime {

/// The cache entry of a program whose driver makes machine code late. Such a program is first stored as a snapshot,
/// which costs nothing to take but is slower to load. The deferred part is to replace that by the driver's own binary,
/// where that is worth its cost, and to add the variants that are launched. Safe on any thread.
class DeferredEntry : public std::enable_shared_from_this<DeferredEntry> {
public:
    enum class Occasion { background, flush, exit };

    /// `code` is null if the artifact is loaded nowhere.
    DeferredEntry(const detail::ArtifactState &built, std::shared_ptr<backend::LateCode> code);

    /// Learns of the variants that `module` runs, and has the entry updated later. Does nothing if the cache may not
    /// be written.
    void watch(backend::Module &module);

    /// For kernels that the host launches by itself. Finds their variants among the driver's files, at ever longer
    /// intervals until a little after `program` has gone, and at a flush or an exit.
    void watch_files(std::weak_ptr<const void> program);

    /// The driver's own binary. If that is still to make, this makes and stores it, whatever it costs.
    backend::SharedBytes binary();

    /// The quickest form to load on a further device.
    backend::Artifact loadable();

    /// Brings the stored entry up to date, as far as suits the occasion and the deadline. Returns the time at which to
    /// call it again, if it has put work off. A failure is logged.
    std::optional<double> update(Occasion occasion, double deadline) noexcept;

    double build_seconds() const { return build_seconds_; }

private:
    /// What this process has seen of the program.
    struct Use {
        std::set<std::string> variants;
        double launch_seconds = 0; ///< Of the first launches, which is about what making their code took
        bool made_code = false;    ///< It compiled the program, or launched a new variant
    };

    bool may_update() const;
    bool find_variants();
    std::optional<double> next_look();
    void add_variant(const std::string &variant, double seconds);
    Use use();
    std::optional<double> try_update(Occasion occasion, double deadline);
    backend::Artifact stored_now();
    ResolvedInputs resolve_again() const;
    backend::SharedBytes binary_made_here();
    void store(backend::Format format, backend::SharedBytes binary, const Use &use);

    const PlanPointer plan_;
    const cache::KeyId id_;
    const backend::Artifact artifact_; ///< As it was built or found
    const std::shared_ptr<backend::LateCode> code_;
    const double build_seconds_;
    const double made_at_;
    const bool is_cached_;

    std::mutex use_mutex_;
    Use use_;
    std::optional<std::weak_ptr<const void>> watched_program_; ///< Set by `watch_files`
    std::optional<double> last_look_at_;                       ///< Set once that program is seen to be gone
    std::mutex binary_mutex_;
    backend::SharedBytes binary_; ///< Never replaced, since Artifact::binary hands out views of it
};

/// Has `entry` updated in the background at the time `due`, or before that by `flush_cache` or a normal exit.
void update_later(std::shared_ptr<DeferredEntry> entry, double due);

} // namespace hotkern::runtime
