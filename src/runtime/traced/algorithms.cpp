// The public calls of reductions, scans and compactions: what they accept, and what must be copied first.

#include "runtime/launch/binding.hpp"
#include "runtime/launch/convert.hpp"
#include "runtime/traced/built_in.hpp"
#include "runtime/traced/elements.hpp"
#include "runtime/traced/overlap.hpp"
#include "runtime/traced/reduce_scan.hpp"
#include "runtime/traced/state.hpp"
#include "trace/types.hpp"

#include <hotkern/trace/math.hpp>

#include <fmt/core.h>

#include <bit>
#include <cstring>

namespace hotkern::detail {

using runtime::Overlap;
using runtime::PassOutput;

namespace {

/// As `common_shape`, and it leaves room for the kernels' own arguments.
const View &values_of(const char *operation, const ReduceScanCall &call) {
    constexpr std::size_t most = max_traced_arguments - 8;
    if (call.arguments.size() > most)
        throw ArgumentError(fmt::format("{}: it takes at most {} arguments", operation, most));
    return runtime::common_shape(operation, call.arguments);
}

const View &output_of(const char *operation, const RawArgument &out) {
    const View *const view = runtime::view_in(out);
    if (view == nullptr || out.is_const || view->read_only)
        throw ArgumentError(fmt::format("{}: its output must be an array that is not const or read-only", operation));
    return *view;
}

/// Calls `use` with arguments that writing `out` does not change before they are read.
void with_inputs_apart(const Queue &queue, const RawArgument &out, const ReduceScanCall &call, Overlap harmless,
                       Callback<void(const ReduceScanCall &)> use) {
    if (!runtime::overwrites_input(out, call.arguments, harmless))
        return use(call);
    const runtime::StagedInputs staged(queue, out, call.arguments, {}, harmless);
    ReduceScanCall apart = call;
    apart.arguments = staged.arguments;
    use(apart);
}

/// An identity is combined in many times, so it cannot be a first value, as std::accumulate's is.
void require_neutral(const Argument &identity, KnownOperator known) {
    RawArgument given = erase(identity);
    given.passed = Passed::number;
    double number[2] = {};
    const double neutral = known == KnownOperator::product ? 1 : 0;
    if (known >= KnownOperator::sum && trace::is_scalar(*given.type) &&
        runtime::convert_number(given, type_of<double>(), number) == runtime::Converted::done && number[0] != neutral)
        throw ArgumentError(fmt::format("the identity of this operator is {}, not {}. To start from another value, "
                                        "combine that with the result",
                                        neutral, runtime::number_text(given)));
}

/// Throws ArgumentError unless an integer output can hold numbers up to `largest`.
void require_room(const char *operation, const View &out, std::size_t largest) {
    const Type &type = *out.type;
    const int bits = 8 * static_cast<int>(type.size) - (trace::is_unsigned(type.scalar) ? 0 : 1);
    if (!trace::is_integer(type) || type.scalar == Scalar::boolean || static_cast<int>(std::bit_width(largest)) > bits)
        throw ArgumentError(fmt::format("{}: an output of {} cannot hold integers up to {}. Use one of int64",
                                        operation, to_string(type), largest));
}

/// The output has the values' shape without the axis, or with an extent of 1 there.
void require_reduced_shape(const char *operation, const View &values, const View &out,
                           std::optional<std::ptrdiff_t> axis) {
    if (!axis && out.size != 1)
        throw ArgumentError(fmt::format("{}: its output must be an array of one element", operation));
    if (!axis)
        return;
    std::vector<std::size_t> kept = values.shape.extents();
    kept[runtime::axis_in(operation, values.shape, *axis)] = 1;
    if (const Shape wanted = reduced_shape(operation, values.shape, axis);
        out.shape != wanted && out.shape.extents() != kept)
        throw ArgumentError(fmt::format("{}: along axis {} of {} its output must have the shape {}, not {}", operation,
                                        *axis, to_string(values.shape), to_string(wanted), to_string(out.shape)));
}

} // namespace

Shape reduced_shape(const char *operation, const Shape &shape, std::optional<std::ptrdiff_t> axis) {
    if (!axis)
        return {};
    std::vector<std::size_t> extents = shape.extents();
    extents.erase(extents.begin() + static_cast<std::ptrdiff_t>(runtime::axis_in(operation, shape, *axis)));
    return Shape(std::move(extents));
}

ReduceScan::ReduceScan(const Argument &identity, const KernelOptions &options, const SourceLocation &where,
                       KnownOperator known) {
    if (!is_value(detail::erase(identity).passed))
        throw ArgumentError("the identity of a reduction or a scan must be a value");
    if (options.local.rank > 1 || (options.local.rank == 1 && !std::has_single_bit(options.local[0])))
        throw ArgumentError("the local size of a reduction or a scan must be one power of two");
    require_neutral(identity, known);
    state_ = std::make_shared<ReduceScanState>(identity, options, where, known != KnownOperator::none);
}

void ReduceScan::reduce(const Queue &queue, void *host, const ReduceScanCall &call) const {
    values_of("reduce", call);
    ReduceScanState &passes = state().wide_enough_for(call, nullptr);
    AnyArray total(queue, passes.type(), 1);
    passes.reduce(queue, erase(total), call);
    if (&passes == &state())
        return total.read(queue, host, 1);

    runtime::Cell wide{}, narrow{};
    total.read(queue, &wide, 1);
    const RawArgument result{{&wide}, &passes.type(), Passed::number, false};
    if (runtime::convert_number(result, state().type(), &narrow) != runtime::Converted::done)
        throw ArgumentError(fmt::format("reduce: the result {} does not fit in {}, the identity's type. Give the "
                                        "identity as {}",
                                        runtime::number_text(result), to_string(state().type()),
                                        to_string(passes.type())));
    std::memcpy(host, &narrow, state().type().size);
}

void ReduceScan::reduce(const Queue &queue, const RawArgument &out, std::optional<std::ptrdiff_t> axis,
                        const ReduceScanCall &call) const {
    const View &written = output_of("reduce", out);
    require_reduced_shape("reduce", values_of("reduce", call), written, axis);
    ReduceScanState &passes = state().wide_enough_for(call, &written);
    if (!axis) // one work-item writes the result, when all has been read
        return passes.reduce(queue, out, call);
    with_inputs_apart(queue, out, call, Overlap::none, [&](const ReduceScanCall &apart) {
        passes.reduce_in_order(queue, out, axis, PassOutput::total, apart);
    });
}

AnyArray ReduceScan::reduce_to_new(const Queue &queue, std::optional<std::ptrdiff_t> axis,
                                   const ReduceScanCall &call) const {
    AnyArray out(queue, state().type(), reduced_shape("reduce", values_of("reduce", call).shape, axis));
    reduce(queue, erase(out), axis, call);
    return out;
}

void ReduceScan::scan(const Queue &queue, const RawArgument &out, bool is_inclusive, const ReduceScanCall &call) const {
    const View &values = values_of("scan", call), &written = output_of("scan", out);
    if (values.shape != written.shape)
        throw ArgumentError(fmt::format("scan: its arrays must have one shape, but there are {} and {}",
                                        to_string(written.shape), to_string(values.shape)));
    with_inputs_apart(queue, out, call, Overlap::same_elements, [&](const ReduceScanCall &apart) {
        state()
            .wide_enough_for(apart, &written)
            .scan(queue, out, is_inclusive ? PassOutput::inclusive : PassOutput::exclusive, apart);
    });
}

void ReduceScan::compact(const Queue &queue, const RawArgument &out, const RawArgument &count, Compacted what,
                         const ReduceScanCall &call) const {
    const View &values = values_of("compact", call), &written = output_of("compact", out);
    const View &counter = output_of("compact", count);
    const TracedArgument outputs[] = {{out}};
    if (counter.size != 1 || runtime::overwrites_input(count, outputs, Overlap::none))
        throw ArgumentError("compact: its count must be an array of one element, apart from the output");
    require_room("compact", counter, values.size);
    if (what == Compacted::indices)
        require_room("compact", written, std::max<std::size_t>(values.size, 1) - 1);
    if (values.size == 0) {
        const std::uint64_t zero = 0;
        return array_in(count).fill(queue, &zero);
    }

    const auto counts = [&](Refs items) { return cast<int>(cast<bool>(Expr(call.transform(items)))).ref(); };
    const auto add = [](Ref a, Ref b) { return (Expr(a) + Expr(b)).ref(); };
    ReduceScanState &passes = values.size > runtime::max_narrow_count ? *state().widened(Scalar::i64) : state();
    const auto scan_apart = [&](const ReduceScanCall &apart) {
        passes.scan(queue, out, what == Compacted::indices ? PassOutput::kept_indices : PassOutput::kept_elements,
                    apart, &count);
    };
    with_inputs_apart(
        queue, out, {call.arguments, counts, add, true, call.around}, Overlap::none,
        [&](const ReduceScanCall &apart) { with_inputs_apart(queue, count, apart, Overlap::none, scan_apart); });
}

std::size_t checked_count(const RawArgument &out, std::int64_t count) {
    const std::size_t room = output_of("compact", out).size;
    if (static_cast<std::size_t>(count) > room)
        throw ArgumentError(fmt::format("compact: {} elements are kept, but its output has room for {}", count, room));
    return static_cast<std::size_t>(count);
}

void find_extreme(const Queue &queue, const RawArgument &out, const RawArgument &array, Extreme which,
                  std::optional<std::ptrdiff_t> axis) {
    const char *const operation = which == Extreme::largest ? "argmax" : "argmin";
    const TracedArgument arguments[] = {{array}};
    const View &values = runtime::common_shape(operation, arguments), &written = output_of(operation, out);
    require_reduced_shape(operation, values, written, axis);
    const std::size_t length = axis ? values.shape[runtime::axis_in(operation, values.shape, *axis)] : values.size;
    if (!trace::is_scalar(*values.type))
        throw ArgumentError(fmt::format("{}: it compares real numbers, not {}", operation, to_string(*values.type)));
    if (length == 0)
        throw ArgumentError(fmt::format("{}: there is no element to choose in an array of shape {}", operation,
                                        to_string(values.shape)));
    require_room(operation, written, length - 1);

    // The left value is the earlier one, so it wins a tie. A NaN beats every number.
    const auto better = [&](Ref left, Ref right) {
        const Expr a = Expr(left)["value"], b = Expr(right)["value"];
        const Expr holds = which == Extreme::largest ? a >= b : a <= b;
        return select(trace::is_floating(a.type().scalar) ? holds | isnan(a) : holds, Expr(left), Expr(right)).ref();
    };
    const auto element = [](Refs items) { return items[0]; };
    const auto passes = runtime::extreme_finder(queue, which, trace::promoted(values.type->scalar),
                                                length > runtime::max_narrow_count ? Scalar::i64 : Scalar::i32);
    with_inputs_apart(queue, out, {arguments, element, better}, Overlap::none, [&](const ReduceScanCall &apart) {
        passes->reduce_in_order(queue, out, axis, PassOutput::position, apart);
    });
}

} // namespace hotkern::detail
