#pragma once

#include "scanner/outline.hpp"
#include "scanner/tokens.hpp"

#include <deque>
#include <optional>
#include <unordered_map>

namespace hotkern::scanner {

/// Three-valued logic: some macros are known only to the device's compiler.
enum class Truth : unsigned char { no, maybe, yes };

inline Truth negate(Truth truth) {
    return truth == Truth::maybe ? truth : truth == Truth::no ? Truth::yes : Truth::no;
}

struct Macro {
    bool is_function = false;
    bool is_variadic = false; ///< The last parameter takes the remaining arguments.
    std::vector<std::string> parameters;
    Tokens body;
};

/// Reads what follows `#define`. Empty if it is malformed.
std::optional<Macro> parse_macro(std::string_view definition);

/// All that a name may mean at one point of a program.
struct Meanings {
    std::vector<const Directive *> definitions; ///< A define that the request gives has line 0.
    bool may_be_undefined = false;
    bool may_be_foreign = false; ///< The compiler may define it.

    bool operator==(const Meanings &) const = default;

    Truth is_defined() const {
        if (!may_be_undefined)
            return Truth::yes;
        return definitions.empty() && !may_be_foreign ? Truth::no : Truth::maybe;
    }
};

/// The macros during a walk. It keeps pointers to the directives that it is given.
class MacroTable {
public:
    /// If `guesses`, a name that nobody has defined is undefined, unless compilers are known to use its like.
    explicit MacroTable(bool guesses) : guesses_(guesses) {}

    /// A define from the request: `name` may have parameters.
    void predefine(std::string_view name, std::string_view value);
    void preundefine(std::string_view name);

    /// A directive that is only perhaps reached adds a meaning; one that is surely reached replaces them all.
    void apply(const Directive &directive, Truth reached);

    /// Takes an include guard that nothing has touched to be undefined, whatever its name.
    void assume_undefined(std::string_view name);

    const Meanings &meanings(std::string_view name);

    /// Whether any directive or define has named it.
    bool has_entry(std::string_view name) const { return names_.contains(name); }

    /// Null if it is malformed.
    const Macro *macro(const Directive &definition);

    /// Grows with every change.
    std::size_t version() const { return version_; }

    /// Some answer has rested on a guess.
    bool has_guessed() const { return has_guessed_; }

private:
    const Meanings &untouched(std::string_view name) const;
    Meanings &entry(std::string_view name);
    void change(std::string_view name, const Meanings &next, Truth reached);
    void preset(DirectiveKind kind, std::string operand);

    bool guesses_;
    bool has_guessed_ = false;
    std::size_t version_ = 0;
    std::unordered_map<std::string_view, Meanings> names_;
    std::unordered_map<std::string_view, std::vector<Meanings>> pushed_;
    std::unordered_map<const Directive *, std::optional<Macro>> parsed_;
    std::deque<Directive> presets_;
};

} // namespace hotkern::scanner
