#include "backend/cuda/nvrtc/adaptation.hpp"

#include "backend/cuda/nvrtc/diagnostics.hpp"
#include "backend/cuda/nvrtc/includes.hpp"
#include "backend/cuda/nvrtc/patches.hpp"
#include "backend/cuda/nvrtc/standard_headers.hpp"
#include "scanner/lexer.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace hotkern::backend::cuda {

namespace {

std::vector<std::string_view> texts_of(const CompileRequest &request) {
    std::vector<std::string_view> texts{request.preamble, request.main.text};
    texts.reserve(2 + request.headers.size());
    for (const Header &header : request.headers)
        texts.emplace_back(header.text);
    return texts;
}

/// Programs for NVRTC often declare these types themselves, as the prelude of portable sources does.
bool declares_long_long(std::string_view text) {
    return scanner::mentions(text, "long long int64_t") || scanner::mentions(text, "long long uint64_t");
}

/// Thrust's algorithms include a system to run on. That for CUDA launches kernels from host code.
bool needs_thrust_system(std::string_view header) {
    constexpr std::string_view folder = "thrust/";
    return header.starts_with(folder) &&
           !support::starts_with_one_of(
               header.substr(folder.size()),
               "complex. functional. pair. random tuple. version. iterator/ type_traits/ detail/");
}

/// The macros that nvcc has unasked and that the texts test without defining them. A text that asks whether one of C's
/// limits is defined does without it, so only the reserved names count there.
std::set<std::string_view> implicit_macros_tested(const std::vector<std::string_view> &texts) {
    std::set<std::string_view> tested, defined;
    for (const std::string_view text : texts) {
        const auto has = [&](std::string_view part) { return scanner::mentions(text, part); };
        const auto parts = {"_MAX", "_MIN", "CHAR_BIT", "_ENDIAN", "_ORDER", "__SIZEOF_", "__WORDSIZE"};
        scanner::Lexer tokens(std::ranges::any_of(parts, has) ? text : ""); // a library has megabytes of others
        while (const scanner::Lexeme token = tokens.next()) {
            if (token.kind != scanner::TokenKind::directive)
                continue;
            scanner::Lexer inside = scanner::Lexer::inside(token);
            const scanner::Lexeme kind = inside.next();
            if (kind == "define")
                defined.insert(inside.next().text);
            const bool is_expression = kind == "if" || kind == "elif";
            for (bool is_asked_for = false; const scanner::Lexeme word = inside.next();) {
                if ((word.text.starts_with("__") || (is_expression && !is_asked_for)) && is_implicit_macro(word.text))
                    tested.insert(word.text);
                is_asked_for = word == "defined" || (is_asked_for && word == "(");
            }
        }
    }
    std::erase_if(tested, [&](std::string_view name) { return defined.contains(name); });
    return tested;
}

struct MissingName {
    std::string_view name;
    bool may_be_global = false;
    bool may_be_in_std = false;
};

std::string_view name_at_caret(std::string_view message) {
    const std::string_view rest = text_at_caret(message);
    return scanner::leading_name(rest.substr(rest.starts_with("std::") ? 5 : 0));
}

MissingName missing_name(std::string_view message) {
    const std::string_view heading = heading_of(message);
    const auto after = [&](std::string_view start) {
        const std::size_t at = heading.find(start);
        return at == std::string_view::npos ? "" : scanner::leading_name(heading.substr(at + start.size()));
    };
    if (const std::string_view name = after("namespace \"std\" has no member \""); !name.empty())
        return {name, false, true};
    if (const std::string_view name = after("namespace \"std\" has no member class \""); !name.empty())
        return {name, false, true};
    if (const std::string_view name = after("the global scope has no \""); !name.empty())
        return {name, true, false};
    if (const std::string_view name = after("instance of overloaded function \""); !name.empty())
        return {name, true, false};
    if (heading.ends_with(" is not a template") || support::contains(heading, "cannot be specialized") ||
        support::contains(heading, "specialization of a class template must be declared"))
        return {name_at_caret(message), false, true};
    return {heading.ends_with(" is undefined") ? after("identifier \"") : "", true, true};
}

/// As in `{.x = 1}`, which nvcc takes in any dialect.
bool is_about_designator(std::string_view message) {
    return heading_of(message).ends_with("expected an expression") && text_at_caret(message).starts_with('.');
}

std::size_t count_errors(std::string_view log) {
    const std::vector<std::string_view> messages = messages_of(log);
    return static_cast<std::size_t>(std::count_if(messages.begin(), messages.end(), is_error));
}

} // namespace

Adaptation::Adaptation(const CompileRequest &request, const Toolkit &toolkit) {
    const std::vector<std::string_view> texts = texts_of(request);
    const auto is_mentioned = [&](std::string_view words) {
        return std::any_of(texts.begin(), texts.end(), [&](auto text) { return scanner::mentions(text, words); });
    };
    std::size_t bytes = 0;
    for (const Header &header : request.headers)
        bytes += header.text.size();
    // With a large library, a compile that fails takes seconds. Elsewhere it is better not to take host code unasked,
    // which puts every constexpr variable into the binary.
    includes_large_library_ = bytes > large_header_bytes;
    for (const std::string_view text : texts) {
        for (const Include &include : includes_of(text)) {
            has_thrust_algorithms_ = has_thrust_algorithms_ || needs_thrust_system(include.name);
            includes_large_library_ = includes_large_library_ || is_heavy_header(include.name);
            takes_host_code_ = takes_host_code_ || include.name == "cuda.h" || is_host_header(include.name);
        }
    }
    takes_host_code_ = takes_host_code_ || includes_large_library_;
    lists_names_ = is_mentioned("using namespace std;");
    has_long_long_ =
        std::any_of(texts.begin(), texts.end(), declares_long_long) || !patched_headers(toolkit).has_glibc_integers;
    for (const char *name : {"cudaGridDependencySynchronize", "cudaTriggerProgrammaticLaunchCompletion"})
        if (includes_large_library_ && is_mentioned(name))
            declarations_.insert(declarer_of(name, false).text);
    for (const std::string_view name : implicit_macros_tested(texts))
        declarations_.insert(declarer_of(name, false).text);
    if (is_mentioned("NVTX_NO_IMPL")) // NVTX then only declares its functions, which are for the host
        declarations_.insert("#ifndef NVTX_NO_IMPL\n#define NVTX_NO_IMPL\n#endif\n");
}

std::string Adaptation::text() const {
    std::string text;
    if (takes_host_code_)
        text += "#undef __host__\n#define __host__\n";
    if (hides_device_marks_) // NVRTC refuses them on lambdas, and needs none once it takes host code
        text += "#undef __device__\n#define __device__\n";
    if (has_thrust_algorithms_) // this one runs them in the calling thread, as that for CUDA does in a kernel
        text += "#ifndef THRUST_DEVICE_SYSTEM\n#define THRUST_DEVICE_SYSTEM THRUST_DEVICE_SYSTEM_CPP\n#endif\n";
    if (has_long_long_)
        text += fmt::format("#define {}\n", long_long_macro);
    if (lists_names_)
        text += fmt::format("#define {}\n", listed_names_macro);
    else if (includes_large_library_) // which includes CCCL, and may count on nvcc to have included <type_traits>
        text += "namespace cuda { namespace std {} }\nnamespace std { using namespace ::cuda::std; }\n";
    for (const std::string &declaration : declarations_)
        text += declaration;
    if (hides_throw_) // it becomes a call of a function that is never defined, like the rest of the host's library
        text += "namespace std { struct __thrown { template <class _T> [[noreturn]] __device__ void operator=(_T &&); "
                "}; }\n"
                "#define throw ::std::__thrown() =\n";
    return text;
}

bool Adaptation::revise(std::string_view log) {
    if (!is_at_last_resort_ || count_errors(log) < count_errors(best_log_))
        best_log_ = uses_of_host_function(log).append(log);
    const bool has_host_code = !takes_host_code_ && support::contains(log, "not allowed in JIT mode");
    const bool has_marked_lambda = !hides_device_marks_ && support::contains(log, "annotation on lambda requires");
    hides_device_marks_ = hides_device_marks_ || has_marked_lambda;
    takes_host_code_ = takes_host_code_ || has_host_code || has_marked_lambda;
    return add_missing_names(log) || has_host_code || has_marked_lambda || try_last_resort(log);
}

bool Adaptation::add_missing_names(std::string_view log) {
    const std::size_t before = declarations_.size();
    for (const std::string_view message : messages_of(log)) {
        const MissingName missing = missing_name(message);
        if (missing.name.empty())
            continue;
        Declarer declarer = missing.may_be_global ? declarer_of(missing.name, false) : Declarer{};
        if (declarer.text.empty() && missing.may_be_in_std && (lists_names_ || !missing.may_be_global))
            declarer = declarer_of(missing.name, true);
        if (declarer.is_host_only)
            host_calls_.emplace_back(missing.name, message);
        if (!declarer.text.empty())
            declarations_.insert(std::move(declarer.text));
    }
    return declarations_.size() > before;
}

/// These mend some programs, and make matters worse for others.
bool Adaptation::try_last_resort(std::string_view log) {
    const std::string errors = without_messages(log, [](std::string_view message) { return !is_error(message); });
    const auto has_any = [&](std::initializer_list<std::string_view> parts) {
        return std::any_of(parts.begin(), parts.end(), [&](auto part) { return support::contains(errors, part); });
    };
    if (!hides_throw_ && has_any({"does not support exception handling"}))
        hides_throw_ = true;
    else if (!needs_cpp20_ && std::ranges::any_of(messages_of(errors), is_about_designator))
        needs_cpp20_ = true;
    else if (lists_names_ &&
             has_any({"has no member", "is undefined", "is not a template", "cuda::std", "must be a class"}))
        lists_names_ = false;
    else if (!has_long_long_ && has_any({"long", "int64", "intptr", "intmax", "int_fast", "already been defined"}))
        has_long_long_ = true;
    else
        return false;
    return is_at_last_resort_ = true;
}

/// The assembler names a function that is not defined, but not the lines that call it.
std::string Adaptation::uses_of_host_function(std::string_view log) const {
    std::string uses;
    for (const auto &[name, message] : host_calls_)
        if (support::contains(log, fmt::format("extern function '_Z{}{}I", name.size(), name)))
            uses += message;
    return uses;
}

} // namespace hotkern::backend::cuda
