#pragma once

#include "backend/device.hpp"
#include "runtime/plan.hpp"

#include <hotkern/artifact.hpp>

#include <memory>
#include <optional>

namespace hotkern::runtime {
class LateEntry;
}

namespace hotkern::detail {

/// Immutable once built.
struct ArtifactState {
    runtime::PlanPointer plan;
    cache::KeyId id;
    backend::Artifact artifact;
    /// Set where the driver gives the binary, or parts of it, late. `artifact.binary` may then be empty.
    std::shared_ptr<runtime::LateEntry> late;
    std::string log;
    BuildReport report;

    /// Fetches it from the driver if that is still to do.
    backend::SharedBytes binary() const;
};

} // namespace hotkern::detail

namespace hotkern::runtime {

struct Loaded {
    std::shared_ptr<detail::ArtifactState> artifact;
    std::shared_ptr<backend::Module> module; ///< Null if no device was given
};

/// Whether a caller waits for this very build, which decides where it is compiled: see WorkerUse.
/// With `at_once`, a build that would have to compile, or to wait for another's, throws NotAtOnce instead.
enum class Pace { alone, beside_others, at_once };
struct NotAtOnce {};

/// The one path from a source to an artifact: inputs, key, cache, compiler, store. Loads it on `device`, if given.
Loaded build(const Destination &destination, const Source &source, const BuildOptions &options, backend::Device *device,
             Pace pace);

/// Loads an artifact on one more device of the same kind.
Loaded load_again(const Loaded &first, backend::Device &device);

/// Asks the compiler that built `built`, through the cache. Empty if it would have to compile and may not.
/// Throws backend::CompileFailure if the struct lacks a member.
std::optional<backend::Layout> ask_layout(const detail::ArtifactState &built, const backend::LayoutQuery &query);

} // namespace hotkern::runtime
