#pragma once

#include "scanner/source_text.hpp"

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace hotkern::scanner {

enum class DirectiveKind : unsigned char {
    if_,
    elif,
    else_,
    endif,
    define,
    undef,
    push_macro,
    pop_macro,
    once,
    include,
    include_next,
    import,
    embed,
};

struct Directive {
    DirectiveKind kind;
    std::uint32_t line;
    std::uint32_t begin; ///< Of the "#" in the text.
    std::uint32_t end;   ///< Of the final newline.
    /// What follows the keyword, without splices and comments. `#ifdef X` and its kin read as `defined X`, and
    /// push_macro and pop_macro have the bare name.
    std::string operand;

    bool is_include() const { return kind >= DirectiveKind::include && kind <= DirectiveKind::import; }
    bool is_condition() const { return kind == DirectiveKind::if_ || kind == DirectiveKind::elif; }
    bool changes_macro() const { return kind >= DirectiveKind::define && kind <= DirectiveKind::pop_macro; }

    /// The macro that it changes.
    std::string_view macro() const;
};

/// All of a text that bears on what a compile reads.
struct Outline {
    std::vector<Directive> directives;
    std::string guard;       ///< The macro of an include guard around all the directives.
    std::string clock_macro; ///< __TIME__ or one of its kin, if the code has any.
    /// Macros that it may push or pop through _Pragma. An empty name stands for any.
    std::vector<std::string> pragma_macros;
    std::string_view ambiguity; ///< What in it makes compilers disagree on where its directives are.
    /// The line of a `//` comment whose backslash follows a non-ASCII byte and swallows code; else 0.
    std::uint32_t swallowing_comment = 0;
    /// It is outlined as C++. Whether C, with no raw strings or digit separators, would give another outline.
    bool differs_in_c = false;
};

/// `text` must end in a newline and hold no zero byte.
Outline make_outline(const std::string &text);

/// Made once for each text.
const Outline &outline_of(const Text &text);

} // namespace hotkern::scanner
