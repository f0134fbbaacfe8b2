#include "backend/cuda/reflection/declarations.hpp"

#include "scanner/lexer.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace hotkern::backend::cuda {

namespace {

using scanner::Lexeme;
using scanner::Lexer;
using scanner::TokenKind;

using Words = std::set<std::string_view>;

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
    return std::find(words.begin(), words.end(), word) != words.end();
}

bool is_qualifier(std::string_view word) {
    return is_among(word, {"const", "volatile", "struct", "class", "union", "enum", "typename", "__restrict__",
                           "__restrict", "__grid_constant__"});
}

bool is_type_keyword(std::string_view word) {
    return is_among(word, {"void", "bool", "char", "short", "int", "long", "signed", "unsigned", "float", "double"});
}

/// A word that takes parentheses among a function's specifiers.
bool is_attribute(std::string_view word) {
    return (word.starts_with("__") && word.ends_with("__")) || word == "__declspec" || word == "alignas";
}

struct Macro {
    std::string_view name;
    Words parameters;
    Lexer body;
};

/// `tokens` stand before the macro's name.
Macro read_macro(Lexer tokens) {
    const std::string_view name = tokens.next().text;
    Macro macro{name, {}, tokens};
    if (const Lexeme open = tokens.next(); open == "(" && open.text.data() == name.data() + name.size()) {
        for (Lexeme token = tokens.next(); token && token != ")"; token = tokens.next())
            macro.parameters.insert(token.text);
        macro.body = tokens;
    }
    return macro;
}

void collect_macros(std::string_view text, std::vector<Macro> &macros) {
    Lexer tokens(text);
    while (const Lexeme token = tokens.next())
        if (token.kind == TokenKind::directive)
            if (Lexer inside = Lexer::inside(token); inside.next() == "define")
                macros.push_back(read_macro(inside));
}

/// The words, and the macros that give one without going on to a body or ending the declaration.
Words with_macros_for(Words markers, const std::vector<Macro> &macros) {
    constexpr int deepest_chain = 8;
    std::size_t known = 0;
    for (int round = 0; round < deepest_chain && markers.size() != known; ++round) {
        known = markers.size();
        for (Macro macro : macros) {
            bool marks = false;
            Lexeme token;
            while ((token = macro.body.next()) && token != "{" && token != ";")
                marks = marks || (token.kind == TokenKind::name && markers.contains(token.text));
            if (marks && !token)
                markers.insert(macro.name);
        }
    }
    return markers;
}

bool belongs_to_number_type(std::string_view word) {
    const std::string_view stem = word.substr(word.starts_with('u') ? 1 : 0);
    return is_type_keyword(stem) ||
           is_among(word, {"const", "volatile", "unsigned", "__restrict__", "std", "size_t"}) ||
           (stem.starts_with("int") && stem.ends_with("_t"));
}

/// The macros that give nothing, or only parts of a number's type.
Words number_macros(const std::vector<Macro> &macros) {
    Words words;
    for (Macro macro : macros) {
        Lexeme token;
        while ((token = macro.body.next()) && belongs_to_number_type(token.text)) {
        }
        if (!token)
            words.insert(macro.name);
    }
    return words;
}

/// Reads up to the closing parenthesis. A directive among the parameters makes all names unsure.
std::vector<std::string> read_parameter_names(Lexer &tokens) {
    std::vector<std::string> names;
    std::string name;
    bool has_type = false;
    bool is_past_name = false;
    bool is_sure = true;
    int brackets = 0;
    int angles = 0;
    for (Lexeme previous, token; (token = tokens.next()); previous = token) {
        if (brackets == 0 && (token == ")" || (token == "," && angles == 0))) {
            if (has_type && !(previous == "void" && names.empty()))
                names.push_back(name);
            if (token == ")")
                break;
            name.clear();
            has_type = is_past_name = false;
        } else if (token == "CONSTANT_ARGS") { // a portable kernel's macro for one more parameter, with its comma
            names.push_back(std::exchange(name, {}));
        } else if (token.kind == TokenKind::directive) {
            is_sure = false;
        } else if (is_among(token.text, {"(", "[", "{"})) {
            ++brackets;
        } else if (is_among(token.text, {")", "]", "}"})) {
            --brackets;
        } else if (token == "=") {
            is_past_name = true;
        } else if (is_past_name || angles < 0) {
            continue;
        } else if (brackets == 0 && is_among(token.text, {"<", ">", ">>"})) {
            angles += token == "<" ? 1 : -static_cast<int>(token.text.size());
            name.clear();
        } else if (token == "*" || token == ":") {
            name.resize(brackets == 0 ? 0 : name.size());
        } else if (token.kind == TokenKind::name && angles == 0 && !is_qualifier(token.text) &&
                   (brackets == 0 || (previous == "*" && name.empty()))) { // as in `float (*rows)[4]`
            name = has_type && previous != ":" && !is_type_keyword(token.text) ? token.text : "";
            has_type = true;
        }
    }
    return is_sure ? names : std::vector<std::string>{};
}

/// The names that a declaration gives to variables, from after its `__device__`. None if it is a function's or a
/// type's.
std::vector<std::string> read_variable_names(Lexer tokens) {
    std::vector<std::string> names;
    bool is_past_name = false;
    int depth = 0;
    for (Lexeme previous, token; (token = tokens.next()); previous = token) {
        if (depth == 0 && !is_past_name) {
            if (token.kind == TokenKind::directive || (token == "(" && !is_attribute(previous.text)) ||
                is_among(token.text, {"operator", "constexpr", "struct", "class", "union", "enum"}))
                break;
            is_past_name = previous.kind == TokenKind::name && is_among(token.text, {"[", "=", ",", ";", "{"});
            if (is_past_name)
                names.emplace_back(previous.text);
        }
        if (token == ";" || depth < 0)
            break;
        if (is_among(token.text, {"(", "[", "{"}) || (token == "<" && !is_past_name))
            ++depth;
        else if (is_among(token.text, {")", "]", "}"}) || (!is_past_name && is_among(token.text, {">", ">>"})))
            depth -= static_cast<int>(token.text.size());
        else if (token == "," && depth == 0)
            is_past_name = false;
    }
    return names;
}

/// The words that the reader acts on.
struct Vocabulary {
    Words kernels;
    Words variables;
    Words numbers;
};

class DeclarationReader {
public:
    DeclarationReader(const Vocabulary &words, Declarations &found, const Macro *macro = nullptr)
        : words_(words), found_(found), macro_(macro) {}

    void read(Lexer tokens) {
        bool is_template = false;
        for (Lexeme previous, token; (token = tokens.next()); previous = token) {
            if (token.kind == TokenKind::punctuation) {
                if (token == "{")
                    scopes_.emplace_back();
                else if (token == "}" && !scopes_.empty())
                    scopes_.pop_back();
                is_template = is_template && token != "{" && token != ";";
            } else if (token == "template") {
                is_template = true;
            } else if (token == "namespace" && previous != "using") {
                read_namespace(tokens);
            } else if (token.kind == TokenKind::name && words_.kernels.contains(token.text)) {
                read_kernel(tokens, is_template);
            } else if (token.kind == TokenKind::name && words_.variables.contains(token.text) && !is_template &&
                       macro_ == nullptr && previous != "constexpr") {
                for (std::string &name : read_variable_names(tokens))
                    found_.variables.push_back({scope(), std::move(name), false, false, is_in_unnamed_namespace()});
            }
        }
    }

private:
    std::string scope() const {
        std::vector<std::string> names = scopes_;
        std::erase_if(names, [](const std::string &name) { return name.empty() || name == unnamed; });
        return support::join(names, "::");
    }

    bool is_in_unnamed_namespace() const { return std::find(scopes_.begin(), scopes_.end(), unnamed) != scopes_.end(); }

    void read_namespace(Lexer &tokens) {
        std::string name;
        Lexeme token;
        while ((token = tokens.next()) && (token.kind == TokenKind::name || token == ":"))
            name += token.text;
        if (token != "{")
            return;
        scopes_.push_back(name.empty() ? unnamed : name);
        if (!name.empty() && macro_ == nullptr)
            found_.namespaces.push_back(scope());
    }

    bool are_numbers(Lexer list, const std::vector<std::string> &names) const {
        for (Lexeme token; (token = list.next()) && token != ")";)
            if (token != "," && token != "*" && token != ":" && !belongs_to_number_type(token.text) &&
                !words_.numbers.contains(token.text) &&
                std::find(names.begin(), names.end(), token.text) == names.end())
                return false;
        return true;
    }

    /// The kernel's name is the last word before a parenthesis that is followed by the body or a semicolon.
    void read_kernel(Lexer &tokens, bool is_template) {
        Declaration kernel{scope(), "", is_template, macro_ != nullptr, is_in_unnamed_namespace(), {}};
        std::string word;
        Lexer ahead = tokens;
        for (Lexeme previous, token; (token = ahead.next()) && !is_among(token.text, {"{", "}", ";"});
             previous = token) {
            if (token.kind == TokenKind::name) {
                word.resize(previous == "##" ? word.size() : 0);
                word += macro_ != nullptr && macro_->parameters.contains(token.text) ? "*" : token.text;
            } else if (token == "(") {
                const Lexer list = ahead;
                std::vector<std::string> names = read_parameter_names(ahead);
                if (previous.kind == TokenKind::name && !is_attribute(word) && word != "noexcept") {
                    kernel.name = word;
                    kernel.takes_only_numbers = are_numbers(list, names);
                    kernel.parameters = std::move(names);
                }
            }
            tokens = ahead;
        }
        if (macro_ != nullptr)
            for (std::string &name : kernel.parameters)
                name.resize(macro_->parameters.contains(name) ? 0 : name.size());
        if (!kernel.name.empty())
            found_.kernels.push_back(std::move(kernel));
    }

    static constexpr const char *unnamed = "?";

    const Vocabulary &words_;
    Declarations &found_;
    const Macro *macro_;
    std::vector<std::string> scopes_; ///< One for each open brace; empty unless it is a namespace's
};

bool fits_pattern(std::string_view name, std::string_view pattern) {
    const std::size_t first = pattern.find('*');
    if (first == std::string_view::npos)
        return name == pattern;
    return name.starts_with(pattern.substr(0, first)) && name.ends_with(pattern.substr(pattern.rfind('*') + 1));
}

} // namespace

std::vector<std::string> Declarations::parameter_names(std::string_view qualified, std::size_t count) const {
    const std::string_view last = qualified.substr(qualified.rfind(':') + 1);
    const auto closeness = [&](const Declaration &kernel) {
        if (kernel.parameters.size() != count || !fits_pattern(last, kernel.name))
            return 0;
        return kernel.name != last ? 1 : kernel.qualified() != qualified ? 2 : 3;
    };
    std::vector<std::string> names(count);
    std::vector<bool> disputed(count);
    int best = 1;
    for (const Declaration &kernel : kernels)
        best = std::max(best, closeness(kernel));
    for (const Declaration &kernel : kernels) {
        for (std::size_t i = 0; i < count && closeness(kernel) == best; ++i) {
            const std::string &name = kernel.parameters[i];
            disputed[i] = disputed[i] || (!name.empty() && !names[i].empty() && name != names[i]);
            names[i] = disputed[i] ? "" : name.empty() ? names[i] : name;
        }
    }
    return names;
}

bool includes_library(const CompileRequest &request) {
    constexpr std::size_t library_bytes = 128 << 10;
    std::size_t bytes = 0;
    for (const Header &header : request.headers)
        bytes += header.text.size();
    return bytes > library_bytes;
}

Declarations find_declarations(const CompileRequest &request) {
    std::vector<std::string_view> texts{request.preamble, request.main.text};
    for (const Header &header : request.headers)
        texts.emplace_back(header.text);
    std::string defines;
    for (const Define &define : request.defines)
        defines += "#define " + define.name + ' ' + define.value + '\n';

    std::vector<Macro> macros;
    collect_macros(defines, macros);
    for (const std::string_view text : texts)
        collect_macros(scanner::up_to_last(text, "define"), macros);
    const Vocabulary words{with_macros_for({"__global__"}, macros),
                           with_macros_for({"__device__", "__constant__", "__managed__"}, macros),
                           number_macros(macros)};

    // A variable that is missed here costs another compile, but a library's headers have hundreds that nobody reads.
    const bool reads_variables = !includes_library(request);
    Declarations found;
    for (const std::string_view text : texts) {
        const auto has_it = [&](std::string_view marker) { return scanner::mentions(text, marker); };
        if (text.data() == request.main.text.data() || std::ranges::any_of(words.kernels, has_it) ||
            (reads_variables && std::ranges::any_of(words.variables, has_it)))
            DeclarationReader(words, found).read(Lexer(text));
    }
    for (const Macro &macro : macros)
        DeclarationReader(words, found, &macro).read(macro.body);
    std::sort(found.namespaces.begin(), found.namespaces.end());
    found.namespaces.erase(std::unique(found.namespaces.begin(), found.namespaces.end()), found.namespaces.end());
    return found;
}

} // namespace hotkern::backend::cuda
