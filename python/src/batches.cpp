#include "bindings.hpp"
#include "options.hpp"

#include <nanobind/typing.h>

namespace hotkern::python {

namespace {

/// A std::future of anything.
struct Future {
    std::function<bool(std::chrono::milliseconds)> ends_within;
    std::function<nb::object()> value;

    template <class T>
    explicit Future(std::future<T> started) {
        const std::shared_future<T> shared = started.share();
        ends_within = [shared](std::chrono::milliseconds time) {
            return shared.wait_for(time) == std::future_status::ready;
        };
        value = [shared] {
            if constexpr (std::is_void_v<T>)
                return shared.get(), nb::none();
            else
                return nb::cast(shared.get(), nb::rv_policy::copy);
        };
    }

    bool wait(std::optional<double> seconds) const {
        const auto start = std::chrono::steady_clock::now();
        const auto is_late = [&] {
            return seconds &&
                   std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() >= *seconds;
        };
        wait_in_steps([&](std::chrono::milliseconds step) { return is_late() || ends_within(step); });
        return ends_within({});
    }
};

} // namespace

void bind_batches(nb::module_ &module) {
    nb::class_<Future>(module, "Future", nb::is_generic(), nb::sig("class Future(typing.Generic[_Result])"),
                       "Work that runs in the background. It goes on if this object is dropped.")
        .def(
            "done", [](const Future &self) { return self.ends_within({}); }, "Whether the work has ended, well or not.")
        .def("wait", &Future::wait, "timeout"_a = nb::none(),
             "Waits for at most `timeout` seconds. True if it is done.")
        .def(
            "result",
            [](const Future &self) {
                self.wait({});
                return self.value();
            },
            nb::sig("def result(self) -> _Result"), "Waits, and returns the result or raises the error.");

    module.def(
        "build_async",
        [](nb::handle context, const Source &source, const nb::kwargs &keywords) {
            return Future(without_gil([&, place = context_from(context), options = build_options_from(keywords)] {
                return build_async(place, source, options);
            }));
        },
        "context"_a, "source"_a, "options"_a,
        nb::sig("def build_async(context: hotkern._hints.ContextLike, source: Source, " HOTKERN_BUILD_KEYWORDS
                ") -> Future[Program]"),
        "As `Program(...)`, in the background. HOTKERN_JOBS of them compile at a time, in worker processes.");
    module.def(
        "compile_async",
        [](const Source &source, const std::optional<Device> &device, const nb::kwargs &keywords) {
            return Future(without_gil([&, options = build_options_from(keywords)] {
                return device ? compile_async(*device, source, options) : compile_async(source, options);
            }));
        },
        "source"_a, "device"_a = nb::none(), "options"_a,
        nb::sig("def compile_async(source: Source, device: Device | None = None, " HOTKERN_BUILD_KEYWORDS
                ") -> Future[Artifact]"),
        "As `compile`, in the background.");
    module.def(
        "preload", [](const Context &context, const std::string &name) { return Future(preload(context, name)); },
        "context"_a, "name"_a, nb::sig("def preload(context: Context, name: str) -> Future[None]"),
        "Loads, in the background, the programs that the last run with this `name` built, and lists this run's "
        "for the next. Call it once, early. Nothing stale is used.");

    nb::class_<JobSettings>(module, "JobSettings", "How builds use worker processes. Change it with `configure_jobs`.")
        .def_rw("jobs", &JobSettings::jobs, "HOTKERN_JOBS: compiles at a time; 0 for the cores that may be used.")
        .def_rw("workers", &JobSettings::workers, "HOTKERN_WORKERS: which builds compile in a worker.")
        .def_prop_rw(
            "compile_timeout", [](const JobSettings &self) { return self.compile_timeout; },
            [](JobSettings &self, const DurationLike &time) { self.compile_timeout = seconds_from(time); },
            "HOTKERN_COMPILE_TIMEOUT, in seconds.")
        .def_prop_rw(
            "memory_reserve", [](const JobSettings &self) { return self.memory_reserve; },
            [](JobSettings &self, const Hinted<"int | str"> &size) { self.memory_reserve = bytes_from(size); },
            "HOTKERN_MEMORY_RESERVE: fewer compile at a time rather than leave fewer bytes free than this.");
    module.def("job_settings", job_settings, "A copy of the process's settings.");
    module.def("set_job_settings", set_job_settings, "settings"_a, "Applies to the builds that start from now on.");
}

} // namespace hotkern::python
