#include "build_flags.hpp"
#include "command.hpp"
#include "console.hpp"
#include "progress.hpp"

#include <hotkern/async.hpp>

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <future>
#include <map>
#include <memory>

namespace hotkern::cli {

namespace {

constexpr const char *build_footer = R"(Results come in the files' order. A file that fails does not stop the others.

Examples:
  hotkern build saxpy.cl -D BLOCK=256
  hotkern build kernels/*.cu -I include --target sm_80 --target sm_90 -j 8
  HOTKERN_CACHE=require hotkern build --json kernels/*.cl    # is all of it cached?)";

struct BuildRequest {
    std::vector<std::string> files;
    std::vector<std::string> targets;
    BuildFlags flags;
};

/// What was built for one device or target.
struct Built {
    std::string place;
    BuildReport report;
};

/// One file, for one target or for the chosen devices.
struct BuildJob {
    std::string file;
    std::string target;
    std::future<std::vector<Built>> result{};
};

/// A result that is worked out when it is asked for.
template <class Function>
auto on_demand(Function function) {
    return std::async(std::launch::deferred, std::move(function));
}

class Builder {
public:
    Builder(const BuildFlags &flags, bool in_parallel)
        : flags_(flags), options_(flags.options()), in_parallel_(in_parallel) {}

    /// A failure comes with the result, so that it is reported in its turn.
    void start(BuildJob &job) {
        try {
            const Source &source = source_for(job.file);
            job.result = job.target.empty() ? start_for_devices(source) : start_for_target(source, job.target);
        } catch (const Error &) {
            std::promise<std::vector<Built>> failure;
            failure.set_exception(std::current_exception());
            job.result = failure.get_future();
        }
    }

private:
    std::future<std::vector<Built>> start_for_devices(const Source &source) {
        const Context &context = context_for(source.language());
        std::future<Program> pending =
            in_parallel_ ? build_async(context, source, options_)
                         : on_demand([this, context, source] { return Program(context, source, options_); });
        return on_demand([context, pending = std::move(pending)]() mutable {
            const Program program = pending.get();
            std::vector<Built> built;
            built.reserve(context.devices().size());
            for (std::size_t index = 0; index < context.devices().size(); ++index)
                built.push_back({context.device(index).info().id, program.report(index)});
            return built;
        });
    }

    std::future<std::vector<Built>> start_for_target(const Source &source, const std::string &target) const {
        BuildOptions options = options_;
        options.target = target;
        std::future<Artifact> pending = in_parallel_
                                            ? compile_async(source, options)
                                            : on_demand([source, options] { return compile(source, options); });
        return on_demand([target, pending = std::move(pending)]() mutable {
            return std::vector<Built>{{target, pending.get().report()}};
        });
    }

    /// All targets share it, since a pipe can be read only once.
    const Source &source_for(const std::string &file) {
        return sources_.try_emplace(file, flags_.source(file)).first->second;
    }

    const Context &context_for(Language language) {
        try {
            if (!contexts_.contains(language))
                contexts_.emplace(language, Context(flags_.devices(language)));
        } catch (const DeviceError &error) {
            if (language != Language::cuda)
                throw;
            throw DeviceError(
                fmt::format("{}\nTo compile with no GPU, name its architecture: --target sm_90", error.what()),
                error.code());
        }
        return contexts_.at(language);
    }

    const BuildFlags &flags_;
    const BuildOptions options_;
    const bool in_parallel_;
    std::map<std::string, Source> sources_;
    std::map<Language, Context> contexts_;
};

void print_result(BuildJob &job, Invocation &invocation) {
    Json line = Json::object().set("file", job.file);
    if (!job.target.empty())
        line.set("target", job.target);
    std::vector<Built> results;
    try {
        results = job.result.get();
    } catch (const std::exception &error) {
        report_failure(invocation, line, error);
    }
    for (const Built &built : results)
        if (invocation.json) {
            line.set(job.target.empty() ? "device" : "target", built.place);
            add_report(line, built.report);
            line.print();
        } else
            print_line(fmt::format("{} for {}: {}", job.file, built.place, describe(built.report)));
}

void build_files(const BuildRequest &request, Invocation &invocation) {
    std::vector<std::string> targets;
    for (const std::string &list : request.targets)
        for (const std::string &target : CLI::detail::split(list, ',')) {
            if (target.empty())
                throw UsageError("--target needs a CUDA architecture, such as sm_90");
            targets.push_back(target);
        }
    if (targets.empty())
        targets.emplace_back();

    std::vector<BuildJob> jobs;
    for (const std::string &file : request.files)
        for (const std::string &target : targets)
            jobs.push_back({file, target});

    // With one compile at a time, a worker process would only add its start-up.
    Builder builder(request.flags, jobs.size() > 1 && job_settings().jobs != 1);
    for (BuildJob &job : jobs)
        builder.start(job);

    Progress progress(jobs.size());
    for (BuildJob &job : jobs) {
        progress.next(job.file);
        print_result(job, invocation);
    }
}

} // namespace

void add_build_command(CLI::App &app, Invocation &invocation) {
    const auto request = std::make_shared<BuildRequest>();
    CLI::App &command = add_command(app, invocation, "build", "Compile files into the cache", build_footer);
    command.add_option("FILE", request->files, "Kernel sources")->required()->option_text("...");
    add_repeated(command, "--target", request->targets, "ARCH",
                 "Compile for a CUDA architecture, such as sm_90, with no GPU; may be repeated");
    add_jobs_flag(command);
    request->flags.add_to(command);
    command.callback([request, &invocation] { build_files(*request, invocation); });
}

} // namespace hotkern::cli
