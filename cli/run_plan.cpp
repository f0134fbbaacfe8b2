#include "run_plan.hpp"

#include "console.hpp"
#include "npy.hpp"

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <filesystem>
#include <map>
#include <optional>

namespace hotkern::cli {

namespace {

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

} // namespace

void RunRequest::add_to(CLI::App &command) {
    command.add_option("FILE", file, "The kernel's source")->required()->option_text(" ");
    command.add_option("ARG", arguments, "One for each parameter; see below")->option_text("...");
    command.add_option("--kernel", kernel, "Needed if the file has several")->option_text("NAME");
    const char *sizes = "N[,N[,N]]";
    command.add_option("--global", global, "Exactly this many work-items, x first")->option_text(sizes);
    command.add_option("--at-least", at_least, "Or this many, rounded up to whole groups")->option_text(sizes);
    command.add_option("--groups", groups, "Or this many groups (CUDA's grid)")->option_text(sizes);
    command.add_option("--local", local, "Work-items in a group; default: chosen")->option_text(sizes);
    add_repeated(command, "--print", prints, "I", "Print argument I, from 0, after the run");
    add_repeated(command, "--save", saves, "I=FILE.npy", "Save argument I after the run");
    command.add_option("--target", target, "A CUDA architecture other than the GPU's own, such as sm_90a")
        ->option_text("ARCH");
    flags.add_to(command);
}

RunPlan make_plan(const RunRequest &request) {
    RunPlan plan;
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
    return plan;
}

std::vector<Argument> RunPlan::bind(const Queue &queue, const std::vector<Parameter> &parameters) {
    std::vector<Argument> bound;
    bound.reserve(arguments.size());
    for (RunArgument &argument : arguments)
        bound.push_back(argument.bind(queue, bound.size() < parameters.size() ? &parameters[bound.size()] : nullptr));
    return bound;
}

Json RunPlan::save_and_print(const Queue &queue, bool json) {
    for (const Save &save : saves) {
        const HostArray &array = arguments[save.argument].fetch(queue);
        replace_file(save.path, npy_format, {npy_header(array), array.bytes});
    }
    Json printed = Json::list();
    for (const std::size_t index : prints) {
        RunArgument &argument = arguments[index];
        argument.fetch(queue);
        if (json)
            printed.add(argument.values_as_json());
        else
            print_line(argument.values_as_text());
    }
    return printed;
}

} // namespace hotkern::cli
