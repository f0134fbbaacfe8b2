#pragma once

// Opt-in: traced kernels that tune themselves.

#include <hotkern/trace/kernel.hpp>
#include <hotkern/tune.hpp>

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

namespace hotkern {

/// A TracedKernel that tunes itself, as a TunedKernel does. If `TakesPoint`, its function and its `with_sizes` function
/// get the SpacePoint after the call's arguments.
template <class Body, class Sizes, bool TakesPoint>
class TunedTracedKernel {
public:
    /// @private
    TunedTracedKernel(TracedKernel<Body, Sizes> kernel, const Space *space, TuneOptions options)
        : kernel_(std::move(kernel)),
          tuner_(std::nullopt, {}, kernel_.tracer_.options().name, space, std::move(options)) {}

    /// Launches, and returns at once unless it tunes.
    template <class... Arguments>
    void operator()(const Queue &queue, const Launch &launch, Arguments &&...arguments) const {
        const auto choose_and_launch = [&](const detail::TunedCall &call, const auto &trace) {
            Launch real = launch;
            trace(*tuner_.choose(call, real).variant,
                  [&](const detail::Tracer &tracer, const detail::TracedCall &traced) {
                      tracer.launch(queue, real, traced);
                  });
        };
        erased(choose_and_launch, queue, launch, detail::adapt(arguments)...);
    }

    /// On the context's first device. It returns when the kernel has finished.
    template <class... Arguments>
    void operator()(const Context &context, const Launch &launch, Arguments &&...arguments) const {
        const Queue queue(context, {.wait_for_memory = true});
        (*this)(queue, launch, arguments...);
        queue.finish();
    }

    /// Either with an empty Launch.
    template <class Where, class... Arguments>
    requires WithoutLaunch<Arguments...>
    void operator()(const Where &where, Arguments &&...arguments) const { (*this)(where, Launch{}, arguments...); }

    /// Tunes if it must, and then checks and binds a launch of the best variant. Its sizes stay when arguments are set.
    template <class... Arguments>
    PreparedLaunch prepare(const Queue &queue, const Launch &launch, Arguments &&...arguments) const {
        return erased([&](const detail::TunedCall &call, const auto &) { return tuner_.prepare(call); }, queue, launch,
                      detail::adapt(arguments)...);
    }

    /// Tunes for such a call if it must, but does not make the call.
    template <class... Arguments>
    TuneResult tune(const Queue &queue, const Launch &launch, Arguments &&...arguments) const {
        return erased([&](const detail::TunedCall &call, const auto &) { return tuner_.tune(call); }, queue, launch,
                      detail::adapt(arguments)...);
    }

    /// One for each class of problem that it has met, in that order.
    std::vector<TuneResult> results() const { return tuner_.results(); }

private:
    /// Each variant has its own, so that the candidates' traces and programs go with them.
    const detail::Tracer &tracer_of(const detail::TunedVariant &variant) const {
        // The Tuner makes a variant's first call before any other thread sees it.
        if (!variant.front_end)
            variant.front_end = std::make_shared<detail::Tracer>(kernel_.tracer_.without_traces());
        return *static_cast<const detail::Tracer *>(variant.front_end.get());
    }

    template <class Function>
    static decltype(auto) at_point(Function &function, [[maybe_unused]] const SpacePoint &point) {
        if constexpr (TakesPoint && !std::is_same_v<std::remove_const_t<Function>, NoSizes>)
            return [&](auto &&...given) { return function(std::forward<decltype(given)>(given)..., point); };
        else
            return (function);
    }

    template <class Use, class... Arguments>
    auto erased(const Use &use, const Queue &queue, const Launch &launch, Arguments &&...arguments) const {
        constexpr std::size_t count = sizeof...(Arguments);
        const detail::TracedArgument all[] = {detail::TracedAs<std::remove_cvref_t<Arguments>>::erased(arguments)...,
                                              {}};
        detail::RawArgument raw[count + 1] = {};
        std::uint64_t constants[2 * count + 1] = {};
        std::size_t words = 0;
        for (std::size_t index = 0; index != count; ++index) {
            const bool is_passed = all[index].role == detail::Role::passed;
            raw[index] = is_passed ? all[index].raw : detail::erase(nullptr);
            for (std::size_t word = 0; word != 2 && !is_passed; ++word)
                constants[words++] = all[index].identity[word];
        }
        const auto trace = [&](const detail::TunedVariant &variant, const auto &with) {
            auto &&body = at_point(kernel_.body_, variant.point);
            detail::with_erased_call(
                body, at_point(kernel_.sizes_, variant.point),
                [&](const detail::TracedCall &call) { with(tracer_of(variant), call); },
                std::index_sequence_for<Arguments...>(), arguments...);
        };
        const detail::Callback<void(const detail::TunedVariant &, const detail::TraceUse &)> callback(trace);
        return use(detail::TunedCall{queue, launch, TunedArguments({raw, count}), {constants, words}, &callback},
                   trace);
    }

    TracedKernel<Body, Sizes> kernel_;
    detail::Tuner tuner_;
};

/// A traced kernel that tunes itself over `space`. Its function gets a `const hk::SpacePoint &` after the call's
/// arguments, and so does its `with_sizes` function. The parameter `local_size` is the launch's local size.
template <class Body, class Sizes>
TunedTracedKernel<Body, Sizes, true> tune(const TracedKernel<Body, Sizes> &kernel, const Space &space,
                                          TuneOptions options = {}) {
    return {kernel, &space, std::move(options)};
}

/// The same for the local size alone. Its functions get no point.
template <class Body, class Sizes>
TunedTracedKernel<Body, Sizes, false> tune(const TracedKernel<Body, Sizes> &kernel, TuneOptions options = {}) {
    return {kernel, nullptr, std::move(options)};
}

} // namespace hotkern
