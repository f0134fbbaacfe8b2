#include "runtime/traced/reduce_scan.hpp"

#include "runtime/launch/binding.hpp"
#include "runtime/launch/convert.hpp"
#include "runtime/traced/elements.hpp"
#include "runtime/traced/state.hpp"
#include "trace/types.hpp"

#include <fmt/core.h>

#include <array>
#include <bit>
#include <cmath>

namespace hotkern {

std::optional<Argument> runtime::identity_as(const Type &type, const Argument &identity) {
    const auto convert = [](detail::RawArgument from, const Type &to, void *out) {
        from.passed = detail::Passed::number;
        return convert_number(from, to, out) == Converted::done;
    };
    double numbers[2] = {};
    if (!convert(detail::erase(identity), type_of<double>(), numbers) ||
        !(numbers[0] == 0 || numbers[0] == 1 || std::isinf(numbers[0])))
        return std::nullopt;
    Cell cell{};
    if (!convert(detail::erase(identity), type, &cell))
        return std::nullopt;
    return detail::own({{&cell}, &type, detail::Passed::value, false});
}

std::size_t runtime::axis_in(const char *operation, const Shape &shape, std::ptrdiff_t axis) {
    const auto rank = static_cast<std::ptrdiff_t>(shape.rank());
    if (axis < -rank || axis >= rank)
        throw ArgumentError(fmt::format("{}: an array of shape {} has no axis {}", operation, to_string(shape), axis));
    return static_cast<std::size_t>(axis < 0 ? axis + rank : axis);
}

} // namespace hotkern

namespace hotkern::detail {

using runtime::PassKind;
using runtime::PassOutput;
using runtime::PassShape;

namespace {

/// Several waves on the largest GPUs, and few enough for one group to finish in microseconds.
constexpr std::size_t max_pass_groups = 4096;

/// What every GPU can give a group, in bytes.
constexpr std::size_t most_local_memory = 32768;

constexpr std::size_t whole_parts(std::size_t count, std::size_t part) {
    return count / part + (count % part != 0 ? 1 : 0);
}

KernelOptions pass_options(KernelOptions options, const char *suffix) {
    // The default name is part of the printed text, by which bundles find their entries.
    options.name = (options.name.empty() ? "fold" : options.name) + suffix;
    options.global = options.offset = {};
    if (*suffix != '\0')
        options.parameters.clear();
    return options;
}

std::size_t groups_for(const DeviceInfo &info, const PassShape &shape, std::size_t count) {
    const bool is_cpu = info.type == DeviceType::cpu;
    const std::size_t most =
        is_cpu ? max_pass_groups : std::clamp<std::size_t>(24 * info.compute_units, 1, max_pass_groups);
    return std::clamp<std::size_t>(count / (is_cpu ? 4096 : shape.tile()), 1, most);
}

/// Whether a group that has started goes on while another waits for it. OpenCL promises no such thing, and on some GPUs
/// the wait never ends. PoCL gives each group a thread of the system.
bool has_forward_progress(const DeviceInfo &info) {
    return info.type == DeviceType::cpu ? info.platform == "Portable Computing Language"
                                        : info.vendor.starts_with("NVIDIA");
}

} // namespace

ReduceScanState::ReduceScanState(Argument first, const KernelOptions &options, const SourceLocation &at,
                                 bool is_commutative)
    : identity_(std::move(first)), file_(at.file), line_(at.line), is_commutative_(is_commutative),
      over_arguments_(pass_options(options, ""), at), over_totals_(pass_options(options, "_totals"), at) {}

ReduceScanState &ReduceScanState::wide_enough_for(const ReduceScanCall &call, const View *out) {
    const View *const values =
        call.has_transform || call.arguments.empty() ? nullptr : runtime::view_given(call.arguments[0]);
    if (values == nullptr || !trace::is_scalar(*values->type) || !trace::is_scalar(type()) ||
        !runtime::is_narrower(type(), *values->type) ||
        (out != nullptr ? runtime::is_narrower(*out->type, *values->type)
                        : trace::is_floating(type().scalar) != trace::is_floating(values->type->scalar)))
        return *this;
    ReduceScanState *const wider = widened(values->type->scalar);
    return wider != nullptr ? *wider : *this;
}

ReduceScanState *ReduceScanState::widened(Scalar scalar) {
    const std::lock_guard lock(mutex_);
    std::unique_ptr<ReduceScanState> &wider = widened_[scalar];
    if (!wider)
        if (std::optional<Argument> identity = runtime::identity_as(type_of(scalar), identity_))
            wider = std::make_unique<ReduceScanState>(std::move(*identity), over_arguments_.options(),
                                                      SourceLocation{file_.c_str(), line_}, is_commutative_);
    return wider.get();
}

PassShape ReduceScanState::shape_for(const DeviceInfo &info, PassKind step) const {
    // An odd run keeps the work-items of a scan out of each other's memory banks.
    const int items = step == PassKind::reduce || step == PassKind::segments ? 4 : type().size <= 8 ? 7 : 3;
    PassShape shape{.step = step, .items = static_cast<std::uint8_t>(items)};
    // A CPU runs a group's work-items one after another, so one alone reads memory in order.
    const Range &given = over_arguments_.options().local;
    shape.local = given.rank != 0 ? given[0] : info.type == DeviceType::cpu ? 1 : 256;
    while (shape.local > 1 && (shape.local > info.max_local_size || shape.local * (shape.items + 1) * type().size >
                                                                        std::min(info.local_memory, most_local_memory)))
        shape.local /= 2;
    return shape;
}

std::optional<PassShape> ReduceScanState::look_back_shape(const DeviceInfo &info, int lanes, std::size_t count) const {
    // A work-item keeps this many bytes of values in registers, which larger groups would run out of.
    constexpr std::size_t bytes_per_item = 176, largest_group = 256, most_items = 29;
    PassShape shape = shape_for(info, PassKind::look_back);
    const int levels = runtime::look_back_levels(shape.local);
    if (!has_forward_progress(info) || levels < 2 || shape.local > largest_group)
        return std::nullopt;
    shape.lanes = static_cast<std::uint8_t>(std::min(lanes, 4));
    const std::size_t size = std::max<std::size_t>(type().size, 4);
    const std::size_t room = std::min(info.local_memory, most_local_memory) / (shape.local * size) - 3;
    const std::size_t items =
        std::clamp<std::size_t>(bytes_per_item / (shape.lanes * size), 1, std::min(room, most_items));
    shape.items = static_cast<std::uint8_t>((items - 1) | 1U);
    std::size_t reach = shape.tile();
    for (int level = 0; level != levels; ++level)
        reach *= runtime::look_back_window;
    return count <= reach ? std::optional(shape) : std::nullopt;
}

void ReduceScanState::run(const Queue &queue, const ReduceScanCall &call, const AnyArray *totals, PassShape shape,
                          std::size_t groups, std::initializer_list<RawArgument> own, const RawArgument *kept) const {
    shape.is_on_totals = totals != nullptr;
    TracedArgument arguments[max_traced_arguments];
    TracedArgument *next = arguments;
    if (shape.is_on_totals)
        *next++ = {erase(*totals)};
    else
        next = std::copy(call.arguments.begin(), call.arguments.end(), next);
    const auto inputs = static_cast<std::size_t>(next - arguments);
    for (const RawArgument &raw : own)
        *next++ = {raw};
    if (kept != nullptr)
        *next++ = {*kept};
    const auto bits = std::bit_cast<std::array<std::uint64_t, 2>>(shape);
    *next++ = {{}, Role::constant, {bits[0], bits[1]}};

    const auto body = [&](Builder &builder, Refs refs) {
        const auto record = [&] {
            const Tracing tracing(builder);
            const runtime::PassKernel kernel{identity_, {file_.c_str(), line_}, shape, call};
            runtime::PassRecorder(kernel, refs.first(inputs), refs.subspan(inputs, refs.size() - inputs - 1)).record();
        };
        if (call.around == nullptr)
            return record();
        (*call.around)(builder, refs.first(shape.is_on_totals ? 0 : inputs), record);
    };
    (shape.is_on_totals ? over_totals_ : over_arguments_)
        .launch(queue, {.groups = groups, .local = shape.local}, {{arguments, next}, body});
}

void ReduceScanState::best_or_released(const Queue &queue, Callback<void()> best, Callback<void()> released) {
    const auto may_compile = [&] {
        return runtime::may_compile(over_arguments_.options(), queue.context(), queue.device().info().api);
    };
    if (has_used_released_ && !may_compile())
        try {
            return released();
        } catch (const TraceError &) {
            has_used_released_ = false; // these arguments may be a newer bundle's
        }
    try {
        return best();
    } catch (const TraceError &) {
        if (may_compile())
            throw;
    }
    released();
    has_used_released_ = true;
}

void ReduceScanState::reduce(const Queue &queue, const RawArgument &out, const ReduceScanCall &call) {
    if (is_commutative_)
        return reduce_in_any_order(queue, out, call);
    best_or_released(
        queue, [&] { reduce_in_order(queue, out, std::nullopt, PassOutput::total, call); },
        [&] { reduce_in_any_order(queue, out, call); });
}

void ReduceScanState::reduce_in_any_order(const Queue &queue, const RawArgument &out,
                                          const ReduceScanCall &call) const {
    const std::uint64_t count = runtime::common_shape("reduce", call.arguments).size;
    const DeviceInfo &info = queue.device().info();
    const PassShape last = shape_for(info, PassKind::reduce);
    PassShape first = last;
    first.lanes = static_cast<std::uint8_t>(runtime::lanes_for(call.arguments, info));
    const std::uint64_t groups = groups_for(info, first, count);
    AnyArray totals(queue, type(), max_pass_groups);
    run(queue, call, nullptr, first, groups, {groups == 1 ? out : erase(totals), erase(totals), erase(count)});
    if (groups != 1)
        run(queue, call, &totals, last, 1, {out, erase(totals), erase(groups)});
}

void ReduceScanState::reduce_in_order(const Queue &queue, const RawArgument &out, std::optional<std::ptrdiff_t> axis,
                                      PassOutput output, const ReduceScanCall &call) const {
    const View &values = runtime::common_shape("reduce", call.arguments);
    const std::size_t results = runtime::view_in(out)->size;
    if (results == 0)
        return;
    runtime::Segments cut{.length = values.size};
    if (axis) {
        const std::size_t reduced = runtime::axis_in("reduce", values.shape, *axis);
        cut.length = values.shape[reduced];
        for (std::size_t later = reduced + 1; later != values.shape.rank(); ++later)
            cut.inner *= values.shape[later];
    }

    const DeviceInfo &info = queue.device().info();
    PassShape shape = shape_for(info, PassKind::segments);
    shape.is_last_axis = cut.inner == 1;
    const bool has_wide_segments = shape.is_last_axis && shape.local != 1;
    const std::size_t round = type().size <= 16 ? 16 : 4;
    cut.run = has_wide_segments ? round : shape.local == 1 ? 1024 : 64;
    // Each pass leaves the totals of its segments as a shorter axis for the next.
    for (AnyArray earlier;;) {
        const int lanes = earlier || !shape.is_last_axis ? 1 : runtime::lanes_for(call.arguments, info);
        shape.lanes = static_cast<std::uint8_t>(
            results == 1 || cut.length % lanes == 0 ? std::min<std::size_t>(lanes, round) : 1);
        shape.items = static_cast<std::uint8_t>(round / shape.lanes);
        const std::size_t runs = std::max<std::size_t>(whole_parts(cut.length, cut.run), 1);
        cut.width = has_wide_segments ? std::min<std::size_t>(std::bit_ceil(runs), shape.local) : 1;
        const std::size_t segments = whole_parts(runs, cut.width);
        cut.parts = segments * cut.width;
        cut.work_items = results * cut.parts;
        shape.adds_position = output == PassOutput::position && !earlier;
        shape.output = segments == 1 ? output : PassOutput::total;
        AnyArray totals = segments == 1 ? AnyArray() : AnyArray(queue, type(), results * segments);
        run(queue, call, earlier ? &earlier : nullptr, shape, whole_parts(cut.work_items, shape.local),
            {totals ? erase(totals) : out, erase(cut.length), erase(cut.inner), erase(cut.run), erase(cut.width),
             erase(cut.parts), erase(cut.work_items)});
        if (!totals)
            return;
        cut.length = segments;
        earlier = std::move(totals);
    }
}

void ReduceScanState::scan(const Queue &queue, const RawArgument &out, PassOutput output, const ReduceScanCall &call,
                           const RawArgument *kept) {
    const std::uint64_t count = runtime::common_shape("scan", call.arguments).size;
    const DeviceInfo &info = queue.device().info();
    const TracedArgument written[] = {{out}};
    // A compaction writes elements one by one, and neighbours only write neighbours if they also read them.
    const int lanes =
        kept != nullptr ? 1 : std::min(runtime::lanes_for(call.arguments, info), runtime::lanes_for(written, info));
    const auto in_passes = [&] { scan_in_passes(queue, out, output, call, kept); };
    std::optional<PassShape> shape = look_back_shape(info, lanes, count);
    if (!shape)
        return in_passes();
    shape->output = output;
    const auto at_once = [&] {
        const std::size_t tiles = whole_parts(count, shape->tile());
        // The last word is the counter that groups draw their tiles from.
        Array<std::uint64_t> status(queue, tiles * runtime::status_words(type()) + 1);
        if (tiles > 1)
            status.fill(queue, std::uint64_t{0});
        run(queue, call, nullptr, *shape, tiles, {out, erase(status), erase(count)}, kept);
    };
    best_or_released(queue, at_once, in_passes);
}

void ReduceScanState::scan_in_passes(const Queue &queue, const RawArgument &out, PassOutput output,
                                     const ReduceScanCall &call, const RawArgument *kept) const {
    const std::uint64_t count = runtime::common_shape("scan", call.arguments).size;
    const DeviceInfo &info = queue.device().info();
    PassShape shape = shape_for(info, PassKind::scan);
    const std::uint64_t groups = groups_for(info, shape, count);
    AnyArray totals(queue, type(), max_pass_groups);
    const RawArgument carries = erase(totals);
    if (groups != 1) {
        run(queue, call, nullptr, shape_for(info, PassKind::total), groups, {carries, carries, erase(count)});
        shape.output = PassOutput::exclusive;
        run(queue, call, &totals, shape, 1, {carries, carries, erase(groups)});
    }
    shape.output = output;
    shape.has_carries = groups != 1;
    run(queue, call, nullptr, shape, groups, {out, carries, erase(count)}, kept);
}

} // namespace hotkern::detail
