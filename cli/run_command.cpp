#include "build_flags.hpp"
#include "command.hpp"
#include "console.hpp"
#include "npy.hpp"
#include "progress.hpp"
#include "run_argument.hpp"
#include "system.hpp"

#include <hotkern/program.hpp>

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>

namespace hotkern::cli {

namespace {

constexpr const char *run_footer = R"(Each ARG fills one parameter of the kernel, in order:
  2  -0.5  0xff  inf   a number, converted to the parameter's type if it fits
  1+2j  1,2,3,4        a complex number, a vector
  f32:1024             a buffer of zeros: i8 to i64, u8 to u64, f16, f32, f64, c64, c128, bool
  f32:1024:iota        0, 1, 2, ...
  f32:1024:random      the same on every run; floats are in [0, 1)
  FILE.npy             a NumPy array, in row-major order
  local:BYTES          dynamic local (shared) memory; on CUDA, after the last parameter
  null                 a null pointer

Examples:
  hotkern run saxpy.cl --global 8 --print 0 f32:8 f32:8:iota 2.5 8
  hotkern run blur.cu --at-least 640,480 --local 16,16 --save 0=out.npy in.npy in.npy 640 480
  hotkern run scale.cu --kernel 'scale<float, 4>' --global 256 --json --print 0 f32:1024:random)";

/// The command line, as it was typed.
struct RunRequest {
    std::string file;
    std::string kernel;
    std::string target;
    std::string global;
    std::string at_least;
    std::string groups;
    std::string local;
    std::vector<std::string> prints;
    std::vector<std::string> saves;
    std::vector<std::string> arguments;
    BuildFlags flags;
};

struct Save {
    std::size_t argument;
    std::string path;
};

/// The request, checked as far as that needs no device.
struct RunPlan {
    BuildOptions options;
    Launch launch;
    std::vector<RunArgument> arguments;
    std::vector<std::size_t> prints;
    std::vector<Save> saves;
};

Range parse_range(const char *flag, const std::string &text) {
    Range range;
    if (text.empty())
        return range;
    for (const std::string_view part : split(text, ',')) {
        const std::optional<std::uint64_t> size = parse_count(part);
        if (!size || range.rank == 3)
            throw UsageError(
                fmt::format("{} '{}': give one to three whole numbers, such as 1024 or 64,64", flag, text));
        range.sizes[range.rank++] = *size;
    }
    return range;
}

std::size_t parse_index(const char *flag, std::string_view text, std::size_t count) {
    const std::optional<std::uint64_t> index = parse_count(text);
    if (!index || *index >= count)
        throw UsageError(fmt::format("{} '{}': there is no such argument. They count from 0, and {} given", flag, text,
                                     count == 1 ? "1 was" : fmt::format("{} were", count)));
    return *index;
}

Save parse_save(const std::string &text, const std::vector<RunArgument> &arguments) {
    const std::size_t equals = text.find('=');
    if (equals == std::string::npos || equals + 1 == text.size())
        throw UsageError(fmt::format("--save '{}': write I=FILE.npy, such as 0=result.npy", text));
    const std::size_t index = parse_index("--save", text.substr(0, equals), arguments.size());
    if (!arguments[index].is_array())
        throw UsageError(fmt::format("--save '{}': argument {} is not a buffer", text, index));
    const std::string path = expand_home(text.substr(equals + 1));
    as_usage([&] { require_replaceable(path, npy_format); });
    return {index, path};
}

/// The second of two arrays that are saved as one file would replace the first.
void require_own_files(const std::vector<Save> &saves) {
    std::map<std::filesystem::path, std::size_t> arguments;
    for (const Save &save : saves) {
        std::error_code ignored;
        const auto path = std::filesystem::weakly_canonical(std::filesystem::absolute(save.path, ignored), ignored);
        const std::size_t first = arguments.emplace(path, save.argument).first->second;
        if (first != save.argument && !path.empty() && !std::filesystem::is_other(path, ignored))
            throw UsageError(
                fmt::format("--save: arguments {} and {} would both be saved as {}. Give each its own file", first,
                            save.argument, save.path));
    }
}

RunPlan make_plan(const RunRequest &request) {
    RunPlan plan;
    plan.launch.global = parse_range("--global", request.global);
    plan.launch.at_least = parse_range("--at-least", request.at_least);
    plan.launch.groups = parse_range("--groups", request.groups);
    plan.launch.local = parse_range("--local", request.local);
    if (!request.global.empty() + !request.at_least.empty() + !request.groups.empty() != 1)
        throw UsageError("give the launch's size, with exactly one of --global, --at-least and --groups");

    for (const std::string &text : request.arguments)
        plan.arguments.emplace_back(plan.arguments.size(), text);
    for (const std::string &text : request.prints) {
        const std::size_t index = parse_index("--print", text, plan.arguments.size());
        if (!plan.arguments[index].is_array() && !plan.arguments[index].is_numbers())
            throw UsageError(fmt::format("--print {0}: argument {0} has no values to print", index));
        plan.prints.push_back(index);
    }
    for (const std::string &text : request.saves)
        plan.saves.push_back(parse_save(text, plan.arguments));
    require_own_files(plan.saves);

    plan.options = request.flags.options();
    plan.options.target = request.target;
    std::vector<std::string> &instances = plan.options.instances;
    if (request.kernel.ends_with('>') &&
        std::find(instances.begin(), instances.end(), request.kernel) == instances.end())
        instances.push_back(request.kernel);
    return plan;
}

Kernel choose_kernel(const Program &program, Language language, const RunRequest &request) {
    if (!request.kernel.empty())
        return program.kernel(request.kernel);
    const std::vector<Signature> signatures = program.artifact().signatures();
    if (signatures.empty())
        throw Error(
            fmt::format("{} has no kernel{}", request.file,
                        language == Language::cuda ? ". A template needs its arguments: --kernel 'name<float>'" : ""));
    if (signatures.size() == 1)
        return program.kernel(signatures[0].name);
    std::string list;
    for (const Signature &signature : signatures)
        list += "\n  " + to_string(signature);
    throw UsageError(
        fmt::format("{} has {} kernels. Choose one with --kernel:{}", request.file, signatures.size(), list));
}

Program build_with_progress(const Context &context, const Source &source, const BuildOptions &options) {
    Progress progress(1);
    progress.next(source.name());
    return {context, source, options};
}

void launch_and_wait(const Kernel &kernel, const Queue &queue, RunPlan &plan, bool json) {
    std::optional<DivertedOutput> diverted; // a kernel's printf would spoil the line
    if (json)
        diverted.emplace();
    const std::vector<Parameter> &parameters = kernel.signature().parameters;
    std::vector<Argument> bound;
    bound.reserve(plan.arguments.size());
    for (RunArgument &argument : plan.arguments)
        bound.push_back(argument.bind(queue, bound.size() < parameters.size() ? &parameters[bound.size()] : nullptr));
    kernel.launch(queue, plan.launch, bound);
    queue.finish();
}

/// Fills in `line` as it goes, so that after a failed launch it still tells of the build.
void run_plan(const RunRequest &request, RunPlan &plan, Json &line, bool json) {
    const Source source = request.flags.source(request.file);
    const Device device = request.flags.devices(source.language()).front();
    for (RunArgument &argument : plan.arguments)
        argument.prepare(device.info());
    const Context context{device};
    const Queue queue{context};

    const Program program = build_with_progress(context, source, plan.options);
    const auto built = std::chrono::steady_clock::now();
    line.set("device", device.info().id);
    add_report(line, program.report());

    const Kernel kernel = choose_kernel(program, source.language(), request);
    launch_and_wait(kernel, queue, plan, json);
    const double run_ms = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - built).count();
    line.set("kernel", kernel.name()).set("run_ms", run_ms);

    for (const Save &save : plan.saves) {
        const HostArray &array = plan.arguments[save.argument].fetch(queue);
        replace_file(save.path, npy_format, {npy_header(array), array.bytes});
    }
    Json printed = Json::list();
    for (const std::size_t index : plan.prints) {
        RunArgument &argument = plan.arguments[index];
        argument.fetch(queue);
        if (json)
            printed.add(argument.values_as_json());
        else
            print_line(argument.values_as_text());
    }
    if (json)
        line.set("printed", std::move(printed)).print();
    else
        print_message(fmt::format("{} for {}: {}; {} ran in {}", request.file, device.info().id,
                                  describe(program.report()), kernel.name(), describe_milliseconds(run_ms)));
}

void run_file(const RunRequest &request, Invocation &invocation) {
    RunPlan plan = make_plan(request);
    Json line = Json::object().set("file", request.file);
    try {
        run_plan(request, plan, line, invocation.json);
    } catch (const UsageError &) {
        throw;
    } catch (const std::exception &error) {
        report_failure(invocation, std::move(line), error);
    }
}

} // namespace

void add_run_command(CLI::App &app, Invocation &invocation) {
    const auto request = std::make_shared<RunRequest>();
    CLI::App &command = add_command(app, invocation, "run", "Build a file and launch one of its kernels", run_footer);
    command.add_option("FILE", request->file, "The kernel's source")->required()->option_text(" ");
    command.add_option("ARG", request->arguments, "One for each parameter; see below")->option_text("...");
    command.add_option("--kernel", request->kernel, "Needed if the file has several")->option_text("NAME");
    const char *sizes = "N[,N[,N]]";
    command.add_option("--global", request->global, "Exactly this many work-items, x first")->option_text(sizes);
    command.add_option("--at-least", request->at_least, "Or this many, rounded up to whole groups")->option_text(sizes);
    command.add_option("--groups", request->groups, "Or this many groups (CUDA's grid)")->option_text(sizes);
    command.add_option("--local", request->local, "Work-items in a group; default: chosen")->option_text(sizes);
    add_repeated(command, "--print", request->prints, "I", "Print argument I, from 0, after the run");
    add_repeated(command, "--save", request->saves, "I=FILE.npy", "Save argument I after the run");
    command.add_option("--target", request->target, "A CUDA architecture other than the GPU's own, such as sm_90a")
        ->option_text("ARCH");
    request->flags.add_to(command);
    command.callback([request, &invocation] { run_file(*request, invocation); });
}

} // namespace hotkern::cli
