#include "backend/cuda/nvrtc/failure.hpp"

#include "backend/cuda/nvrtc/diagnostics.hpp"
#include "backend/cuda/nvrtc/includes.hpp"
#include "backend/cuda/nvrtc/standard_headers.hpp"
#include "backend/cuda/reflection/symbols.hpp"
#include "support/file.hpp"
#include "support/path.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>

namespace hotkern::backend::cuda {

namespace {

bool has_any(std::string_view text, std::initializer_list<std::string_view> parts) {
    return std::any_of(parts.begin(), parts.end(),
                       [&](std::string_view part) { return support::contains(text, part); });
}

struct Place {
    std::string_view file;
    std::size_t line = 0;
};

/// Reads "file(7): " at the start of a heading, and leaves the rest.
std::optional<Place> take_place(std::string_view &heading) {
    const std::size_t close = heading.find("): ");
    const std::size_t open = heading.rfind('(', close);
    if (close == std::string_view::npos || open == std::string_view::npos)
        return {};
    Place place{heading.substr(0, open)};
    if (std::string_view number = heading.substr(open + 1); !support::take_number(number, place.line))
        return {};
    heading.remove_prefix(close + 3);
    return place;
}

/// Finds the user's line behind an error in a header.
class Causes {
public:
    Causes(const CompileRequest &request, const std::vector<std::string> &toolkit_folders)
        : main_(request.main), folders_(toolkit_folders) {
        own_texts_.emplace(main_.name, main_.text);
        for (const Header &header : request.headers)
            own_texts_.emplace(header.name, header.text);
    }

    /// Whether it is the toolkit's or a standard header.
    bool is_foreign(std::string_view file) const {
        return !own_texts_.contains(file) && (is_standard_header(file) || is_heavy_header(file) ||
                                              std::any_of(folders_.begin(), folders_.end(), [&](const auto &folder) {
                                                  return file.starts_with(folder + '/');
                                              }));
    }

    /// Whether it is a text of the program that asks which host or host compiler it is built for.
    bool asks_for_platform(std::string_view file) const {
        const auto found = own_texts_.find(file);
        return found != own_texts_.end() && has_any(found->second, {"__NVCC__", "__GNUC__", "__linux__", "__x86_64__"});
    }

    /// The outermost of the user's lines among those that made the compiler instantiate the faulty code.
    std::optional<Place> instantiation(std::string_view message) const {
        constexpr std::string_view mark = " at line ";
        std::optional<Place> outermost;
        for (std::string_view line : support::split(message, '\n')) {
            const std::size_t at = line.rfind(mark);
            Place place;
            if (at == std::string_view::npos || !support::take_number(line = line.substr(at + mark.size()), place.line))
                continue;
            // Without a file's name, the line is in the file of the error.
            if (line.starts_with(" of ") && own_texts_.contains(place.file = support::trim(line.substr(4))))
                outermost = place;
        }
        return outermost;
    }

    /// The first include that leads to a header, in any branch: for a foreign one the innermost of the user's, and for
    /// another the main text's.
    std::optional<Place> inclusion(std::string_view file) {
        const auto [known, is_new] = inclusions_.try_emplace(file);
        if (is_new) {
            seen_.clear();
            known->second = search_own(main_.name, file);
        }
        return known->second;
    }

private:
    std::optional<Place> search_own(std::string_view name, std::string_view wanted) {
        const std::string_view text = own_texts_.at(name);
        const auto place_of = [&](const Include &include) {
            return Place{name, 1 + static_cast<std::size_t>(std::count(text.data(), include.name.data(), '\n'))};
        };
        for (const Include &include : includes_of(text)) {
            if (!own_texts_.contains(include.name)) {
                if (leads_to(include, "", wanted))
                    return place_of(include);
            } else if (include.name == wanted) {
                return place_of(include);
            } else if (seen_.emplace(include.name).second) {
                if (const std::optional<Place> place = search_own(include.name, wanted))
                    return own_texts_.contains(wanted) ? place_of(include) : place;
            }
        }
        return {};
    }

    bool leads_to(const Include &include, const std::string &includer_folder, std::string_view wanted) {
        for (const Header &header : standard_headers())
            if (header.name == include.name)
                return header.name == wanted ||
                       (seen_.insert(header.name).second && any_leads_to(header.text, "", wanted));
        std::vector<std::string> folders = folders_;
        if (include.is_quoted && !includer_folder.empty())
            folders.insert(folders.begin(), includer_folder);
        for (const std::string &folder : folders) {
            const std::string path = support::join_path(folder, include.name);
            if (path == wanted || include.name == wanted) // a patched header goes by its name
                return true;
            if (!seen_.insert(path).second)
                continue;
            if (const std::optional<support::FileStatus> status = support::file_status(path);
                status && status->kind == support::FileKind::regular)
                return any_leads_to(support::read_file(path, status->stamp.size), support::parent_path(path), wanted);
        }
        return false;
    }

    bool any_leads_to(std::string_view text, const std::string &folder, std::string_view wanted) {
        const std::vector<Include> includes = includes_of(text);
        return std::any_of(includes.begin(), includes.end(),
                           [&](const Include &include) { return leads_to(include, folder, wanted); });
    }

    const Header &main_;
    const std::vector<std::string> &folders_;
    std::map<std::string_view, std::string_view> own_texts_;
    std::set<std::string, std::less<>> seen_;
    std::map<std::string_view, std::optional<Place>> inclusions_;
};

/// The function that the assembler lacks, if it is one that the standard headers declare for host code.
std::string host_function_in(std::string_view heading) {
    constexpr std::string_view mark = "Unresolved extern function '";
    const std::size_t at = heading.find(mark);
    if (at == std::string_view::npos)
        return {};
    heading.remove_prefix(at + mark.size());
    const std::string symbol(heading.substr(0, heading.find('\'')));
    std::string name = function_name(symbol).qualified;
    if (declarer_of(name, false).is_host_only)
        return name;
    const bool is_in_std = symbol.starts_with("_Z") && support::contains(demangle(symbol), "std::");
    return is_in_std ? "a container, string, stream, smart pointer or exception" : "";
}

/// A statement in an expression, or a designator.
bool is_about_gnu_extension(std::string_view message) {
    const std::string_view code = text_at_caret(message);
    return support::contains(heading_of(message), ": expected a") &&
           (code.starts_with('.') || (code.starts_with('{') && support::contains(message, "({")));
}

std::string advice_for(std::string_view message, bool is_in_foreign_header) {
    const std::string_view heading = heading_of(message);
    constexpr std::string_view way_out = "put it under #ifndef __CUDACC_RTC__, or build with compiler=\"nvcc\" "
                                         "(--compiler nvcc)";
    if (const std::string function = host_function_in(heading); !function.empty())
        return fmt::format("note: a kernel uses {}, which only host code can{}\n", function,
                           function.starts_with("cuda") ? ", or device code that is linked with the device runtime"
                                                        : "");
    if (support::contains(heading, "Unresolved extern function"))
        return "note: if another source defines it, name that one in `link` (--link)\n";
    if (support::contains(heading, "cannot open source file \"bits/"))
        return fmt::format("note: NVRTC cannot read this header of the C library, so {}\n", way_out);
    if (support::contains(heading, "cannot open source file"))
        return fmt::format(
            "note: if that header is yours, add its folder to the include folders. NVRTC compiles device "
            "code alone, so if it is for host code, {}\n",
            way_out);
    if (is_about_gnu_extension(message))
        return "note: if this is one of GCC's extensions, which NVRTC lacks, build with compiler=\"nvcc\" "
               "(--compiler nvcc)\n";
    const bool lacks_name_in_std =
        has_any(heading, {"qualified name is not allowed", "name followed by"}) && support::contains(message, "std::");
    if (is_in_foreign_header || lacks_name_in_std ||
        has_any(heading,
                {"exception handling", "kernel launch", "dynamic initialization", "JIT mode", "typeid", "dynamic_cast",
                 "namespace \"std\"", "class \"std::", "identifier \"cuda", "\"thrust\"", "has no member \"Device"}))
        return fmt::format("note: NVRTC compiles device code alone, with a part of the standard library. If this is "
                           "host code, {}\n",
                           way_out);
    return {};
}

} // namespace

std::string explain_failure(std::string_view log, const CompileRequest &request,
                            const std::vector<std::string> &toolkit_folders) {
    Causes causes(request, toolkit_folders);
    const std::string kept = shortened(log);
    std::string explained;
    std::string advice;
    for (const std::string_view message : messages_of(kept)) {
        std::string_view what = heading_of(message);
        const std::optional<Place> place = is_error(message) ? take_place(what) : std::nullopt;
        const bool is_foreign = place && causes.is_foreign(place->file);
        std::optional<Place> cause = place ? causes.instantiation(message) : std::nullopt;
        const bool is_instantiated = cause.has_value();
        if (!cause && is_foreign)
            cause = causes.inclusion(place->file);
        if (advice.empty() && place && support::contains(what, "#error") && causes.asks_for_platform(place->file))
            advice = "note: NVRTC does not define __NVCC__, __GNUC__, __linux__ or __x86_64__. If that is the cause, "
                     "build with compiler=\"nvcc\" (--compiler nvcc)\n";
        if (advice.empty() && is_error(message))
            advice = advice_for(message, is_foreign && !is_instantiated);
        if (constexpr std::string_view at_end = "At end of source"; message.starts_with(at_end)) {
            const std::string_view text = request.main.text;
            explained += fmt::format("{}({}){} at the end of the source\n", request.main.name,
                                     1 + std::count(text.begin(), text.end() - (text.ends_with('\n') ? 1 : 0), '\n'),
                                     what.substr(at_end.size()));
            continue;
        }
        if (!place || !cause || cause->file == place->file) {
            const bool is_first_in_header = explained.empty() && place && place->file != request.main.name;
            explained += message;
            if (is_first_in_header && !is_foreign && (cause = causes.inclusion(place->file)))
                explained += fmt::format("{}({}): note: included from here\n", cause->file, cause->line);
            continue;
        }
        explained +=
            fmt::format("{}({}): {}\n{}({}): note: the error is here, in code that the line above {}{}", cause->file,
                        cause->line, what, place->file, place->line, is_instantiated ? "instantiates" : "includes",
                        message.substr(heading_of(message).size()));
    }
    return explained + advice;
}

} // namespace hotkern::backend::cuda
