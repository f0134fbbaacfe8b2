#include "scanner/external_compiler.hpp"

#include "scanner/options.hpp"
#include "support/environment.hpp"
#include "support/machine.hpp"
#include "support/path.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

namespace hotkern::scanner {

namespace {

/// An empty entry in such a list is the working folder.
void add_folders_from(const char *variable, std::vector<std::string> &folders) {
    const std::string list = support::environment(variable);
    for (const std::string_view folder : support::split(list, ':'))
        folders.emplace_back(folder.empty() ? "." : folder);
}

/// The folders that nvcc puts on the search path; none if there is no nvcc.
std::vector<std::string> folders_of_nvcc() {
    const std::string bin = support::folder_on_path("nvcc");
    if (bin.empty())
        return {};
    const std::string root = support::parent_path(support::parent_path(support::real_path(bin + "/nvcc")));
    return {root + "/include", root + "/include/cccl"};
}

Dialect dialect_for(std::string_view file) {
    Dialect dialect{.has_own_headers = true, .is_external = true};
    if (file.ends_with(".cu"))
        dialect.implicit_folders = dialect.own_folders = folders_of_nvcc();
    add_folders_from("CPATH", dialect.implicit_folders);
    // An option or the compiler's name may pick the other language, so its folders count too.
    const bool is_c = file.ends_with(".c");
    add_folders_from(is_c ? "C_INCLUDE_PATH" : "CPLUS_INCLUDE_PATH", dialect.system_folders);
    add_folders_from(is_c ? "CPLUS_INCLUDE_PATH" : "C_INCLUDE_PATH", dialect.system_folders);
    dialect.system_folders.insert(dialect.system_folders.end(), {"/usr/local/include", "/usr/include/x86_64-linux-gnu",
                                                                 "/usr/include/aarch64-linux-gnu", "/usr/include"});
    return dialect;
}

void bypass(Scan &scan, std::string reason) {
    if (scan.bypass_reason.empty())
        scan.bypass_reason = std::move(reason);
}

void add_option_variables(Scan &scan) {
    for (const char *name : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "CUDAFE_FLAGS", "PTXAS_FLAGS",
                             "CCC_OVERRIDE_OPTIONS", "HIPCC_COMPILE_FLAGS_APPEND"}) {
        std::string value = support::environment(name);
        // A define there could override one that the scan went by, and this compiler cannot be made to check that.
        if (!are_self_contained(value) || !read_options({.options = {value}}).defines.empty())
            bypass(scan, fmt::format("{} gives the compiler options that hotkern cannot follow", name));
        else if (!value.empty())
            scan.fields.push_back({fmt::format("variable {}", name), std::move(value)});
    }
}

} // namespace

Scan scan_for_external_compiler(Request request) {
    request.dialect = dialect_for(request.name);
    Scan result = scan(request, ScanMode::no_guess);
    add_option_variables(result);
    const std::string options = support::join(request.options, " ");
    if (support::contains(options, "march=native") || support::contains(options, "mcpu=native"))
        result.fields.push_back({"CPU features", support::cpu_features()});
    if (support::contains(support::replace_all(options, "march=native", ""), "arch=native") ||
        support::contains(options, "arch native") || support::contains(options, "architecture=native"))
        bypass(result, "the architecture 'native' depends on this machine's GPUs");
    for (const Listing &listing : result.listings)
        if (listing.text && listing.text->was_utf16)
            result.fields.push_back({"encoding of " + listing.name, "UTF-16"});
    for (const Origin &origin : result.origins)
        if (!support::real_path(origin.path + ".gch").empty())
            bypass(result, fmt::format("GCC would read the precompiled header {}.gch", origin.path));
    return result;
}

} // namespace hotkern::scanner
