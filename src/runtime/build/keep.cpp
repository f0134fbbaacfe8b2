#include "runtime/build/keep.hpp"

#include "dialect/dialect.hpp"
#include "support/log.hpp"
#include "support/path.hpp"
#include "support/pending_file.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace hotkern::runtime {

namespace {

/// Each text by its file's name.
using KeptFiles = std::map<std::string, std::string_view>;

/// False if the folder has other content under one of the names, as after the user has edited a kept file.
bool can_take(const std::string &folder, const KeptFiles &files) {
    return std::all_of(files.begin(), files.end(), [&](const KeptFiles::value_type &each) {
        const std::optional<support::File> file = support::File::open(folder + "/" + each.first);
        return !file || file->read(0, each.second.size() + 1) == each.second;
    });
}

/// Writes the files that `wanted` lacks, or else uses the first of `wanted`-2, -3 and so on that can take them.
std::string keep_files(const std::string &wanted, const KeptFiles &files) {
    std::string folder = wanted;
    for (int number = 2; !can_take(folder, files); ++number)
        folder = fmt::format("{}-{}", wanted, number);
    for (const auto &[name, text] : files) {
        const std::string path = fmt::format("{}/{}", folder, name);
        if (support::file_status(path))
            continue;
        support::make_folders(support::parent_path(path), 0777);
        support::PendingFile pending(path, {0666});
        pending.file().write(text);
        pending.commit();
    }
    return folder;
}

} // namespace

void keep_inputs(const Plan &plan, const ResolvedInputs &inputs) {
    const backend::CompileRequest request = compile_request(plan, inputs);
    const std::string wanted =
        support::join_path(plan.keep_folder, fmt::format("{:.100}-{:.8}", support::file_name(plan.request.name),
                                                         inputs.id.combined().hex()));

    std::string preamble;
    for (const Define &define : request.defines)
        preamble += fmt::format("#define {} {}\n", define.name, support::replace_all(define.value, "\n", "\\\n"));
    preamble += request.preamble;
    KeptFiles files{{"preamble.h", preamble}};
    files.emplace(fmt::format("source{}", dialect::of(plan.target.api).extension()), request.main.text);
    // Names come from the user, and none may lead out of the folder.
    for (const Header &header : request.headers)
        files.emplace("include/" + support::replace_all(header.name, "..", "__"), header.text);

    std::string settings;
    const auto add = [&](std::string_view label, const std::vector<std::string> &values) {
        for (const std::string &value : values)
            settings += fmt::format("{}: {}\n", label, value);
    };
    for (const support::Fields *fields : {&plan.traits().target, &plan.identity})
        for (const support::Field &field : *fields)
            add(field.label, {field.value});
    add("fast math", {request.fast_math ? "on" : "off"});
    add("option", request.options);
    add("include folder", request.include_folders);
    add("instance", request.instances);
    files.emplace("settings.txt", settings);
    const std::string folder = keep_files(wanted, files);
    support::log(LogLevel::info, fmt::format("the inputs of {} are kept in {}", plan.request.name, folder));
}

} // namespace hotkern::runtime
