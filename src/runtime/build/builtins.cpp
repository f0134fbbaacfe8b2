#include "runtime/build/builtins.hpp"

#include "dialect/builtins.hpp"
#include "runtime/build/divergence.hpp"
#include "scanner/lexer.hpp"
#include "support/forever.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace hotkern::runtime {

namespace {

using scanner::Lexeme;
using scanner::Lexer;
using scanner::TokenKind;

/// Finds the names that a program mentions and those that it declares at file level.
class NameReader {
public:
    explicit NameReader(Api own) {
        for (const Api api : apis()) {
            const dialect::Dialect &language = dialect::of(api);
            language_macros_.emplace(language.compiler_macro(), api == own);
            for (const Define &flag : language.language_flags())
                language_macros_.emplace(flag.name, api == own);
        }
    }

    void read_code(std::string_view text) {
        place_ = {};
        branches_.clear();
        Lexer lexer(text);
        for (Lexeme previous, token; (token = lexer.next());)
            if (token.kind == TokenKind::directive)
                read_directive(Lexer::inside(token));
            else if (is_live())
                read_token(token, std::exchange(previous, token), lexer);
    }

    /// `head` may have parameters.
    void read_define(std::string_view head, std::string_view value) {
        names_.defined.emplace(scanner::leading_name(head));
        mention_all(Lexer(value, Lexer::Directives::as_tokens));
    }

    void mention_all(Lexer lexer) {
        while (const Lexeme token = lexer.next())
            if (token.kind == TokenKind::name || token == "##")
                names_.mentioned.emplace(token.text);
    }

    dialect::NamesInUse take() {
        // A macro under `#ifndef` of itself gives way to the built-in one, as it does where the compiler has that.
        for (const std::string &macro : macros_)
            if (!tested_.contains(macro) || !is_in_capitals(macro))
                names_.defined.insert(macro);
        return std::move(names_);
    }

private:
    struct Place {
        int depth = 0;               ///< Of brackets of all kinds
        bool in_initialiser = false; ///< At depth 0, after a declaration's `=`
        bool opens_scope = false;    ///< The next `{` holds names of the file's level, as an enum's does
    };

    struct Branch {
        std::optional<bool> is_taken; ///< Known where the condition only asks for the language
        Place start;
    };

    static bool is_in_capitals(std::string_view name) { return !name.empty() && name[0] >= 'A' && name[0] <= 'Z'; }

    bool is_live() const {
        return std::all_of(branches_.begin(), branches_.end(),
                           [](const Branch &branch) { return branch.is_taken.value_or(true); });
    }

    std::optional<bool> read_condition(Lexer lexer, bool is_negated) {
        std::optional<bool> value;
        std::size_t operands = 0;
        while (const Lexeme token = lexer.next()) {
            if (token == "!")
                is_negated = !is_negated;
            else if (token != "defined" && token != "(" && token != ")") {
                ++operands;
                tested_.emplace(token.text);
                names_.mentioned.emplace(token.text);
                if (const auto known = language_macros_.find(token.text); known != language_macros_.end())
                    value = known->second;
            }
        }
        return operands == 1 && value ? std::optional(*value != is_negated) : std::nullopt;
    }

    void read_directive(Lexer lexer) {
        const Lexeme word = lexer.next();
        if (word.text.starts_with("if")) {
            branches_.push_back({read_condition(lexer, word == "ifndef"), place_});
        } else if (word.text.starts_with("el") && !branches_.empty()) {
            Branch &branch = branches_.back();
            const std::optional<bool> own = word == "else" ? std::nullopt : read_condition(lexer, word == "elifndef");
            branch.is_taken = branch.is_taken == true ? false : own;
            place_ = branch.is_taken == false ? place_ : branch.start;
        } else if (word == "endif" && !branches_.empty()) {
            branches_.pop_back();
        } else if (word == "include" && is_live()) {
            names_.has_includes |= lexer.next() == "<";
        } else if (word == "define" && is_live()) {
            macros_.emplace(lexer.next().text);
            mention_all(lexer);
        }
    }

    void read_token(const Lexeme &token, const Lexeme &previous, Lexer ahead) {
        if (token == "{" && std::exchange(place_.opens_scope, false))
            return;
        if (token == "{" || token == "(" || token == "[") {
            ++place_.depth;
            place_.opens_scope = false;
        } else if (token == "}" || token == ")" || token == "]") {
            place_.depth = std::max(place_.depth - 1, 0);
        }
        if (token.kind == TokenKind::name && previous != ".")
            names_.mentioned.emplace(token.text);
        if (place_.depth != 0)
            return;
        if (token == "=" || token == ";" || token == "," || token == "}")
            place_ = {.in_initialiser = token == "="};
        else if (token == "enum" || (token.kind == TokenKind::literal && previous == "extern"))
            place_.opens_scope = true;
        else if (token == "operator")
            read_operator(ahead);
        else if (token.kind == TokenKind::name && !place_.in_initialiser && ahead.next() != ">")
            names_.defined.emplace(token.text);
    }

    void read_operator(Lexer lexer) {
        std::string name = "operator";
        for (Lexeme token; (token = lexer.next()).kind == TokenKind::punctuation && token != "(";)
            name += token.text;
        names_.defined.insert(std::move(name));
    }

    std::map<std::string, bool, std::less<>> language_macros_; ///< Whether each is defined
    dialect::NamesInUse names_;
    dialect::NameSet macros_;
    dialect::NameSet tested_;
    std::vector<Branch> branches_;
    Place place_;
};

/// Makes `long` of `long long`, and 1L of 1LL. Nothing moves, so the compiler's columns stay right.
void shorten_long_long(std::string &text) {
    Lexer lexer(text, Lexer::Directives::as_tokens);
    for (Lexeme previous, token; (token = lexer.next()); previous = token) {
        const auto start = static_cast<std::size_t>(token.text.data() - text.data());
        const bool is_suffix = previous == "##" && token.text.find_first_not_of("ULul") == std::string_view::npos;
        if (token == "long" && previous == "long") {
            text.replace(start, 4, "    ");
        } else if (token.kind == TokenKind::number || is_suffix) {
            const std::size_t at = std::min(token.text.find("LL"), token.text.find("ll"));
            if (at != std::string_view::npos)
                text.replace(start, token.text.size(), std::string(token.text).erase(at, 1) + ' ');
        }
    }
}

struct BuiltinDigests {
    BuiltinDigests() {
        for (const Api api : apis())
            of_api.emplace(api, dialect::builtins_digest(dialect::of(api)));
    }

    std::map<Api, std::string> of_api;
};

} // namespace

support::Fields identity_with_builtins(Api api, const backend::CompilerTraits &traits) {
    support::Fields identity = traits.identity;
    if (!identity.empty())
        identity.push_back({"hotkern's portable built-ins", support::forever<BuiltinDigests>().of_api.at(api)});
    return identity;
}

void add_builtins(backend::CompileRequest &request, const Target &target) {
    const dialect::Dialect &language = dialect::of(target.api);
    const std::size_t prelude_size = language.prelude().size();

    NameReader reader(target.api);
    reader.read_code(std::string_view(request.preamble).substr(prelude_size));
    reader.read_code(request.main.text);
    for (const Header &header : request.headers)
        reader.read_code(header.text);
    for (const Define &define : request.defines)
        reader.read_define(define.name, define.value);
    for (const std::string &option : request.options)
        for (const std::string_view word : support::split(option, ' '))
            if (word.starts_with("-D"))
                reader.read_define(word.substr(2), word.substr(2));
    dialect::NamesInUse names = reader.take();
    names.is_incomplete = request.has_untracked_inputs || !request.include_folders.empty();
    dialect::DriverFaults faults;
    if (target.device != nullptr)
        language.add_faults(*target.device, faults);
    if (names.mentioned.contains("GROUP_SCRATCH_DECL")) {
        names.mentioned.emplace("hk_divergent");
        mark_divergent_calls(request.main.text, !faults.lacks_warps);
        for (Header &header : request.headers)
            mark_divergent_calls(header.text, !faults.lacks_warps);
    }
    request.preamble.insert(prelude_size, dialect::builtins_for(language, names, faults));

    if (!language.has_long_long()) {
        shorten_long_long(request.main.text);
        for (Header &header : request.headers)
            shorten_long_long(header.text);
        for (Define &define : request.defines)
            shorten_long_long(define.value);
    }
    if (target.device == nullptr)
        return;
    if (faults.reads_again)
        request.preamble.insert(prelude_size, language.volatile_local_memory(names.mentioned));
    const std::string_view rounding = language.rounding_option(*target.device);
    if (!rounding.empty() && !request.fast_math && !language.loosens_arithmetic(request.options))
        request.options.emplace_back(rounding);
}

} // namespace hotkern::runtime
