#pragma once

#include "runtime/build/plan.hpp"
#include "runtime/launch/grid.hpp"
#include "tune/points.hpp"

#include <hotkern/tune.hpp>

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>

namespace hotkern::runtime {

struct PointVariant : detail::TunedVariant {
    Program program;     ///< Empty for a traced kernel
    StaticKernel folded; ///< Of a static kernel
};

/// A call's arguments, and then the dynamic local memory, unless `local_bytes` is SIZE_MAX.
std::vector<detail::RawArgument> with_local_memory(std::span<const detail::RawArgument> arguments,
                                                   std::size_t local_bytes);

/// What the options' functions give for a point and a call.
struct FunctionResults {
    Launch sizes;
    std::size_t local_bytes = 0;
    std::string rest; ///< The key and a static kernel's sizes

    bool operator==(const FunctionResults &other) const;
};

/// How a point becomes a launch, for each kind of kernel. Members that take a call run on the calling thread.
class Recipe {
public:
    Recipe(std::optional<Context> place, Source text, std::string kernel_name, const Space *given,
           TuneOptions given_options);

    bool is_traced() const { return !source; }
    bool is_static() const { return static_cast<bool>(options.static_sizes); }

    /// For messages and listings.
    std::string title() const;

    /// The call's own, then the options', then the point's. It has no events, and for a static kernel no sizes.
    Launch sizes(const SpacePoint &point, const detail::TunedCall &call) const;

    StaticSizes static_sizes(const SpacePoint &point, const detail::TunedCall &call) const;

    /// SIZE_MAX if there is none.
    std::size_t local_bytes(const SpacePoint &point, const detail::TunedCall &call) const;

    FunctionResults ask_functions(const SpacePoint &point, const detail::TunedCall &call) const;

    /// Whether the call or the kernel settles the local size at this variant.
    bool has_local_size(const PointVariant &variant, const detail::TunedCall &call) const;

    /// Equal for the points and calls that can share a variant.
    std::string variant_name(const SpacePoint &point, const detail::TunedCall &call) const;

    /// Does what needs the call, such as tracing. The result builds the variant, on any thread, and owns all it needs.
    std::function<void()> begin_build(const std::shared_ptr<PointVariant> &variant,
                                      const detail::TunedCall &call) const;

    /// For a kernel that is neither traced nor static.
    std::function<void()> begin_plain_build(const std::shared_ptr<PointVariant> &variant) const;

    /// What the variant's program is built from. It need not have been built.
    PlanPointer plan(const PointVariant &variant, const detail::TunedCall &call) const;

    /// Changes with all that a built variant was made from. A traced one need not have been built.
    support::Digest inputs(const PointVariant &variant, const detail::TunedCall &call) const;

    /// The call with a built variant, whose constant arrays must be set.
    PreparedLaunch prepare(const PointVariant &variant, const Launch &given, std::size_t local,
                           const detail::TunedCall &call) const;

    const std::optional<Context> context; ///< None for a traced kernel, which is built for each call's
    const Source source;
    const std::string name;
    const bool tunes_local_size; ///< No space was given
    const Space space;
    const TuneOptions options;

private:
    /// The kernel's name and the build's options at a point.
    std::pair<std::string, BuildOptions> request(const SpacePoint &point) const;

    bool has_local_parameter_ = false;
};

/// The contents of a tuned kernel's constant arrays. Safe to share among threads.
class KeptConstants {
public:
    /// Keeps a copy, and returns when that is made.
    void set(const Queue &queue, std::string_view name, const AnyArray &source);

    /// Returns when the program has them on each of its devices.
    void give_to(const Program &program) const;

private:
    struct Kept {
        const Type *type;
        std::size_t count;
        std::string bytes;
    };

    mutable std::mutex mutex_;
    std::map<std::string, Kept, std::less<>> arrays_;
};

} // namespace hotkern::runtime
