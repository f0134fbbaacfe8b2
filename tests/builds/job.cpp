#include "job.hpp"

#include <gtest/gtest.h>

#include <cstring>
#include <iomanip>
#include <map>
#include <mutex>
#include <sstream>

namespace hotkern::test {

namespace {

Queue queue_on(const std::string &choice) {
    static std::mutex mutex;
    static std::map<std::string, Queue> queues;
    const std::lock_guard guard(mutex);
    Queue &queue = queues[choice];
    if (!queue)
        queue = Queue(choice.empty() ? Context() : Context(choice));
    return queue;
}

int marked_value(std::string_view binary) {
    const std::size_t at = binary.find({reinterpret_cast<const char *>(&value_marker), sizeof value_marker});
    int value = 0;
    if (at != std::string_view::npos)
        std::memcpy(&value, binary.data() + at + sizeof value_marker, sizeof value);
    return value;
}

} // namespace

std::ostream &operator<<(std::ostream &out, const Outcome &outcome) {
    if (!outcome.error.empty())
        return out << "the error: " << outcome.error;
    return out << "a " << outcome.cache << " (" << outcome.reason << ") with "
               << testing::PrintToString(outcome.values);
}

bool is_architecture(const std::string &target) {
    return target.starts_with("sm_");
}

Language language_of(const std::string &target) {
    return is_architecture(target) || target.starts_with("cuda") ? Language::cuda : Language::opencl;
}

Outcome build_here(const std::string &target, const Source &source, BuildOptions options) {
    Outcome outcome;
    BuildReport report;
    try {
        if (is_architecture(target)) {
            options.target = target;
            const Artifact artifact = compile(source, options);
            outcome.values[0] = marked_value(artifact.binary());
            outcome.binary_hash = std::to_string(std::hash<std::string_view>{}(artifact.binary()));
            outcome.log = artifact.log();
            report = artifact.report();
        } else {
            const Queue queue = queue_on(target);
            const Program program{queue.context(), source, options};
            const Array<int> values{queue, outcome.values};
            program.kernels().at(0)(queue, {.global = 1, .local = 1}, values.buffer());
            outcome.values = values.to_host(queue);
            outcome.log = program.log();
            report = program.report();
        }
    } catch (const Error &error) {
        outcome.error = error.what();
        return outcome;
    }
    outcome.cache = to_string(report.cache);
    outcome.reason = report.reason;
    outcome.key = report.key;
    outcome.loaded_nvrtc = read_bytes("/proc/self/maps").find("libnvrtc") != std::string::npos;
    return outcome;
}

Outcome run_here(const Job &job) {
    return build_here(job.target, Source::file(job.file, language_of(job.target)), job.options);
}

Outcome run_in_new_process(const Job &job, const Variables &variables, const std::string &working_folder) {
    return outcome_from(run(command_for(job), variables, working_folder));
}

std::vector<std::string> command_for(const Job &job) {
    std::vector<std::string> command{sibling_program("builds_one_job"), job.target, job.file, job.options.cache_folder};
    for (const Define &define : job.options.defines)
        command.insert(command.end(), {"define", define.name, define.value});
    for (const std::string &folder : job.options.include_folders)
        command.insert(command.end(), {"include", folder});
    for (const std::string &option : job.options.options)
        command.insert(command.end(), {"option", option});
    for (const Source &linked : job.options.link)
        command.insert(command.end(), {"link", linked.name()});
    command.insert(command.end(), {"compiler", job.options.compiler});
    return command;
}

Job job_from(const std::vector<std::string> &arguments) {
    Job job{arguments.at(0), arguments.at(1), {.cache_folder = arguments.at(2)}};
    for (std::size_t at = 3; at != arguments.size(); at += arguments[at] == "define" ? 3 : 2) {
        if (arguments[at] == "define")
            job.options.defines.emplace_back(arguments.at(at + 1), arguments.at(at + 2));
        else if (arguments[at] == "include")
            job.options.include_folders.push_back(arguments.at(at + 1));
        else if (arguments[at] == "link")
            job.options.link.push_back(Source::file(arguments.at(at + 1)));
        else if (arguments[at] == "compiler")
            job.options.compiler = arguments.at(at + 1);
        else
            job.options.options.push_back(arguments.at(at + 1));
    }
    return job;
}

std::string serialise(const Outcome &outcome) {
    std::ostringstream out;
    for (const std::string &text :
         {outcome.error, outcome.cache, outcome.reason, outcome.key, outcome.binary_hash, outcome.log})
        out << std::quoted(text) << '\n';
    for (const int value : outcome.values)
        out << value << ' ';
    out << outcome.loaded_nvrtc << '\n';
    return out.str();
}

Outcome outcome_from(const Finished &process) {
    Outcome outcome;
    std::istringstream in(process.out);
    for (std::string *text :
         {&outcome.error, &outcome.cache, &outcome.reason, &outcome.key, &outcome.binary_hash, &outcome.log})
        in >> std::quoted(*text);
    for (int &value : outcome.values)
        in >> value;
    in >> outcome.loaded_nvrtc;
    outcome.printed = process.err;
    EXPECT_TRUE(process.status == 0 && in) << "status " << process.status << '\n' << process.out << process.err;
    return outcome;
}

} // namespace hotkern::test
