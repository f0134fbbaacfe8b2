#include "scanner/expander.hpp"

#include "scanner/limits.hpp"

#include <algorithm>
#include <utility>

namespace hotkern::scanner {

namespace {

struct ExpansionFailed {};

bool is_paste(const Token &token) {
    return token.is("##") || token.is("%:%:");
}

Token stringize(const Tokens &argument, bool after_space) {
    std::string text = "\"";
    for (const Token &token : argument) {
        if (token.after_space && &token != &argument.front())
            text += ' ';
        for (const char c : token.text) {
            if (token.kind == TokenKind::literal && (c == '"' || c == '\\'))
                text += '\\';
            text += c;
        }
    }
    return {TokenKind::literal, text + '"', after_space};
}

class Expander {
public:
    Expander(Scope &scope, std::size_t &budget) : scope_(scope), budget_(budget) {}

    Tokens run(Tokens tokens) {
        if (++depth_ > max_macro_depth)
            throw NestedTooDeep{};
        Input input;
        input.push_back({std::move(tokens)});
        Tokens output;
        while (peek(input) != nullptr) {
            Token token = take(input);
            if (token.kind != TokenKind::name || token.is_final || !replace(token, input))
                output.push_back(std::move(token));
        }
        --depth_;
        return output;
    }

private:
    /// Tokens still to be read. While they are a macro's replacement, that macro is not expanded.
    struct Pending {
        Tokens tokens;
        bool is_replacement = false;
        std::size_t next = 0;
    };
    using Input = std::vector<Pending>;

    void spend(std::size_t work) {
        if (work > budget_) {
            budget_ = 0;
            throw ExpansionFailed{};
        }
        budget_ -= work;
    }

    Token *peek(Input &input) {
        while (!input.empty() && input.back().next == input.back().tokens.size()) {
            if (input.back().is_replacement)
                active_.pop_back();
            input.pop_back();
        }
        return input.empty() ? nullptr : &input.back().tokens[input.back().next];
    }

    Token take(Input &input) {
        if (peek(input) == nullptr)
            throw ExpansionFailed{};
        spend(1);
        Token token = std::move(input.back().tokens[input.back().next++]);
        token.after_space |= std::exchange(owes_space_, false);
        if (token.kind == TokenKind::name)
            token.is_final |= std::find(active_.begin(), active_.end(), token.text) != active_.end();
        return token;
    }

    /// False if the name, perhaps changed, belongs in the output.
    bool replace(Token &name, Input &input) {
        if (name.is("defined") && scope_.defined({})) {
            Token operand = take(input);
            if (operand.is("(")) {
                operand = take(input);
                take(input);
            }
            name = scope_.defined(operand.text).value_or(name);
            return false;
        }
        const Macro *macro = scope_.resolve(name);
        if (macro == nullptr)
            return false;
        std::vector<Tokens> arguments;
        if (macro->is_function) {
            if (const Token *next = peek(input); next == nullptr || !next->is("("))
                return false;
            arguments = take_arguments(*macro, input);
        }
        Tokens replacement = substitute(*macro, arguments);
        if (!replacement.empty())
            replacement[0].after_space = false;
        owes_space_ = name.after_space;
        active_.push_back(name.text);
        if (active_.size() > max_macro_depth)
            throw NestedTooDeep{};
        input.push_back({std::move(replacement), true});
        return true;
    }

    std::vector<Tokens> take_arguments(const Macro &macro, Input &input) {
        take(input);
        std::vector<Tokens> arguments(1);
        std::size_t depth = 0;
        for (Token token = take(input); depth > 0 || !token.is(")"); token = take(input)) {
            if (token.is("("))
                ++depth;
            else if (token.is(")"))
                --depth;
            if (depth == 0 && token.is(",") && !(macro.is_variadic && arguments.size() == macro.parameters.size()))
                arguments.emplace_back();
            else
                arguments.back().push_back(std::move(token));
        }
        if (macro.is_variadic && arguments.size() + 1 == macro.parameters.size())
            arguments.emplace_back();
        if (macro.parameters.empty() && arguments[0].empty())
            arguments.pop_back();
        if (arguments.size() != macro.parameters.size())
            throw ExpansionFailed{};
        return arguments;
    }

    const Tokens *argument_for(const Token &token, const Macro &macro, const std::vector<Tokens> &arguments) {
        spend(1 + macro.parameters.size() / 16);
        const auto found = std::find(macro.parameters.begin(), macro.parameters.end(), token.text);
        return found == macro.parameters.end() ? nullptr : &arguments[found - macro.parameters.begin()];
    }

    Tokens substitute(const Macro &macro, const std::vector<Tokens> &arguments) {
        const Tokens &body = macro.body;
        Tokens result;
        bool left_is_empty = true;
        for (std::size_t at = 0; at < body.size(); ++at) {
            const bool pastes = is_paste(body[at]) && at + 1 < body.size();
            at += pastes ? 1 : 0;
            const Token &token = body[at];
            if (token.is("__VA_OPT__")) // not every device compiler has it
                throw ExpansionFailed{};
            const Tokens *argument = argument_for(token, macro, arguments);
            Tokens piece;
            if (macro.is_function && (token.is("#") || token.is("%:")) && at + 1 < body.size()) {
                const Tokens *operand = argument_for(body[++at], macro, arguments);
                if (operand == nullptr)
                    throw ExpansionFailed{};
                piece = {stringize(*operand, token.after_space)};
            } else if (argument == nullptr) {
                piece = {token};
            } else {
                piece = pastes || (at + 1 < body.size() && is_paste(body[at + 1])) ? *argument : run(*argument);
            }
            for (const Token &added : piece)
                spend(1 + added.text.size() / 16);
            if (!piece.empty())
                piece[0].after_space = token.after_space && !pastes;

            const bool follows_comma =
                pastes && !left_is_empty && result.back().is(",") && macro.is_variadic && argument == &arguments.back();
            if (follows_comma && piece.empty())
                result.pop_back();
            const bool joins = pastes && !left_is_empty && !piece.empty() && !follows_comma;
            left_is_empty = piece.empty() && (left_is_empty || !pastes || follows_comma);
            if (joins)
                paste(result.back(), piece[0]);
            result.insert(result.end(), piece.begin() + (joins ? 1 : 0), piece.end());
        }
        return result;
    }

    void paste(Token &left, const Token &right) {
        spend(left.text.size() / 16);
        Tokens joined = tokenize(left.text + right.text);
        if (joined.size() != 1 || left.kind == TokenKind::unknown || right.kind == TokenKind::unknown)
            throw ExpansionFailed{};
        joined[0].after_space = left.after_space;
        left = std::move(joined[0]);
        scope_.pasted(left);
    }

    Scope &scope_;
    std::size_t &budget_;
    std::vector<std::string> active_;
    std::size_t depth_ = 0;
    bool owes_space_ = false;
};

} // namespace

const Macro *ChoosingScope::resolve(Token &name) {
    const auto [entry, is_new] = index_.try_emplace(name.text, choices_.size());
    if (is_new)
        choices_.push_back({name.text, alternatives(name.text)});
    const Choice &choice = choices_[entry->second];
    const Directive *definition = choice.alternatives[choice.taken];
    return definition != nullptr ? table_.macro(*definition) : nullptr;
}

Premises ChoosingScope::premises() const {
    Premises premises;
    for (const Choice &choice : choices_)
        premises.push_back({choice.name, choice.alternatives[choice.taken]});
    return premises;
}

bool ChoosingScope::advance() {
    while (!choices_.empty() && ++choices_.back().taken == choices_.back().alternatives.size()) {
        index_.erase(choices_.back().name);
        choices_.pop_back();
    }
    return !choices_.empty();
}

std::optional<Tokens> expand(Tokens tokens, Scope &scope, std::size_t &budget) {
    try {
        return Expander(scope, budget).run(std::move(tokens));
    } catch (const ExpansionFailed &) {
        return std::nullopt;
    }
}

} // namespace hotkern::scanner
