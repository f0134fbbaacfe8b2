#include "scanner/inputs.hpp"

#include "scanner/file_cache.hpp"
#include "scanner/hidden_inputs.hpp"
#include "scanner/rewriter.hpp"
#include "support/clock.hpp"
#include "support/path.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

namespace hotkern::scanner {

namespace {

/// Whether a splice may stand inside a word, and hide it from a plain search. Also true if it follows a non-ASCII byte.
bool may_split_word(std::string_view text) {
    for (std::size_t at = text.find('\\', 1); at != std::string_view::npos; at = text.find('\\', at + 1))
        if (is_name_character(text[at - 1]) && (text[at + 1] == '\n' || is_blank(text[at + 1])))
            return true;
    return false;
}

void check_define(const Define &define) {
    const std::string_view name = leading_name(define.name);
    bool is_well_formed = !name.empty() && !support::is_digit(name[0]) && name != "defined";
    if (is_well_formed && name.size() < define.name.size()) {
        const std::optional<Macro> macro = parse_macro(define.name);
        is_well_formed = macro && macro->is_function && macro->body.empty() &&
                         define.name.find_first_of("/\n\r") == std::string::npos;
    }
    if (!is_well_formed)
        throw BuildError(fmt::format("cannot define \"{}\": a define's name must be an identifier, with or without "
                                     "parameters, as in BLOCK or SQUARE(x)",
                                     define.name));
    const std::string_view value = support::trim(define.value);
    const bool ends_line = define.value.find_first_of(std::string_view("\n\r\0", 3)) != std::string::npos;
    // An open comment, raw string or splice would swallow the next line.
    const bool may_run_on = support::contains(value, "/*") || support::contains(value, "R\"") || value.ends_with('\\');
    if (ends_line || (may_run_on && make_outline(fmt::format("#if {}\n#endif\n", value)).directives.size() != 2))
        throw BuildError(fmt::format("cannot define {}: its value must be one whole line of text. Put a longer macro "
                                     "in a header",
                                     define.name));
}

/// The scan of the request's own text, with no header looked for.
Scan scan_alone(const Request &request, const Options &options) {
    Scan scan;
    scan.unit.main.name = unit_name(request.name);
    scan.unit.options = options.passed_on;
    scan.origins.push_back({scan.unit.main.name, request.name});
    scan.listings.push_back({scan.unit.main.name, request.text});

    scan.fields.reserve(3 + request.defines.size());
    scan.fields.push_back({"source", request.key_value_of(*request.text)});
    scan.fields.push_back({"source name", scan.unit.main.name});
    for (const Define &define : request.defines)
        scan.fields.push_back({"define " + define.name, define.value});
    // The order of defines matters only among those of one macro.
    if (request.defines.size() > 1)
        std::stable_sort(scan.fields.begin() + 2, scan.fields.end(), [](const auto &left, const auto &right) {
            constexpr std::size_t prefix = std::string_view("define ").size();
            return leading_name(std::string_view(left.label).substr(prefix)) <
                   leading_name(std::string_view(right.label).substr(prefix));
        });
    std::string listed;
    for (const std::string &option : options.passed_on) {
        const bool is_plain = !option.empty() && option.find_first_of(" '") == std::string::npos;
        listed += listed.empty() ? "" : " ";
        listed += is_plain ? option : "'" + support::replace_all(option, "'", "''") + "'";
    }
    if (!listed.empty())
        scan.fields.push_back({"options", std::move(listed)});
    return scan;
}

bool may_read_clock(std::string_view text) {
    return mentions(text, "__TIME") || mentions(text, "__DATE__");
}

void bypass_for_clock(const Outline &outline, std::string_view user, Scan &scan) {
    if (!outline.clock_macro.empty() && scan.bypass_reason.empty())
        scan.bypass_reason = fmt::format("{} uses {}", user, outline.clock_macro);
}

void bypass_for_clock_in_defines(const std::vector<Define> &defines, Scan &scan) {
    for (const Define &define : defines)
        if (may_read_clock(define.value))
            bypass_for_clock(make_outline(define.value + "\n"), "the define " + define.name, scan);
}

void check_trackable(const Request &request, const Options &options) {
    if (!options.untracked.empty())
        throw Untrackable{
            fmt::format("the option {} may make the compiler use files that hotkern cannot follow", options.untracked),
            false};
    for (const std::vector<Define> *defines : {&request.defines, &options.defines})
        for (const Define &define : *defines)
            if (mentions(define.value, "__has_include") || mentions(define.value, "__has_embed"))
                throw Untrackable{fmt::format("the define {} asks whether a file exists", define.name)};
}

void check_reads_alike_in_c(const Outline &outline, std::string_view path, const Dialect &dialect) {
    if (outline.differs_in_c && !dialect.has_cpp_literals)
        throw Untrackable{
            fmt::format("{} has what C++ takes for a raw string or a digit separator, and C does not", path)};
}

void check_hidden_inputs(std::vector<const Text *> texts, const Request &request, const Options &options) {
    ProgramTexts program{std::move(texts)};
    for (const std::vector<Define> *defines : {&request.defines, &options.defines})
        for (const Define &define : *defines)
            program.defines.push_back(&define);
    if (const std::optional<HiddenInput> hidden = find_hidden_input(program))
        throw Untrackable{hidden->reason, hidden->shows_in_preprocessed_text};
}

struct WalkedScan {
    Scan scan;
    bool met_installed_header = false;
    std::set<std::string> users_files; ///< Those that are not installed with the compiler
};

WalkedScan walk_and_rewrite(const Request &request, const Options &options, ScanMode mode, InstalledHeaders installed) {
    std::unique_ptr<Walk> walked;
    if (mode == ScanMode::guess)
        walked = walk(request, options, WalkOrder::in_order, mode, installed);
    if (!walked)
        walked = walk(request, options, WalkOrder::any_order, mode, installed);
    WalkedScan result{scan_alone(request, options), walked->search.met_installed_header()};
    std::vector<const Text *> texts;
    for (const SourceFile &file : walked->search.files()) {
        if (const std::string_view ambiguity = file.outline().ambiguity; !ambiguity.empty())
            throw Untrackable{fmt::format("{} has {}, which compilers read differently", file.path, ambiguity)};
        check_reads_alike_in_c(file.outline(), file.path, request.dialect);
        bypass_for_clock(file.outline(), file.path, result.scan);
        texts.push_back(file.text.get());
        if (result.met_installed_header && !file.is_installed)
            result.users_files.insert(file.path);
    }
    check_hidden_inputs(std::move(texts), request, options);
    rewrite(*walked, request, options, mode, result.scan);
    return result;
}

/// Follows the installed headers too, but keeps the inputs as a machine without them would find them. That machine
/// tries each mode, so any will do that reaches all of the user's files. `unaware` is the scan in the first of them.
Scan scan_with_installed_headers(const Request &request, const Options &options, ScanMode mode, WalkedScan unaware) {
    WalkedScan full = walk_and_rewrite(request, options, mode, InstalledHeaders::followed);
    while (!std::includes(unaware.users_files.begin(), unaware.users_files.end(), full.users_files.begin(),
                          full.users_files.end())) {
        if (mode == ScanMode::no_guess) // a library includes a header of the user's
            return std::move(full.scan);
        mode = scan_modes[static_cast<int>(mode) + 1];
        try {
            unaware = walk_and_rewrite(request, options, mode, InstalledHeaders::left_to_compiler);
        } catch (const Untrackable &) {
            return std::move(full.scan);
        }
    }
    const support::Fields &inputs = unaware.scan.fields;
    for (const support::Field &field : std::exchange(full.scan.fields, inputs))
        if (std::find(inputs.begin(), inputs.end(), field) == inputs.end())
            full.scan.installed_headers.push_back({"installed " + field.label, field.value});
    return std::move(full.scan);
}

/// Throws Untrackable for a header that a compiler for this system may reach, and that is in no known folder.
void check_reached_headers_are_found(const Request &request, Options options) {
    constexpr std::string_view other_systems =
        "_WIN32 _WIN64 _MSC_VER __MINGW32__ __MINGW64__ __CYGWIN__ __APPLE__ __MACH__ __FreeBSD__ __OpenBSD__ "
        "__NetBSD__ __DragonFly__ __sun _AIX __hpux __ANDROID__ __EMSCRIPTEN__ __QNX__ __HAIKU__ __Fuchsia__ __MVS__";
    for (const std::string_view name : support::split(other_systems, ' '))
        options.undefines.emplace_back(name);
    options.defines.insert(options.defines.end(), {{"__linux__"}, {"__unix__"}});
    try {
        if (!walk(request, options, WalkOrder::in_order, ScanMode::guess, InstalledHeaders::followed))
            walk(request, options, WalkOrder::any_order, ScanMode::guess, InstalledHeaders::followed);
    } catch (const BuildError &) {
        // This walk guesses, so the verdict is the compiler's.
    }
}

Scan scan_headers(const Request &request, const Options &options, ScanMode mode) {
    if (request.dialect.is_external) {
        check_reached_headers_are_found(request, options);
        return walk_and_rewrite(request, options, mode, InstalledHeaders::followed).scan;
    }
    WalkedScan walked = walk_and_rewrite(request, options, mode, InstalledHeaders::left_to_compiler);
    Scan scan = walked.met_installed_header ? scan_with_installed_headers(request, options, mode, std::move(walked))
                                            : std::move(walked.scan);
    if (request.dialect.searches_working_folder)
        for (const Header &header : scan.unit.headers)
            if (!support::real_path(header.name).empty())
                throw Untrackable{fmt::format("the compiler would read {} from the working folder", header.name)};
    return scan;
}

/// A comment swallows a line just the same when the compiler reads the files itself.
void check_comments_within_reach(const Request &request, const Options &options) {
    try {
        walk(request, options, WalkOrder::in_order, ScanMode::guess, InstalledHeaders::left_to_compiler);
    } catch (const SwallowedLine &) {
        throw;
    } catch (const BuildError &) {
        // The compiler may find what the scanner cannot.
    } catch (const Untrackable &) {
        // The rest is out of the scanner's reach.
    }
}

/// The path by which a compiler can read the request's text itself; empty if there is none.
std::string path_of_text(const Request &request) {
    std::string path = support::absolute_path(support::join_path(request.folder, support::file_name(request.name)));
    if (!request.reads_files || request.folder.empty() || path.find_first_of("\"\\\n") != std::string::npos)
        return {};
    try {
        const TextPointer saved = load_file(path).text;
        return !saved->was_utf16 && saved->digest == request.text->digest ? path : "";
    } catch (const Error &) {
        return {}; // a string, or a pipe
    }
}

/// A unit of the user's texts as they are, whose headers the compiler finds.
Scan leave_to_compiler(const Request &request, const Options &options, Untrackable cause) {
    Scan scan = scan_alone(request, options);
    scan.bypass_reason = std::move(cause.reason);
    scan.unit.main.text = request.text->bytes;
    for (const Header &header : request.headers) {
        TextPointer text = clean_text(header.text, header.name);
        scan.unit.headers.push_back({header.name, text->bytes});
        scan.listings.push_back({header.name, std::move(text)});
    }
    std::vector<std::string> &folders = scan.unit.include_folders;
    folders = options.folders;
    // Compilers have no common option for a folder that only quoted includes search. Reading the main file in its
    // place has that effect.
    const std::string path = path_of_text(request);
    if (!path.empty())
        scan.listings.push_back({path, request.text});
    else if (!request.folder.empty())
        folders.insert(folders.begin(), request.folder);
    if (!path.empty() || !options.forced_includes.empty()) {
        // The digest is for drivers that cache by the main text alone.
        std::string text = fmt::format("// {}\n", request.text->digest.hex());
        for (const std::string &name : options.forced_includes) {
            const bool is_here = request.reads_files && !support::real_path(name).empty();
            text += fmt::format("#include \"{}\"\n", is_here ? support::absolute_path(name) : name);
        }
        text += fmt::format("#include \"{}\"\n", path.empty() ? scan.unit.main.name : path);
        scan.unit.headers.push_back(std::exchange(scan.unit.main, {std::string(stub_name), text}));
    }
    if (!cause.shows_in_preprocessed_text) // so the driver gets a text that it has never seen
        scan.unit.main.text += fmt::format("\n// {}\n", support::wall_clock_ns());
    return scan;
}

} // namespace

bool may_include(const Request &request) {
    for (const std::string &option : request.options)
        if (mentions(option, "include"))
            return true;
    const std::string_view text = request.text->bytes;
    return mentions(text, "include") || mentions(text, "import") || mentions(text, "embed") || mentions(text, "?\?/") ||
           may_split_word(text);
}

Scan scan(const Request &request, ScanMode mode) {
    for (const Define &define : request.defines)
        check_define(define);
    const Options options = read_options(request);
    Scan result;
    try {
        check_trackable(request, options);
        if (may_include(request)) {
            result = scan_headers(request, options, mode);
        } else {
            check_hidden_inputs({request.text.get()}, request, options);
            result = scan_alone(request, options);
            result.unit.main.text = request.text->bytes;
            if (may_read_clock(request.text->bytes)) {
                check_reads_alike_in_c(outline_of(*request.text), request.name, request.dialect);
                bypass_for_clock(outline_of(*request.text), request.name, result);
            }
        }
    } catch (Untrackable &untrackable) {
        check_comments_within_reach(request, options);
        return leave_to_compiler(request, options, std::move(untrackable));
    }
    bypass_for_clock_in_defines(request.defines, result);
    bypass_for_clock_in_defines(options.defines, result);
    return result;
}

std::vector<Define> defines_in_force(const Request &request) {
    const Options options = read_options(request);
    std::set<std::string_view> overridden(options.undefines.begin(), options.undefines.end());
    for (const Define &define : options.defines)
        overridden.insert(leading_name(define.name));
    std::vector<Define> defines = request.defines;
    std::erase_if(defines, [&](const Define &define) { return overridden.contains(leading_name(define.name)); });
    return defines;
}

bool guess_was_wrong(std::string_view log) {
    // The second is how a skipped __has_include fails. If it has another cause, that only costs a compile.
    return mentions(log, wrong_guess_marker) || mentions(log, "division by zero");
}

} // namespace hotkern::scanner
