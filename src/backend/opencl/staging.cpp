#include "backend/opencl/staging.hpp"

#include "backend/opencl/build_log.hpp"
#include "support/file.hpp"
#include "support/path.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

namespace hotkern::backend::opencl {

namespace {

/// Two line ends, since a text may end with a backslash.
constexpr std::string_view end_of_text = "\n\n";

std::string whole_text(const CompileRequest &request, const Additions &additions) {
    if (request.is_verbatim && request.headers.empty())
        return request.main.text;
    std::string text = additions.before;
    if (!request.defines.empty())
        text += line_directive("<defines>");
    for (const Define &define : request.defines)
        text += fmt::format("#define {} {}{}", define.name, support::replace_all(define.value, "\n", "\\\n"),
                            define.value.ends_with('\\') ? end_of_text : "\n");
    if (!request.preamble.empty())
        text.append(line_directive("<preamble>")).append(request.preamble).append(end_of_text);
    text.append(line_directive(request.main.name)).append(request.main.text);
    if (!additions.after.empty())
        text.append(end_of_text).append(additions.after);
    return text;
}

/// Goes into the options. A driver's own cache may ignore headers or line numbers, but all of them key on the options.
std::string digest_of_texts(std::string_view main, const std::vector<Header> &headers) {
    support::Writer writer;
    writer.digest(support::hash(main));
    for (const Header &header : headers)
        writer.text(header.name).digest(support::hash(header.text));
    return support::hash(writer.bytes()).hex();
}

/// Whether a directive names its file with angle brackets or a macro. When in doubt, it says yes.
bool has_unquoted_include(std::string_view text) {
    constexpr std::string_view word = "include";
    for (std::size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
        const std::string_view before = text.substr(0, text.substr(0, at).find_last_not_of(" \t") + 1);
        const std::size_t next = text.find_first_not_of(" \t(", at + word.size());
        if ((before.ends_with('#') || before.ends_with("__has_")) && next != std::string_view::npos &&
            text[next] != '"')
            return true;
    }
    return false;
}

bool headers_need_search_path(const CompileRequest &request) {
    if (request.headers.empty() || request.includes_are_quoted)
        return false;
    return !request.include_folders.empty() || has_unquoted_include(request.main.text) ||
           std::any_of(request.headers.begin(), request.headers.end(), [](const Header &header) {
               return support::contains(header.name, "/") || has_unquoted_include(header.text);
           });
}

bool is_safe_in_options(std::string_view path) {
    return std::all_of(path.begin(), path.end(),
                       [](char c) { return support::is_identifier_character(c) || c == '/' || c == '.' || c == '-'; });
}

} // namespace

Staging::Staging(const CompileRequest &request, const Additions &additions)
    : main_name_(request.main.name), source_(whole_text(request, additions)) {
    const std::string digest = digest_of_texts(source_, request.headers);
    options_ = "-D__hotkern_" + digest;
    if (request.headers.empty() && request.include_folders.empty())
        return;

    folder_.emplace();
    const std::string home = stage_headers(request.headers);
    const std::string main = fmt::format("{}/{}.cl", home, digest);
    stage(main, source_);
    // The random path also keeps a driver that hashes only this string from missing an edit in an include folder.
    source_ = fmt::format("{}#include \"{}\"\n", line_directive("<staging>"), main);
    aliases_.emplace_back(main, request.main.name);
    aliases_.emplace_back(home + "/", "");
    if (headers_need_search_path(request))
        options_ += " -I" + home;
    is_repeatable_ = !support::contains(options_, home) && request.include_folders.empty();
    for (std::size_t index = 0; index < request.include_folders.size(); ++index)
        add_include_folder(request.include_folders[index], index);
}

/// Returns the folder in which the headers have their names.
std::string Staging::stage_headers(const std::vector<Header> &headers) {
    std::ptrdiff_t climb = 0;
    for (const Header &header : headers) {
        if (header.name.empty() || support::is_absolute(header.name))
            throw CompileFailure(fmt::format("error: the in-memory header \"{}\" needs a relative name", header.name));
        const auto steps = support::split(header.name, '/');
        climb = std::max(climb, std::count(steps.begin(), steps.end(), ".."));
    }
    std::string home = folder_->path() + "/h";
    for (; climb > 0; --climb) // so that a name like "../common.h" stays inside the temporary folder
        home += "/h";
    support::make_folders(home, 0700);
    for (const Header &header : headers) {
        const std::string path = support::join_path(home, header.name);
        if (support::contains(header.name, "/"))
            support::make_folders(support::parent_path(path), 0700);
        if (!support::file_status(path)) // the first of a name wins
            stage(path, line_directive(header.name) + header.text);
    }
    return home;
}

void Staging::stage(std::string path, std::string_view text) {
    support::write_new_file(path, text);
    files_.push_back(std::move(path));
}

void Staging::add_include_folder(const std::string &folder, std::size_t index) {
    if (is_safe_in_options(folder)) {
        options_ += " -I" + folder;
        return;
    }
    const std::string link = folder_->link(fmt::format("folder{}", index), folder);
    options_ += " -I" + link;
    aliases_.emplace_back(link + "/", folder + "/");
}

std::string Staging::translate(std::string log) const {
    // NVIDIA's and Oclgrind's names for the source string.
    for (const std::string_view name : {"<kernel>", "input.cl"})
        if (name != main_name_)
            log = follow_line_directives(log, name, source_);
    for (const std::string &path : files_)
        if (support::contains(log, path))
            log = follow_line_directives(log, path, support::read_file(path, std::numeric_limits<std::int32_t>::max()));
    for (const auto &[path, name] : aliases_)
        log = support::replace_all(log, path, name);
    return log;
}

} // namespace hotkern::backend::opencl
