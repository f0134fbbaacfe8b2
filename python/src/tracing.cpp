// Calls of decorated kernels.

#include "tracing.hpp"

#include "bindings.hpp"
#include "kernels.hpp"
#include "multi.hpp"
#include "options.hpp"
#include "tensors.hpp"

#include <nanobind/stl/tuple.h>

#include <cstring>
#include <memory>
#include <utility>

namespace hotkern::python {

namespace {

using detail::Passed;
using detail::RawArgument;
using detail::Role;
using detail::TracedArgument;
using detail::TracedArguments;
using detail::TracedCall;

template <class T>
T number_in(const RawArgument &raw) {
    T number;
    std::memcpy(&number, raw.data, sizeof number);
    return number;
}

std::vector<RawArgument> raw_arguments_of(std::span<const Argument> arguments) {
    std::vector<RawArgument> list;
    for (const Argument &argument : arguments)
        list.push_back(detail::erase(argument));
    return list;
}

/// A call's arguments as the tracer takes them.
class TracerArguments {
public:
    TracerArguments(const TracingJob &job, std::span<const RawArgument> given) {
        if (given.size() > std::size(few_))
            many_ = std::make_unique<TracedArgument[]>(given.size());
        list_ = {many_ ? many_.get() : few_, given.size()};
        for (std::size_t index = 0; index != given.size(); ++index)
            new (&list_[index]) TracedArgument{given[index], job.is_constant(index) ? Role::constant : Role::passed};
        classify_integers(job, list_);
    }
    TracerArguments(const TracerArguments &) = delete;

    /// For a prepared launch, which keeps its trace when an argument is set to another number.
    void forget_signs() {
        for (TracedArgument &argument : list_)
            argument.identity[0] = static_cast<std::uint64_t>(Sign::unknown);
    }

    /// `planned` has, for an array that is not on a device: its position, type and rank, and whether it is strided and
    /// whether it is large.
    void plan(nb::handle planned) {
        for (const nb::handle row : planned) {
            const auto [index, type, rank, is_strided, is_large] =
                nb::cast<std::tuple<std::size_t, const Type *, std::size_t, bool, bool>>(row);
            if (index >= list_.size())
                throw nb::index_error("the call has no such argument");
            list_[index] = {{{}, type, Passed::view, false},
                            Role::planned,
                            {rank, detail::planned_aligned | (is_strided ? detail::planned_strided : 0) |
                                       (is_large ? detail::planned_large : 0)}};
        }
    }

    operator TracedArguments() const { return list_; }

private:
    std::span<TracedArgument> list_;
    std::unique_ptr<TracedArgument[]> many_;
    union { // so that a usual call neither allocates nor clears
        TracedArgument few_[32];
    };
};

/// An argument as a function that gives sizes sees it, whichever library it came from.
nb::object object_for_sizes(const TracedArgument &argument) {
    const RawArgument &raw = argument.raw;
    if (argument.role != Role::passed)
        return nb::none();
    if (detail::is_view(raw.passed))
        return nb::cast(detail::array_in(raw));
    if (!detail::is_value(raw.passed))
        return nb::cast(detail::own(raw));
    if (raw.passed == Passed::number && raw.type->scalar == Scalar::i32)
        return nb::int_(number_in<std::int32_t>(raw));
    if (raw.passed == Passed::number && raw.type->kind == TypeKind::scalar && raw.type->scalar == Scalar::f64)
        return nb::float_(number_in<double>(raw));
    const nb::object scalar =
        imported("numpy", "frombuffer")(nb::bytes(raw.data, raw.type->size), dtype_of(*raw.type))[0];
    return raw.passed == Passed::number ? scalar.attr("item")() : scalar;
}

void set_sizes(Launch &launch, nb::handle sizes) {
    for (const auto &[name, value] : nb::borrow<nb::dict>(sizes))
        launch.*range_named(name) = range_from(value, nb::borrow<nb::str>(name).c_str());
}

Launch default_sizes(const TracingJob &job, TracedArguments arguments) {
    Launch sizes = job.traces().fixed_sizes;
    if (!job.size_function().is_none()) {
        nb::list objects;
        for (const TracedArgument &argument : arguments)
            objects.append(object_for_sizes(argument));
        set_sizes(sizes, job.size_function()(objects));
    }
    return sizes;
}

/// Ends a trace that is not to be kept.
struct DiscardTrace {};

/// Runs `use` without the GIL, and translates the function if that needs a trace.
void translating(const TracingJob &job, TracedArguments arguments, const Launch &sizes,
                 const std::function<void(const TracedCall &)> &use) {
    const Untraced untraced;
    nb::object translation;
    nb::object outcome;
    const auto one_pass = [&](detail::Builder &builder, detail::Refs refs) {
        call_into_python([&] {
            if (!translation)
                translation =
                    imported("hotkern._translate", "Translation")(job.settings(), job.constants(), job.checks());
            nb::list signs;
            for (const TracedArgument &argument : arguments)
                signs.append(static_cast<int>(sign_of(argument)));
            nb::list nodes;
            for (const detail::Ref ref : refs)
                nodes.append(ref.node);
            outcome = translation.attr("run")(LentBuilder{&builder, builder.integer(0).trace}, nodes, signs);
            if (outcome.ptr() != Py_True)
                throw DiscardTrace{};
        });
    };
    for (;;)
        try {
            return run_without_gil([&] { use({arguments, one_pass, &sizes}); });
        } catch (const DiscardTrace &) {
            if (outcome.ptr() != Py_False) {
                PyErr_SetObject(outcome.type().ptr(), outcome.ptr());
                throw nb::python_error();
            }
        }
}

/// Traces on this thread, whose state the function may read. Then `build` runs where Ctrl-C can leave it behind.
void build_interruptibly(const TracingJob &job, TracedArguments arguments, const Launch &sizes,
                         std::function<void(const TracedCall &)> build) {
    translating(job, arguments, sizes, [&](const TracedCall &call) { job.traces().tracer.source({}, call); });
    std::vector<Argument> owned;
    for (const TracedArgument &argument : arguments)
        owned.push_back(argument.role == Role::passed ? detail::own(argument.raw) : Argument(0));
    run_interruptibly([=, list = std::vector(arguments.begin(), arguments.end()), build = std::move(build)]() mutable {
        for (std::size_t index = 0; index != list.size(); ++index)
            if (list[index].role == Role::passed)
                list[index].raw = detail::erase(owned[index]);
        const auto body = [](detail::Builder &, detail::Refs) { throw DiscardTrace{}; };
        try {
            build({list, body, &sizes});
        } catch (const DiscardTrace &) {
            return; // the call's own sizes need wider indices, so the caller traces again
        }
    });
}

/// Makes a call tell which of its arguments the kernel writes.
TracedCall reporting_to(bool *written, TracedCall call) {
    call.written = written;
    return call;
}

/// Whether it launched, which it does not where that needs a trace, a build or a wait.
bool try_launch(const TracingJob &job, const Queue &queue, const Launch &launch, TracedArguments arguments,
                const Launch *sizes, bool *written) {
    const ReleasedGil released;
    return job.traces().tracer.try_launch(queue, launch,
                                          {arguments, [](detail::Builder &, detail::Refs) {}, sizes, written});
}

void build_and_launch(const TracingJob &job, const Queue &queue, const Launch &launch, TracedArguments arguments,
                      const Launch &sizes, bool *written) {
    const detail::Tracer &tracer = job.traces().tracer;
    // A map whose arrays overlap comes here at each call, and cannot be prepared.
    if (!tracer.options().checked && !job.traces().is_map) {
        Launch bare = launch;
        bare.wait_for = {};
        bare.signal = nullptr;
        build_interruptibly(job, arguments, sizes, [=](const TracedCall &call) { tracer.prepare(queue, bare, call); });
    }
    translating(job, arguments, sizes,
                [&](const TracedCall &call) { tracer.launch(queue, launch, reporting_to(written, call)); });
}

/// Arguments that own what they point to.
struct LastingArguments {
    LastingArguments(const TracingJob &job, std::vector<Argument> given)
        : owned(std::move(given)), traced(job, raw_arguments_of(owned)) {}

    /// For `source` and `compile`, which have no queue.
    LastingArguments(const TracingJob &job, const Call &call)
        : LastingArguments(job, lasting_arguments({}, {call.arguments, call.count})) {}

    std::vector<Argument> owned;
    TracerArguments traced;
};

PythonPrepared prepare_job(const nb::tuple &tuple, const nb::args &positional, const nb::kwargs &named) {
    const TracingJob job(tuple);
    const PackedCall packed(positional, named);
    const Target target(packed, "prepare", Term::lasting);
    const Queue &queue = target.queue();
    const LaunchKeywords keywords(queue, packed);
    const Arguments given(queue, target.arguments, {}, Term::lasting);
    LastingArguments arguments(job, given.owned());
    arguments.traced.forget_signs();
    detail::SizeRule rule;
    if (!job.size_function().is_none())
        rule = [kept = keep(tuple)](TracedArguments now) {
            return with_gil([&] { return default_sizes(TracingJob(kept.get()), now); });
        };
    PreparedLaunch prepared;
    bool written[detail::max_traced_arguments];
    translating(job, arguments.traced, default_sizes(job, arguments.traced), [&](const TracedCall &call) {
        prepared = job.traces().tracer.prepare(queue, keywords.launch, reporting_to(written, call), rule);
    });
    BoundArguments bound = given.bound(target, std::vector<bool>(written, written + given.size()));
    if (const nb::object parts_of = tuple.attr("parts_of"); !parts_of.is_none())
        bound.parts_of = keep(parts_of);
    return {prepared, queue, std::move(bound)};
}

std::string source_of_job(const nb::tuple &tuple, std::optional<Api> api, const Anything &planned,
                          const nb::args &positional) {
    const TracingJob job(tuple);
    LastingArguments arguments(job, PackedCall(positional, {}));
    arguments.traced.plan(planned);
    std::string text;
    translating(job, arguments.traced, job.traces().fixed_sizes,
                [&](const TracedCall &call) { text = job.traces().tracer.source(api, call); });
    return text;
}

std::vector<bool> written_by_job(const nb::tuple &tuple, Api api, const Anything &planned, const nb::args &positional) {
    const TracingJob job(tuple);
    LastingArguments arguments(job, PackedCall(positional, {}));
    arguments.traced.plan(planned);
    bool written[detail::max_traced_arguments];
    translating(job, arguments.traced, job.traces().fixed_sizes,
                [&](const TracedCall &call) { job.traces().tracer.source(api, reporting_to(written, call)); });
    std::vector<bool> list(written, written + positional.size());
    return list;
}

Program compile_job(const nb::tuple &tuple, const Anything &place, const Anything &planned,
                    const nb::args &positional) {
    const TracingJob job(tuple);
    const Context context = context_from(place);
    LastingArguments arguments(job, PackedCall(positional, {}));
    arguments.traced.plan(planned);
    const auto program = std::make_shared<Program>();
    build_interruptibly(
        job, arguments.traced, job.traces().fixed_sizes,
        [=, tracer = job.traces().tracer](const TracedCall &call) { *program = tracer.compile(context, call); });
    return *program;
}

} // namespace

TracingJob::TracingJob(nb::handle tuple) {
    const auto part = [&](Py_ssize_t index) { return nb::handle(PyTuple_GetItem(tuple.ptr(), index)); };
    traces_ = nb::inst_ptr<PythonTracer>(part(0));
    checks_ = part(1);
    settings_ = part(2);
    constants_ = part(3);
    size_function_ = part(4);
    integer_parameters_ = nb::len(part(5)) != 0 ? part(5) : nb::handle();
    argument_count_ = nb::len(constants_);
    for (const nb::handle constant : nb::borrow<nb::tuple>(constants_))
        has_constants_ |= !constant.is_none();
}

void launch_job(const TracingJob &job, const Queue &queue, const Launch &launch, std::span<const RawArgument> given,
                bool *written) {
    const TracerArguments arguments(job, given);
    if (job.size_function().is_none()) {
        const PythonTracer &traces = job.traces();
        if (!try_launch(job, queue, launch, arguments, traces.has_fixed_sizes ? &traces.fixed_sizes : nullptr, written))
            build_and_launch(job, queue, launch, arguments, traces.fixed_sizes, written);
    } else if (const Launch sizes = default_sizes(job, arguments);
               !try_launch(job, queue, launch, arguments, &sizes, written)) {
        build_and_launch(job, queue, launch, arguments, sizes, written);
    }
}

void with_traced_call(const TracingJob &job, std::span<const RawArgument> given,
                      const std::function<void(const TracedCall &)> &use) {
    const TracerArguments arguments(job, given);
    translating(job, arguments, default_sizes(job, arguments), use);
}

nb::object call_job(const TracingJob &job, const Call &call) {
    if (is_on_several_devices(call))
        return launch_on_each(call, [&](const Queue &queue, const Launch &launch, std::span<const Argument> arguments) {
            bool written[detail::max_traced_arguments];
            call_into_python([&] { launch_job(job, queue, launch, raw_arguments_of(arguments), written); });
            note_writes_to_views(arguments, [&](auto, std::size_t index) { return written[index]; });
        });
    const Target target(call, "a kernel");
    LaunchKeywords keywords(target.queue(), call);
    const Arguments arguments(target);
    bool written[detail::max_traced_arguments];
    arguments.in_order(
        target, keywords.launch,
        [&] {
            launch_job(job, target.queue(), keywords.launch, {arguments.data(), arguments.size()},
                       arguments.loans().empty() ? nullptr : written);
        },
        [&](std::size_t index) { return written[index]; });
    return keywords.result();
}

void bind_tracing(nb::module_ &module) {
    bind_tracing_builder(module);
    bind_traced_callable(module);
    nb::class_<PythonTracer>(module, "Tracer", "The traces and programs of a kernel for one set of constants.")
        .def("__init__",
             [](PythonTracer *self, const std::string &name, const std::vector<std::string> &parameters,
                const std::string &file, unsigned line, bool checked, bool exact, const Anything &sizes,
                const Anything &build) {
                 PythonTracer made{{{.name = name,
                                     .parameters = parameters,
                                     .checked = checked,
                                     .exact = exact,
                                     .build = build_options_from(nb::cast<nb::dict>(build))},
                                    {file.c_str(), line}},
                                   {}};
                 set_sizes(made.fixed_sizes, sizes);
                 made.has_fixed_sizes = nb::len(sizes) != 0;
                 new (self) PythonTracer(std::move(made));
             })
        .def("__len__", [](const PythonTracer &self) { return without_gil([&] { return self.tracer.size(); }); });
    module.def("checks_hold", [](const Anything &job) { return checks_hold(TracingJob(job)); });
    module.def("prepare_traced", prepare_job,
               nb::sig("def prepare_traced(job: object, /, *arguments: object, **sizes: object) -> PreparedLaunch"));
    module.def(
        "source_of_traced", source_of_job, "job"_a, "api"_a.none(), "planned"_a, "arguments"_a,
        nb::sig("def source_of_traced(job: object, api: str | None, planned: object, *arguments: object) -> str"));
    module.def(
        "written_by_traced", written_by_job,
        nb::sig("def written_by_traced(job: object, api: str, planned: object, /, *arguments: object) -> list[bool]"));
    module.def(
        "compile_traced", compile_job,
        nb::sig("def compile_traced(job: object, context: object, planned: object, /, *arguments: object) -> Program"));
}

} // namespace hotkern::python
