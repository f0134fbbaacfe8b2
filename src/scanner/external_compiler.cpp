#include "scanner/external_compiler.hpp"

#include "dialect/own_headers.hpp"
#include "scanner/dependencies.hpp"
#include "scanner/file_cache.hpp"
#include "scanner/options.hpp"
#include "support/environment.hpp"
#include "support/file.hpp"
#include "support/machine.hpp"
#include "support/path.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace hotkern::scanner {

namespace {

using Folders = std::vector<std::string>;

void append(Folders &folders, const Folders &more) {
    folders.insert(folders.end(), more.begin(), more.end());
}

/// An empty entry in such a list is the working folder.
Folders folders_in(const char *variable) {
    const std::string list = support::environment(variable);
    Folders folders;
    for (const std::string_view folder : support::split(list, ':'))
        folders.emplace_back(folder.empty() ? "." : folder);
    return folders;
}

/// The folders that nvcc puts on the search path; none if there is no nvcc.
Folders folders_of_nvcc() {
    const std::string bin = support::folder_on_path("nvcc");
    if (bin.empty())
        return {};
    const std::string root = support::parent_path(support::parent_path(support::real_path(bin + "/nvcc")));
    return {root + "/include", root + "/include/cccl"};
}

/// A CUDA toolkit may be on any compiler's search path. Its own headers are too many to read at each call.
void add_toolkits(const Folders &searched, Folders &own_folders) {
    for (const std::string &folder : searched)
        // Layers that imitate CUDA have a cuda_runtime.h too, but not this.
        if (const std::string header = support::real_path(folder + "/sm_20_intrinsics.h"); !header.empty())
            if (const std::string home = support::parent_path(header); !is_among(home, own_folders))
                append(own_folders, {home, home + "/cccl"});
}

/// Stands for the unread headers of each toolkit that the program reaches, which the compiler's version may not cover.
void add_toolkit_versions(const Request &request, Scan &scan) {
    if (!scan.dependencies)
        return;
    const Places places(request, read_options(request).folders);
    std::set<std::string> unread;
    for (const Probe &probe : scan.dependencies->probes)
        if (probe.finding == Finding::own)
            unread.insert(support::real_path(places.path(probe.location)));
    for (const std::string &folder : request.dialect.own_folders) {
        const std::string start = support::real_path(folder) + "/";
        if (std::none_of(unread.begin(), unread.end(), [&](const auto &path) { return path.starts_with(start); }))
            continue;
        for (const char *name : {"/cuda_runtime_api.h", "/cuda/std/__cccl/version.h"})
            if (const std::optional<FileDigest> file = digest_of_file(folder + name))
                scan.fields.push_back({fmt::format("the toolkit's {}", support::file_name(name)), file->digest.hex()});
    }
}

/// `language` holds the folders of C_INCLUDE_PATH or CPLUS_INCLUDE_PATH. The other variable's come last: the compiler
/// does not look there, but a header that is only there must not pass for missing in a language that is not in use.
Dialect dialect_for(Request request, const Folders &language, const Folders &other_language) {
    const Folders c_library{"/usr/include/x86_64-linux-gnu", "/usr/include/aarch64-linux-gnu", "/usr/include"};
    Dialect &dialect = request.dialect = {.has_own_headers = true, .system_folders = language, .is_external = true};
    if (request.name.ends_with(".cu"))
        dialect.implicit_folders = dialect.own_folders = folders_of_nvcc();
    append(dialect.own_folders, c_library);
    append(dialect.implicit_folders, folders_in("CPATH"));
    dialect.system_folders.emplace_back("/usr/local/include");
    append(dialect.system_folders, c_library);
    const Folders searched_first = read_options(request).folders;
    for (const std::string &folder : other_language)
        if (!is_among(folder, searched_first))
            dialect.system_folders.push_back(folder);
    add_toolkits(searched_first, dialect.own_folders);
    add_toolkits(dialect.system_folders, dialect.own_folders);
    return dialect;
}

void bypass(Scan &scan, std::string reason) {
    if (scan.bypass_reason.empty())
        scan.bypass_reason = std::move(reason);
}

/// Adds what only `other` has found, with `note` after each label.
void merge(Scan &scan, const Scan &other, std::string_view note) {
    support::Fields added;
    for (const support::Field &field : other.fields)
        if (std::find(scan.fields.begin(), scan.fields.end(), field) == scan.fields.end())
            added.push_back({fmt::format("{} ({})", field.label, note), field.value});
    scan.fields.insert(scan.fields.end(), added.begin(), added.end());
    scan.origins.insert(scan.origins.end(), other.origins.begin(), other.origins.end());
    scan.listings.insert(scan.listings.end(), other.listings.begin(), other.listings.end());
    bypass(scan, other.bypass_reason);
}

/// Adds the names of the compiler's own headers that `folder` has too, below `prefix`.
void add_overrides(const std::string &folder, const std::string &prefix, const Folders &own_folders,
                   std::set<std::string> &names) {
    for (const std::string &entry : support::list_folder(support::join_path(folder, prefix))) {
        const std::string name = prefix + entry;
        if (!dialect::is_compilers_header(name) && !dialect::is_compilers_header(name + "/"))
            continue;
        for (const std::string &own : own_folders) {
            const std::string replaced = support::join_path(own, name);
            const std::optional<support::FileStatus> status = support::file_status(replaced);
            if (!status || is_among(replaced, {support::join_path(folder, name)}))
                continue;
            if (status->kind == support::FileKind::folder)
                add_overrides(folder, name + "/", own_folders, names);
            else
                names.insert(name);
        }
    }
}

/// The compiler's own headers are not read, so each header of the user's that takes the place of one may be reached.
Scan scan_with_overrides(Request request) {
    Scan result = scan(request, ScanMode::no_guess);
    add_toolkit_versions(request, result);
    Folders folders = read_options(request).folders;
    append(folders, request.dialect.system_folders);
    std::set<std::string> names;
    for (const std::string &folder : folders)
        if (!is_among(folder, request.dialect.own_folders))
            add_overrides(folder, "", request.dialect.own_folders, names);
    if (names.empty() || !result.bypass_reason.empty())
        return result;
    std::string text = "#ifdef __SOME_MACRO\n";
    for (const std::string &name : names)
        text += fmt::format("#include <{}>\n", name);
    request.text = clean_text(text + "#endif\n", request.name);
    const Scan overrides = scan(request, ScanMode::no_guess);
    // The names may all lead to the compiler's own files, as through links to a toolkit.
    if (!overrides.unit.headers.empty() || !overrides.bypass_reason.empty())
        merge(result, overrides, "in place of the compiler's");
    return result;
}

/// An option or the compiler's name may pick the language, so the folders of both count.
Scan scan_as_c_and_cpp(Request request) {
    const Folders c = folders_in("C_INCLUDE_PATH");
    const Folders cpp = folders_in("CPLUS_INCLUDE_PATH");
    request.dialect = dialect_for(request, cpp, c);
    Scan result = scan_with_overrides(request);
    if (c != cpp) {
        request.dialect = dialect_for(request, c, cpp);
        merge(result, scan_with_overrides(request), "as C");
    }
    return result;
}

/// GCC compiles these too, and they read files by other means than `#include`.
bool is_assembly_or_fortran(std::string_view file) {
    constexpr std::string_view extensions[] = {".s",   ".sx",  ".asm", ".f",   ".for", ".fpp",
                                               ".f77", ".f90", ".f95", ".f03", ".f08", ".cuf"};
    const std::string name = support::lower_case(file);
    return std::any_of(std::begin(extensions), std::end(extensions),
                       [&](std::string_view extension) { return name.ends_with(extension); });
}

/// Gives the options that they hold.
std::string add_variables(Scan &scan) {
    // These choose the programs that the compiler runs.
    for (const char *name : {"NVCC_CCBIN", "GCC_EXEC_PREFIX", "COMPILER_PATH"})
        if (std::string value = support::environment(name); !value.empty())
            scan.fields.push_back({fmt::format("variable {}", name), std::move(value)});
    std::string options;
    for (const char *name : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "CUDAFE_FLAGS", "PTXAS_FLAGS",
                             "CCC_OVERRIDE_OPTIONS", "HIPCC_COMPILE_FLAGS_APPEND"}) {
        std::string value = support::environment(name);
        options += " " + value;
        // A define there could override one that the scan went by, and this compiler cannot be made to check that.
        if (!are_self_contained(value) || !read_options({.options = {value}}).defines.empty())
            bypass(scan, fmt::format("{} gives the compiler options that hotkern cannot follow", name));
        else if (!value.empty())
            scan.fields.push_back({fmt::format("variable {}", name), std::move(value)});
    }
    return options;
}

} // namespace

Scan scan_for_external_compiler(Request request) {
    std::string options = support::join(request.options, " ");
    const std::string name = request.name;
    Scan result = scan_as_c_and_cpp(std::move(request));
    if (is_assembly_or_fortran(name))
        bypass(result, fmt::format("{} is not C or C++, so hotkern cannot tell which files it reads", name));
    options += add_variables(result);
    if (support::contains(options, "march=native") || support::contains(options, "mcpu=native") ||
        support::contains(options, "mtune=native"))
        result.fields.push_back({"CPU features", support::cpu_features()});
    if (support::contains(support::replace_all(options, "march=native", ""), "arch=native") ||
        support::contains(options, "arch native") || support::contains(options, "architecture=native"))
        bypass(result, "the architecture 'native' depends on this machine's GPUs");
    for (const Listing &listing : result.listings)
        if (listing.text && listing.text->was_utf16)
            result.fields.push_back({"encoding of " + listing.name, "UTF-16"});
    for (const Origin &origin : result.origins)
        for (const char *extension : {".gch", ".pch"})
            if (const std::string path = origin.path + extension; !support::real_path(path).empty())
                bypass(result, fmt::format("the compiler may read the precompiled header {}", path));
    return result;
}

} // namespace hotkern::scanner
