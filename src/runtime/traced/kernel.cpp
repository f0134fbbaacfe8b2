#include "runtime/traced/overlap.hpp"
#include "runtime/traced/state.hpp"

#include "support/environment.hpp"

namespace hotkern::detail {

using runtime::FilledCall;
using runtime::TaggedCall;
using runtime::Variant;

namespace {

void launch_variant(TracerState &tracer, const Variant &variant, const Queue &queue, TaggedCall &call,
                    const View *fault = nullptr) {
    const FilledCall filled(tracer, variant, queue, call, fault);
    launch(*filled.kernel, queue, call.sizes, filled.arguments, filled.count);
}

bool overwrites_input(const TracerState &tracer, const TracedCall &call) {
    return tracer.is_map && call.arguments[0].role == Role::passed &&
           runtime::overwrites_input(call.arguments[0].raw, call.arguments);
}

} // namespace

Tracer::Tracer(KernelOptions options, const SourceLocation &where, bool is_map) {
    state_ = std::make_shared<TracerState>();
    state_->options = std::move(options);
    state_->is_map = is_map;
    state_->checks_division = support::switch_setting("HOTKERN_CHECKED").value_or(false);
    state_->options.checked |= state_->checks_division;
    state_->file = where.file;
    state_->line = where.line;
    if (state_->options.name.empty())
        state_->options.name = "traced";
}

bool Tracer::try_launch(const Queue &queue, const Launch &launch, const TracedCall &call) const {
    TracerState &tracer = state();
    const QueueState &target = Access::state(queue);
    TaggedCall tagged(tracer, launch, call);
    tagged.key.context = &Access::state(target.context);
    tagged.key.api = target.device->hardware->info.api;
    const TracerState::Reading reading(tracer);
    const Variant *variant = tracer.find(tagged);
    if (variant == nullptr || runtime::needs_aliasing(*variant->trace, tagged)) [[unlikely]] {
        tagged.key.may_alias = true;
        variant = tracer.find(tagged);
        if (variant == nullptr || !runtime::needs_aliasing(*variant->trace, tagged))
            return false;
    }
    if (variant->trace->graph.reports_faults() || tagged.has_planned || overwrites_input(tracer, call))
        return false;
    runtime::report_written(*variant->trace, call);
    launch_variant(tracer, *variant, queue, tagged);
    return true;
}

void Tracer::launch(const Queue &queue, const Launch &launch, const TracedCall &call) const {
    if (try_launch(queue, launch, call))
        return;
    TracerState &tracer = state();
    if (overwrites_input(tracer, call)) {
        const runtime::StagedInputs staged(queue, call.arguments[0].raw, call.arguments, launch.wait_for);
        TracedCall apart = call;
        apart.arguments = staged.arguments;
        return this->launch(queue, launch, apart);
    }
    TaggedCall tagged(tracer, launch, call);
    const std::shared_ptr<const Variant> variant =
        tracer.variant_for(tracer.trace_to_run(queue, tagged, call), queue.context(), tagged);
    if (!variant->trace->graph.reports_faults())
        return launch_variant(tracer, *variant, queue, tagged);
    const Array<std::int64_t> report = runtime::make_fault_report(queue, variant->trace->graph);
    launch_variant(tracer, *variant, queue, tagged, &Access::state(report));
    runtime::throw_reported_fault(*variant, queue, report);
}

void Tracer::launch(const Context &context, const Launch &launch, const TracedCall &call) const {
    const Queue queue = state().queue_for(context);
    this->launch(queue, launch, call);
    queue.finish();
}

Program Tracer::compile(const Context &context, const TracedCall &call) const {
    TracerState &tracer = state();
    TaggedCall tagged(tracer, {}, call);
    Program first;
    for (const Device &device : context.devices()) {
        tagged.key.api = device.info().api;
        const auto variant = tracer.variant_for(tracer.trace_for(tagged, call), context, tagged);
        first = first ? first : variant->program;
    }
    return first;
}

std::string Tracer::source(std::optional<Api> api, const TracedCall &call) const {
    TracerState &tracer = state();
    TaggedCall tagged(tracer, {}, call);
    dialect::DriverFaults faults;
    for (std::size_t index = 0; index != call.arguments.size(); ++index)
        if (tagged.tags()[index].kind == trace::Argument::Kind::array && call.arguments[index].role == Role::passed) {
            const DeviceInfo &device =
                static_cast<const View *>(call.arguments[index].raw.data)->storage->device->hardware->info;
            api = api.value_or(device.api);
            dialect::of(*api).add_faults(device, faults);
            break;
        }
    tagged.key.api = api.value_or(apis().back());
    const std::shared_ptr<const runtime::Trace> trace = tracer.trace_for(tagged, call);
    runtime::report_written(*trace, call);
    // Shipped bundles hold the plain text of a map over described arrays.
    const auto may_be_misaligned = [](const TracedArgument &argument) {
        return argument.role == Role::planned && (argument.identity[1] & planned_aligned) == 0;
    };
    const bool is_vectorised =
        tagged.key.covers_map && trace->vectorised && std::ranges::none_of(call.arguments, may_be_misaligned);
    return runtime::print_trace(tracer.options, is_vectorised ? *trace->vectorised : *trace, tagged, faults).text;
}

const KernelOptions &Tracer::options() const {
    return state().options;
}

Tracer Tracer::without_traces() const {
    return {state().options, {state().file.c_str(), state().line}, state().is_map};
}

std::size_t Tracer::size() const {
    return state().trace_count();
}

void Tracer::clear() const {
    state().clear();
}

AnyArray array_in(const RawArgument &argument) {
    return Access::wrap<AnyArray>(static_cast<const View *>(argument.data)->shared_from_this());
}

} // namespace hotkern::detail
