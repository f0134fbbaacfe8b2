#include "runtime/traced/built_in.hpp"

#include "runtime/launch/type_match.hpp"
#include "runtime/traced/elements.hpp"
#include "runtime/traced/reduce_scan.hpp"
#include "trace/types.hpp"

#include <hotkern/sequence.hpp>
#include <hotkern/trace/math.hpp>

#include <fmt/core.h>

#include <cstring>
#include <limits>
#include <tuple>

namespace hotkern {

namespace detail {

struct BuiltInKernels {
    Tracer convert{{.name = "astype"}, SourceLocation::here(), true};
    Tracer fill{{.name = "fill"}, SourceLocation::here(), true};
    std::mutex mutex;
    std::map<std::tuple<Extreme, Scalar, Scalar>, std::shared_ptr<const ReduceScanState>> finders;
};

} // namespace detail

namespace {

detail::BuiltInKernels &built_in_kernels(const Queue &queue) {
    detail::QueueState &state = detail::Access::state(queue);
    std::call_once(state.has_built_in, [&] { state.built_in = std::make_shared<detail::BuiltInKernels>(); });
    return *state.built_in;
}

template <class T>
void put_worst(detail::Extreme which, void *value) {
    using Limits = std::numeric_limits<T>;
    const T highest = Limits::has_infinity ? Limits::infinity() : Limits::max();
    const T lowest = Limits::has_infinity ? -highest : Limits::lowest();
    std::memcpy(value, which == detail::Extreme::largest ? &lowest : &highest, sizeof(T));
}

/// The worst value at position 0. It can only win where all values are that bad, and then 0 is the answer.
Argument worst_candidate(detail::Extreme which, const Type &value, const Type &position) {
    const std::uint32_t half = std::max(value.size, position.size);
    const Type &pair = make_struct_type("Candidate", std::size_t{2} * half, half,
                                        {{"value", &value, 0}, {"position", &position, half}});
    std::uint64_t bytes[2] = {};
    const auto put = value.scalar == Scalar::f32   ? put_worst<float>
                     : value.scalar == Scalar::f64 ? put_worst<double>
                     : value.scalar == Scalar::i32 ? put_worst<std::int32_t>
                     : value.scalar == Scalar::u32 ? put_worst<std::uint32_t>
                     : value.scalar == Scalar::i64 ? put_worst<std::int64_t>
                                                   : put_worst<std::uint64_t>;
    put(which, bytes);
    return detail::own({{bytes}, &pair, detail::Passed::value, false});
}

/// The body of a map that casts its one argument to the output's type.
void record_cast(detail::Builder &builder, detail::Refs refs) {
    const detail::Tracing tracing(builder);
    detail::record_map(
        refs, [&](detail::Refs items) { return builder.cast(builder.type(refs[0]), items[0]); },
        SourceLocation::here());
}

} // namespace

std::shared_ptr<const detail::ReduceScanState> runtime::extreme_finder(const Queue &queue, detail::Extreme which,
                                                                       Scalar value, Scalar position) {
    detail::BuiltInKernels &kernels = built_in_kernels(queue);
    const std::lock_guard lock(kernels.mutex);
    auto &finder = kernels.finders[{which, value, position}];
    if (!finder)
        finder = std::make_shared<detail::ReduceScanState>(
            worst_candidate(which, type_of(value), type_of(position)),
            KernelOptions{.name = which == detail::Extreme::largest ? "argmax" : "argmin"}, SourceLocation::here(),
            false);
    return finder;
}

AnyArray AnyArray::astype(const Queue &queue, const Type &other) const {
    if (runtime::same_type(type(), other))
        return copy(queue);
    const bool are_like = type().kind == other.kind && type().lanes == other.lanes && other.kind != TypeKind::structure;
    if (!are_like && !(trace::is_scalar(type()) && other.kind == TypeKind::complex))
        throw ArgumentError(
            fmt::format("astype: {} does not convert to {}. Say how with a map", to_string(type()), to_string(other)));
    AnyArray result(queue, other, shape());
    const detail::TracedArgument arguments[] = {{detail::erase(result)}, {detail::erase(*this)}};
    built_in_kernels(queue).convert.launch(queue, {}, {arguments, &record_cast});
    return result;
}

std::size_t Sequence::add_fill(const AnyArray &array, const void *element) const {
    AnyArray target = array;
    const detail::TracedArgument arguments[] = {{detail::erase(target)},
                                                {{{element}, &array.type(), detail::Passed::value, false}}};
    return add(built_in_kernels(queue()).fill.prepare(queue(), {}, {arguments, &record_cast}));
}

} // namespace hotkern
