#pragma once

#include "scanner/macros.hpp"

namespace hotkern::scanner {

/// Tells an expansion what names mean.
class Scope {
public:
    virtual ~Scope() = default;

    /// The macro that the name stands for, or null. It may instead turn the token into an unknown one.
    virtual const Macro *resolve(Token &name) = 0;

    /// The value of `defined name`. Empty where `defined` is no operator.
    virtual std::optional<Token> defined(std::string_view) { return std::nullopt; }

    /// Is told of each token that ## makes.
    virtual void pasted(const Token &) {}
};

/// What one macro was taken to mean: a definition, or null for none.
struct Premise {
    std::string macro;
    const Directive *definition = nullptr;

    bool operator==(const Premise &) const = default;
};

using Premises = std::vector<Premise>;

/// Tries each combination of meanings for the macros that an expansion meets, like an odometer.
class ChoosingScope : public Scope {
public:
    explicit ChoosingScope(MacroTable &macros) : table_(macros) {}

    const Macro *resolve(Token &name) final;

    /// The combination that the last expansion used.
    Premises premises() const;

    /// Moves on to the next combination. False if there is none.
    bool advance();

private:
    struct Choice {
        std::string name;
        std::vector<const Directive *> alternatives;
        std::size_t taken = 0;
    };

    /// The definitions that the name may have, with null for none. Never empty.
    virtual std::vector<const Directive *> alternatives(const std::string &name) = 0;

    MacroTable &table_;
    std::vector<Choice> choices_;
    std::unordered_map<std::string, std::size_t> index_;
};

/// Macros or parentheses are nested past the limit.
struct NestedTooDeep {};

/// Expands macros as the C preprocessor does. The work is taken from `budget`. Empty if that runs out, or if a call
/// is malformed. Throws NestedTooDeep.
std::optional<Tokens> expand(Tokens tokens, Scope &scope, std::size_t &budget);

} // namespace hotkern::scanner
