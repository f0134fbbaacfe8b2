#include <hotkern/sequence.hpp>

#include "runtime/array/transfer.hpp"
#include "runtime/launch/constants.hpp"
#include "runtime/launch/launch.hpp"
#include "runtime/launch/prepared.hpp"
#include "runtime/launch/type_match.hpp"

#include <fmt/core.h>

namespace hotkern {

namespace detail {

/// A launch, or else a transfer.
struct RecordedStep {
    std::shared_ptr<detail::PreparedState> launch;
    std::shared_ptr<const detail::View> to;
    std::shared_ptr<const detail::View> from;
    backend::Transfer transfer;
    std::optional<std::size_t> node; ///< Its place in the graph; an empty step has none
    bool is_changed = false;
    std::vector<void *> with_hidden;

    bool has_work() const { return launch ? launch->has_work : transfer.bytes != 0; }

    void note_uses(const QueueState &queue) const {
        if (launch)
            runtime::note_uses(queue, launch->arguments);
        for (const View *view : {to.get(), from.get()})
            if (view != nullptr)
                runtime::note_use(queue, *view);
    }

    // The launch as the back end knows it, with the parameters that stand for constant arrays.
    backend::Function &own_function() const { return runtime::own_function_of(launch->kernel); }

    void **all_values() {
        if (launch->kernel.constant_user == nullptr)
            return launch->values.data();
        with_hidden = launch->kernel.constant_user->with_hidden(launch->values.data());
        return with_hidden.data();
    }
};

} // namespace detail

using detail::RecordedStep;

struct detail::SequenceState {
    Queue queue;
    std::vector<RecordedStep> steps;
    std::unique_ptr<backend::Graph> graph;
    bool graph_is_current = false; ///< It has a node for each step with work
    std::size_t steps_with_work = 0;

    std::size_t add(RecordedStep step) {
        steps.push_back(std::move(step));
        graph_is_current = false;
        return steps.size() - 1;
    }

    RecordedStep &launch_at(std::size_t step) {
        if (step >= steps.size() || !steps[step].launch)
            throw ArgumentError(fmt::format("step {} is no launch of this sequence, which has {} steps, counted from 0",
                                            step, steps.size()));
        return steps[step];
    }

    template <class Edit>
    void change(std::size_t index, Edit edit) {
        RecordedStep &step = launch_at(index);
        const Kernel before = step.launch->handle;
        edit(*step.launch);
        step.is_changed = true;
        if (step.has_work() != step.node.has_value() || step.launch->handle != before)
            graph_is_current = false;
    }

    void record_graph() {
        graph = Access::state(queue).queue->make_graph();
        steps_with_work = 0;
        for (RecordedStep &step : steps) {
            step.is_changed = false;
            step.node = step.has_work() ? std::optional(steps_with_work++) : std::nullopt;
            if (graph && step.node && step.launch)
                graph->add_launch(step.own_function(), step.launch->grid, step.all_values());
            else if (graph && step.node)
                graph->add_transfer(step.transfer);
        }
        graph_is_current = true;
    }

    void update_graph() {
        if (!graph_is_current)
            return record_graph();
        for (RecordedStep &step : steps) {
            if (graph && step.is_changed && step.node)
                graph->change_launch(*step.node, step.launch->grid, step.all_values());
            step.is_changed = false;
        }
    }

    void replay_each(backend::Queue &native, const backend::Sync &sync) const {
        for (const RecordedStep &step : steps) {
            if (!step.node)
                continue;
            const backend::Sync own{*step.node == 0 ? sync.wait : sync.wait.first(0),
                                    *step.node + 1 == steps_with_work ? sync.signal : nullptr};
            if (step.launch)
                step.launch->kernel.function->launch(native, step.launch->grid, step.launch->values.data(), own);
            else
                native.transfer(step.transfer, false, own);
        }
    }

    std::size_t add_transfer(const Memory *to, const Memory *from, const void *host, std::size_t bytes) {
        RecordedStep step{nullptr, to != nullptr ? Access::shared(*to) : nullptr,
                          from != nullptr ? Access::shared(*from) : nullptr};
        for (const View *view : {step.to.get(), step.from.get()}) {
            if (view == nullptr)
                continue;
            runtime::require_access("recording a copy", queue, *view, view == step.to.get());
            if (!view->contiguous || view->bytes() != bytes)
                throw ArgumentError(fmt::format("recording a copy of {} bytes: one end is a {}view of {} bytes", bytes,
                                                view->contiguous ? "" : "strided ", view->bytes()));
        }
        if (step.to && step.from && step.to->type->size != 0 && step.from->type->size != 0 &&
            !runtime::same_type(*step.to->type, *step.from->type))
            throw ArgumentError(fmt::format("recording a copy: the source is {}, but the destination is {}",
                                            to_string(*step.from->type), to_string(*step.to->type)));
        if (step.to && step.from)
            runtime::require_apart(*step.to, *step.from);
        else if (host == nullptr && bytes != 0)
            throw ArgumentError("recording a copy: the host pointer is null");
        step.transfer = runtime::whole_transfer(step.to.get(), step.from.get(), host);
        return add(std::move(step));
    }
};

Sequence::Sequence(const Queue &queue) {
    state_ = std::make_shared<detail::SequenceState>();
    state_->queue = detail::Access::wrap<Queue>(detail::Access::shared(queue));
}

std::size_t Sequence::add(const PreparedLaunch &prepared) const {
    const detail::PreparedState &launch = detail::Access::state(prepared);
    const detail::QueueState &own = detail::Access::state(queue());
    if (&detail::Access::state(launch.handle).for_queue(own) != &launch.kernel)
        throw ArgumentError(fmt::format("the launch of '{}' was prepared for {}, but the sequence is on {}",
                                        launch.kernel.name, runtime::describe(*launch.kernel.device),
                                        runtime::describe(*own.device)));
    return state().add({launch.clone()});
}

std::size_t Sequence::add_copy(const Memory &to, const Memory &from) const {
    return state().add_transfer(&to, &from, nullptr, to.size_bytes());
}

std::size_t Sequence::add_write(const Memory &to, const void *host, std::size_t bytes) const {
    return state().add_transfer(&to, nullptr, host, bytes);
}

std::size_t Sequence::add_read(const Memory &from, void *host, std::size_t bytes) const {
    return state().add_transfer(nullptr, &from, host, bytes);
}

void Sequence::set_raw(std::size_t step, std::size_t index, const detail::RawArgument &argument) const {
    state().change(step, [&](detail::PreparedState &prepared) { prepared.set(index, argument); });
}

void Sequence::set_sizes(Size step, const Launch &launch) const {
    state().change(step, [&](detail::PreparedState &prepared) { prepared.set_sizes(launch); });
}

void Sequence::replay(const Order &order) const {
    detail::SequenceState &sequence = state();
    detail::QueueState &queue = detail::Access::state(sequence.queue);
    queue.run("recording a sequence", [&] { sequence.update_graph(); });

    runtime::Ordering ordering(sequence.queue, order);
    for (const RecordedStep &step : sequence.steps) {
        if (step.launch) {
            if (step.node && step.launch->kernel.constant_user != nullptr)
                step.launch->kernel.constant_user->require_set();
            queue.note_launch(step.launch->kernel.name);
            if (!runtime::are_ready_for(queue, step.launch->arguments))
                for (const detail::RawArgument &argument : step.launch->arguments)
                    if (const detail::View *view = runtime::view_in(argument))
                        ordering.uses(*view);
        }
        for (const detail::View *view : {step.to.get(), step.from.get()})
            if (view != nullptr)
                ordering.uses(*view);
    }
    if (sequence.steps_with_work == 0)
        return ordering.pass("replay");
    ordering.enqueue("replay", [&](backend::Queue &native, const backend::Sync &sync) {
        if (sequence.graph)
            sequence.graph->replay(sync);
        else
            sequence.replay_each(native, sync);
    });
    for (const RecordedStep &step : sequence.steps)
        step.note_uses(queue);
    for (const RecordedStep &step : sequence.steps)
        if (step.launch && step.launch->is_checked)
            step.launch->rebinder->throw_fault(sequence.queue);
}

const Queue &Sequence::queue() const {
    return state().queue;
}

std::size_t Sequence::size() const {
    return state().steps.size();
}

} // namespace hotkern
