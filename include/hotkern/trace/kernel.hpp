#pragma once

#include <hotkern/trace/constant.hpp>
#include <hotkern/trace/memory.hpp>
#include <hotkern/trace/tracer.hpp>

#include <cstddef>
#include <cstring>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

namespace hotkern {

/// Stands for an array that is not there yet, in `source` and `compile`.
template <class T>
struct ArrayOf {
    std::size_t rank = 1;      ///< The number of its axes
    bool is_contiguous = true; ///< Its elements lie in row-major order with no gaps
    bool is_large = false;     ///< It has more than 2^30 elements
    bool is_aligned = false;   ///< It starts at a multiple of 16 bytes, so that the text of a map may use wide accesses
};

/// The second parameter of a TracedKernel that has no function for its default sizes.
struct NoSizes {};

namespace detail {

/// How an argument of type T is erased, and what the traced function gets for it.
template <class T>
struct TracedAs {
    static constexpr bool is_array = !is_value(Passing<T>::passed);

    template <class Given>
    static TracedArgument erased(Given &argument) {
        return {erase(argument)};
    }
    static std::conditional_t<is_array, ArrayRef, Expr> traced(const T &, Ref ref) {
        return std::conditional_t<is_array, ArrayRef, Expr>(ref);
    }
};

template <Specialises T>
struct TracedAs<T> {
    static TracedArgument erased(const T &argument) {
        const bool is_stable = Specialising<T>::is_stable && !may_change(Specialising<T>::host(argument));
        return {{}, is_stable ? Role::constant : Role::changing, {mark_of<T>(), Specialising<T>::bits(argument)}};
    }
    static decltype(auto) traced(const T &argument, Ref) { return Specialising<T>::host(argument); }
};

template <class T>
struct TracedAs<ArrayOf<T>> {
    static TracedArgument erased(const ArrayOf<T> &array) {
        return {{{}, &type_of<T>(), Passed::view, false},
                Role::planned,
                {array.rank, (array.is_contiguous ? 0 : planned_strided) | (array.is_large ? planned_large : 0) |
                                 (array.is_aligned ? planned_aligned : 0)}};
    }
    static ArrayRef traced(const ArrayOf<T> &, Ref ref) { return ArrayRef(ref); }
};

template <class T>
inline constexpr bool is_planned = false;
template <class T>
inline constexpr bool is_planned<ArrayOf<T>> = true;

/// Gives a prepared launch's argument its C++ type back. Only a constant needs to be kept for that.
template <class T>
struct Restorer {
    explicit Restorer(const T &) {}

    T operator()(const TracedArgument &argument) const {
        if constexpr (std::is_base_of_v<AnyArray, T>)
            return T(array_in(argument.raw));
        else if constexpr (std::is_same_v<T, Buffer>)
            return array_in(argument.raw).buffer();
        else if constexpr (Passing<T>::passed == Passed::local)
            return {argument.raw.word};
        else {
            T value;
            std::memcpy(static_cast<void *>(&value), argument.raw.data, sizeof value);
            return value;
        }
    }
};

template <Specialises T>
struct Restorer<T> {
    explicit Restorer(const T &constant) : kept(constant) {}
    const auto &operator()(const TracedArgument &) const { return kept; }

    std::decay_t<T> kept;
};

/// An argument as a function that gives sizes sees it.
template <class T>
decltype(auto) for_sizes(const T &argument) {
    if constexpr (Specialises<T>)
        return Specialising<T>::host(argument);
    else
        return argument;
}

template <class... Arguments>
inline constexpr bool starts_with_launch = false;
template <class First, class... Rest>
inline constexpr bool starts_with_launch<First, Rest...> = std::is_same_v<std::remove_cvref_t<First>, Launch>;

/// Hands a call, with its types erased, to `use`.
template <class Body, class Sizes, class Use, std::size_t... Position, class... Arguments>
auto with_erased_call(Body &body, [[maybe_unused]] const Sizes &sizes, const Use &use, std::index_sequence<Position...>,
                      Arguments &&...arguments) {
    const TracedArgument erased[] = {TracedAs<std::remove_cvref_t<Arguments>>::erased(arguments)..., {}};
    const auto trace = [&](Builder &builder, [[maybe_unused]] Refs refs) {
        constexpr bool fits =
            std::is_invocable_v<Body &, decltype(TracedAs<std::remove_cvref_t<Arguments>>::traced(arguments, {}))...>;
        static_assert(fits, "hotkern: the call's arguments do not fit the kernel's function. It needs one parameter "
                            "for each, declared as auto, hk::ArrayRef or hk::Expr");
        if constexpr (fits) {
            const Tracing tracing(builder);
            static_assert(
                std::is_void_v<decltype(body(TracedAs<std::remove_cvref_t<Arguments>>::traced(arguments, {})...))>,
                "hotkern: a kernel returns nothing. Write its results to an array");
            body(TracedAs<std::remove_cvref_t<Arguments>>::traced(arguments, refs[Position])...);
        }
    };
    const TracedArguments all(erased, sizeof...(Arguments));
    if constexpr (std::is_same_v<Sizes, NoSizes> || (is_planned<std::remove_cvref_t<Arguments>> || ...))
        return use(TracedCall{all, trace});
    else {
        const Launch defaults = sizes(for_sizes(arguments)...);
        return use(TracedCall{all, trace, &defaults});
    }
}

template <class Sizes, std::size_t... Position, class... Arguments>
SizeRule size_rule([[maybe_unused]] const Sizes &sizes, std::index_sequence<Position...>,
                   [[maybe_unused]] const Arguments &...arguments) {
    if constexpr (std::is_same_v<Sizes, NoSizes>)
        return {};
    else
        return [sizes, ... restore = Restorer<Arguments>(arguments)]([[maybe_unused]] TracedArguments now) -> Launch {
            return sizes(for_sizes(restore(now[Position]))...);
        };
}

} // namespace detail

/// A C++ function as a kernel. It is traced once for each set of element types, ranks, contiguity, index width and
/// constants, and at each call if it captures references or pointers. Copies share the traces. Safe to share among
/// threads.
template <class Body, class Sizes = NoSizes>
class TracedKernel {
public:
    /// @private
    TracedKernel(Body body, detail::Tracer tracer, Sizes sizes = {})
        : body_(std::move(body)), sizes_(std::move(sizes)), tracer_(std::move(tracer)) {}

    /// On a Queue it returns at once, and on a Context when the kernel has finished. What `launch` leaves out comes
    /// from `with_sizes`, then from the options; with no size at all, it covers the first array that
    /// the ids index. Throws ArgumentError if no array tells the size, or if the launch is sure to overrun one.
    template <class Where, class... Arguments>
    void operator()(const Where &where, const Launch &launch, Arguments &&...arguments) const {
        static_assert(std::is_same_v<Where, Queue> || std::is_same_v<Where, Context>,
                      "hotkern: a kernel's call starts with the hk::Queue or hk::Context to run on");
        erased([&](const detail::TracedCall &call) { tracer_.launch(where, launch, call); }, arguments...);
    }

    /// The same with an empty Launch.
    template <class Where, class... Arguments, std::enable_if_t<!detail::starts_with_launch<Arguments...>, int> = 0>
    void operator()(const Where &where, Arguments &&...arguments) const {
        (*this)(where, Launch{}, arguments...);
    }

    /// Checks and binds a launch once. The result's `set` counts arguments as they are given here, and works out
    /// default sizes again.
    template <class... Arguments>
    PreparedLaunch prepare(const Queue &queue, const Launch &launch, Arguments &&...arguments) const {
        const detail::SizeRule rule =
            detail::size_rule(sizes_, std::index_sequence_for<Arguments...>(), detail::adapt(arguments)...);
        return erased([&](const detail::TracedCall &call) { return tracer_.prepare(queue, launch, call, rule); },
                      arguments...);
    }

    /// Builds what a call with such arguments would run.
    template <class... Arguments>
    Program compile(const Context &context, Arguments &&...arguments) const {
        return erased([&](const detail::TracedCall &call) { return tracer_.compile(context, call); }, arguments...);
    }

    /// The printed text, for the first array's device.
    template <class... Arguments>
    std::string source(Arguments &&...arguments) const {
        return source_for(std::nullopt, arguments...);
    }

    /// The printed text for an API.
    template <class... Arguments>
    std::string source_for(std::optional<Api> api, Arguments &&...arguments) const {
        return erased([&](const detail::TracedCall &call) { return tracer_.source(api, call); }, arguments...);
    }

    /// The same kernel with default sizes: `sizes` gets each call's own arguments, and returns an hk::Launch.
    template <class Function>
    TracedKernel<Body, Function> with_sizes(Function sizes) const {
        return {body_, tracer_, std::move(sizes)};
    }

    /// How many traces the kernel holds.
    std::size_t trace_count() const { return tracer_.size(); }

    /// Drops the traces, and with them their programs and their hold on any context.
    void clear() const { tracer_.clear(); }

private:
    template <class, class, bool>
    friend class TunedTracedKernel;

    template <class Use, class... Arguments>
    auto erased(const Use &use, Arguments &...arguments) const {
        return detail::with_erased_call(body_, sizes_, use, std::index_sequence_for<Arguments...>(),
                                        detail::adapt(arguments)...);
    }

    mutable Body body_;
    Sizes sizes_;
    detail::Tracer tracer_;
};

/// Makes a kernel of a function. Nothing is traced or built until it is called.
template <class Body>
TracedKernel<Body> kernel(Body body, KernelOptions options = {}, SourceLocation at = SourceLocation::here()) {
    options.retrace = options.retrace.value_or(detail::may_change(body));
    return {std::move(body), {std::move(options), at}};
}

/// A kernel of one work-item.
template <class Body>
TracedKernel<Body> task(Body body, KernelOptions options = {}, SourceLocation at = SourceLocation::here()) {
    options.global = 1;
    return kernel(std::move(body), std::move(options), at);
}

} // namespace hotkern
