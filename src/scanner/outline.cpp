#include "scanner/outline.hpp"

#include "scanner/tokens.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace hotkern::scanner {

namespace {

/// A text with its backslash-newlines taken out, and the way back to its own offsets.
class SplicedText {
public:
    explicit SplicedText(const std::string &text) : original_(text) {
        std::size_t copied = 0;
        for (std::size_t at = text.find('\\'); at != std::string::npos; at = text.find('\\', at + 1)) {
            const std::size_t end = text.find_first_not_of(" \t\f\v", at + 1);
            if (end == std::string::npos || text[end] != '\n' || end + 1 == text.size())
                continue;
            joined_.append(text, copied, at - copied);
            copied = end + 1;
            may_hide_directive_ |= end > at + 1 && text[text.find_first_not_of(" \t\f\v", copied)] == '#';
            splices_.push_back({joined_.size(), copied - joined_.size()});
            if (at > 0 && static_cast<unsigned char>(text[at - 1]) >= 0x80)
                after_non_ascii_.push_back(splices_.back());
        }
        if (copied > 0)
            joined_.append(text, copied);
    }

    const std::string &text() const { return splices_.empty() ? original_ : joined_; }

    /// Clang allows spaces between a splice's backslash and newline, and NVRTC does not.
    bool may_hide_directive() const { return may_hide_directive_; }

    /// The line of the first splice within these offsets that follows a non-ASCII byte and brings in more than space
    /// or another `//` comment; 0 if there is none.
    std::uint32_t line_of_swallowing_splice(std::size_t begin, std::size_t end) const {
        auto splice = std::partition_point(after_non_ascii_.begin(), after_non_ascii_.end(),
                                           [&](const Splice &each) { return each.offset < begin; });
        for (; splice != after_non_ascii_.end() && splice->offset < end; ++splice)
            if (const std::size_t next = joined_.find_first_not_of(" \t\f\v", splice->offset);
                next < end && joined_.compare(next, 2, "//") != 0)
                return std::count(original_.data(), original_.data() + splice->offset + splice->shift, '\n');
        return 0;
    }

    /// Offsets must be asked for in order.
    std::uint32_t original_offset(std::size_t offset) {
        for (; next_ < splices_.size() && splices_[next_].offset <= offset; ++next_)
            shift_ = splices_[next_].shift;
        return static_cast<std::uint32_t>(offset + shift_);
    }

    /// Likewise in order.
    std::uint32_t line_of(std::size_t original) {
        for (; (counted_ = original_.find('\n', counted_)) < original; ++counted_)
            ++line_;
        return line_;
    }

private:
    struct Splice {
        std::size_t offset;
        std::size_t shift;
    };

    const std::string &original_;
    std::string joined_;
    std::vector<Splice> splices_;
    std::vector<Splice> after_non_ascii_;
    std::size_t next_ = 0;
    std::size_t shift_ = 0;
    std::size_t counted_ = 0;
    std::uint32_t line_ = 1;
    bool may_hide_directive_ = false;
};

struct Keyword {
    std::string_view spelling;
    DirectiveKind kind;
    std::string_view operand_prefix = {};
};

constexpr Keyword directive_keywords[] = {
    {"define", DirectiveKind::define},
    {"if", DirectiveKind::if_},
    {"ifdef", DirectiveKind::if_, "defined "},
    {"ifndef", DirectiveKind::if_, "!defined "},
    {"elif", DirectiveKind::elif},
    // NVRTC passes over these two, so they get a condition that is never surely true.
    {"elifdef", DirectiveKind::elif, "defined __elifdef && defined "},
    {"elifndef", DirectiveKind::elif, "defined __elifdef && !defined "},
    {"else", DirectiveKind::else_},
    {"endif", DirectiveKind::endif},
    {"undef", DirectiveKind::undef},
    {"include", DirectiveKind::include},
    {"include_next", DirectiveKind::include_next},
    {"import", DirectiveKind::import},
    {"embed", DirectiveKind::embed},
};

/// The operands of push_macro and pop_macro wherever they stand but in a plain #pragma.
std::vector<std::string> find_pragma_macros(std::string_view text) {
    std::vector<std::string> names;
    for (const std::string_view word : {"push_macro", "pop_macro"}) {
        for (std::size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
            const std::string_view before = text.substr(0, text.substr(0, at).find_last_not_of(" \t") + 1);
            const std::size_t name = text.find_first_not_of(" \t(\\\"", at + word.size());
            const std::string_view opening = text.substr(at, name - at);
            if (!before.ends_with("pragma") && support::contains(opening, "("))
                names.emplace_back(opening.ends_with('"') ? leading_name(text.substr(name)) : "");
        }
    }
    return names;
}

/// Jumps from one character that could start a comment, a literal or a directive to the next.
class Outliner {
public:
    enum class Literals { of_cpp, of_c };

    Outliner(const std::string &text, Literals literals)
        : spliced_(text), text_(spliced_.text()), literals_(literals),
          reads_names_(mentions(text_, "__TIME") || mentions(text_, "__DATE__") || mentions(text_, "_Pragma")) {}

    Outline run() {
        if (mentions(text_, "?\?=") || mentions(text_, "?\?/\n"))
            outline_.ambiguity = "trigraphs";
        else if (spliced_.may_hide_directive())
            outline_.ambiguity = "a space after a backslash, on the line above a directive";
        if (mentions(text_, "_macro"))
            outline_.pragma_macros = find_pragma_macros(text_);
        bool line_is_empty = true;
        while (at_ < text_.size()) {
            const std::string_view code = take_code("/\"'#%");
            const std::size_t last = code.find_last_not_of(" \t\f\v");
            if (last != std::string_view::npos)
                line_is_empty = code[last] == '\n';
            if (at_ == text_.size() || skip_comment())
                continue;
            if (line_is_empty && (text_[at_] == '#' || rest().starts_with("%:")))
                read_directive();
            else
                take_literal_or_character();
            line_is_empty = false;
        }
        return std::move(outline_);
    }

    bool met_literal_of_cpp() const { return met_literal_of_cpp_; }

private:
    std::string_view rest() const { return text_.substr(at_); }

    std::string_view take_code(const char *stops) {
        const std::string_view code = text_.substr(at_, std::strcspn(text_.data() + at_, stops));
        at_ += code.size();
        if (reads_names_)
            find_special_names(code);
        return code;
    }

    void find_special_names(std::string_view code) {
        for (std::size_t at = 0; at < code.size(); ++at) {
            const std::string_view name = leading_name(code.substr(at));
            at += name.size();
            if (name == "__TIME__" || name == "__DATE__" || name == "__TIMESTAMP__")
                outline_.clock_macro = name;
            else if (name == "_Pragma" && !in_directive_ && rest().starts_with("\"once\""))
                add(DirectiveKind::once, at_, {});
        }
    }

    std::string_view take_literal_or_character() {
        const std::size_t begin = at_;
        if (text_[begin] != '"' && text_[begin] != '\'') {
            ++at_;
        } else if (literals_ == Literals::of_c) {
            at_ = end_of_c_literal(text_, begin);
        } else {
            at_ = end_of_literal(text_, begin);
            met_literal_of_cpp_ = met_literal_of_cpp_ || at_ != end_of_c_literal(text_, begin);
        }
        return text_.substr(begin, at_ - begin);
    }

    bool skip_comment() {
        const std::size_t begin = std::exchange(at_, end_of_comment(text_, at_));
        if (at_ > begin && text_[begin + 1] == '/' && outline_.swallowing_comment == 0)
            outline_.swallowing_comment = spliced_.line_of_swallowing_splice(begin, at_);
        return at_ > begin;
    }

    void skip_blanks() {
        do
            at_ += std::strspn(text_.data() + at_, " \t\f\v");
        while (skip_comment());
    }

    /// A header's name has no comments and no escapes.
    std::string_view take_header_name() {
        const char open = text_.data()[at_];
        if (open != '<' && open != '"')
            return {};
        const std::size_t end = text_.find_first_of(open == '<' ? ">\n" : "\"\n", at_ + 1);
        if (text_[end] == '\n')
            return {};
        const std::size_t begin = std::exchange(at_, end + 1);
        return text_.substr(begin, at_ - begin);
    }

    void take_rest_of_line(std::string &line) {
        for (line += take_code("/\"'\n"); at_ < text_.size() && text_[at_] != '\n'; line += take_code("/\"'\n"))
            line += skip_comment() ? " " : take_literal_or_character();
        line.resize(line.find_last_not_of(" \t\f\v") + 1);
    }

    void read_directive() {
        const std::size_t begin = at_;
        at_ += text_[at_] == '#' ? 1 : 2;
        skip_blanks();
        const std::string_view word = leading_name(rest());
        at_ += word.size();
        skip_blanks();
        const Keyword *keyword = std::find_if(std::begin(directive_keywords), std::end(directive_keywords),
                                              [&](const Keyword &known) { return known.spelling == word; });
        const bool is_known = keyword != std::end(directive_keywords);
        std::string operand;
        if (is_known)
            operand = keyword->kind >= DirectiveKind::include ? take_header_name() : keyword->operand_prefix;
        in_directive_ = true;
        take_rest_of_line(operand);
        in_directive_ = false;
        if (is_known)
            add(keyword->kind, begin, std::move(operand));
        else if (word == "pragma")
            read_pragma(begin, operand);
    }

    void read_pragma(std::size_t begin, std::string_view operand) {
        const std::string_view word = leading_name(operand);
        if (word == "once")
            add(DirectiveKind::once, begin, {});
        else if (const std::size_t quote = operand.find('"');
                 (word == "push_macro" || word == "pop_macro") && quote != std::string_view::npos)
            add(word == "push_macro" ? DirectiveKind::push_macro : DirectiveKind::pop_macro, begin,
                std::string(leading_name(operand.substr(quote + 1))));
    }

    void add(DirectiveKind kind, std::size_t begin, std::string operand) {
        const std::uint32_t first = spliced_.original_offset(begin);
        const std::uint32_t line = spliced_.line_of(first);
        const std::uint32_t end = spliced_.original_offset(std::min(at_, text_.size() - 1));
        outline_.directives.push_back({kind, line, first, end, std::move(operand)});
    }

    SplicedText spliced_;
    std::string_view text_; // of a std::string, so a zero follows it
    Literals literals_;
    bool met_literal_of_cpp_ = false;
    bool reads_names_;
    bool in_directive_ = false;
    std::size_t at_ = 0;
    Outline outline_;
};

bool are_alike(const Outline &one, const Outline &other) {
    const auto same_extent = [](const Directive &a, const Directive &b) {
        return a.begin == b.begin && a.end == b.end;
    };
    return one.clock_macro == other.clock_macro &&
           std::equal(one.directives.begin(), one.directives.end(), other.directives.begin(), other.directives.end(),
                      same_extent);
}

std::string find_guard(const std::vector<Directive> &directives) {
    if (directives.size() < 3 || directives[0].kind != DirectiveKind::if_)
        return {};
    Tokens tokens = tokenize(directives[0].operand);
    std::erase_if(tokens, [](const Token &token) { return token.is("(") || token.is(")"); });
    if (tokens.size() != 3 || !tokens[0].is("!") || !tokens[1].is("defined"))
        return {};
    bool is_defined = false;
    std::size_t depth = 0;
    for (const Directive &directive : directives) {
        if (directive.kind == DirectiveKind::if_)
            ++depth;
        else if (directive.kind == DirectiveKind::endif && --depth == 0)
            return is_defined && &directive == &directives.back() ? tokens[2].text : "";
        else if (depth == 1 && (directive.kind == DirectiveKind::elif || directive.kind == DirectiveKind::else_))
            break;
        else if (depth == 1 && directive.kind == DirectiveKind::define)
            is_defined |= directive.macro() == tokens[2].text;
    }
    return {};
}

} // namespace

std::string_view Directive::macro() const {
    return leading_name(operand);
}

Outline make_outline(const std::string &text) {
    Outliner outliner(text, Outliner::Literals::of_cpp);
    Outline outline = outliner.run();
    outline.differs_in_c =
        outliner.met_literal_of_cpp() && !are_alike(outline, Outliner(text, Outliner::Literals::of_c).run());
    outline.guard = find_guard(outline.directives);
    return outline;
}

const Outline &outline_of(const Text &text) {
    std::call_once(text.outlined, [&] { text.outline = std::make_shared<Outline>(make_outline(text.bytes)); });
    return *text.outline;
}

} // namespace hotkern::scanner
