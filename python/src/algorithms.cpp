// The compiled half of maps, reductions and scans. The library records their kernels, and calls back into the
// translator for the user's functions. hotkern/_algorithms.py is the other half.

#include "bindings.hpp"
#include "host.hpp"
#include "tensors.hpp"
#include "tracing.hpp"

#include <hotkern/trace/algorithms.hpp>

namespace hotkern::python {

namespace {

using detail::Ref;
using detail::Refs;
using detail::TracedArgument;
using detail::TracedArguments;

nb::list node_list(Refs refs) {
    nb::list nodes;
    for (const Ref ref : refs)
        nodes.append(ref.node);
    return nodes;
}

void record_python_map(const LentBuilder &lent, const std::vector<std::uint32_t> &nodes, const Anything &function,
                       const std::string &file, unsigned line) {
    std::vector<Ref> refs(nodes.size());
    std::ranges::transform(nodes, refs.begin(), [&](std::uint32_t node) { return lent.ref(node); });
    const detail::Tracing tracing(*lent.builder);
    detail::record_map(refs, [&](Refs items) { return lent.ref(nb::cast<std::uint32_t>(function(node_list(items)))); },
                       {file.c_str(), line});
}

/// Ends the trace of a kernel that the translator must go through again, or has refused.
struct UnfinishedKernel {};

/// Makes one call of a reduction, a scan or a compaction, and translates the functions for each kernel that is new.
class TranslatedCall {
public:
    /// The job's first `outputs` arguments are not among the `inputs`.
    TranslatedCall(nb::handle job, std::size_t outputs, TracedArguments inputs)
        : job_(job), outputs_(outputs), inputs_(inputs) {}

    /// What the translator says of the values that the transform gives.
    nb::object type_of_values() {
        dtype_ = nb::none();
        nb::object found;
        const auto body = [&](detail::Builder &builder, Refs refs) {
            around(builder, refs, [&] {
                std::vector<Ref> items(refs.begin(), refs.end());
                for (Ref &item : items)
                    if (item && builder.kind(item) == detail::RefKind::array)
                        item =
                            builder.read(builder.flat_element(item, builder.work_item(detail::WorkItem::global_id, 0)));
                found = transform_(node_list(items));
            });
        };
        until_translated([&] { detail::Tracer({}, {}).source({}, {inputs_, body}); });
        return found;
    }

    /// Runs `use` without the GIL. Values are combined as `dtype`.
    void run(nb::handle dtype, detail::Callback<void(const detail::ReduceScanCall &)> use) {
        dtype_ = nb::borrow(dtype);
        const auto transform = [&](Refs items) {
            return lent_.ref(nb::cast<std::uint32_t>(transform_(node_list(items))));
        };
        const auto combine = [&](Ref a, Ref b) { return lent_.ref(nb::cast<std::uint32_t>(combine_(a.node, b.node))); };
        const auto translate = [&](detail::Builder &builder, Refs refs, detail::Callback<void()> record) {
            around(builder, refs, record);
        };
        const detail::ReduceScanCall::Around hook = translate;
        until_translated([&] { use({inputs_, transform, combine, true, &hook}); });
    }

private:
    /// One pass of the translator over one kernel.
    void around(detail::Builder &builder, Refs refs, detail::Callback<void()> record) {
        call_into_python([&] {
            const Untraced untraced;
            record_ = &record;
            lent_ = {&builder, builder.integer(0).trace};
            // Another kernel's passes have learnt nothing that holds for this one.
            if (!translation_)
                translation_ = imported("hotkern._translate.algorithms", "translation_of_pass")(
                    job_, refs.empty() ? nb::object(nb::none()) : nb::int_(outputs_), dtype_,
                    nb::cpp_function([this](nb::object transform, nb::object combine) {
                        transform_ = std::move(transform);
                        combine_ = std::move(combine);
                        (*record_)();
                    }));
            nb::list signs;
            for (const TracedArgument &argument : inputs_.first(refs.size()))
                signs.append(static_cast<int>(sign_of(argument)));
            outcome_ = translation_.attr("run")(LentBuilder(lent_), node_list(refs), signs);
            if (outcome_.ptr() != Py_True)
                throw UnfinishedKernel{};
            translation_.reset();
        });
    }

    /// The kernels before an unfinished one have written only their own memory, so all can start again.
    void until_translated(const std::function<void()> &work) {
        for (;;)
            try {
                return run_without_gil(work);
            } catch (const UnfinishedKernel &) {
                if (outcome_.ptr() != Py_False) {
                    PyErr_SetObject(outcome_.type().ptr(), outcome_.ptr());
                    throw nb::python_error();
                }
            }
    }

    nb::handle job_;
    std::size_t outputs_;
    TracedArguments inputs_;
    nb::object dtype_, translation_, outcome_, transform_, combine_;
    LentBuilder lent_;
    const detail::Callback<void()> *record_ = nullptr;
};

/// A call's arguments, of which the first `outputs` are written.
class AlgorithmCall {
public:
    AlgorithmCall(const char *what, std::size_t outputs, const nb::args &positional, const nb::kwargs &named)
        : packed_(positional, named), target_(packed_, what), keywords_(target_.queue(), packed_), arguments_(target_),
          outputs_(outputs) {
        for (std::size_t index = 0; index != outputs; ++index)
            if (index == arguments_.size() || !detail::is_view(arguments_.data()[index].passed))
                throw ArgumentError(std::string(what) + ": its output must be an array on the device");
    }

    const Queue &queue() const { return target_.queue(); }
    std::span<const detail::RawArgument> arguments() const { return {arguments_.data(), arguments_.size()}; }

    /// Enqueues commands in order with the arrays' libraries. Returns the event, if one was asked for.
    nb::object in_order(const std::function<void()> &enqueue) {
        Launch &order = keywords_.launch;
        arguments_.in_order(
            target_, order,
            [&] {
                if (!order.wait_for.empty())
                    run_without_gil([&] { queue().wait_for(order.wait_for); });
                enqueue();
                if (order.signal != nullptr)
                    run_without_gil([&] { *order.signal = queue().mark(); });
            },
            [&](std::size_t index) { return index < outputs_; });
        return keywords_.result();
    }

private:
    PackedCall packed_;
    Target target_;
    LaunchKeywords keywords_;
    Arguments arguments_;
    std::size_t outputs_;
};

/// All that the type of a transform's values, and the type in which they are combined, depend on.
nb::bytes types_in(TracedArguments arguments) {
    std::vector<std::uint64_t> words;
    for (const TracedArgument &argument : arguments)
        words.insert(words.end(), {reinterpret_cast<std::uintptr_t>(argument.raw.type),
                                   static_cast<std::uint64_t>(argument.raw.passed), argument.identity[0]});
    return nb::bytes(words.data(), words.size() * sizeof words[0]);
}

/// `operation` is reduce, inclusive, exclusive, elements or indices. Where the caller gives no output for a total or a
/// count, a new array is returned with its queue. Otherwise the result is a launch's.
nb::object run_algorithm(const nb::tuple &tuple, std::string_view operation, std::size_t outputs,
                         detail::OptionalAxis axis, const nb::args &positional, const nb::kwargs &named) {
    const bool reduces = operation == "reduce", compacts = operation == "elements" || operation == "indices";
    AlgorithmCall call(reduces ? "reduce" : compacts ? "compact" : "scan", outputs, positional, named);
    const TracingJob job(tuple);
    std::vector<TracedArgument> arguments;
    for (const detail::RawArgument &raw : call.arguments())
        arguments.push_back({raw, job.is_constant(arguments.size()) ? detail::Role::constant : detail::Role::passed});
    classify_integers(job, arguments);
    for (TracedArgument &argument : arguments)
        if (detail::is_view(argument.raw.passed))
            argument.raw.type = &detail::array_in(argument.raw).type();

    TranslatedCall translated(tuple, outputs, TracedArguments(arguments).subspan(outputs));
    const nb::object passes = job.settings().attr("body");
    const nb::bytes key(types_in(arguments) + nb::bytes(&outputs, 1));
    nb::object typed = passes.attr("by_types").attr("get")(key);
    if (typed.is_none())
        typed = passes.attr("add")(key, translated.type_of_values(),
                                   outputs != 0 ? nb::object(dtype_of(*arguments[0].raw.type)) : nb::none());

    const auto &algorithm = nb::cast<const detail::ReduceScan &>(typed[0]);
    const Queue &queue = call.queue();
    const std::span<const detail::RawArgument> given = call.arguments();
    AnyArray made;
    const auto enqueue = [&](const detail::ReduceScanCall &functions) {
        if (reduces && outputs == 0) {
            made = algorithm.reduce_to_new(queue, axis, functions);
        } else if (reduces) {
            algorithm.reduce(queue, given[0], axis, functions);
        } else if (!compacts) {
            algorithm.scan(queue, given[0], operation == "inclusive", functions);
        } else {
            if (outputs == 1)
                made = Array<std::int64_t>(queue, 1);
            algorithm.compact(queue, given[0], made ? detail::erase(made) : given[1],
                              operation == "indices" ? detail::Compacted::indices : detail::Compacted::elements,
                              functions);
        }
    };
    nb::object event = call.in_order([&] { translated.run(typed[1], enqueue); });
    if (made && compacts) {
        wait_for_queue(queue);
        return nb::int_(
            without_gil([&] { return detail::checked_count(given[0], Array<std::int64_t>(made).item(queue)); }));
    }
    return made ? nb::make_tuple(made, Queue(queue)) : event;
}

/// The arguments are the queue if there is one, the output if `outputs` is 1, and the array. The result is as above.
nb::object find_extreme_in(bool wants_largest, std::size_t outputs, detail::OptionalAxis axis,
                           const nb::args &positional, const nb::kwargs &named) {
    const char *const what = wants_largest ? "argmax" : "argmin";
    const detail::Extreme which = wants_largest ? detail::Extreme::largest : detail::Extreme::smallest;
    AlgorithmCall call(what, outputs, positional, named);
    const std::span<const detail::RawArgument> given = call.arguments();
    if (given.size() != outputs + 1 || !detail::is_view(given.back().passed))
        throw ArgumentError(std::string(what) + ": it needs an array");
    AnyArray made;
    nb::object event = call.in_order([&] {
        run_without_gil([&] {
            if (outputs == 0)
                made = Array<std::int64_t>(call.queue(),
                                           detail::reduced_shape(what, detail::array_in(given[0]).shape(), axis));
            detail::find_extreme(call.queue(), made ? detail::erase(made) : given[0], given.back(), which, axis);
        });
    });
    return made ? nb::make_tuple(made, Queue(call.queue())) : event;
}

} // namespace

void bind_algorithms(nb::module_ &module) {
    nb::class_<detail::ReduceScan>(module, "ReduceScan",
                                   "The kernels of a reduction, a scan or a compaction in one type.")
        .def("__init__", [](detail::ReduceScan *self, const PythonTracer &like, const Anything &identity,
                            std::uint8_t known, const std::string &file, unsigned line) {
            KernelOptions options = like.tracer.options();
            options.local = like.fixed_sizes.local;
            options.parameters.clear();
            const HostBytes bytes(identity);
            const Argument value =
                detail::own({{bytes.data()}, &type_from(identity.attr("dtype")), detail::Passed::value, false});
            new (self) detail::ReduceScan(value, options, {file.c_str(), line}, detail::KnownOperator{known});
        });
    module.def("make_map", [](PythonTracer &tracer, const std::string &file, unsigned line) {
        tracer.tracer = {tracer.tracer.options(), {file.c_str(), line}, true};
        tracer.is_map = true;
    });
    module.def("record_map", record_python_map);
    module.def("run_algorithm", run_algorithm, "job"_a, "operation"_a, "outputs"_a, "axis"_a.none(), "arguments"_a,
               "order"_a,
               nb::sig("def run_algorithm(job: object, operation: str, outputs: int, axis: int | None, /, *arguments: "
                       "object, **order: object) -> typing.Any"));
    module.def("find_extreme", find_extreme_in, "wants_largest"_a, "outputs"_a, "axis"_a.none(), "arguments"_a,
               "order"_a,
               nb::sig("def find_extreme(wants_largest: bool, outputs: int, axis: int | None, /, *arguments: object, "
                       "**order: object) -> typing.Any"));
}

} // namespace hotkern::python
