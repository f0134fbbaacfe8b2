// Calls of tuned kernels. One that is like a recent call runs no Python code.

#include "tuned.hpp"

#include "bindings.hpp"
#include "kernels.hpp"
#include "multi.hpp"
#include "options.hpp"
#include "tracing.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstring>
#include <utility>

namespace hotkern::python {

namespace {

using detail::RawArgument;
using detail::TunedChoice;
using detail::TunedVariant;

/// Its nested exception is what the translator raised.
struct TranslationFailure : BuildError {
    using BuildError::BuildError;
};

/// The translator must know more of the call, which so has other arguments.
struct BindAgain {};

/// What a variant of a decorated kernel keeps. Needs the GIL.
struct TracedAtPoint {
    Kept variant;                    ///< A `_tune._Variant`
    Kept job;                        ///< Its job, for calls that have no constants of their own
    TracingJob unpacked;             ///< The same
    std::vector<std::size_t> places; ///< Of the point's values among the function's arguments
};

const PythonKernel &python_kernel_of(const TunedVariant &variant) {
    if (!variant.front_end)
        variant.front_end = std::make_shared<PythonKernel>(variant.kernel);
    return *static_cast<const PythonKernel *>(variant.front_end.get());
}

/// The parameters' types are known only once the variant is. With them, Python's floats skip the general conversion.
void narrow_floats(std::span<RawArgument> arguments, std::span<const Scalar> expected, std::span<float> room) {
    for (std::size_t index = 0; index != std::min({arguments.size(), expected.size(), room.size()}); ++index) {
        RawArgument &raw = arguments[index];
        if (detail::has_offset(raw.passed) || raw.passed == detail::Passed::local)
            return; // the later ones may fill other parameters than those of their places
        if (expected[index] != Scalar::f32 || raw.passed != detail::Passed::number || raw.type != &type_of<double>())
            continue;
        double real = 0;
        std::memcpy(&real, raw.data, sizeof real);
        if (std::fabs(real) <= FLT_MAX)
            raw = {{&(room[index] = static_cast<float>(real))}, &type_of<float>(), detail::Passed::exact_value, false};
    }
}

/// One call, with its arguments erased.
class TunedCaller {
public:
    /// `given` has the arguments with their constants, if `call` has None for those. `constants` tells these from
    /// others.
    TunedCaller(const PythonTuned &self, const Call &call, Term term, GivenObjects given = {},
                std::uint64_t constants = 0)
        : self_(self), target_(call, "a kernel", term), keywords_(target_.queue(), call),
          arguments_(target_.queue(), target_.arguments, {}, term,
                     term == Term::one_call && target_.first_array ? &*target_.first_array : nullptr),
          given_(given.empty() ? target_.arguments : given), constants_(constants) {}

    nb::object launch() {
        if (self_.traced)
            return launch_traced();
        const PythonKernel *kernel = nullptr;
        const auto enqueue = [&] {
            const TunedChoice choice = choose(keywords_.launch, keywords_.launch);
            kernel = &python_kernel_of(*choice.variant);
            float floats[16];
            narrow_floats({const_cast<RawArgument *>(arguments_.data()), arguments_.size()}, kernel->expected, floats);
            const ReleasedGil released;
            detail::Tuner::launch(choice, target_.queue(), keywords_.launch, raw());
        };
        arguments_.in_order(target_, keywords_.launch, enqueue,
                            [&](std::size_t index) { return kernel->may_write(raw(), index); });
        return keywords_.result();
    }

    nb::object tune() {
        wait_for_lenders(target_.queue(), arguments_.loans());
        TuneResult result;
        with_call(keywords_.launch,
                  [&](const detail::TunedCall &call) { run_without_gil([&] { result = self_.tuner.tune(call); }); });
        return result_to_python(self_.space.get(), result);
    }

    nb::object prepare() {
        wait_for_lenders(target_.queue(), arguments_.loans());
        Launch real = keywords_.launch;
        const TunedVariant &variant = *choose(keywords_.launch, real).variant;
        if (self_.traced)
            return prepare_traced(variant, real);
        PreparedLaunch prepared;
        with_call(keywords_.launch, [&](const detail::TunedCall &call) {
            run_without_gil([&] { prepared = self_.tuner.prepare(call); });
        });
        std::vector<bool> written(arguments_.size());
        for (std::size_t index = 0; index != written.size(); ++index)
            written[index] = python_kernel_of(variant).may_write(raw(), index);
        return nb::cast(PythonPrepared{prepared, target_.queue(), arguments_.bound(target_, std::move(written))});
    }

private:
    std::span<const RawArgument> raw() const { return {arguments_.data(), arguments_.size()}; }

    template <class Use>
    void with_call(const Launch &launch, const Use &use) const {
        const auto trace = [this](const TunedVariant &variant, const detail::TraceUse &with) {
            trace_at(variant, with);
        };
        const detail::Callback<void(const TunedVariant &, const detail::TraceUse &)> callback(trace);
        use({target_.queue(),
             launch,
             TunedArguments(raw(), &given_),
             {&constants_, constants_ != 0 ? 1U : 0U},
             &callback,
             !self_.variables.are_unchanged()});
    }

    TunedChoice choose(const Launch &launch, Launch &real) const {
        TunedChoice choice;
        with_call(launch, [&](const detail::TunedCall &call) {
            choice = self_.tuner.choose_at_once(call, real);
            if (choice.variant == nullptr) [[unlikely]]
                run_without_gil([&] { choice = self_.tuner.choose(call, real); });
        });
        return choice;
    }

    nb::list given_objects() const {
        nb::list objects;
        for (PyObject *const object : given_)
            objects.append(nb::handle(object));
        return objects;
    }

    /// Null unless the variant has a job, and all that its traces read on the host is as it was.
    static std::shared_ptr<TracedAtPoint> current_job(const TunedVariant &variant) {
        auto kept = std::static_pointer_cast<TracedAtPoint>(variant.front_end);
        return kept && checks_hold(kept->unpacked) ? std::move(kept) : nullptr;
    }

    /// Makes one that traces anew, if need be.
    std::shared_ptr<TracedAtPoint> job_of(const TunedVariant &variant) const {
        if (std::shared_ptr<TracedAtPoint> kept = current_job(variant))
            return kept;
        const nb::object made =
            nb::handle(self_.traced.get())
                .attr("variant")(point_to_python(self_.space.get(), variant.point), given_objects());
        const nb::object job = made.attr("job");
        auto kept = std::make_shared<TracedAtPoint>(TracedAtPoint{
            keep(made), keep(job), TracingJob(job), nb::cast<std::vector<std::size_t>>(made.attr("places"))});
        variant.front_end = kept;
        return kept;
    }

    /// Calls `use(job, the arguments with the point's among them)`.
    template <class Use>
    void with_job(const TracedAtPoint &kept, const Use &use) const {
        const std::size_t count = arguments_.size() + kept.places.size();
        if (count > detail::max_traced_arguments)
            throw ArgumentError("a kernel takes at most " + std::to_string(detail::max_traced_arguments) +
                                " arguments");
        RawArgument all[detail::max_traced_arguments];
        for (std::size_t index = 0, filled = 0; !kept.places.empty() && index != count; ++index) {
            const bool is_tuned = filled != kept.places.size() && kept.places[filled] == index;
            all[index] = is_tuned ? detail::erase(nullptr) : arguments_.data()[index - filled];
            filled += is_tuned ? 1 : 0;
        }
        const std::span<const RawArgument> list =
            kept.places.empty() ? raw() : std::span<const RawArgument>(all, count);
        if (constants_ == 0)
            return use(kept.unpacked, list);
        const nb::object job = nb::handle(kept.variant.get()).attr("job_for")(given_objects());
        use(TracingJob(job), list);
    }

    bool adapts_to(const TunedVariant &variant, nb::handle error) const {
        const auto kept = std::static_pointer_cast<TracedAtPoint>(variant.front_end);
        if (!kept || !nb::cast<bool>(nb::handle(kept->variant.get()).attr("adapt")(error, given_objects())))
            return false;
        self_.usual_count = SIZE_MAX;
        return true;
    }

    void trace_at(const TunedVariant &variant, const detail::TraceUse &with) const {
        try {
            call_into_python([&] {
                with_job(*job_of(variant), [&](const TracingJob &job, std::span<const RawArgument> all) {
                    with_traced_call(job, all,
                                     [&](const detail::TracedCall &call) { with(job.traces().tracer, call); });
                });
            });
        } catch (const CallbackFailure &failure) {
            // A point at which the function cannot be translated is one that does not build.
            if (!with_gil(
                    [&] { return nb::isinstance(failure.exception.get(), imported("hotkern._errors", "Error")); }))
                throw;
            if (with_gil([&] { return adapts_to(variant, failure.exception.get()); }))
                throw BindAgain{};
            std::throw_with_nested(TranslationFailure(failure.what()));
        }
    }

    nb::object launch_traced() {
        bool written[detail::max_traced_arguments];
        const auto enqueue = [&] {
            Launch real = keywords_.launch;
            std::shared_ptr<TracedAtPoint> kept = current_job(*choose(keywords_.launch, real).variant);
            if (!kept) [[unlikely]] { // a global or a helper has changed, and with it the kernel
                run_without_gil([&] { self_.tuner.forget(); });
                real = keywords_.launch;
                kept = job_of(*choose(keywords_.launch, real).variant);
            }
            with_job(*kept, [&](const TracingJob &job, std::span<const RawArgument> all) {
                const bool has_loans = !arguments_.loans().empty();
                launch_job(job, target_.queue(), real, all, has_loans ? written : nullptr);
                for (std::size_t index = kept->places.size(); has_loans && index-- != 0;)
                    std::copy(written + kept->places[index] + 1, written + all.size(), written + kept->places[index]);
            });
        };
        arguments_.in_order(target_, keywords_.launch, enqueue, [&](std::size_t index) { return written[index]; });
        return keywords_.result();
    }

    nb::object prepare_traced(const TunedVariant &variant, const Launch &real) const {
        nb::dict sizes;
        for (const char *name : {"global_size", "at_least", "groups", "local_size", "global_offset", "cluster"})
            if (const Range &range = real.*range_named(nb::str(name)); range.rank != 0)
                sizes[name] = tuple_of(std::vector(range.sizes, range.sizes + range.rank));
        sizes["cooperative"] = real.cooperative;
        const std::shared_ptr<TracedAtPoint> kept = job_of(variant);
        const nb::object queue = target_.has_no_queue ? nb::none() : nb::cast(target_.queue(), nb::rv_policy::copy);
        return nb::handle(kept->variant.get()).attr("prepare")(queue, given_objects(), sizes);
    }

    const PythonTuned &self_;
    const Target target_;
    LaunchKeywords keywords_;
    const Arguments arguments_;
    const GivenObjects given_;
    const std::uint64_t constants_;
};

/// Whether a decorated kernel's call has just its positional arguments, no constants among them, and launch keywords.
bool needs_no_binding(const PythonTuned &self, const Call &call) {
    static PyObject *const passed_types = imported("hotkern._core", "passed_types")().release().ptr();
    const std::size_t queues = call.count != 0 && is_of_queue_class(call.arguments[0]) ? 1 : 0;
    if (call.count == 0 || call.count - queues != self.usual_count)
        return false;
    for (std::size_t index = queues; index != call.count; ++index) {
        PyTypeObject *const type = Py_TYPE(call.arguments[index]);
        PyTypeObject *&last = self.last_types[index % std::size(self.last_types)];
        if (type != last && PySet_Contains(passed_types, reinterpret_cast<PyObject *>(type)) != 1)
            return false;
        last = type;
    }
    return true;
}

template <nb::object (TunedCaller::*Action)()>
nb::object call_tuned(const PythonTuned &self, const Call &call) try {
    constexpr Term term = Action == &TunedCaller::prepare ? Term::lasting : Term::one_call;
    if (is_on_several_devices(call))
        throw ArgumentError(
            "a tuned kernel runs on one device at a time. Call it with each of the MultiQueue's queues");
    if (!self.traced || needs_no_binding(self, call))
        return (TunedCaller(self, call, term).*Action)();

    nb::list positional;
    nb::dict named;
    for (PyObject *argument : std::span(call.arguments, call.count))
        positional.append(nb::handle(argument));
    for (Py_ssize_t index = 0; call.keywords != nullptr && index < PyTuple_Size(call.keywords); ++index)
        named[nb::handle(PyTuple_GetItem(call.keywords, index))] = nb::handle(call.arguments[call.count + index]);
    const nb::object bound = nb::handle(self.traced.get()).attr("bind")(positional, named);
    const PackedCall passed(nb::borrow<nb::args>(nb::object(bound[0])), nb::borrow<nb::kwargs>(named));
    const PackedCall packed_given(nb::borrow<nb::args>(nb::object(bound[1])), {});
    const Call given = packed_given;
    nb::object result =
        (TunedCaller(self, passed, term, {given.arguments, given.count}, nb::cast<std::uint64_t>(bound[2])).*Action)();
    if (const nb::object waited = bound[3]; !waited.is_none())
        wait_for_queue(nb::cast<const Queue &>(waited));
    return result;
} catch (const BindAgain &) {
    return call_tuned<Action>(self, call);
} catch (const TranslationFailure &failure) {
    std::rethrow_if_nested(failure);
    throw;
}

template <nb::object (TunedCaller::*Action)()>
nb::object call_packed(const PythonTuned &self, const nb::args &positional, const nb::kwargs &named) {
    return call_tuned<Action>(self, PackedCall(positional, named));
}

PythonTuned make_tuned(const Anything &context, const Anything &kernel, const std::string &name, const Anything &space,
                       const Anything &options, std::uint64_t read_values) {
    const bool is_traced = !nb::isinstance<Source>(kernel);
    const std::optional<Space> values = space.is_none() ? std::nullopt : std::optional(space_from(space));
    return {{is_traced ? std::nullopt : std::optional(context_from(context)),
             is_traced ? Source() : nb::cast<Source>(kernel), name, values ? &*values : nullptr,
             tune_options_from(options, space), read_values},
            WatchedVariables(options.attr("watches")),
            keep(space),
            is_traced ? keep(kernel) : nullptr,
            is_traced ? nb::cast<std::optional<std::size_t>>(kernel.attr("usual_count")).value_or(SIZE_MAX) : 0};
}

} // namespace

void bind_tuned(nb::module_ &module) {
    bind_tune_results(module);
    callable_class<PythonTuned, call_tuned<&TunedCaller::launch>>(
        module, "hotkern._core.TunedKernel",
        "A kernel from `hk.tune`, which is called like any other.\n\n"
        "It finds its best variant at the first call for each class of problem, unless the cache knows it. The call "
        "has "
        "its effect once: trials run on copies of what it may write. Safe to share among threads.")
        .def("tune", call_packed<&TunedCaller::tune>,
             nb::sig(
                 "def tune(self, /, *arguments: object, **keywords: typing.Any) -> hotkern._tune_results.TuneResult"),
             "Tunes for such a call if it must, but does not make the call.")
        .def("prepare", call_packed<&TunedCaller::prepare>,
             nb::sig("def prepare(self, /, *arguments: object, **keywords: typing.Any) -> PreparedLaunch"),
             "Tunes if it must, and then checks and binds a launch of the best variant.")
        .def_prop_ro(
            "name", [](const PythonTuned &self) { return text_of(self.tuner.name()); }, "What messages call it.")
        .def(
            "signature",
            [](const PythonTuned &self) {
                return interruptibly([tuner = self.tuner] { return tuner.first_kernel().signature(); });
            },
            "The parameters of its first point that builds. A static or decorated kernel has none without a call.")
        .def_prop_ro(
            "results",
            [](const PythonTuned &self) {
                nb::list list;
                for (const TuneResult &result : without_gil([&] { return self.tuner.results(); }))
                    list.append(result_to_python(self.space.get(), result));
                return Hinted<"list[hotkern._tune_results.TuneResult]">(list);
            },
            "One for each class of problem that it has met, in that order.")
        .def(
            "kernel",
            [](const PythonTuned &self, const Hinted<"collections.abc.Mapping[str, typing.Any]"> &point) {
                const nb::object alone =
                    imported("hotkern._search", "space_of_point")(nb::handle(self.space.get()), point);
                return PythonKernel(
                    interruptibly([tuner = self.tuner, at = space_from(alone).first()] { return tuner.kernel(at); }));
            },
            "point"_a, "Builds the plain kernel for any point. A static or decorated kernel has none without a call.")
        .def(
            "set_constant",
            [](const PythonTuned &self, const Anything &queue, const std::string &name, const Anything &array) {
                const Queue place = queue_from(queue);
                const auto source = nb::cast<AnyArray>(imported("hotkern._tune", "on_device")(place, array));
                run_without_gil([&] { self.tuner.set_constant(place, name, source); });
            },
            "queue"_a, "name"_a, "array"_a,
            "Fills a constant array of the build options, in every variant that there is or will be.");
    module.def("make_tuned", make_tuned, "context"_a.none(), "kernel"_a, "name"_a, "space"_a.none(), "options"_a,
               "read_values"_a);
}

} // namespace hotkern::python
