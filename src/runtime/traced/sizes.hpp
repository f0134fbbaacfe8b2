#pragma once

#include "trace/graph.hpp"

#include <hotkern/launch.hpp>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace hotkern::runtime {

struct DeviceKernel;
struct TaggedCall;

/// Up to here 32 bits will do, even for an index plus a step that is as large as the array or the launch.
inline constexpr std::size_t max_narrow_count = std::size_t{1} << 30;

inline bool has_size(const Launch &launch) {
    return (launch.global.rank | launch.at_least.rank | launch.groups.rank) != 0;
}

/// Whether the launch's ids need 64 bits.
bool is_wide_launch(const Launch &launch);

/// For each dimension, how many work-items the hidden bounds check lets through.
using IdCounts = std::array<std::size_t, 3>;

/// The usual access, `a[global_id()]`, perhaps under `global_id() < bound`. A few comparisons prove it safe.
struct PlainAccess {
    unsigned dimension = 0;
    trace::Slot extent{};
    std::optional<trace::Slot> bound{};

    auto operator<=>(const PlainAccess &) const = default;
};

/// Settles the sizes of one specialisation's launches. For a kernel whose accesses are not all plain it keeps its last
/// few answers, so that a repeated call only compares numbers. Safe to share among threads.
class SizeProver {
public:
    explicit SizeProver(const trace::Graph &graph);

    /// Gives the call a size if it has none. Throws ArgumentError if no size follows from the arrays, or if the launch
    /// is sure to index one out of bounds.
    IdCounts settle(const DeviceKernel &kernel, TaggedCall &call) const;

private:
    struct Answer {
        const DeviceKernel *kernel = nullptr;
        std::vector<std::int64_t> inputs{};
        std::array<Range, 6> given{};
        Range global{};
        Range at_least{};
        IdCounts counts{};
    };

    bool fits(const Answer &answer, const DeviceKernel &kernel, const TaggedCall &call) const;

    const trace::Graph &graph_;
    std::optional<std::vector<PlainAccess>> plain_; ///< All accesses, in the order of their arguments
    std::vector<trace::Slot> inputs_;               ///< All that an answer depends on besides the launch
    /// A thread that finds it set does without the answers.
    mutable std::atomic_flag is_busy_;
    mutable std::array<Answer, 4> answers_;
    mutable std::size_t next_ = 0;
};

} // namespace hotkern::runtime
