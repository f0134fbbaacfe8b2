// What `hk.tune` and `hk.measure` take and tell.

#include "tuned.hpp"

#include "kernels.hpp"
#include "multi.hpp"
#include "options.hpp"
#include "templates.hpp"

namespace hotkern::python {

namespace {

nb::tuple tuple_of_given(const TunedArguments &arguments) {
    nb::list objects;
    for (PyObject *const object : *static_cast<const GivenObjects *>(arguments.front_end))
        objects.append(nb::handle(object));
    return nb::tuple(objects);
}

/// `convert` takes what `function(point, *arguments)` returns.
template <class Result, class Convert>
ArgumentFunction<Result, SpacePoint> function_of_point(const nb::object &function, nb::handle space, Convert convert) {
    if (function.is_none())
        return {};
    return ArgumentFunction<Result, SpacePoint>::of_list([kept = keep(function), values = keep(space), convert](
                                                             const SpacePoint &point, const TunedArguments &arguments) {
        return with_gil([&] {
            return convert(nb::handle(kept.get())(point_to_python(values.get(), point), *tuple_of_given(arguments)));
        });
    });
}

template <class Result>
ArgumentFunction<Result> function_of_arguments(const nb::object &function, Result (*convert)(nb::handle)) {
    if (function.is_none())
        return {};
    return ArgumentFunction<Result>::of_list([kept = keep(function), convert](const TunedArguments &arguments) {
        return with_gil([&] { return convert(nb::handle(kept.get())(*tuple_of_given(arguments))); });
    });
}

std::vector<AnyArray> written_arrays_from(nb::handle given) {
    std::vector<AnyArray> arrays;
    for (const nb::handle each : given)
        arrays.push_back(nb::isinstance<Buffer>(each)
                             ? AnyArray(nb::cast<Buffer>(each), type_of<std::uint8_t>())
                             : cast_as<AnyArray>(each, "each of `writes`", "an hk.Array, such as hk.as_array gives"));
    return arrays;
}

/// Arrays are hotkern's here, since those that may be written are copies.
ArgumentFunction<void, Queue> reference_from(const nb::object &function) {
    if (function.is_none())
        return {};
    return ArgumentFunction<void, Queue>::of_list(
        [kept = keep(function)](const Queue &queue, const TunedArguments &arguments) {
            call_into_python([&] {
                nb::list objects(tuple_of_given(arguments));
                for (std::size_t index = 0; index != arguments.size(); ++index) {
                    const detail::Passed passed = arguments.raw[index].passed;
                    if (index >= objects.size() && detail::is_view(passed))
                        throw ArgumentError("tune: a reference cannot be given a copy of an array that is inside a "
                                            "tuple or an object. Pass the array by itself, or leave the reference out");
                    if (passed == detail::Passed::view && nb::isinstance<Buffer>(objects[index]))
                        objects[index] = nb::cast(arguments[index].array().buffer());
                    else if (passed == detail::Passed::view && !nb::isinstance<Argument>(objects[index]))
                        objects[index] = nb::cast(arguments[index].array());
                    else if (detail::is_view(passed))
                        objects[index] = nb::cast(arguments[index].argument());
                }
                nb::handle(kept.get())(nb::cast(queue, nb::rv_policy::copy), *objects);
            });
        });
}

nb::object trial_to_python(nb::handle space, const Trial &trial) {
    return imported("hotkern._tune_results", "Trial")(point_to_python(space, trial.point), to_string(trial.outcome),
                                                      trial.milliseconds, trial.runs, trial.seconds,
                                                      text_of(trial.message));
}

void check_signals() {
    if (PyErr_CheckSignals() != 0)
        throw nb::python_error();
}

/// There always is one, since it is where Ctrl-C ends a tuning.
std::function<void(const TuneProgress &)> progress_from(const nb::object &function, nb::handle space) {
    return [kept = keep(function), values = keep(space)](const TuneProgress &now) {
        call_into_python([&] {
            if (!now.is_over)
                check_signals();
            if (const nb::handle report = kept.get(); !report.is_none())
                report(imported("hotkern._tune_results",
                                "TuneProgress")(text_of(now.kernel), now.trials, now.most_trials, now.seconds,
                                                now.best ? trial_to_python(values.get(), *now.best) : nb::none(),
                                                now.is_waiting, now.is_over, text_of(to_string(now))));
        });
    };
}

std::vector<Timing> measure_prepared(const Anything &given, bool cold_cache, double precision, double seconds) {
    std::vector<PreparedLaunch> launches;
    launches.reserve(nb::len(given));
    for (const nb::handle object : given) {
        const auto launch = nb::cast<PythonPrepared>(object);
        launch.bound.get_ready(launch.queue);
        wait_for_lenders(launch.queue, launch.bound.loans);
        launches.push_back(launch.prepared);
    }
    return without_gil([&] {
        return detail::measure(launches, {cold_cache, precision, seconds}, [] { call_into_python(check_signals); });
    });
}

Timing measure_work(const Anything &queue, const Anything &work, bool cold_cache, double precision, double seconds) {
    const Queue place = queue_from(queue);
    const auto enqueue = [&] {
        check_signals();
        work();
    };
    return without_gil([&] {
        return measure(place, [&] { call_into_python(enqueue); }, {cold_cache, precision, seconds});
    });
}

} // namespace

bool WatchedVariables::are_unchanged() {
    if (!found_) [[unlikely]] {
        const nb::object found = nb::handle(find_.get())();
        has_changed_ |= found.is_none();
        if (!found_ && !found.is_none()) // another thread may have been quicker
            for (const nb::handle watch : found)
                watches_.push_back({PyTuple_GetItem(watch.ptr(), 0), PyTuple_GetItem(watch.ptr(), 1),
                                    PyTuple_GetItem(watch.ptr(), 2)});
        found_ = found_ ? found_ : keep(found);
    }
    static PyObject *const contents = PyUnicode_InternFromString("cell_contents");
    for (const Watch &watch : watches_)
        has_changed_ |=
            watch.expected != (watch.key != Py_None ? PyDict_GetItem(watch.owner, watch.key)
                                                    : nb::getattr(watch.owner, contents, nb::handle()).ptr());
    return !has_changed_;
}

nb::object point_to_python(nb::handle space, const SpacePoint &point) {
    if (!space.is_none())
        return space.attr("_point")(point.indices());
    const auto [name, value] = point.values().at(0);
    nb::dict made;
    made[name.c_str()] = nb::none();
    if (value.kind() == TemplateValue::Kind::integer) {
        made[name.c_str()] = value.as_integer();
    } else if (value.kind() == TemplateValue::Kind::list) {
        nb::list extents;
        for (const TemplateValue &extent : value.as_list())
            extents.append(extent.as_integer());
        made[name.c_str()] = nb::tuple(extents);
    }
    return made;
}

nb::object result_to_python(nb::handle space, const TuneResult &result) {
    nb::list trials;
    for (const Trial &trial : result.trials)
        trials.append(trial_to_python(space, trial));
    return imported("hotkern._tune_results",
                    "TuneResult")(text_of(result.kernel), text_of(result.problem), text_of(result.device), result.key,
                                  result.cache, point_to_python(space, result.best), result.milliseconds, trials,
                                  result.new_trials, result.seconds, nb::cast(result, nb::rv_policy::copy));
}

Space space_from(nb::handle space) {
    std::vector<SpaceParameter> parameters;
    for (const auto &[name, values] : nb::cast<nb::dict>(space.attr("_values"))) {
        SpaceParameter &parameter =
            parameters.emplace_back(SpaceParameter{cast_as<std::string>(name, "a parameter's name", "text"), {}});
        for (const nb::handle value : values)
            parameter.values.push_back(template_value_from(value));
    }
    if (space.attr("_where").is_none())
        return Space(std::move(parameters));
    return Space(std::move(parameters), [allows = keep(nb::object(space.attr("_allows")))](const SpacePoint &point) {
        return with_gil([&] { return nb::cast<bool>(nb::handle(allows.get())(point.indices())); });
    });
}

TuneOptions tune_options_from(nb::handle options, nb::handle space) {
    TuneOptions made;
    made.sizes = function_of_point<Launch>(options.attr("sizes"), space, [](const nb::object &sizes) {
        return sizes_in({}, nb::borrow<nb::kwargs>(sizes));
    });
    made.static_sizes =
        function_of_point<StaticSizes>(options.attr("static_sizes"), space, [](const nb::object &sizes) {
            const auto shape_or_none = [](nb::handle shape) { return shape.is_none() ? Shape() : shape_from(shape); };
            return StaticSizes{per_device_from(sizes[0], shape_or_none), per_device_from(sizes[1], shape_or_none)};
        });
    made.local_memory =
        function_of_point<std::size_t>(options.attr("local_memory"), space, [](const nb::object &bytes) {
            return cast_as<std::size_t>(bytes, "what local_memory returns", "a number of bytes");
        });
    made.key = function_of_arguments<std::string>(options.attr("key"),
                                                  [](nb::handle key) { return nb::cast<std::string>(key); });
    made.writes = function_of_arguments<std::vector<AnyArray>>(options.attr("writes"), written_arrays_from);
    made.reference = reference_from(options.attr("reference"));
    made.progress = progress_from(options.attr("progress"), space);
    made.trials = cast_as<std::size_t>(options.attr("trials"), "trials", "a positive integer");
    made.seconds = cast_as<double>(options.attr("seconds"), "seconds", "a number");
    made.seed = cast_as<std::uint64_t>(options.attr("seed"), "seed", "an integer from 0 to 2**64 - 1");
    made.check = cast_as<bool>(options.attr("check"), "check", "True or False");
    made.tolerance = cast_as<std::optional<double>>(options.attr("tolerance"), "tolerance", "a number");
    made.absolute_tolerance =
        cast_as<std::optional<double>>(options.attr("absolute_tolerance"), "absolute_tolerance", "a number");
    made.cold_cache = cast_as<bool>(options.attr("cold_cache"), "cold_cache", "True or False");
    made.retune = cast_as<bool>(options.attr("retune"), "retune", "True or False");
    made.version = cast_as<std::string>(options.attr("version"), "version", "a text");
    made.build = build_options_from(nb::cast<nb::dict>(options.attr("build")));
    return made;
}

void bind_tune_results(nb::module_ &module) {
    nb::class_<TuneResult>(module, "TuneTexts", "A result as the library prints it.")
        .def(
            "table", [](const TuneResult &self, std::size_t rows) { return text_of(self.table(rows)); }, "rows"_a,
            "The best trials.")
        .def("json", &TuneResult::json, "All of it, as one line.");
    nb::class_<Timing>(module, "Timing", "How long some work takes on the device, after a warm-up.")
        .def_ro("milliseconds", &Timing::milliseconds, "The median.")
        .def_ro("uncertainty", &Timing::uncertainty,
                "The true median is within this many milliseconds of it, about 19 times in 20.")
        .def_ro("least", &Timing::least, "The quickest run, in milliseconds.")
        .def_ro("runs", &Timing::runs, "How many were timed.")
        .def("__repr__", [](const Timing &self) {
            return nb::str("<hotkern.Timing {:.4g} ms +- {:.2g} in {} runs>")
                .format(self.milliseconds, self.uncertainty, self.runs);
        });
    module.def("measure_prepared", measure_prepared, "launches"_a, "cold_cache"_a, "precision"_a, "seconds"_a);
    module.def("measure_work", measure_work, "queue"_a, "work"_a, "cold_cache"_a, "precision"_a, "seconds"_a);
}

} // namespace hotkern::python
