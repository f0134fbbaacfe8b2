// Prepared launches of traced kernels, whose arguments are counted as the user gave them.

#include "runtime/launch/prepared.hpp"
#include "runtime/launch/convert.hpp"
#include "runtime/launch/type_match.hpp"
#include "runtime/traced/overlap.hpp"
#include "runtime/traced/state.hpp"

#include <fmt/core.h>

namespace hotkern::detail {

namespace {

using TracedKind = trace::Argument::Kind;

/// A call that owns its arguments. It keeps to one trace, since the user's function may be gone.
class KeptCall final : public Rebinder {
public:
    KeptCall(std::shared_ptr<TracerState> tracer, std::shared_ptr<const runtime::Trace> trace, Queue queue,
             Launch launch, TracedArguments arguments, SizeRule rule)
        : tracer_(std::move(tracer)), trace_(std::move(trace)), queue_(std::move(queue)), launch_(std::move(launch)),
          arguments_(arguments.begin(), arguments.end()), rule_(std::move(rule)) {
        for (const TracedArgument &argument : arguments)
            owned_.push_back(argument.role == Role::passed ? detail::own(argument.raw) : Argument(0));
    }

    void fix_sizes(const Launch &sizes) {
        rule_ = [sizes](TracedArguments) { return sizes; };
    }

    PreparedState with_argument(std::size_t index, const RawArgument &argument) const override {
        if (index >= arguments_.size())
            refuse(fmt::format("there is no argument {}: the launch has {}, counted from 0", index, arguments_.size()));
        auto changed = std::make_shared<KeptCall>(*this);
        changed->owned_[index] = fitted(index, argument);
        return bind(std::move(changed));
    }

    PreparedState with_sizes(const Launch &launch) const override {
        auto changed = std::make_shared<KeptCall>(*this);
        changed->launch_ = launch;
        return bind(std::move(changed));
    }

    void throw_fault(const Queue &queue) const override { runtime::throw_reported_fault(*variant_, queue, report_); }

    static PreparedState bind(std::shared_ptr<KeptCall> call) {
        for (std::size_t index = 0; index != call->owned_.size(); ++index)
            if (call->arguments_[index].role == Role::passed)
                call->arguments_[index].raw = detail::erase(call->owned_[index]);
        if (call->tracer_->is_map && runtime::overwrites_input(call->arguments_[0].raw, call->arguments_))
            call->refuse("an input overlaps the output in another arrangement, and a prepared launch cannot copy it "
                         "first. Call the map directly, or pass a copy");
        const Launch defaults = call->rule_ ? call->rule_(call->arguments_) : Launch{};
        runtime::TaggedCall tagged(*call->tracer_, call->launch_,
                                   {call->arguments_, [](Builder &, Refs) {}, &defaults});
        if (tagged.key.is_wide && !call->trace_->is_wide)
            call->refuse("it was prepared with 32-bit indices, which are now too small. Prepare it again");
        tagged.key.is_wide = call->trace_->is_wide;
        tagged.key.api = call->queue_.device().info().api;
        for (std::size_t index = 0; index != call->owned_.size(); ++index)
            if (!call->trace_->tags[index].is_contiguous) {
                tagged.tag_store[index].is_contiguous = false;
                tagged.tag_store[index].with_offset = true;
            }
        const auto variant = call->variant_ = call->tracer_->variant_for(call->trace_, call->queue_.context(), tagged);
        const bool is_checked = call->trace_->graph.reports_faults();
        if (is_checked)
            call->report_ = runtime::make_fault_report(call->queue_, call->trace_->graph);
        const runtime::FilledCall filled(*call->tracer_, *variant, call->queue_, tagged,
                                         is_checked ? &Access::state(call->report_) : nullptr);
        PreparedState prepared(*filled.kernel, call->queue_, tagged.sizes, {filled.arguments, filled.count});
        prepared.is_checked = is_checked;
        prepared.rebinder = std::move(call);
        return prepared;
    }

private:
    [[noreturn]] void refuse(std::string_view problem) const { runtime::refuse_traced(tracer_->options.name, problem); }

    /// The argument as the trace takes it.
    Argument fitted(std::size_t index, RawArgument given) const {
        const trace::Argument &traced = trace_->graph.arguments[index];
        if (traced.kind == TracedKind::constant)
            refuse(fmt::format("argument {} is a constant of the kernel. Prepare the launch again", index));
        const RawArgument old = detail::erase(owned_[index]);
        const View *const view = runtime::view_in(given);
        if (traced.kind == TracedKind::array) {
            if (view != nullptr && given.passed != Passed::tensor_map &&
                runtime::same_type(*view->type, *runtime::view_in(old)->type) && view->shape.rank() == traced.rank &&
                (view->contiguous || !traced.is_contiguous))
                return detail::own(given);
            refuse(
                fmt::format("argument {} must stay {} array of {} with rank {}. For another, prepare the launch again",
                            index, traced.is_contiguous ? "a contiguous" : "an", to_string(*traced.type), traced.rank));
        }
        const bool is_same_kind =
            traced.kind == TracedKind::local ? given.passed == Passed::local : is_value(given.passed);
        runtime::Cell converted{};
        if (is_same_kind && !runtime::same_type(*given.type, *old.type) && is_value(given.passed) &&
            runtime::convert_number(given, *old.type, &converted) == runtime::Converted::done)
            given = {{&converted}, old.type, old.passed, false};
        if (!is_same_kind || !runtime::same_type(*given.type, *old.type))
            refuse(fmt::format("argument {} must stay {} {}", index,
                               traced.kind == TracedKind::local ? "local memory of" : "a value that fits",
                               to_string(*old.type)));
        given.type = old.type;
        given.passed = old.passed;
        return detail::own(given);
    }

    std::shared_ptr<TracerState> tracer_;
    std::shared_ptr<const runtime::Trace> trace_;
    Queue queue_;
    Launch launch_;
    std::vector<TracedArgument> arguments_;
    std::vector<Argument> owned_;
    SizeRule rule_;
    std::shared_ptr<const runtime::Variant> variant_;
    Array<std::int64_t> report_; ///< Of a checked kernel
};

} // namespace

PreparedLaunch Tracer::prepare(const Queue &queue, const Launch &launch, const TracedCall &call, SizeRule rule) const {
    TracerState &tracer = state();
    runtime::TaggedCall tagged(tracer, launch, call);
    const bool has_fixed_sizes = !rule && call.sizes != nullptr;
    auto kept = std::make_shared<KeptCall>(state_, tracer.trace_to_run(queue, tagged, call), queue, launch,
                                           call.arguments, std::move(rule));
    if (has_fixed_sizes)
        kept->fix_sizes(*call.sizes);
    return Access::wrap<PreparedLaunch>(std::make_shared<PreparedState>(KeptCall::bind(std::move(kept))));
}

} // namespace hotkern::detail
