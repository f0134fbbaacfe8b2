#include "backend/cuda/nvrtc/unit.hpp"

#include "backend/cuda/nvrtc/diagnostics.hpp"
#include "backend/cuda/nvrtc/options.hpp"
#include "backend/cuda/nvrtc/patches.hpp"
#include "backend/cuda/nvrtc/standard_headers.hpp"
#include "scanner/lexer.hpp"
#include "support/clock.hpp"
#include "support/environment.hpp"
#include "support/file.hpp"
#include "support/path.hpp"
#include "support/text.hpp"

#include <algorithm>

namespace hotkern::backend::cuda {

namespace {

constexpr const char *adaptation_file = "<implicit>";
constexpr const char *preamble_file = "<preamble>";

/// Whether a word may belong to what NVRTC's --minimal leaves out: textures, surfaces and the runtime's API.
bool needs_full_built_in_header(std::string_view text) {
    scanner::Lexer tokens(text, scanner::Lexer::Directives::as_tokens);
    for (scanner::Lexeme previous, token; (token = tokens.next()); previous = token) {
        if (token == "<" && previous == "include")
            return true;
        for (const std::string_view start : {"cuda", "CU", "tex", "surf", "__CUDACC_RTC_MINIMAL", "__CUDART"})
            if (token.text.starts_with(start))
                return true;
    }
    return false;
}

/// NVRTC takes the byte FF in a text from memory for the end, and says nothing. In a literal it becomes an escape.
/// Anywhere else it becomes a character that is harmless in a comment and an error in code.
std::string without_byte_ff(std::string_view text) {
    std::string result;
    std::size_t copied = 0;
    scanner::Lexer lexer(text, scanner::Lexer::Directives::as_tokens);
    while (const scanner::Lexeme token = lexer.next()) {
        if (token.kind != scanner::TokenKind::literal || !support::contains(token.text, "\xFF"))
            continue;
        if (scanner::is_name_character(token.text[0]))
            throw CompileFailure("error: NVRTC cannot read the byte FF in a raw string. Write it as \\xFF in an "
                                 "ordinary string, or save the file as UTF-8\n");
        const auto begin = static_cast<std::size_t>(token.text.data() - text.data());
        result += text.substr(copied, begin - copied);
        bool is_escaped = false;
        for (const char c : token.text) {
            result += c != '\xFF' ? std::string(1, c) : is_escaped ? "377" : "\\377";
            is_escaped = c == '\\' && !is_escaped;
        }
        copied = begin + token.text.size();
    }
    return support::replace_all(result.append(text.substr(copied)), "\xFF", "@");
}

/// An include folder such as /usr/include brings the C library's own headers, which NVRTC cannot read. This is the text
/// that leads from one of them to its stand-in, and is empty for any other header.
std::string detour_around_c_library(const Header &header) {
    constexpr std::size_t notice_bytes = 1000;
    if (support::contains(std::string_view(header.text).substr(0, notice_bytes), "is part of the GNU C Library"))
        for (const Header &standard : standard_headers())
            if (header.name.ends_with('-' + standard.name)) // the scanner puts a prefix before it
                return "#include <" + standard.name + ">\n";
    return {};
}

/// An option in a variable cannot be left out. But NVRTC uses no precompiled header that was made with other defines.
std::string define_naming_inputs(const Job &job, bool knows_all_inputs) {
    support::Writer inputs;
    inputs.list(job.headers, [&](const Job::File &header) { inputs.text(header.name).text(header.text); });
    inputs.list(job.defines, [&](const Define &define) { inputs.text(define.name).text(define.value); });
    inputs.number(knows_all_inputs ? 0 : static_cast<std::uint64_t>(support::wall_clock_ns()));
    return "-D__INPUTS_" + support::hash(inputs.bytes()).hex();
}

} // namespace

Unit::Unit(const CompileRequest &request, const Toolkit &toolkit, const Target &target,
           const support::Fields &variables, const Adaptation &adaptation)
    : request_(request), toolkit_(toolkit), nvrtc_(Nvrtc::of(toolkit)) {
    for (const Header &header : request.headers)
        header_names_.insert(header.name);
    job_.main = {request.main.name.empty() ? "<source>" : request.main.name, prepared(request.main.text)};
    if (has_computed_include_)
        job_.main.name.insert(0, nowhere);
    add_headers(adaptation);
    add_options(target, adaptation);
    is_minimal_ = may_be_minimal();
    if (is_minimal_)
        job_.options.emplace_back("--minimal");

    // NVRTC trusts a precompiled header without a look at its files, so all of them must be in memory or its own.
    const bool knows_all_inputs = !request.has_untracked_inputs && request.include_folders.empty();
    if (support::contains(support::environment("NVRTC_APPEND_FLAGS"), "pch"))
        job_.options.push_back(define_naming_inputs(job_, knows_all_inputs));
    else if (nvrtc_.can_precompile() && knows_all_inputs)
        prefix_ =
            find_prefix(job_, variables, has_option({"-G", "--device-debug", "-lineinfo", "--generate-line-info"}));
}

/// NVRTC looks for the quoted includes of a text in memory in the working folder, where nothing is tracked. Its
/// --no-source-include would break the toolkit's own headers, so those includes get angle brackets instead.
const char *Unit::prepared(const std::string &text) {
    std::string *copy = nullptr;
    const auto changed = [&]() -> std::string & {
        return *(copy = copy != nullptr ? copy : &changed_texts_.emplace_back(text));
    };
    scanner::Lexer tokens(scanner::up_to_last(text, "include"));
    while (const scanner::Lexeme directive = tokens.next()) {
        if (directive.kind != scanner::TokenKind::directive || !support::contains(directive.text, "include"))
            continue;
        scanner::Lexer inside = scanner::Lexer::inside(directive);
        for (bool is_first = true; const scanner::Lexeme word = inside.next(); is_first = false) {
            if (!(is_first && word == "include") && !(word == "__has_include" && inside.next() == "("))
                continue;
            const std::string_view name = inside.next().text;
            has_computed_include_ = has_computed_include_ || !(name == "<" || name.starts_with('"'));
            if (name.size() < 3 || name.front() != '"' || name.back() != '"' || support::contains(name, ">") ||
                header_names_.contains(name.substr(1, name.size() - 2)))
                continue;
            const auto at = static_cast<std::size_t>(name.data() - text.data());
            changed()[at] = '<';
            changed()[at + name.size() - 1] = '>';
        }
    }
    if (text.find('\0') != std::string::npos) // NVRTC would take it for the end
        std::replace(changed().begin(), changed().end(), '\0', ' ');
    if (text.find('\xFF') != std::string::npos)
        changed() = without_byte_ff(changed());
    return copy != nullptr ? copy->c_str() : text.c_str();
}

bool Unit::may_include_standard_headers(const Adaptation &adaptation) const {
    return !request_.headers.empty() || support::contains(request_.main.text, "include") ||
           support::contains(request_.preamble, "include") || support::contains(adaptation.text(), "include");
}

void Unit::add_headers(const Adaptation &adaptation) {
    for (const Header &header : request_.headers) {
        std::string detour = detour_around_c_library(header);
        const std::string &text = detour.empty() ? header.text : changed_texts_.emplace_back(std::move(detour));
        job_.headers.push_back({header.name.c_str(), prepared(text)});
    }
    if (!may_include_standard_headers(adaptation))
        return;
    add_unless_user_has(patched_headers(toolkit_).libraries);
    if (!adaptation.has_long_long())
        add_unless_user_has(patched_headers(toolkit_).integers);
    // An older CCCL includes its own "climits" and the like by those names, and a header in memory would win.
    if (toolkit_.version < 12060) {
        const std::string &folder = standard_folder_.emplace().path();
        support::make_folders(support::join_path(folder, "sys"), 0700);
        for (const Header &header : standard_headers())
            support::write_new_file(support::join_path(folder, header.name), header.text);
    } else {
        add_unless_user_has(standard_headers());
    }
}

void Unit::add_unless_user_has(const std::vector<Header> &headers) {
    for (const Header &header : headers) {
        const auto has_it = [&](const std::string &folder) {
            const std::string path = support::real_path(support::join_path(folder, header.name));
            return !path.empty() && path != "/usr/include/" + header.name;
        };
        if (!header_names_.contains(header.name) &&
            std::none_of(request_.include_folders.begin(), request_.include_folders.end(), has_it))
            job_.headers.push_back({header.name.c_str(), header.text.c_str()});
    }
}

void Unit::include_first(const char *name, const std::string &text) {
    if (text.empty())
        return;
    job_.headers.push_back({name, prepared(text)});
    job_.options.push_back(std::string("--pre-include=") + name);
}

bool Unit::has_option(std::initializer_list<std::string_view> names) const {
    for (const std::string &option : user_options_)
        for (const std::string_view name : names)
            if (option.starts_with(name))
                return true;
    return false;
}

void Unit::add_options(const Target &target, const Adaptation &adaptation) {
    NvrtcOptions given = nvrtc_options(request_.options, target);
    user_options_ = std::move(given.options);
    job_.defines = request_.defines;
    job_.defines.insert(job_.defines.end(), given.defines.begin(), given.defines.end());
    for (Define &define : job_.defines)
        define.value = support::contains(define.value, "\xFF") ? without_byte_ff(define.value) : define.value;

    std::vector<std::string> &options = job_.options;
    // NVRTC warns of an option that is given twice.
    const auto add_default = [&](std::string_view name, std::string_view value = "") {
        if (!has_option({name, name.substr(1)}))
            options.push_back(std::string(name) + std::string(value));
    };
    if (!has_option({"-arch"}))
        add_default("--gpu-architecture", '=' + target.name());
    add_default("--modify-stack-limit", "=false");
    if (toolkit_.version >= 12090) {
        add_default("--no-cache"); // its own cache starts the driver, and drops messages on a hit
        add_default("--frandom-seed", "=0");
    }
    if (request_.fast_math)
        add_default("--use_fast_math");
    if (adaptation.needs_cpp20())
        add_default("--std", "=c++20");
    add_default("--device-int128");
    if (target.architecture >= 100 && toolkit_.version >= 12080)
        add_default("--device-float128");
    if (adaptation.takes_host_code() && !has_option({"-default-device"}))
        add_default("--device-as-default-execution-space");
    include_first(adaptation_file, changed_texts_.emplace_back(adaptation.text()));
    include_first(preamble_file, request_.preamble);
    for (const std::string &folder : request_.include_folders)
        options.push_back("--include-path=" + folder);
    options.insert(options.end(), user_options_.begin(), user_options_.end());
    if (standard_folder_)
        options.push_back("--include-path=" + standard_folder_->path());
    for (const std::string &folder : toolkit_.include_folders)
        options.push_back("--include-path=" + folder);
}

/// --minimal takes a sixth off a small kernel's compile.
bool Unit::may_be_minimal() const {
    constexpr std::size_t small = 64 << 10;
    std::vector<std::string_view> texts{job_.main.text};
    for (const Job::File &header : job_.headers)
        if (header_names_.contains(header.name) || header.name == preamble_file || header.name == adaptation_file)
            texts.emplace_back(header.text);
    for (const Define &define : job_.defines)
        texts.emplace_back(define.value);
    std::size_t bytes = 0;
    for (const std::string_view text : texts)
        if ((bytes += text.size()) > small || needs_full_built_in_header(text))
            return false;
    return toolkit_.version >= 12040 && user_options_.empty() && !has_computed_include_;
}

Job Unit::job_for(const Reflection &reflection, const std::string &reflection_text) const {
    Job job = job_;
    job.names = reflection.expressions();
    if (!job.names.empty()) {
        job.main.text += std::string("\n\n#include <") + reflection_file + ">\n";
        job.headers.push_back({reflection_file, reflection_text.c_str()});
    }
    return job;
}

Output Unit::build(const Reflection &reflection) const {
    const std::string text = reflection.text();
    Job job = job_for(reflection, text);
    job.names.insert(job.names.end(), request_.instances.begin(), request_.instances.end());
    const Precompile precompile = request_.is_one_of_many       ? Precompile::in_series
                                  : !request_.instances.empty() ? Precompile::ahead
                                                                : Precompile::when_repeated;
    std::optional<Output> precompiled = prefix_ ? run_precompiled(nvrtc_, job, *prefix_, precompile) : std::nullopt;
    Output output = precompiled ? std::move(*precompiled) : nvrtc_.run(job);
    if (output.succeeded || !is_minimal_)
        return output;
    std::erase(job.options, "--minimal");
    return nvrtc_.run(job);
}

Output Unit::reflect(const Reflection &reflection) const {
    const std::string text = reflection.text();
    Job job = job_for(reflection, text);
    const auto old_dialect = std::find_if(job.options.begin(), job.options.end(),
                                          [](const std::string &option) { return option.ends_with("c++03"); });
    if (old_dialect != job.options.end())
        *old_dialect = support::replace_all(*old_dialect, "c++03", "c++11");
    else if (prefix_ && !is_minimal_)
        if (std::optional<Output> output = run_precompiled(nvrtc_, job, *prefix_, Precompile::no))
            return std::move(*output);
    if (is_minimal_)
        std::erase(job.options, "--minimal");
    if (toolkit_.version >= 12040)
        job.options.emplace_back("--fdevice-syntax-only");
    if (job.options.front().starts_with("--gpu-architecture=sm_")) // spares the assembler
        job.options.front() = support::replace_all(job.options.front(), "=sm_", "=compute_");
    return nvrtc_.run(job);
}

} // namespace hotkern::backend::cuda
