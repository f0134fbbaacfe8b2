#pragma once

// Opt-in: kernels that tune themselves at their first call. <hotkern/trace/tune.hpp> adds traced kernels.

#include <hotkern/measure.hpp>
#include <hotkern/trace/tracer.hpp>
#include <hotkern/tune_options.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hotkern {

namespace detail {

struct TunerState;

/// A kernel for one point. Those that a Tuner hands out live as long as it does.
struct TunedVariant {
    SpacePoint point;
    Kernel kernel; ///< Empty for a traced kernel
    /// The front end's own, such as a traced kernel's Tracer. The front end guards it.
    mutable std::shared_ptr<void> front_end;
};

using TraceUse = std::function<void(const Tracer &, const TracedCall &)>;

/// One call of a tuned kernel, with its types erased. It owns nothing.
struct TunedCall {
    const Queue &queue;
    const Launch &launch;
    TunedArguments arguments; ///< A traced kernel's constants are null buffers here
    /// Of a traced kernel: what tells this call's constants from those of others.
    std::span<const std::uint64_t> constants{};
    /// Of a traced kernel: hands its call at the variant's point to `use`.
    const Callback<void(const TunedVariant &, const TraceUse &)> *trace = nullptr;
    /// Whether the options' functions may answer otherwise than for an earlier call with like arguments.
    bool asks_again = false;
};

/// What a call launches.
struct TunedChoice {
    const TunedVariant *variant = nullptr;
    std::size_t local_bytes = SIZE_MAX; ///< Of a further, last argument; SIZE_MAX if there is none
};

/// A tuned kernel of any kind. Copies share the results. Safe to share among threads.
class HOTKERN_API Tuner : public Handle<TunerState> {
public:
    Tuner() = default;

    /// A traced kernel has no context and an empty source. With no space, the local size is tuned.
    /// `read_values` has a bit for each of the first arguments, which is 0 if no function looks at its value.
    Tuner(const std::optional<Context> &context, const Source &source, std::string name, const hotkern::Space *space,
          TuneOptions options, std::uint64_t read_values = UINT64_MAX);

    /// Sets the sizes of `real`, which may be the call's own Launch. Tunes if it must.
    TunedChoice choose(const TunedCall &call, Launch &real) const;

    /// The same for a call that is like a recent one, else it has no variant. It calls none of the user's functions.
    TunedChoice choose_at_once(const TunedCall &call, Launch &real) const;

    /// Launches a choice that has a kernel.
    static void launch(const TunedChoice &choice, const Queue &queue, const Launch &real,
                       std::span<const RawArgument> arguments);

    /// Chooses and launches, for a kernel that is not traced.
    void launch(const TunedCall &call) const;

    PreparedLaunch prepare(const TunedCall &call) const;
    TuneResult tune(const TunedCall &call) const;
    std::vector<TuneResult> results() const;
    std::string name() const;
    Kernel kernel(const SpacePoint &point) const;
    Kernel first_kernel() const;
    void set_constant(const Queue &queue, std::string_view name, const AnyArray &source) const;

    /// Makes later calls ask the cache again.
    void forget() const;
};

} // namespace detail

/// A kernel that finds its best variant at the first call for each class of problem, unless the cache knows it. The
/// call has its effect once: trials run on copies of what it may write. Safe to share among threads.
class TunedKernel {
public:
    TunedKernel() = default; ///< An empty handle.

    /// @private
    explicit TunedKernel(detail::Tuner tuner) : tuner_(std::move(tuner)) {}

    /// Launches, and returns at once unless it tunes. What `launch` leaves out comes from TuneOptions::sizes.
    template <class... Arguments>
    void operator()(const Queue &queue, const Launch &launch, Arguments &&...arguments) const {
        erased(&TunedKernel::launch_erased, queue, launch, detail::adapt(arguments)...);
    }

    /// The same with an empty Launch.
    template <class... Arguments>
    requires WithoutLaunch<Arguments...>
    void operator()(const Queue &queue, Arguments &&...arguments) const { (*this)(queue, Launch{}, arguments...); }

    /// With a list that is put together at run time.
    void launch(const Queue &queue, const Launch &launch, std::span<const Argument> arguments) const {
        tuner_.launch({queue, launch, TunedArguments(raw_list(arguments))});
    }

    /// Tunes if it must, and then checks and binds a launch of the best variant.
    template <class... Arguments>
    PreparedLaunch prepare(const Queue &queue, const Launch &launch, Arguments &&...arguments) const {
        return erased(&TunedKernel::prepare_erased, queue, launch, detail::adapt(arguments)...);
    }

    /// Tunes for such a call if it must, but does not make the call.
    template <class... Arguments>
    TuneResult tune(const Queue &queue, const Launch &launch, Arguments &&...arguments) const {
        return erased(&TunedKernel::tune_erased, queue, launch, detail::adapt(arguments)...);
    }

    /// The same with a list that is put together at run time.
    TuneResult tune_list(const Queue &queue, const Launch &launch, std::span<const Argument> arguments) const {
        return tuner_.tune({queue, launch, TunedArguments(raw_list(arguments))});
    }

    /// One for each class of problem that it has met, in that order.
    std::vector<TuneResult> results() const { return tuner_.results(); }

    /// Builds the plain kernel for any point of the space. A static kernel has none without a call.
    Kernel kernel(const SpacePoint &point) const { return tuner_.kernel(point); }

    /// The same for the first point that builds, such as for its signature.
    Kernel kernel() const { return tuner_.first_kernel(); }

    /// Fills a constant array of the build options, in every variant that there is or will be.
    void set_constant(const Queue &queue, std::string_view name, const AnyArray &source) const {
        tuner_.set_constant(queue, name, source);
    }

private:
    void launch_erased(const detail::TunedCall &call) const { tuner_.launch(call); }
    PreparedLaunch prepare_erased(const detail::TunedCall &call) const { return tuner_.prepare(call); }
    TuneResult tune_erased(const detail::TunedCall &call) const { return tuner_.tune(call); }

    template <class Result, class... Arguments>
    Result erased(Result (TunedKernel::*use)(const detail::TunedCall &) const, const Queue &queue, const Launch &launch,
                  Arguments &&...arguments) const {
        detail::RawArgument raw[sizeof...(Arguments) + 1];
        [[maybe_unused]] detail::RawArgument *next = raw;
        (detail::erase_into(*next++, arguments), ...);
        return (this->*use)(
            {queue, launch, TunedArguments({sizeof...(Arguments) != 0 ? raw : nullptr, sizeof...(Arguments)})});
    }

    static std::vector<detail::RawArgument> raw_list(std::span<const Argument> arguments) {
        std::vector<detail::RawArgument> raw(arguments.size());
        for (std::size_t index = 0; index != raw.size(); ++index)
            detail::erase_into(raw[index], arguments[index]);
        return raw;
    }

    detail::Tuner tuner_;
};

/// A kernel of `source` that tunes itself over `space`. Nothing is built until it is called.
///
/// A point's values reach the source as defines, and as a template's values. The parameter `local_size` is the launch's
/// local size instead, and one that `name` mentions, as in "scale<float, ITEMS>", is put in there and is no define.
/// The name may be empty if the source has just one kernel.
inline TunedKernel tune(const Context &context, const Source &source, std::string name, const Space &space,
                        TuneOptions options = {}) {
    return TunedKernel({context, source, std::move(name), &space, std::move(options)});
}

/// The same for the local size alone.
inline TunedKernel tune(const Context &context, const Source &source, std::string name, TuneOptions options = {}) {
    return TunedKernel({context, source, std::move(name), nullptr, std::move(options)});
}

} // namespace hotkern
