#pragma once

#include "common/devices.hpp"
#include "common/process.hpp"

#include <nlohmann/json.hpp>

#include <set>

namespace hotkern::test {

/// A run under `hotkern exec --json`, whose summary has been taken off the program's output.
struct Layered : Finished {
    explicit Layered(Finished run) : Finished(std::move(run)) {
        const std::size_t begin = out.rfind("\n{\"layer_loaded\"");
        summary = nlohmann::json::parse(begin != std::string::npos ? out.substr(begin) : "no summary: " + err);
        out.resize(begin);
    }

    /// Hits, misses and builds that were left to the driver.
    std::vector<int> counts() const { return {summary["hits"], summary["misses"], summary["left_to_driver"]}; }

    nlohmann::json summary;
};

inline std::vector<std::string> operator+(std::vector<std::string> first, const std::vector<std::string> &second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

/// One device of each OpenCL platform.
inline std::vector<std::string> one_device_a_platform() {
    std::vector<std::string> ids;
    std::set<std::string> platforms;
    for (const std::string &id : device_ids())
        if (id.starts_with("opencl") && platforms.insert(choose_devices(id)[0].info().platform).second)
            ids.push_back(id);
    return ids;
}

/// Runs layer_observer in a folder and with a cache of the test's own.
class LayerTest : public testing::TestWithParam<std::string> {
protected:
    bool on_pocl() const { return platform == "Portable Computing Language"; }

    static std::vector<std::string> under_exec(const std::vector<std::string> &scene,
                                               const std::vector<std::string> &flags = {}) {
        return std::vector<std::string>{sibling_program("hotkern"), "exec", "--json"} + flags +
               std::vector<std::string>{"--", sibling_program("layer_observer")} + scene;
    }

    Finished bare(const std::vector<std::string> &scene) const {
        return run(std::vector{sibling_program("layer_observer")} + scene, variables, folder.root());
    }

    Layered layered(const std::vector<std::string> &scene, const std::vector<std::string> &flags = {}) const {
        return Layered(run(under_exec(scene, flags), variables, folder.root()));
    }

    /// Holds a cold and a warm run against the bare driver, and returns the warm one.
    Layered expect_same_as_bare(const std::vector<std::string> &scene) const {
        const Finished expected = bare(scene);
        EXPECT_EQ(expected.status, 0) << expected.err;
        const Layered cold = layered(scene);
        EXPECT_EQ(cold.out, expected.out) << cold.err;
        Layered warm = layered(scene);
        EXPECT_EQ(warm.out, expected.out) << warm.err;
        EXPECT_EQ(cold.status + warm.status, 0) << cold.err << warm.err;
        EXPECT_EQ(warm.summary["misses"], 0);
        return warm;
    }

    const std::string platform = choose_devices(GetParam())[0].info().platform;
    Scratch folder;
    /// A hit in NVIDIA's own cache has no log.
    Variables variables{
        {"OBSERVED_PLATFORM", platform}, {"CUDA_CACHE_DISABLE", "1"}, {"HOTKERN_CACHE_DIR", folder.path("cache")}};
};

} // namespace hotkern::test
