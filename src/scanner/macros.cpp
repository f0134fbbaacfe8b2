#include "scanner/macros.hpp"

#include <algorithm>

namespace hotkern::scanner {

namespace {

/// Past this, further definitions count as unknown ones, which keeps a change cheap.
constexpr std::size_t max_definitions = 64;

/// Whether device compilers or their headers are known to define such names. A name missing here costs one failed
/// compile, never a wrong result.
bool is_compilers_name(std::string_view name) {
    static constexpr std::string_view prefixes[] = {
        "_",      "cl_",     "CL_",        "CLK_",     "cles_", "M_",     "FLT_", "DBL_",  "HALF_",
        "FP_",    "CHAR_",   "SCHAR_",     "UCHAR_",   "SHRT_", "USHRT_", "INT_", "UINT_", "LONG_",
        "ULONG_", "LLONG_",  "ULLONG_",    "HUGE_VAL", "CUDA",  "cuda",   "CU_",  "CUB_",  "CCCL_",
        "NV_",    "THRUST_", "LIBCUDACXX", "POCL_",    "LLVM_", "CLANG_"};
    static constexpr std::string_view names[] = {"NULL", "NAN",   "INFINITY", "MAXFLOAT", "assert", "offsetof",
                                                 "true", "false", "inline",   "linux",    "unix"};
    return std::any_of(std::begin(prefixes), std::end(prefixes),
                       [&](std::string_view prefix) { return name.starts_with(prefix); }) ||
           std::find(std::begin(names), std::end(names), name) != std::end(names);
}

/// Reads "a, b, ...)" from `at`, and returns the index after it; 0 if it is malformed.
std::size_t parse_parameters(const Tokens &tokens, std::size_t at, Macro &macro) {
    if (at < tokens.size() && tokens[at].is(")"))
        return at + 1;
    for (; at + 1 < tokens.size(); at += 2) {
        const bool is_named = tokens[at].kind == TokenKind::name;
        macro.parameters.push_back(is_named ? tokens[at].text : "__VA_ARGS__");
        if (is_named && tokens[at + 1].is("...") && at + 2 < tokens.size())
            ++at;
        macro.is_variadic = tokens[at].is("...");
        if (!is_named && !macro.is_variadic)
            return 0;
        if (tokens[at + 1].is(")"))
            return at + 2;
        if (macro.is_variadic || !tokens[at + 1].is(","))
            return 0;
    }
    return 0;
}

} // namespace

std::optional<Macro> parse_macro(std::string_view definition) {
    const Tokens tokens = tokenize(definition);
    if (tokens.empty() || tokens[0].kind != TokenKind::name)
        return std::nullopt;
    Macro macro;
    macro.is_function = tokens.size() > 1 && tokens[1].is("(") && !tokens[1].after_space;
    const std::size_t body = macro.is_function ? parse_parameters(tokens, 2, macro) : 1;
    if (body == 0)
        return std::nullopt;
    macro.body.assign(tokens.begin() + static_cast<std::ptrdiff_t>(body), tokens.end());
    return macro;
}

void MacroTable::predefine(std::string_view name, std::string_view value) {
    // Through the outline, since a value may hold comments.
    Outline outline = make_outline("#define " + std::string(name) + " " + std::string(value) + "\n");
    if (!outline.directives.empty())
        preset(DirectiveKind::define, std::move(outline.directives[0].operand));
}

void MacroTable::preundefine(std::string_view name) {
    preset(DirectiveKind::undef, std::string(name));
}

void MacroTable::preset(DirectiveKind kind, std::string operand) {
    const Directive &directive = presets_.emplace_back(Directive{kind, 0, 0, 0, std::move(operand)});
    const auto earlier = names_.find(directive.macro());
    const bool is_repeated = earlier != names_.end() && !earlier->second.definitions.empty() &&
                             earlier->second.definitions[0]->operand == directive.operand &&
                             kind == DirectiveKind::define;
    // Compilers differ in which of two settings wins.
    apply(directive, earlier == names_.end() || is_repeated ? Truth::yes : Truth::maybe);
}

void MacroTable::apply(const Directive &directive, Truth reached) {
    const std::string_view name = directive.macro();
    if (directive.kind == DirectiveKind::define) {
        change(name, {{&directive}}, reached);
    } else if (directive.kind == DirectiveKind::undef) {
        change(name, {{}, true}, reached);
    } else if (directive.kind == DirectiveKind::push_macro) {
        pushed_[name].push_back(entry(name));
    } else if (std::vector<Meanings> &stack = pushed_[name]; !stack.empty()) {
        change(name, stack.back(), Truth::maybe); // NVRTC ignores the pragma
        stack.pop_back();
    }
}

void MacroTable::change(std::string_view name, const Meanings &next, Truth reached) {
    Meanings &current = entry(name);
    Meanings merged = reached == Truth::yes ? next : current;
    merged.may_be_undefined |= next.may_be_undefined;
    merged.may_be_foreign |= next.may_be_foreign;
    for (const Directive *definition : next.definitions) {
        if (std::find(merged.definitions.begin(), merged.definitions.end(), definition) != merged.definitions.end())
            continue;
        if (merged.definitions.size() < max_definitions)
            merged.definitions.push_back(definition);
        else
            merged.may_be_foreign = true;
    }
    if (merged != current) {
        current = std::move(merged);
        ++version_;
    }
}

void MacroTable::assume_undefined(std::string_view name) {
    names_.try_emplace(name, Meanings{{}, true});
}

const Meanings &MacroTable::untouched(std::string_view name) const {
    static const Meanings undefined{{}, true, false};
    static const Meanings unknown{{}, true, true};
    return guesses_ && !is_compilers_name(name) ? undefined : unknown;
}

Meanings &MacroTable::entry(std::string_view name) {
    const auto found = names_.find(name);
    return found != names_.end() ? found->second : names_.emplace(name, untouched(name)).first->second;
}

const Meanings &MacroTable::meanings(std::string_view name) {
    if (const auto found = names_.find(name); found != names_.end())
        return found->second;
    const Meanings &assumed = untouched(name);
    has_guessed_ |= !assumed.may_be_foreign;
    return assumed;
}

const Macro *MacroTable::macro(const Directive &definition) {
    const auto [found, is_new] = parsed_.try_emplace(&definition);
    if (is_new)
        found->second = parse_macro(definition.operand);
    return found->second ? &*found->second : nullptr;
}

} // namespace hotkern::scanner
