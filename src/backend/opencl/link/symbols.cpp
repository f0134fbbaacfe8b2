#include "backend/opencl/link/symbols.hpp"

#include "scanner/lexer.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace hotkern::backend::opencl {

namespace {

/// Whether a source defines each, by name.
using ExternalSymbols = std::map<std::string_view, bool>;

/// A declaration at file level, as far as it has been read.
struct FileLevelDeclaration {
    std::string_view name; ///< The last one before its parameters, its extents or its value
    bool is_named = false;
    bool is_function = false;
    bool is_extern = false;
    bool is_private = false;

    void read(const scanner::Lexeme &token, const scanner::Lexeme &previous) {
        is_extern = is_extern || token == "extern";
        is_private = is_private || token == "static" || token == "typedef" || token == "FUNCTION";
        const bool opens_parameters = token == "(" && previous.text == name;
        is_function = is_function || (opens_parameters && !is_named);
        is_named = is_named || opens_parameters || token == "[" || token == "=";
        if (token.kind == scanner::TokenKind::name && !is_named && token != "__attribute__")
            name = token.text;
    }
};

void add_symbols(std::string_view text, ExternalSymbols &symbols) {
    scanner::Lexer tokens(text);
    FileLevelDeclaration current;
    int depth = 0;
    for (scanner::Lexeme previous, token; (token = tokens.next()); previous = token) {
        if (depth == 0)
            current.read(token, previous);
        const bool opens_body = depth == 0 && token == "{" && current.is_function;
        if (opens_body || (depth == 0 && token == ";")) {
            if (!current.is_private && (current.is_named || current.is_extern))
                symbols[current.name] |= opens_body || !(current.is_function || current.is_extern);
            current = {};
        }
        depth += token == "(" || token == "{" || token == "["   ? 1
                 : token == ")" || token == "}" || token == "]" ? -1
                                                                : 0;
    }
}

ExternalSymbols symbols_of(const LinkInput &input) {
    ExternalSymbols symbols;
    add_symbols(input.source->main.text, symbols);
    for (const Header &header : input.source->headers)
        add_symbols(header.text, symbols);
    return symbols;
}

} // namespace

std::size_t origin_of(const KernelEntry &kernel, const std::vector<LinkInput> &objects) {
    std::vector<std::pair<bool, bool>> evidence;
    evidence.reserve(objects.size());
    for (const LinkInput &input : objects) {
        const bool has_name = support::contains(input.object.binary.view, kernel.symbol);
        const std::string &name = kernel.signature.name;
        evidence.emplace_back(has_name, symbols_of(input)[name]);
    }
    return static_cast<std::size_t>(std::max_element(evidence.begin(), evidence.end()) - evidence.begin());
}

std::string explain_link_failure(const std::vector<LinkInput> &objects) {
    struct Places {
        std::vector<std::string> users;
        std::vector<std::string> definers;
    };
    std::map<std::string_view, Places> by_symbol;
    for (const LinkInput &input : objects)
        for (const auto &[name, is_defined] : symbols_of(input))
            if (!name.empty() && support::contains(input.object.binary.view, name))
                (is_defined ? by_symbol[name].definers : by_symbol[name].users).push_back(input.name);
    std::string log;
    for (const auto &[name, places] : by_symbol) {
        if (places.definers.empty())
            log += fmt::format("error: '{}' is used in {}, and no source defines it\n", name, places.users[0]);
        else if (places.definers.size() > 1)
            log += fmt::format("error: '{}' is defined in {}\n", name, support::join(places.definers, " and in "));
    }
    return log + "note: the OpenCL driver's linker failed, and gives no log of its own\n";
}

} // namespace hotkern::backend::opencl
