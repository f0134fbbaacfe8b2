// Bundles compiled ahead of time.

#include <hotkern/async.hpp>
#include <hotkern/bundle.hpp>

#include "cache/activity.hpp"
#include "cache/bundle.hpp"
#include "runtime/cache_for.hpp"
#include "support/temporary_folder.hpp"

#include <fmt/core.h>

namespace hotkern {

namespace {

/// By key, the name of each source.
std::map<std::string, std::string> compile_for_targets(const std::vector<Source> &sources,
                                                       const std::vector<std::string> &targets, BuildOptions options) {
    std::vector<std::future<Artifact>> builds;
    for (const Source &source : sources) {
        for (const std::string &target : targets) {
            options.target = target;
            builds.push_back(compile_async(source, options));
        }
    }
    // None may still be running when one's error is thrown: its folder may be a temporary one.
    for (const std::future<Artifact> &build : builds)
        build.wait();
    std::map<std::string, std::string> names;
    for (std::size_t index = 0; index < builds.size(); ++index) {
        const Artifact artifact = builds[index].get();
        const std::string &name = sources[index / targets.size()].name();
        if (artifact.report().cache == CacheResult::bypass)
            throw BuildError(fmt::format("{} cannot go into a bundle: {}", name, artifact.report().reason));
        names.emplace(artifact.report().key, name);
    }
    return names;
}

} // namespace

Bundle Bundle::compile(const std::vector<Source> &sources, const std::vector<std::string> &targets,
                       const BuildOptions &options) {
    if (targets.empty())
        throw ArgumentError("Bundle::compile: name at least one CUDA architecture, such as sm_90");
    BuildOptions through = options;
    std::shared_ptr<cache::Cache> store = runtime::cache_for(options.cache_folder, options.cache_mode);
    std::optional<support::TemporaryFolder> scratch;
    if (!store || store->settings().mode == CacheMode::read_only) {
        through.cache_folder = scratch.emplace().path();
        through.cache_mode = CacheMode::on;
        store = runtime::cache_for(through.cache_folder, through.cache_mode);
    }
    std::map<std::string, std::string> wanted = compile_for_targets(sources, targets, through);

    cache::BundleWriter writer;
    for (const auto &[id, settings] : cache::Activity::with([](cache::Activity &activity) { return activity.used; })) {
        const std::string key = id.combined().hex();
        if (std::string entry = wanted.contains(key) ? store->export_entry(id) : ""; !entry.empty()) {
            writer.add(std::move(entry));
            wanted.erase(key);
        }
    }
    if (!wanted.empty())
        throw Error(fmt::format("{} was compiled, but its entry is not in the cache. Check HOTKERN_CACHE_DIR, "
                                "HOTKERN_CACHE_MAX_SIZE and HOTKERN_CACHE_MAX_ENTRIES",
                                wanted.begin()->second));
    return from_bytes(writer.finish());
}

} // namespace hotkern
