#pragma once

#include <hotkern/array.hpp>
#include <hotkern/trace/kernel.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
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

/// Records a map's kernel. `arguments` start with the output. `function` gets the others, each array as its element.
HOTKERN_API void record_map(Refs arguments, Callback<Ref(Refs)> function, const SourceLocation &where);

struct ReduceScanCall {
    /// Gets the builder, one Ref for each argument or none if the kernel has no use for them, and what records it.
    using Around = Callback<void(Builder &, Refs, Callback<void()>)>;

    TracedArguments arguments;
    /// The value to combine, from one Ref for each argument, an array's being its element.
    Callback<Ref(Refs)> transform;
    Callback<Ref(Ref, Ref)> combine;
    bool has_transform = true; ///< Otherwise the values are the elements of the one array
    /// For a front end that keeps state while a kernel is recorded. If it throws, the whole call can be made again.
    const Around *around = nullptr;
};

/// What is known of the function that combines. All but the first commute.
enum class KnownOperator : std::uint8_t { none, commutative, sum, product };

template <class Combine>
inline constexpr KnownOperator known_operator = KnownOperator::none;
template <class T>
inline constexpr KnownOperator known_operator<std::plus<T>> = KnownOperator::sum;
template <class T>
inline constexpr KnownOperator known_operator<std::bit_xor<T>> = KnownOperator::sum;
template <class T>
inline constexpr KnownOperator known_operator<std::multiplies<T>> = KnownOperator::product;
template <class T>
inline constexpr KnownOperator known_operator<std::bit_and<T>> = KnownOperator::commutative;
template <class T>
inline constexpr KnownOperator known_operator<std::bit_or<T>> = KnownOperator::commutative;

/// What a compaction writes.
enum class Compacted : std::uint8_t { elements, indices };

enum class Extreme : std::uint8_t { smallest, largest };

/// An axis, which counts from the back if it is negative. Nothing stands for all elements.
using OptionalAxis = std::optional<std::ptrdiff_t>;

/// A reduction, a scan or a compaction with its types erased. Safe to share among threads.
class HOTKERN_API ReduceScan : public Handle<ReduceScanState> {
public:
    /// `identity` gives the type in which values are combined. Of the options' sizes only `local` counts.
    ReduceScan(const Argument &identity, const KernelOptions &options, const SourceLocation &where,
               KnownOperator known = KnownOperator::none);

    /// Waits, and writes the result to `host`. All the others return at once.
    void reduce(const Queue &queue, void *host, const ReduceScanCall &call) const;
    void reduce(const Queue &queue, const RawArgument &out, OptionalAxis axis, const ReduceScanCall &call) const;
    /// Into a new array of the identity's type.
    AnyArray reduce_to_new(const Queue &queue, OptionalAxis axis, const ReduceScanCall &call) const;
    void scan(const Queue &queue, const RawArgument &out, bool is_inclusive, const ReduceScanCall &call) const;
    /// The identity must be the int 0. The call's `transform` is the predicate, and its `combine` is not used.
    void compact(const Queue &queue, const RawArgument &out, const RawArgument &count, Compacted what,
                 const ReduceScanCall &call) const;
};

/// A compaction's count. Throws ArgumentError if `out` is shorter.
HOTKERN_API std::size_t checked_count(const RawArgument &out, std::int64_t count);

/// The shape of a reduction's result. Throws ArgumentError if there is no such axis.
HOTKERN_API Shape reduced_shape(const char *operation, const Shape &shape, OptionalAxis axis);

HOTKERN_API void find_extreme(const Queue &queue, const RawArgument &out, const RawArgument &array, Extreme which,
                              OptionalAxis axis);

inline Array<std::int64_t> find_extreme(const Queue &queue, const AnyArray &array, Extreme which, OptionalAxis axis) {
    Array<std::int64_t> out(queue, reduced_shape(which == Extreme::largest ? "argmax" : "argmin", array.shape(), axis));
    find_extreme(queue, erase(out), erase(array), which, axis);
    return out;
}

template <class T>
decltype(auto) as_item(const T &argument, [[maybe_unused]] Ref ref) {
    if constexpr (Specialises<T>)
        return Specialising<T>::host(argument);
    else
        return Expr(ref);
}

template <class T>
Ref ref_of([[maybe_unused]] const T &argument) {
    if constexpr (std::is_same_v<T, ArrayRef> || std::is_same_v<T, Expr>)
        return argument.ref();
    else
        return {};
}

/// A map's argument as its function gets it.
template <class T>
decltype(auto) as_element_of_map(const T &argument, [[maybe_unused]] Ref ref) {
    if constexpr (std::is_same_v<T, ArrayRef>)
        return Expr(ref);
    else
        return argument;
}

template <class Function, std::size_t... Position, class... Arguments>
void record_typed_map(const Function &function, const SourceLocation &at, std::index_sequence<Position...>,
                      const ArrayRef &out, const Arguments &...arguments) {
    const Ref all[] = {out.ref(), ref_of(arguments)...};
    const auto element = [&]([[maybe_unused]] Refs items) {
        return Operand(function(as_element_of_map(arguments, items[Position])...), at).ref;
    };
    record_map(all, element, at);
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
        detail::record_typed_map(function, at, std::index_sequence_for<decltype(arguments)...>(), out, arguments...);
    };
    return TracedKernel(body, detail::Tracer(std::move(options), at, true));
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
        this->erased(
            [&](const detail::ReduceScan &algorithm, const detail::ReduceScanCall &call) {
                algorithm.reduce(queue, detail::erase(out), std::nullopt, call);
            },
            arguments...);
    }

    /// Reduces one axis, which counts from the back if it is negative, into a new array. Returns at once.
    template <class... Arguments>
    Array<T> along(const Queue &queue, std::ptrdiff_t axis, const Arguments &...arguments) const {
        AnyArray result;
        this->erased([&](const detail::ReduceScan &algorithm,
                         const detail::ReduceScanCall &call) { result = algorithm.reduce_to_new(queue, axis, call); },
                     arguments...);
        return Array<T>(std::move(result));
    }

    /// The same into `out`, which has the arrays' shape without that axis, or with an extent of 1 there.
    template <class Out, class... Arguments>
    void along_into(const Queue &queue, std::ptrdiff_t axis, Out &&out, const Arguments &...arguments) const {
        this->erased(
            [&](const detail::ReduceScan &algorithm, const detail::ReduceScanCall &call) {
                algorithm.reduce(queue, detail::erase(out), axis, call);
            },
            arguments...);
    }
};

/// Makes a reduction: `hk::reduce(std::plus{}, 0.0f)(queue, x)`. `combine` must be associative, and leave a value
/// as it is when given `identity`, whose type the result has. It need not commute. On one device the result is the same
/// at every call.
template <class T, class Combine, class Transform = NoTransform>
Reduction<T, Combine, Transform> reduce(Combine combine, const T &identity, Transform transform = {},
                                        KernelOptions options = {}, SourceLocation at = SourceLocation::here()) {
    options.retrace = options.retrace.value_or(detail::may_change(combine) || detail::may_change(transform));
    return {std::move(combine), std::move(transform), {identity, options, at, detail::known_operator<Combine>}};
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

/// Makes a prefix scan. The parameters are as for `reduce`.
template <class T, class Combine, class Transform = NoTransform>
Scan<Combine, Transform> scan(Combine combine, const T &identity, Transform transform = {}, KernelOptions options = {},
                              SourceLocation at = SourceLocation::here()) {
    options.retrace = options.retrace.value_or(detail::may_change(combine) || detail::may_change(transform));
    return {std::move(combine), std::move(transform), {identity, options, at, detail::known_operator<Combine>}};
}

/// A compaction, as `compact` returns it. Its calls write to the front of `out`, in row-major order, and leave the rest
/// of it as it is. Safe to share among threads.
template <class Predicate>
class Compaction : public detail::TypedReduceScan<std::plus<>, Predicate> {
public:
    using detail::TypedReduceScan<std::plus<>, Predicate>::TypedReduceScan;

    /// Copies those elements of the first array for which the predicate holds. It waits, and returns their number.
    /// Throws ArgumentError if that exceeds the size of `out`.
    template <class Out, class... Arguments>
    std::size_t operator()(const Queue &queue, Out &&out, const Arguments &...arguments) const {
        return counted(queue, detail::erase(out), detail::Compacted::elements, arguments...);
    }

    /// The same for their row-major indices.
    template <class Out, class... Arguments>
    std::size_t indices(const Queue &queue, Out &&out, const Arguments &...arguments) const {
        return counted(queue, detail::erase(out), detail::Compacted::indices, arguments...);
    }

    /// Returns at once, and leaves the number in `count`, an array of one integer. What `out` has no room for is
    /// counted, but not written.
    template <class Out, class Count, class... Arguments>
    void into(const Queue &queue, Out &&out, Count &&count, const Arguments &...arguments) const {
        run(queue, detail::erase(out), detail::erase(count), detail::Compacted::elements, arguments...);
    }

    /// The same for the indices.
    template <class Out, class Count, class... Arguments>
    void indices_into(const Queue &queue, Out &&out, Count &&count, const Arguments &...arguments) const {
        run(queue, detail::erase(out), detail::erase(count), detail::Compacted::indices, arguments...);
    }

private:
    template <class... Arguments>
    void run(const Queue &queue, const detail::RawArgument &out, const detail::RawArgument &count,
             detail::Compacted what, const Arguments &...arguments) const {
        this->erased([&](const detail::ReduceScan &algorithm,
                         const detail::ReduceScanCall &call) { algorithm.compact(queue, out, count, what, call); },
                     arguments...);
    }

    template <class... Arguments>
    std::size_t counted(const Queue &queue, const detail::RawArgument &out, detail::Compacted what,
                        const Arguments &...arguments) const {
        Array<std::int64_t> count(queue, 1);
        run(queue, out, detail::erase(count), what, arguments...);
        return detail::checked_count(out, count.item(queue));
    }
};

/// Makes a compaction: `hk::compact([](auto v) { return v > 0; })(queue, out, x)`. With no predicate it keeps the
/// elements that are not zero.
template <class Predicate = NoTransform>
Compaction<Predicate> compact(Predicate predicate = {}, KernelOptions options = {},
                              SourceLocation at = SourceLocation::here()) {
    options.name = options.name.empty() ? "compact" : options.name;
    options.retrace = options.retrace.value_or(detail::may_change(predicate));
    return {{}, std::move(predicate), {0, options, at}};
}

/// The row-major index of the largest element, for which it waits. As in NumPy, the first of equal ones wins, and a
/// NaN beats every number. Throws ArgumentError for an empty array.
inline std::size_t argmax(const Queue &queue, const AnyArray &array) {
    return static_cast<std::size_t>(detail::find_extreme(queue, array, detail::Extreme::largest, {}).item(queue));
}

/// The positions of the largest elements along an axis, in a new array. Returns at once.
inline Array<std::int64_t> argmax(const Queue &queue, const AnyArray &array, std::ptrdiff_t axis) {
    return detail::find_extreme(queue, array, detail::Extreme::largest, axis);
}

/// As `argmax`, for the smallest element. Here too a NaN beats every number.
inline std::size_t argmin(const Queue &queue, const AnyArray &array) {
    return static_cast<std::size_t>(detail::find_extreme(queue, array, detail::Extreme::smallest, {}).item(queue));
}

/// The positions of the smallest elements along an axis, in a new array. Returns at once.
inline Array<std::int64_t> argmin(const Queue &queue, const AnyArray &array, std::ptrdiff_t axis) {
    return detail::find_extreme(queue, array, detail::Extreme::smallest, axis);
}

} // namespace hotkern
