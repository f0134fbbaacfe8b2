#include "runtime/build/keep.hpp"

#include "support/log.hpp"
#include "support/path.hpp"
#include "support/pending_file.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

namespace hotkern::runtime {

namespace {

/// Names come from the user, and none may lead out of the folder.
void keep_file(const std::string &folder, std::string_view name, std::string_view text) {
    const std::string path = folder + "/" + support::replace_all(name, "..", "__");
    support::make_folders(support::parent_path(path), 0777);
    support::PendingFile file(path, {0666});
    file.write(text);
    file.commit();
}

} // namespace

void keep_inputs(const Plan &plan, const ResolvedInputs &work) {
    const backend::CompileRequest request = compile_request(plan, work);
    const std::string folder =
        support::join_path(plan.keep_folder, fmt::format("{:.100}-{:.8}", support::file_name(plan.request.name),
                                                         work.id.combined().hex()));

    std::string preamble;
    for (const Define &define : request.defines)
        preamble += fmt::format("#define {} {}\n", define.name, support::replace_all(define.value, "\n", "\\\n"));
    keep_file(folder, "preamble.h", preamble + request.preamble);
    keep_file(folder, plan.traits().language == Language::cuda ? "source.cu" : "source.cl", request.main.text);
    for (const Header &header : request.headers)
        keep_file(folder, "include/" + header.name, header.text);

    std::string settings;
    const auto add = [&](std::string_view label, const std::vector<std::string> &values) {
        for (const std::string &value : values)
            settings += fmt::format("{}: {}\n", label, value);
    };
    for (const support::Fields *fields : {&plan.traits().target, &plan.traits().identity})
        for (const support::Field &field : *fields)
            add(field.label, {field.value});
    add("fast math", {request.fast_math ? "on" : "off"});
    add("option", request.options);
    add("include folder", request.include_folders);
    add("instance", request.instances);
    keep_file(folder, "settings.txt", settings);
    support::log(LogLevel::info, fmt::format("the inputs of {} are kept in {}", plan.request.name, folder));
}

} // namespace hotkern::runtime
