// Making, keeping and dropping a traced kernel's specialisations.

#include "runtime/traced/state.hpp"

#include "runtime/traced/map.hpp"
#include "trace/draft.hpp"

#include <utility>

namespace hotkern::detail {

using runtime::ArgumentTag;
using runtime::TaggedCall;
using runtime::Trace;
using runtime::Variant;

namespace {

std::vector<trace::Argument> describe_traced_arguments(const KernelOptions &options, const TaggedCall &call) {
    std::vector<trace::Argument> described;
    described.reserve(call.arguments.size());
    for (std::size_t index = 0; index != call.arguments.size(); ++index) {
        const TracedArgument &given = call.arguments[index];
        const ArgumentTag &tag = call.tags()[index];
        const bool is_view = tag.kind == trace::Argument::Kind::array && given.role == Role::passed;
        const bool is_value = given.role == Role::passed && detail::is_value(given.raw.passed);
        described.push_back({tag.kind, is_view ? static_cast<const View *>(given.raw.data)->type : given.raw.type,
                             is_value ? 0 : tag.second, tag.is_contiguous,
                             index < options.parameters.size() ? options.parameters[index] : ""});
    }
    return described;
}

void record_call(trace::Draft &draft, const TracedCall &call) {
    std::vector<Ref> arguments;
    arguments.reserve(draft.graph.arguments.size());
    for (const trace::Argument &argument : draft.graph.arguments)
        arguments.push_back(draft.ref(argument.node));
    draft.host_stack_top = __builtin_frame_address(0);
    Builder builder(draft);
    call.body(builder, arguments);
}

std::shared_ptr<Variant> build_best_variant(const KernelOptions &options, const std::shared_ptr<const Trace> &trace,
                                            const Context &context, const TaggedCall &call) {
    if (call.key.covers_map && trace->vectorised)
        try {
            return runtime::build_variant(options, trace->vectorised, context, call);
        } catch (const TraceError &) {
            // A bundle of the first release has only the plain kernel.
            if (runtime::may_compile(options, context, call.key.api))
                throw;
        }
    return runtime::build_variant(options, trace, context, call);
}

} // namespace

std::shared_ptr<const Trace> TracerState::trace_for(const TaggedCall &call, const TracedCall &given) {
    auto fresh = std::make_shared<Trace>();
    fresh->is_wide = call.key.is_wide;
    fresh->is_changing = call.key.is_changing;
    fresh->tags.reserve(call.tags().size());
    for (ArgumentTag tag : call.tags()) {
        tag.with_offset = false;
        fresh->tags.push_back(tag);
    }
    const auto known = [&]() -> std::shared_ptr<const Trace> {
        for (const auto &trace : traces_)
            if (trace->is_wide == fresh->is_wide && trace->is_changing == fresh->is_changing &&
                trace->tags == fresh->tags && trace->fingerprint == fresh->fingerprint)
                return trace;
        return nullptr;
    };

    const std::lock_guard lock(tracing_);
    if (auto trace = known())
        return trace;
    const trace::DraftOptions how{options.name, {file.c_str(), line}, fresh->is_wide, options.checked, checks_division};
    const std::vector<trace::Argument> arguments = describe_traced_arguments(options, call);
    trace::Draft draft(how, arguments);
    record_call(draft, given);
    if (fresh->is_changing) {
        fresh->fingerprint = trace::fingerprint(draft.graph);
        if (auto trace = known())
            return trace;
    }
    fresh->graph = draft.finish();
    fresh->generation = generation_;
    if (const int lanes = is_map ? runtime::map_lanes(fresh->graph) : 1; lanes != 1) {
        auto vectorised = std::make_shared<Trace>();
        trace::Draft wide(how, runtime::vectorised_arguments(arguments, lanes));
        record_call(wide, given);
        vectorised->graph = wide.finish();
        vectorised->lanes = lanes;
        fresh->vectorised = std::move(vectorised);
    }
    return traces_.emplace_back(std::move(fresh));
}

std::shared_ptr<const Variant> TracerState::variant_for(std::shared_ptr<const Trace> trace, const Context &context,
                                                        TaggedCall &call) {
    call.key.context = &Access::state(context);
    call.key.may_alias = runtime::needs_aliasing(*trace, call);
    const auto known = [&]() -> std::shared_ptr<const Variant> {
        for (const auto &variant : variants_)
            if ((variant->trace == trace || variant->trace == trace->vectorised) && fits(*variant, call))
                return variant;
        return nullptr;
    };
    std::unique_lock lock(mutex_);
    if (auto variant = known())
        return variant;
    // Threads that want the same text share one compile anyway, and others need not wait for it.
    lock.unlock();
    const std::shared_ptr<Variant> built = build_best_variant(options, trace, context, call);
    lock.lock();
    if (auto variant = known())
        return variant;
    variants_.push_back(built);
    // A prepared launch may use a trace that was dropped, and no other call must find that.
    if (!call.key.is_changing && trace->generation == generation_) {
        auto &bucket = buckets_[call.hash % bucket_count];
        built->next = bucket.load();
        bucket.store(built.get());
    }
    return built;
}

std::shared_ptr<const Trace> TracerState::trace_to_run(const Queue &queue, TaggedCall &call, const TracedCall &given) {
    if (call.has_planned)
        runtime::refuse_traced(options.name,
                               "a description of an array will do for source and compile, but not for a launch");
    call.key.api = queue.device().info().api;
    std::shared_ptr<const Trace> trace = trace_for(call, given);
    runtime::report_written(*trace, given);
    return trace;
}

Queue TracerState::queue_for(const Context &context) {
    const std::lock_guard lock(mutex_);
    for (const Queue &queue : queues_)
        if (queue.context() == context)
            return queue;
    return queues_.emplace_back(context, QueueOptions{.wait_for_memory = true});
}

std::size_t TracerState::trace_count() {
    const std::lock_guard lock(tracing_);
    return traces_.size();
}

void TracerState::clear() {
    {
        const std::scoped_lock lock(tracing_, mutex_);
        for (auto &bucket : buckets_)
            bucket.store(nullptr);
        dropped_.insert(dropped_.end(), variants_.begin(), variants_.end());
        variants_.clear();
        traces_.clear();
        queues_.clear();
        ++generation_;
        has_dropped_ = true;
    }
    destroy_dropped();
}

void TracerState::destroy_dropped() {
    Variants doomed;
    const std::lock_guard lock(mutex_);
    // A reader that starts from now on cannot reach them.
    if (readers_ == 0) {
        doomed.swap(dropped_);
        has_dropped_ = false;
    }
}

} // namespace hotkern::detail
