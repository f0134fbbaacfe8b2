#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hotkern::backend::cuda {

/// What a compiler's `-arch` names.
struct Target {
    int architecture = 0; ///< 90 for compute capability 9.0
    char suffix = 0;      ///< 'a' for one exact GPU's features, 'f' for its family's
    bool is_ptx = false;  ///< compute_90 rather than sm_90

    bool operator==(const Target &) const = default;

    static std::optional<Target> parse(std::string_view name);
    std::string name() const;

    bool runs_on(int gpu) const;

    /// nvcc builds for every -gencode, and hotkern for one target. One that is for this GPU may add its "a" or "f".
    Target with_gencode(std::string_view value) const;

    /// By a compiler of that version, such as 12040 for 12.4.
    bool has_suffix_known_to(int version) const { return suffix != 'f' || version >= 12090; }
};

/// Every target whose code runs on the GPU, the best first: cubins before PTX, and newer before older.
std::vector<Target> runnable_targets(int gpu);

// For messages.
std::string targets_that_run_on(int gpu);
std::string targets_among(const std::vector<int> &architectures, int compiler_version);

} // namespace hotkern::backend::cuda
