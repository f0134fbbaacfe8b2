// Bundles compiled ahead of time.

#include <hotkern/async.hpp>
#include <hotkern/bundle.hpp>

#include "cache/bundle.hpp"
#include "runtime/build/build.hpp"
#include "runtime/cache/cache_for.hpp"
#include "support/clock.hpp"
#include "support/temporary_folder.hpp"

#include <fmt/core.h>

#include <map>

namespace hotkern {

namespace {

/// By key.
std::map<std::string, Artifact> compile_for_targets(const std::vector<Source> &sources,
                                                    const std::vector<std::string> &targets, BuildOptions options) {
    std::vector<std::future<Artifact>> builds;
    for (const Source &source : sources) {
        for (const std::string &target : targets) {
            options.target = target;
            builds.push_back(compile_async(source, options));
        }
    }
    // Wait for all before throwing the first error, since their cache folder may be a temporary one.
    for (const std::future<Artifact> &build : builds)
        build.wait();
    std::map<std::string, Artifact> artifacts;
    for (std::size_t index = 0; index < builds.size(); ++index) {
        const Artifact artifact = builds[index].get();
        const std::string &name = sources[index / targets.size()].name();
        if (artifact.report().cache == CacheResult::bypass)
            throw BuildError(fmt::format("{} cannot go into a bundle: {}", name, artifact.report().reason));
        artifacts.emplace(artifact.report().key, artifact);
    }
    return artifacts;
}

/// For an artifact that the cache could not keep.
std::string entry_of(const detail::ArtifactState &built) {
    const std::optional<runtime::ResolvedInputs> inputs = runtime::scan_again(*built.plan, built.id);
    if (!inputs)
        throw BuildError(
            fmt::format("a header of {} changed while the bundle was made. Make it again", built.plan->request.name));
    return cache::encode_entry(inputs->key, backend::serialise(built.artifact), built.report.milliseconds / 1000,
                               support::wall_clock_ns());
}

} // namespace

Bundle Bundle::compile(const std::vector<Source> &sources, const std::vector<std::string> &targets,
                       const BuildOptions &options) {
    if (targets.empty())
        throw ArgumentError("Bundle::compile: name at least one CUDA architecture, such as sm_90");
    BuildOptions through = options;
    std::shared_ptr<cache::Cache> store =
        runtime::cache_for(options.configuration, options.cache_folder, options.cache_mode);
    std::optional<support::TemporaryFolder> scratch;
    if (!store || store->settings().mode == CacheMode::read_only) {
        through.cache_folder = scratch.emplace().path();
        through.cache_mode = CacheMode::on;
        store = runtime::cache_for(through.configuration, through.cache_folder, through.cache_mode);
    }
    cache::BundleWriter writer;
    for (const auto &[key, artifact] : compile_for_targets(sources, targets, through)) {
        const detail::ArtifactState &built = detail::Access::state(artifact);
        std::string entry = store->export_entry(built.id);
        writer.add(entry.empty() ? entry_of(built) : std::move(entry));
    }
    return from_bytes(writer.finish());
}

} // namespace hotkern
