// The host's side of reductions and scans: how the work is cut, and the memory between the steps.

#include "runtime/launch/binding.hpp"
#include "runtime/launch/convert.hpp"
#include "runtime/traced/overlap.hpp"
#include "runtime/traced/reduce_scan_kernels.hpp"
#include "runtime/traced/state.hpp"

#include "trace/types.hpp"

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <map>
#include <optional>

namespace hotkern::detail {

using runtime::PassKind;
using runtime::PassShape;

namespace {

/// Several waves on the largest GPUs, and few enough for one group to finish in microseconds.
constexpr std::size_t max_pass_groups = 4096;
constexpr std::size_t widest_load = 16;

const View *view_given(const TracedArgument &argument) {
    return argument.role == Role::passed ? runtime::view_in(argument.raw) : nullptr;
}

/// How many elements of every array one aligned load can fetch.
std::uint8_t lanes_for(TracedArguments arguments, const DeviceInfo &info) {
    std::size_t largest = 1;
    for (const TracedArgument &argument : arguments)
        if (const View *const view = view_given(argument)) {
            if (!view->contiguous || view->size == 0 || view->type->kind != TypeKind::scalar ||
                view->type->scalar == Scalar::boolean || view->byte_offset % widest_load != 0 ||
                (info.view_alignment < widest_load && view->storage->memory->native % widest_load != 0))
                return 1;
            largest = std::max<std::size_t>(largest, view->type->size);
        }
    return static_cast<std::uint8_t>(widest_load / largest);
}

/// The identity as another type, if it is 0, 1 or infinite. Any other, such as INT_MAX, may be none in a wider type.
std::optional<Argument> identity_as(const Type &type, const Argument &identity) {
    const auto convert = [](RawArgument from, const Type &to, void *out) {
        from.passed = Passed::number;
        return runtime::convert_number(from, to, out) == runtime::Converted::done;
    };
    double numbers[2] = {};
    if (!convert(erase(identity), type_of<double>(), numbers) ||
        !(numbers[0] == 0 || numbers[0] == 1 || std::isinf(numbers[0])))
        return std::nullopt;
    runtime::Cell converted{};
    if (!convert(erase(identity), type, &converted))
        return std::nullopt;
    return own({{&converted}, &type, Passed::value, false});
}

KernelOptions pass_options(KernelOptions options, const char *suffix) {
    // The default name is part of the printed text, by which bundles find their entries.
    options.name = (options.name.empty() ? "fold" : options.name) + suffix;
    options.global = options.offset = {};
    if (*suffix != '\0')
        options.parameters.clear();
    return options;
}

} // namespace

/// What one queue's calls use, one after another.
struct ReduceScanScratch {
    std::weak_ptr<QueueState> queue;
    std::mutex mutex;
    AnyArray totals;
    AnyArray result;
};

struct ReduceScanState {
    ReduceScanState(Argument first, const KernelOptions &options, const SourceLocation &at)
        : identity(std::move(first)), file(at.file), line(at.line), over_arguments(pass_options(options, ""), at),
          over_totals(pass_options(options, "_totals"), at) {}

    const Type &type() const { return *detail::erase(identity).type; }

    /// Itself, or its like in the type of the call's elements, where those are wider than the identity and `out` is
    /// not narrower than they are. A null `out` is the host's result, which is converted afterwards.
    ReduceScanState &wide_enough_for(const ReduceScanCall &call, const View *out) {
        const View *const values =
            call.has_transform || call.arguments.empty() ? nullptr : view_given(call.arguments[0]);
        if (values == nullptr || !trace::is_scalar(*values->type) || !trace::is_scalar(type()) ||
            !runtime::is_narrower(type(), *values->type) ||
            (out != nullptr ? runtime::is_narrower(*out->type, *values->type)
                            : trace::is_floating(type().scalar) != trace::is_floating(values->type->scalar)))
            return *this;
        const std::lock_guard lock(mutex);
        std::unique_ptr<ReduceScanState> &wider = widened[values->type->scalar];
        if (!wider)
            if (std::optional<Argument> converted = identity_as(type_of(values->type->scalar), identity))
                wider = std::make_unique<ReduceScanState>(std::move(*converted), over_arguments.options(),
                                                          SourceLocation{file.c_str(), line});
        return wider ? *wider : *this;
    }

    std::shared_ptr<ReduceScanScratch> scratch_for(const Queue &queue) {
        const std::lock_guard lock(mutex);
        std::erase_if(scratches, [](const auto &scratch) { return scratch->queue.expired(); });
        for (const auto &scratch : scratches)
            if (scratch->queue.lock() == Access::shared(queue))
                return scratch;
        auto fresh = std::make_shared<ReduceScanScratch>();
        fresh->queue = Access::shared(queue);
        fresh->totals = AnyArray(queue, type(), max_pass_groups);
        fresh->result = AnyArray(queue, type(), 1);
        return scratches.emplace_back(std::move(fresh));
    }

    PassShape shape_for(const DeviceInfo &info, PassKind step) const {
        // An odd run keeps the work-items of a scan out of each other's memory banks.
        PassShape shape{.step = step,
                        .items = static_cast<std::uint8_t>(step == PassKind::reduce ? 4
                                                           : type().size <= 8       ? 7
                                                                                    : 3)};
        // A CPU runs a group's work-items one after another, so one alone reads memory in order.
        const Range &given = over_arguments.options().local;
        std::size_t local = given.rank != 0 ? given[0] : info.type == DeviceType::cpu ? 1 : 256;
        while (local > 1 && (local > info.max_local_size ||
                             local * (shape.items + 1) * type().size > std::min<std::size_t>(info.local_memory, 32768)))
            local /= 2;
        shape.local = static_cast<std::uint32_t>(local);
        return shape;
    }

    static std::size_t groups_for(const DeviceInfo &info, const PassShape &shape, std::size_t count) {
        const bool is_cpu = info.type == DeviceType::cpu;
        const std::size_t most =
            is_cpu ? max_pass_groups : std::clamp<std::size_t>(24 * info.compute_units, 1, max_pass_groups);
        return std::clamp<std::size_t>(count / (is_cpu ? 4096 : shape.tile()), 1, most);
    }

    /// With no `inputs` it works on the totals.
    void run(const Queue &queue, const ReduceScanCall &call, TracedArguments inputs, const PassShape &shape,
             std::size_t groups, std::uint64_t count, const RawArgument &out, ReduceScanScratch &scratch) const {
        const bool is_on_totals = inputs.empty();
        TracedArgument arguments[runtime::max_traced_arguments];
        TracedArgument *next = std::copy(inputs.begin(), inputs.end(), arguments);
        if (is_on_totals)
            *next++ = {erase(scratch.totals)};
        for (const RawArgument &raw : {out, erase(scratch.totals), erase(count)})
            *next++ = {raw};
        *next++ = {{}, Role::constant, {std::bit_cast<std::uint64_t>(shape)}};
        const auto record = [&](Builder &builder, Refs refs) {
            const Tracing tracing(builder);
            const auto transform = [&](Refs items) { return is_on_totals ? items[0] : call.transform(items); };
            runtime::PassKernel{identity, {file.c_str(), line}, shape, transform, call.combine}.record(
                refs.first(refs.size() - 1));
        };
        (is_on_totals ? over_totals : over_arguments)
            .launch(queue, {.groups = groups, .local = shape.local}, {{arguments, next}, record});
    }

    void reduce(const Queue &queue, const RawArgument &out, const ReduceScanCall &call,
                ReduceScanScratch &scratch) const {
        const std::size_t count = common_size("reduce", call.arguments);
        const DeviceInfo &info = queue.device().info();
        const PassShape last = shape_for(info, PassKind::reduce);
        PassShape first = last;
        first.lanes = lanes_for(call.arguments, info);
        const std::size_t groups = groups_for(info, first, count);
        run(queue, call, call.arguments, first, groups, count, groups == 1 ? out : erase(scratch.totals), scratch);
        if (groups != 1)
            run(queue, call, {}, last, 1, groups, out, scratch);
    }

    Argument identity;
    std::string file;
    unsigned line;
    Tracer over_arguments;
    Tracer over_totals;

    std::mutex mutex;
    std::vector<std::shared_ptr<ReduceScanScratch>> scratches;
    std::map<Scalar, std::unique_ptr<ReduceScanState>> widened;
};

std::size_t common_size(const char *operation, TracedArguments arguments) {
    if (arguments.size() + 4 > runtime::max_traced_arguments)
        throw ArgumentError(
            fmt::format("{}: it takes at most {} arguments", operation, runtime::max_traced_arguments - 4));
    const View *first = nullptr;
    for (const TracedArgument &argument : arguments) {
        const View *const view = view_given(argument);
        if (argument.role == Role::planned || (argument.role == Role::passed && argument.raw.passed == Passed::local))
            throw ArgumentError(fmt::format("{}: it takes arrays, values and constants only", operation));
        if (view != nullptr && first != nullptr && view->shape != first->shape)
            throw ArgumentError(fmt::format("{}: its arrays must have one shape, but there are {} and {}", operation,
                                            to_string(first->shape), to_string(view->shape)));
        first = first != nullptr ? first : view;
    }
    if (first == nullptr)
        throw ArgumentError(fmt::format("{}: it needs an array", operation));
    return first->size;
}

ReduceScan::ReduceScan(const Argument &identity, const KernelOptions &options, const SourceLocation &where) {
    if (!is_value(detail::erase(identity).passed))
        throw ArgumentError("the identity of a reduction or a scan must be a value");
    if (options.local.rank > 1 || (options.local.rank == 1 && !std::has_single_bit(options.local[0])))
        throw ArgumentError("the local size of a reduction or a scan must be one power of two");
    state_ = std::make_shared<ReduceScanState>(identity, options, where);
}

void ReduceScan::reduce(const Queue &queue, void *host, const ReduceScanCall &call) const {
    ReduceScanState &passes = state().wide_enough_for(call, nullptr);
    const auto scratch = passes.scratch_for(queue);
    const std::lock_guard lock(scratch->mutex);
    passes.reduce(queue, erase(scratch->result), call, *scratch);
    if (&passes == &state())
        return scratch->result.read(queue, host, 1);

    runtime::Cell wide{}, narrow{};
    scratch->result.read(queue, &wide, 1);
    const RawArgument result{{&wide}, &passes.type(), Passed::number, false};
    if (runtime::convert_number(result, state().type(), &narrow) != runtime::Converted::done)
        throw ArgumentError(fmt::format("reduce: the result {} does not fit in {}, the identity's type. Give the "
                                        "identity as {}",
                                        runtime::number_text(result), to_string(state().type()),
                                        to_string(passes.type())));
    std::memcpy(host, &narrow, state().type().size);
}

void ReduceScan::reduce(const Queue &queue, const RawArgument &out, const ReduceScanCall &call) const {
    if (const View *const view = runtime::view_in(out); view == nullptr || view->size != 1)
        throw ArgumentError("reduce: its output must be an array of one element");
    ReduceScanState &passes = state().wide_enough_for(call, runtime::view_in(out));
    const auto scratch = passes.scratch_for(queue);
    const std::lock_guard lock(scratch->mutex);
    passes.reduce(queue, out, call, *scratch);
}

void ReduceScan::scan(const Queue &queue, const RawArgument &out, bool is_inclusive, const ReduceScanCall &call) const {
    const std::size_t count = common_size("scan", call.arguments);
    const TracedArgument ends[] = {{out}, *std::find_if(call.arguments.begin(), call.arguments.end(), view_given)};
    if (runtime::view_in(out) == nullptr)
        throw ArgumentError("scan: its output must be an array");
    common_size("scan", ends);
    if (runtime::overwrites_input(out, call.arguments)) {
        const runtime::StagedInputs staged(queue, out, call.arguments, {});
        ReduceScanCall apart = call;
        apart.arguments = staged.arguments;
        return scan(queue, out, is_inclusive, apart);
    }

    ReduceScanState &passes = state().wide_enough_for(call, runtime::view_in(out));
    const DeviceInfo &info = queue.device().info();
    PassShape last = passes.shape_for(info, is_inclusive ? PassKind::inclusive : PassKind::exclusive);
    const std::size_t groups = ReduceScanState::groups_for(info, last, count);
    const auto scratch = passes.scratch_for(queue);
    const std::lock_guard lock(scratch->mutex);
    last.has_carries = groups != 1;
    if (last.has_carries) {
        const RawArgument totals = erase(scratch->totals);
        passes.run(queue, call, call.arguments, passes.shape_for(info, PassKind::total), groups, count, totals,
                   *scratch);
        passes.run(queue, call, {}, passes.shape_for(info, PassKind::exclusive), 1, groups, totals, *scratch);
    }
    passes.run(queue, call, call.arguments, last, groups, count, out, *scratch);
}

} // namespace hotkern::detail
