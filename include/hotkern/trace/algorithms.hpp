#pragma once

#include <hotkern/trace/kernel.hpp>

#include <cstddef>
#include <type_traits>
#include <utility>

// Ready-made kernels. Their arrays have one shape and any strides. The user's function gets an element of each array,
// and every other argument as a kernel would.

namespace hotkern {

/// The default function of `reduce` and `scan`, which takes the elements of one array as they are.
struct NoTransform {
    /// Returns `value`.
    template <class... Values>
    Expr operator()(const Expr &value, const Values &...) const {
        static_assert(sizeof...(Values) == 0, "hotkern: with several arguments, give a function that makes one value "
                                              "of them: hk::reduce(std::plus{}, 0.0f, std::multiplies{})");
        return value;
    }
};

namespace detail {

struct ReduceScanState;

/// Throws ArgumentError unless there is an array and all have one shape. Returns their size.
HOTKERN_API std::size_t common_size(const char *operation, TracedArguments arguments);

struct ReduceScanCall {
    TracedArguments arguments;
    /// The value to combine, from one Ref for each argument, an array's being its element.
    Callback<Ref(Refs)> transform;
    Callback<Ref(Ref, Ref)> combine;
    bool has_transform = true; ///< Otherwise the values are the elements of the one array
};

/// A reduction or a scan with its types erased. It keeps a little memory for each queue. Safe to share among threads.
class HOTKERN_API ReduceScan : public Handle<ReduceScanState> {
public:
    /// `identity` gives the type in which values are combined. Of the options' sizes only `local` counts.
    ReduceScan(const Argument &identity, const KernelOptions &options, const SourceLocation &where);

    /// Waits, and writes the result to `host`.
    void reduce(const Queue &queue, void *host, const ReduceScanCall &call) const;
    /// Returns at once. `out` has one element.
    void reduce(const Queue &queue, const RawArgument &out, const ReduceScanCall &call) const;
    void scan(const Queue &queue, const RawArgument &out, bool is_inclusive, const ReduceScanCall &call) const;
};

template <class T>
decltype(auto) as_item(const T &argument, [[maybe_unused]] Ref ref) {
    if constexpr (Specialises<T>)
        return Specialising<T>::host(argument);
    else
        return Expr(ref);
}

template <class T>
decltype(auto) item_at(const T &argument, [[maybe_unused]] const Expr &index) {
    if constexpr (std::is_same_v<T, ArrayRef>)
        return Expr(argument[index]);
    else
        return argument;
}

template <class T>
TracedArgument shape_of([[maybe_unused]] const T &argument) {
    if constexpr (std::is_base_of_v<Memory, T>)
        return {erase(argument)};
    else
        return {.role = Role::constant};
}

template <class T>
TracedArgument shape_of(const WithOffset<T> &argument) {
    return shape_of(argument.view);
}

template <class Combine, class Transform>
class TypedReduceScan {
public:
    TypedReduceScan(Combine combine, Transform transform, ReduceScan algorithm)
        : combine_(std::move(combine)), transform_(std::move(transform)), erased_(std::move(algorithm)) {}

protected:
    template <class Use, class... Arguments>
    void erased(const Use &use, const Arguments &...arguments) const {
        erased_at(use, std::index_sequence_for<Arguments...>(), adapt(arguments)...);
    }

private:
    template <class Use, std::size_t... Position, class... Arguments>
    void erased_at(const Use &use, std::index_sequence<Position...>, const Arguments &...arguments) const {
        const TracedArgument all[] = {TracedAs<Arguments>::erased(arguments)...};
        use(erased_,
            ReduceScanCall{
                all, [&](Refs refs) { return Operand(transform_(as_item(arguments, refs[Position])...), {}).ref; },
                [&](Ref a, Ref b) { return Operand(combine_(Expr(a), Expr(b)), {}).ref; },
                !std::is_same_v<Transform, NoTransform>});
    }

    Combine combine_;
    Transform transform_;
    ReduceScan erased_;
};

} // namespace detail

/// A kernel that is called as `(queue, out, arguments...)` and sets each `out[i]` to the function's result. The arrays
/// may overlap: the result is as if all were read before anything is written.
template <class Function>
auto map(Function function, KernelOptions options = {}, SourceLocation at = SourceLocation::here()) {
    options.name = options.name.empty() ? "map" : options.name;
    options.retrace = options.retrace.value_or(detail::may_change(function));
    const auto body = [function, at](const ArrayRef &out, const auto &...arguments) {
        const Expr i = global_id(0, at);
        out[{i, at}] = Operand(function(detail::item_at(arguments, i)...), at);
    };
    return TracedKernel(body, detail::Tracer(std::move(options), at, true)).with_sizes([](const auto &...arguments) {
        const detail::TracedArgument all[] = {detail::shape_of(arguments)...};
        detail::common_size("map", all);
        return Launch{};
    });
}

/// A reduction, as `reduce` returns it. Safe to share among threads.
template <class T, class Combine, class Transform>
class Reduction : public detail::TypedReduceScan<Combine, Transform> {
public:
    using detail::TypedReduceScan<Combine, Transform>::TypedReduceScan;

    /// Waits for the result.
    template <class... Arguments>
    T operator()(const Queue &queue, const Arguments &...arguments) const {
        T result{};
        this->erased([&](const detail::ReduceScan &algorithm,
                         const detail::ReduceScanCall &call) { algorithm.reduce(queue, &result, call); },
                     arguments...);
        return result;
    }

    /// Returns at once, and leaves the result in `out`, which has one element.
    template <class Out, class... Arguments>
    void into(const Queue &queue, Out &&out, const Arguments &...arguments) const {
        this->erased([&](const detail::ReduceScan &algorithm,
                         const detail::ReduceScanCall &call) { algorithm.reduce(queue, detail::erase(out), call); },
                     arguments...);
    }
};

/// Makes a reduction: `hk::reduce(std::plus{}, 0.0f)(queue, x)`. `combine` must be associative and commutative, and
/// leave a value as it is when given `identity`, whose type the result has. On one device the result is the same at
/// every call.
template <class T, class Combine, class Transform = NoTransform>
Reduction<T, Combine, Transform> reduce(Combine combine, const T &identity, Transform transform = {},
                                        KernelOptions options = {}, SourceLocation at = SourceLocation::here()) {
    options.retrace = options.retrace.value_or(detail::may_change(combine) || detail::may_change(transform));
    return {std::move(combine), std::move(transform), {identity, options, at}};
}

/// A prefix scan, as `scan` returns it. Both of its calls return at once, go in row-major order, and may write over
/// their input.
template <class Combine, class Transform>
class Scan : public detail::TypedReduceScan<Combine, Transform> {
public:
    using detail::TypedReduceScan<Combine, Transform>::TypedReduceScan;

    /// `out[i]` combines the values up to and including the i-th.
    template <class Out, class... Arguments>
    void inclusive(const Queue &queue, Out &&out, const Arguments &...arguments) const {
        run(queue, detail::erase(out), true, arguments...);
    }

    /// `out[i]` combines the values before the i-th.
    template <class Out, class... Arguments>
    void exclusive(const Queue &queue, Out &&out, const Arguments &...arguments) const {
        run(queue, detail::erase(out), false, arguments...);
    }

private:
    template <class... Arguments>
    void run(const Queue &queue, const detail::RawArgument &out, bool is_inclusive,
             const Arguments &...arguments) const {
        this->erased([&](const detail::ReduceScan &algorithm,
                         const detail::ReduceScanCall &call) { algorithm.scan(queue, out, is_inclusive, call); },
                     arguments...);
    }
};

/// Makes a prefix scan. The parameters are as for `reduce`, but `combine` need not be commutative.
template <class T, class Combine, class Transform = NoTransform>
Scan<Combine, Transform> scan(Combine combine, const T &identity, Transform transform = {}, KernelOptions options = {},
                              SourceLocation at = SourceLocation::here()) {
    options.retrace = options.retrace.value_or(detail::may_change(combine) || detail::may_change(transform));
    return {std::move(combine), std::move(transform), {identity, options, at}};
}

} // namespace hotkern
