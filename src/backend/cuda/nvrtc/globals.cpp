// The types of a program's `__device__` and `__constant__` variables. PTX has only their symbols and sizes.

#include "backend/cuda/nvrtc/signatures.hpp"

#include "scanner/lexer.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <span>

namespace hotkern::backend::cuda {

namespace {

struct Global {
    std::string symbol;
    std::string name; ///< As in the source
    /// An object of an empty class in a namespace, as libraries have by the dozen.
    bool is_tag = false;
};

/// From a line such as ".visible .const .align 4 .b8 table[16] = {...};".
std::optional<Global> global_in(std::string_view line) {
    for (const std::string_view linkage : {".visible ", ".weak ", ".common "})
        line.remove_prefix(line.starts_with(linkage) ? linkage.size() : 0);
    if (!line.starts_with(".global ") && !line.starts_with(".const "))
        return std::nullopt;
    const std::size_t end = std::min(line.find_first_of("[=;"), line.size());
    const std::string_view head = support::trim(line.substr(0, end));
    Global global{std::string(head.substr(head.rfind(' ') + 1))};
    const FunctionName name = function_name(global.symbol);
    global.name = name.is_template ? demangle(global.symbol) : name.qualified;
    global.is_tag = name.is_mangled && line.substr(end).starts_with("[1]") && support::contains(head, ".b8 ");
    return global;
}

std::string last_name_of(const std::string &name) {
    const std::string plain = name.substr(0, name.find('<'));
    return plain.substr(plain.rfind(':') + 1);
}

bool may_be_librarys(const Global &global, const CompileRequest &request) {
    const auto is_in = [&](std::string_view scope) { return support::contains(global.name, scope); };
    return (includes_library(request) && is_in("::")) ||
           std::ranges::any_of(std::array{"std::", "cuda::", "cub::", "thrust::", "nv::", "cooperative_groups::"},
                               is_in);
}

/// Whether a line of the text gives the name a value as a plain C++ constant, which PTX lists like any variable.
bool is_unmarked_constant(std::string_view text, std::string_view name) {
    for (std::size_t at = text.find(name); at != std::string_view::npos; at = text.find(name, at + name.size())) {
        const std::size_t begin = text.find_last_of("\n;", at) + 1;
        const std::string_view before = text.substr(begin, at - begin);
        if (before.ends_with(' ') &&
            support::starts_with_one_of(support::trim(text.substr(at + name.size(), 3)), "= [ {") &&
            support::contains(before, "const") && !support::contains(before, "__") && !support::contains(before, "("))
            return true;
    }
    return false;
}

/// The compiler's own tables and libraries' constants are not worth another compile. Libraries have hundreds of those,
/// which no kernel reads. `later_ptx` follows the variable's declaration.
bool is_users(const Global &global, const CompileRequest &request, std::string_view later_ptx) {
    const std::string name = last_name_of(global.name);
    const auto has_it = [&](const Header &header) { return scanner::mentions(header.text, name); };
    if (global.is_tag || name.empty() ||
        (may_be_librarys(global, request) && !scanner::mentions(later_ptx, global.symbol)))
        return false;
    const auto is_constant_in = [&](const Header &header) { return is_unmarked_constant(header.text, name); };
    if (!scanner::mentions(later_ptx, global.symbol) &&
        (is_constant_in(request.main) || is_unmarked_constant(request.preamble, name) ||
         std::ranges::any_of(request.headers, is_constant_in)))
        return false;
    return has_it(request.main) || std::ranges::any_of(request.headers, has_it) ||
           std::ranges::any_of(request.defines, [&](const Define &define) { return define.value == name; });
}

/// An array's type is mangled as its extents, such as "A2_A3_", before its element's.
std::vector<std::size_t> extents_in(std::string_view lowered) {
    constexpr std::string_view reference = "__hotkern_showIR";
    std::vector<std::size_t> extents;
    const std::size_t start = lowered.find(reference);
    lowered.remove_prefix(start != std::string_view::npos ? start + reference.size() : lowered.size());
    while (lowered.starts_with('A') && support::contains(lowered, "_")) {
        std::from_chars(lowered.data() + 1, lowered.data() + lowered.size(), extents.emplace_back());
        lowered.remove_prefix(lowered.find('_') + 1);
    }
    return extents;
}

/// Nothing if the name turned out to be no variable's.
std::optional<VariableEntry> read_variable(const Global &global, const ReflectionResults &results, std::size_t index) {
    std::optional<std::vector<Parameter>> pointer = read_parameters(results, index + 1);
    if (!pointer || pointer->size() != 1 || pointer->front().kind != ParameterKind::buffer)
        return std::nullopt;
    pointer->front().name = global.name;
    return VariableEntry{std::move(pointer->front()), extents_in(results[index]), global.symbol};
}

/// Asks about a reference to the variable: as it is, and as a parameter, which gives the facts about its elements. A
/// managed variable has no `decltype` of its own.
std::size_t about_variable(Reflection &reflection, const std::string &name) {
    const std::string reference = "decltype((::" + name + "))";
    const std::size_t index = reflection.about_parameters(reference, Reflection::Expect::numbers);
    reflection.about_parameters("void(" + reference + ')');
    return index;
}

/// One query that does not compile fails the whole round, which is then tried in halves.
void reflect_late(const TranslationUnit &unit, std::span<const Global> globals, std::vector<VariableEntry> &found) {
    Reflection reflection;
    std::vector<std::size_t> indices;
    indices.reserve(globals.size());
    for (const Global &global : globals)
        indices.push_back(about_variable(reflection, global.name));
    const Output output = unit.reflect(reflection);
    if (output.succeeded) {
        for (std::size_t at = 0; at < globals.size(); ++at)
            if (std::optional<VariableEntry> variable = read_variable(globals[at], output.lowered, indices[at]))
                found.push_back(std::move(*variable));
    } else if (globals.size() > 1) {
        reflect_late(unit, globals.first(globals.size() / 2), found);
        reflect_late(unit, globals.subspan(globals.size() / 2), found);
    }
}

} // namespace

void SignatureFinder::guess_variables() {
    std::set<std::string> done;
    for (const Declaration &variable : declarations_.variables) {
        const std::string name = variable.qualified();
        if (!done.insert(name).second)
            continue;
        if (!variable.is_in_unnamed_namespace) // there a fallback would make the name ambiguous
            reflection_.declare_fallback(variable.scope, variable.name);
        variable_guesses_.push_back({name, variable.name, about_variable(reflection_, name)});
    }
}

std::vector<VariableEntry> SignatureFinder::variables(const TranslationUnit &unit, const Output &built) const {
    std::vector<VariableEntry> found;
    std::vector<Global> missed;
    for (const std::string_view line : support::split(built.ptx, '\n')) {
        std::optional<Global> global = global_in(line);
        if (!global)
            continue;
        std::optional<VariableEntry> variable;
        // extern "C" hides the namespace from the symbol.
        for (const auto name : {&Guess::qualified, &Guess::last_name})
            for (const Guess &guess : variable_guesses_)
                if (!variable && guess.*name == global->name &&
                    (name == &Guess::qualified || global->name == global->symbol))
                    variable = read_variable({global->symbol, guess.qualified}, built.lowered, guess.index);
        if (variable)
            found.push_back(std::move(*variable));
        else if (is_users(*global, request_,
                          std::string_view(built.ptx).substr(line.data() + line.size() - built.ptx.data())))
            missed.push_back(std::move(*global));
    }
    if (!missed.empty())
        reflect_late(unit, missed, found);
    return found;
}

} // namespace hotkern::backend::cuda
