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
};

/// Macros or parentheses are nested past the limit.
struct NestedTooDeep {};

/// Expands macros as the C preprocessor does. The work is taken from `budget`. Empty if that runs out, or if a call
/// is malformed. Throws NestedTooDeep.
std::optional<Tokens> expand(Tokens tokens, Scope &scope, std::size_t &budget);

} // namespace hotkern::scanner
