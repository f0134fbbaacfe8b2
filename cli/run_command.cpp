#include "build_flags.hpp"
#include "command.hpp"
#include "console.hpp"
#include "progress.hpp"
#include "run_plan.hpp"
#include "system.hpp"

#include <hotkern/program.hpp>

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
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
    kernel.launch(queue, plan.launch, plan.bind(queue, kernel.signature().parameters));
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

    Json printed = plan.save_and_print(queue, json);
    if (json)
        line.set("printed", std::move(printed)).print();
    else
        print_message(fmt::format("{} for {}: {}; {} ran in {}", request.file, device.info().id,
                                  describe(program.report()), kernel.name(), describe_milliseconds(run_ms)));
}

void run_file(const RunRequest &request, Invocation &invocation) {
    RunPlan plan = make_plan(request);
    plan.launch.global = parse_range("--global", request.global);
    plan.launch.at_least = parse_range("--at-least", request.at_least);
    plan.launch.groups = parse_range("--groups", request.groups);
    plan.launch.local = parse_range("--local", request.local);
    std::vector<std::string> &instances = plan.options.instances;
    if (request.kernel.ends_with('>') &&
        std::find(instances.begin(), instances.end(), request.kernel) == instances.end())
        instances.push_back(request.kernel);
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
    request->add_to(command);
    command.callback([request, &invocation] { run_file(*request, invocation); });
}

} // namespace hotkern::cli
