#pragma once

#include "backend/device.hpp"
#include "runtime/build/plan.hpp"

#include <hotkern/artifact.hpp>

#include <memory>
#include <optional>

namespace hotkern::runtime {
class DeferredEntry;
}

namespace hotkern::detail {

/// Immutable once built.
struct ArtifactState {
    runtime::PlanPointer plan;
    cache::KeyId id;
    backend::Artifact artifact;
    /// Set where the driver makes machine code late. `artifact.binary` may then be a snapshot, or empty.
    std::shared_ptr<runtime::DeferredEntry> deferred;
    std::string log;
    BuildReport report;
    double build_seconds = 0; ///< What the compiler took, now or when the entry was made

    /// The driver's own binary, which is made now if that is still to do.
    backend::SharedBytes binary() const;
};

} // namespace hotkern::detail

namespace hotkern::runtime {

struct Loaded {
    std::shared_ptr<detail::ArtifactState> artifact;
    std::shared_ptr<backend::Module> module; ///< Null if no device was given
};

/// Whether a caller waits for this very build, which decides where it is compiled: see WorkerUse.
/// With `cache_only`, a build that would have to compile, or to wait for another's, throws WouldCompile instead.
enum class CompilePolicy { alone, beside_others, cache_only };
struct WouldCompile {};

/// The one path from a source to an artifact: inputs, key, cache, compiler, store. Loads it on `device`, if given.
Loaded build(const Target &target, const Source &source, const BuildOptions &options, backend::Device *device,
             CompilePolicy policy);

/// The same for one plan, which may be an object's or a link's. The log is not reported.
Loaded build_plan(PlanPointer plan, backend::Device *device, CompilePolicy policy);

/// The keys under which the plan's artifact may be stored, the likeliest first. None if it bypasses the cache.
std::vector<cache::KeyId> possible_keys(const Plan &plan);

/// Loads an artifact on one more device of the same kind.
Loaded load_again(const Loaded &first, backend::Device &device);

/// Throws ArgumentError, which lists the kernels that there are, if the artifact has none of this name.
const backend::KernelEntry &find_kernel(const detail::ArtifactState &built, std::string_view name);

/// Asks the compiler that built `built`, through the cache. Empty if it would have to compile and may not.
/// Throws backend::CompileFailure if the struct lacks a member.
std::optional<backend::Layout> ask_layout(const detail::ArtifactState &built, const backend::LayoutQuery &query);

} // namespace hotkern::runtime
