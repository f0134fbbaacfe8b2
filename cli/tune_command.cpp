#include "command.hpp"
#include "console.hpp"
#include "run_plan.hpp"
#include "system.hpp"
#include "tune_space.hpp"

#include <hotkern/tune.hpp>
#include <hotkern/utility.hpp>

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <memory>
#include <optional>

namespace hotkern::cli {

namespace {

constexpr const char *tune_footer =
    R"(The ARGs are those of `hotkern run`. A point's values reach the source as defines, and as a
template's values. Sizes and conditions are expressions over them, as in a template; a size that
is no whole number is rounded up. With no --space, the local size is tuned.

The result is stored, and a program that tunes the same kernel on like arguments finds it.
The kernel is launched afterwards only for --print or --save.

Examples:
  hotkern tune saxpy.cl --at-least 1000000 f32:1000000 f32:1000000:random 2.5 1000000
  hotkern tune blur.cu --space X=8,16,32 --space Y=1,2,4,8 --space ITEMS=1,2,4 --where 'X*Y>=32' \
      --local X,Y --at-least 1920/ITEMS,1080 f32:2073600 in.npy 1920 1080)";

struct TuneRequest {
    RunRequest run;
    std::vector<std::string> parameters;
    std::vector<std::string> conditions;
    std::string local_memory;
    std::string seconds;
    std::size_t rows = 10;
    TuneOptions options;
};

volatile std::sig_atomic_t stop_signal = 0;

struct Stopped {};

/// While it lives, Ctrl-C ends the tuning between two trials. A second one ends the process.
class StopOnSignal {
public:
    StopOnSignal() {
        for (const int number : {SIGINT, SIGTERM})
            if (std::signal(number, note) == SIG_IGN)
                std::signal(number, SIG_IGN);
    }
    StopOnSignal(const StopOnSignal &) = delete;
    StopOnSignal &operator=(const StopOnSignal &) = delete;

    ~StopOnSignal() {
        for (const int number : {SIGINT, SIGTERM})
            if (std::signal(number, SIG_DFL) == SIG_IGN)
                std::signal(number, SIG_IGN);
        if (stop_signal != 0) {
            print_message("stopped. The same command goes on from the trials so far");
            std::raise(stop_signal);
        }
    }

private:
    static void note(int number) {
        stop_signal = number;
        std::signal(number, SIG_DFL);
    }
};

/// On a terminal as one line that updates, and elsewhere as a line now and then.
std::function<void(const TuneProgress &)> progress_display() {
    return [is_terminal = standard_error_is_terminal(), due = 5.0](const TuneProgress &progress) mutable {
        if (is_terminal)
            show_status(progress.is_over ? "" : to_string(progress));
        if (!is_terminal && !progress.is_over && progress.seconds >= due) {
            print_message(to_string(progress));
            due += std::min(due, 60.0);
        }
        if (stop_signal != 0)
            throw Stopped{};
    };
}

void tune_file(const TuneRequest &request, RunPlan &plan, bool json) {
    const RunRequest &run = request.run;
    const Source source = run.flags.source(run.file);
    const Device device = run.flags.devices(source.language()).front();
    const std::optional<Space> space = parse_space(request.parameters, request.conditions, device, plan.options.values);
    const auto expression = [&](const char *flag, const std::string &text) {
        return Expression(flag, text, device, plan.options.values);
    };

    TuneOptions options = request.options;
    options.build = plan.options;
    options.progress = progress_display();
    options.sizes = [global = expression("--global", run.global), at_least = expression("--at-least", run.at_least),
                     groups = expression("--groups", run.groups),
                     local = expression("--local", run.local)](const SpacePoint &point) {
        return Launch{.global = global.range(point),
                      .at_least = at_least.range(point),
                      .groups = groups.range(point),
                      .local = local.range(point)};
    };
    if (!request.local_memory.empty())
        options.local_memory = [bytes = expression("--local-memory", request.local_memory)](const SpacePoint &point) {
            return bytes.range(point)[0];
        };
    if (!request.seconds.empty() && !((options.seconds = parse_duration(request.seconds).value_or(0)) > 0))
        throw UsageError(fmt::format("--seconds '{}': give a time above 0, such as 30 or 5m", request.seconds));
    options.sizes(space ? space->first() : SpacePoint(), TunedArguments({})); // a wrong expression is refused at once

    for (RunArgument &argument : plan.arguments)
        argument.prepare(device.info());
    const Context context{device};
    const Queue queue{context};
    const TunedKernel tuned = as_usage([&] {
        return space ? tune(context, source, run.kernel, *space, options) : tune(context, source, run.kernel, options);
    });
    TuneResult result;
    {
        const DivertedOutput diverted;       // each trial would repeat a kernel's printf
        const Kernel first = tuned.kernel(); // the arguments point to its parameters' types
        const std::vector<Argument> arguments = plan.bind(queue, first.signature().parameters);
        try {
            const StopOnSignal stop;
            result = tuned.tune_list(queue, {}, arguments);
        } catch (const Stopped &) {
            throw Error("the tuning was stopped");
        }
        if (!plan.prints.empty() || !plan.saves.empty())
            tuned.launch(queue, {}, arguments);
        queue.finish();
    }
    if (!json)
        print_line(result.table(request.rows));
    Json printed = plan.save_and_print(queue, json);
    if (json)
        Json::parse(result.json()).set("file", run.file).set("printed", std::move(printed)).print();
}

} // namespace

void add_tune_command(CLI::App &app, Invocation &invocation) {
    const auto request = std::make_shared<TuneRequest>();
    CLI::App &command = add_command(app, invocation, "tune", "Find the fastest variant of a kernel", tune_footer);
    request->run.add_to(command);
    TuneOptions &options = request->options;
    for (CLI::Option *option : {
             add_repeated(command, "--space", request->parameters, "NAME=A,B,...",
                          "A parameter, with values as for --set"),
             add_repeated(command, "--where", request->conditions, "CONDITION", "Leave out the points that fail it"),
             command.add_option("--local-memory", request->local_memory, "Dynamic local memory, after the last ARG")
                 ->option_text("BYTES"),
             command.add_option("--trials", options.trials, "The most points to try; default 100")
                 ->check(CLI::Range(1, 1 << 30))
                 ->option_text("N"),
             command.add_option("--seconds", request->seconds, "The time after which no trial starts")
                 ->option_text("TIME"),
             command.add_option("--seed", options.seed, "For the search")->option_text("N"),
             command
                 .add_option_function<double>(
                     "--tolerance", [&options](double value) { options.tolerance = value; },
                     "Relative, for floats; default: by their type")
                 ->option_text("X"),
             command
                 .add_option_function<double>(
                     "--absolute-tolerance", [&options](double value) { options.absolute_tolerance = value; },
                     "Default: --tolerance times a typical result")
                 ->option_text("X"),
             command.add_flag("!--no-check", options.check, "Do not hold results against the first point's"),
             command.add_flag("--cold-cache", options.cold_cache,
                              "Empty the device's last-level cache before each run"),
             command.add_flag("--retune", options.retune, "Set a stored result aside, and replace it"),
             command.add_option("--rows", request->rows, "Of the table; default 10")->option_text("N"),
             add_jobs_flag(command),
         })
        option->group("Tuning flags");
    command.callback([request, &invocation] {
        RunPlan plan = make_plan(request->run);
        try {
            tune_file(*request, plan, invocation.json);
        } catch (const UsageError &) {
            throw;
        } catch (const std::exception &error) {
            report_failure(invocation, Json::object().set("file", request->run.file), error);
        }
    });
}

} // namespace hotkern::cli
