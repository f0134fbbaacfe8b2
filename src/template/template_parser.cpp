#include "support/text.hpp"
#include "template/expression_parser.hpp"
#include "template/render.hpp"

#include <algorithm>

namespace hotkern::templates {

namespace {

constexpr std::size_t nowhere = std::string_view::npos;

/// Whether only blanks stand between the line's start and `at`.
bool starts_line(std::string_view text, std::size_t at) {
    while (at > 0 && (text[at - 1] == ' ' || text[at - 1] == '\t'))
        --at;
    return at == 0 || text[at - 1] == '\n';
}

/// Whether the `##` at `at` starts a continued line of a C macro, after a name. It is then C's operator, and no
/// comment.
bool pastes_tokens(std::string_view text, std::size_t at) {
    if (!starts_line(text, at))
        return false;
    const auto line_before = [&](std::size_t end) {
        const std::size_t start = text.substr(0, end).rfind('\n') + 1;
        return text.substr(start, end - start);
    };
    const std::size_t own = at - line_before(at).size();
    // The bound keeps a long run of such lines from taking quadratic time.
    constexpr std::size_t longest_macro = 1 << 14;
    for (std::size_t start = own; start != 0 && own - start < longest_macro;) {
        const std::string_view whole = line_before(start - 1);
        std::string_view line = support::trim(whole);
        if (!line.ends_with('\\'))
            return false;
        line = support::trim(line.substr(0, line.size() - 1));
        if (start == own && (line.empty() || !support::is_identifier_character(line.back())))
            return false;
        if (line.starts_with('#') && !line.starts_with("##"))
            return support::trim(line.substr(1)).starts_with("define");
        start -= whole.size() + 1;
    }
    return false;
}

/// The first of `${`, `<%`, `</%`, a backslash at a line's end, and `%` or `##` at a line's start.
class MarkFinder {
public:
    explicit MarkFinder(std::string_view text) : text_(text) {
        for (std::size_t i = 0; i < keys.size(); ++i)
            next_[i] = text.find(keys[i]);
    }

    /// `from` never goes back, so each character is looked at once for each key, and by memchr.
    std::size_t find(std::size_t from) {
        for (std::size_t search = from;;) {
            for (std::size_t i = 0; i < keys.size(); ++i)
                if (next_[i] < search)
                    next_[i] = text_.find(keys[i], search);
            const std::size_t at = *std::min_element(std::begin(next_), std::end(next_));
            if (at == nowhere)
                return nowhere;
            const std::string_view before = text_.substr(from, at - from);
            const std::string_view rest = text_.substr(at);
            if (rest[0] == '%' && (before.ends_with('<') || before.ends_with("</")))
                return at - (before.ends_with('<') ? 1 : 2);
            if (rest.starts_with("${") || rest.starts_with("\\\n") || rest.starts_with("\\\r\n") ||
                ((rest[0] == '%' || (rest.starts_with("##") && !pastes_tokens(text_, at))) && starts_line(text_, at)))
                return at;
            search = at + 1;
        }
    }

private:
    static constexpr std::string_view keys = "$%#\\";

    std::string_view text_;
    std::size_t next_[keys.size()];
};

class TemplateParser {
public:
    explicit TemplateParser(Syntax &syntax)
        : syntax_(syntax), document_(*syntax.document), text_(*document_.text), marks_(text_) {}

    void parse() {
        syntax_.body = block();
        if (!closer_.word.empty())
            refuse(closer_.offset, fmt::format("'{}' has nothing to close or continue here", closer_.word));
    }

private:
    /// What ended a block: a control line's word, or a closing tag. Empty for the end of the text.
    struct Closer {
        std::string_view word;
        std::size_t offset = 0;
        std::size_t rest = 0; ///< The remainder of a control line
        std::size_t end = 0;
    };

    [[noreturn]] void refuse(std::size_t offset, std::string_view message) const {
        throw PlacedError(error_at(document_, offset, message));
    }

    void add_text(ChildList &statements, std::size_t begin, std::size_t end) {
        if (begin < end)
            statements.add(add_node(syntax_, Form::text, begin, {}, text_.substr(begin, end - begin)));
    }

    NodeId block() {
        if (depth_++ > max_nesting)
            refuse(at_ - 1, fmt::format("blocks are nested more than {} deep, which is the limit", max_nesting));
        ChildList statements(syntax_, add_node(syntax_, Form::block, at_));
        while (statement(statements)) {
        }
        --depth_;
        return statements.parent();
    }

    /// Adds the text up to the next mark, and what the mark starts. False at the block's end.
    bool statement(ChildList &statements) {
        const std::size_t mark = std::min(marks_.find(at_), text_.size());
        const std::string_view rest = text_.substr(mark);
        std::size_t text_end = mark;
        if (rest.starts_with("##") || (rest.starts_with('%') && !rest.starts_with("%%")))
            while (text_end > at_ && text_[text_end - 1] != '\n')
                --text_end;
        add_text(statements, at_, text_end);
        at_ = mark;
        if (rest.empty()) {
            closer_ = {};
            return false;
        }
        if (rest.starts_with("%%")) {
            add_text(statements, mark, mark + 1);
            at_ += 2;
        } else if (rest[0] == '%') {
            return control_line(statements);
        } else if (rest[0] == '<') {
            return tag(statements);
        } else if (rest[0] == '$') {
            statements.add(print());
        } else {
            at_ = std::min((rest[0] == '#' ? logical_line_end() : text_.find('\n', at_)) + 1, text_.size());
        }
        return true;
    }

    std::size_t logical_line_end() const {
        std::size_t end = text_.find('\n', at_);
        while (end != nowhere && text_[end - 1] == '\\')
            end = text_.find('\n', end + 1);
        return std::min(end, text_.size());
    }

    NodeId print() {
        const std::size_t offset = at_;
        Lexer lexer(document_, offset + 2, text_.size(), false);
        const NodeId value = ExpressionParser(syntax_, lexer).printed();
        if (!lexer.is("}")) {
            if (support::contains(text_.substr(offset, lexer.token().offset - offset), "\n"))
                refuse(offset, "this '${' has no '}' after its expression");
            lexer.refuse_token("'}'");
        }
        at_ = lexer.token_end();
        return add_node(syntax_, Form::print, offset, {value});
    }

    bool control_line(ChildList &statements) {
        const std::size_t offset = at_;
        const std::size_t end = logical_line_end();
        at_ = std::min(end + 1, text_.size());
        Lexer lexer(document_, offset + 1, end, false);
        const std::string_view word = lexer.token().text;
        if (word == "elif" || word == "else" || word == "endif" || word == "endfor") {
            closer_ = {word, offset, lexer.token_end(), end};
            return false;
        }
        if (!lexer.accept("for") && !lexer.accept("if"))
            refuse(offset, "a line that starts with % must be for, endfor, if, elif, else or endif; "
                           "write %% for a plain % here");
        statements.add(word == "for" ? loop(lexer, offset) : branch(lexer, offset));
        return true;
    }

    static void end_line(Lexer &lexer, bool with_colon) {
        if (with_colon)
            lexer.expect(":");
        if (lexer.token().kind != Token::end)
            lexer.refuse_token("the end of the line");
    }

    Lexer closer_rest() const { return {document_, closer_.rest, closer_.end, false}; }

    void require_closer(std::string_view wanted, std::size_t opened_at) {
        if (closer_.word.empty())
            refuse(opened_at, fmt::format("this block has no '{}{}'", wanted[0] == '<' ? "" : "% ", wanted));
        if (closer_.word != wanted)
            refuse(closer_.offset, fmt::format("expected '{}', not '{}'", wanted, closer_.word));
        Lexer rest = closer_rest();
        end_line(rest, false);
    }

    NodeId loop(Lexer &lexer, std::size_t offset) {
        ExpressionParser parser(syntax_, lexer);
        const NodeId target = parser.targets();
        lexer.expect("in");
        const NodeId iterable = parser.expressions();
        end_line(lexer, true);
        const NodeId body = block();
        require_closer("endfor", offset);
        return add_node(syntax_, Form::loop, offset, {target, iterable, body});
    }

    NodeId branch(Lexer lexer, std::size_t offset) {
        ChildList arms(syntax_, add_node(syntax_, Form::branch, offset));
        do {
            arms.add(ExpressionParser(syntax_, lexer).expressions());
            end_line(lexer, true);
            arms.add(block());
            lexer = closer_rest();
        } while (closer_.word == "elif");
        if (closer_.word == "else") {
            end_line(lexer, true);
            arms.add(block());
        }
        require_closer("endif", offset);
        return arms.parent();
    }

    bool skip(std::string_view wanted) {
        const bool found = text_.substr(at_).starts_with(wanted);
        at_ += found ? wanted.size() : 0;
        return found;
    }

    /// Moves past `closer`, and gives its offset.
    std::size_t skip_past(std::string_view closer, std::size_t opened_at) {
        const std::size_t found = text_.find(closer, at_);
        if (found == nowhere)
            refuse(opened_at, fmt::format("this has no closing {}", closer));
        at_ = found + closer.size();
        return found;
    }

    bool tag(ChildList &statements) {
        const std::size_t offset = at_;
        if (skip("</%def>")) {
            closer_ = {"</%def>", offset, at_, at_};
            return false;
        }
        if (skip("<%doc>")) {
            skip_past("</%doc>", offset);
        } else if (skip("<%text>")) {
            const std::size_t begin = at_;
            add_text(statements, begin, skip_past("</%text>", offset));
        } else if (skip("<%def ")) {
            definition(offset);
        } else if (skip("<%page ")) {
            page(offset);
        } else if (skip("<% ") || skip("<%\n") || skip("<%\r") || skip("<%\t")) {
            assignments(statements);
        } else {
            refuse(offset, "this tag is not supported; there are <% name = value %>, <%def name=\"f(x)\">, "
                           "<%page args=\"x\"/>, <%text> and <%doc>");
        }
        return true;
    }

    /// Reads a tag's one attribute and its end, and gives a lexer for the attribute's value.
    Lexer tag_attribute(std::string_view name, std::string_view tag_end, std::size_t offset) {
        if (depth_ > 1)
            refuse(offset, "this tag must stand outside loops, conditions and other tags");
        const auto next_is = [&](std::string_view wanted) {
            at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size());
            return skip(wanted);
        };
        if (next_is(name) && next_is("=") && (next_is("\"") || next_is("'"))) {
            const std::size_t begin = at_;
            const std::size_t end = skip_past(text_.substr(at_ - 1, 1), offset);
            if (next_is(tag_end))
                return {document_, begin, end, false};
        }
        refuse(offset, fmt::format("this tag takes {}=\"...\" alone, and ends with {}", name, tag_end));
    }

    void definition(std::size_t offset) {
        Lexer lexer = tag_attribute("name", ">", offset);
        ExpressionParser parser(syntax_, lexer);
        const std::string_view name = parser.identifier();
        lexer.expect("(");
        const NodeId parameters = parser.parameters();
        lexer.expect(")");
        end_line(lexer, false);
        const NodeId body = block();
        require_closer("</%def>", offset);
        syntax_.definitions.push_back(add_node(syntax_, Form::definition, offset, {parameters, body}, name));
    }

    void page(std::size_t offset) {
        if (syntax_.parameters != 0)
            refuse(offset, "a template has only one <%page>");
        Lexer lexer = tag_attribute("args", "/>", offset);
        syntax_.parameters = ExpressionParser(syntax_, lexer).parameters();
        end_line(lexer, false);
    }

    void assignments(ChildList &statements) {
        Lexer lexer(document_, at_, text_.size(), true);
        while (!lexer.is("%>")) {
            if (lexer.accept("\n") || lexer.accept(";"))
                continue;
            statements.add(assignment(lexer));
            if (!lexer.is("\n") && !lexer.is(";") && !lexer.is("%>"))
                lexer.refuse_token("the end of the line or '%>'");
        }
        at_ = lexer.token_end();
    }

    NodeId assignment(Lexer &lexer) {
        constexpr std::string_view wanted = "an assignment such as 'n = 2' (other Python statements are not supported)";
        const std::size_t offset = lexer.token().offset;
        for (const std::string_view word : {"if", "for", "while", "def", "import", "from", "return", "break", ""})
            if (lexer.is(word))
                lexer.refuse_token(word.empty() ? "'%>'" : wanted);
        ExpressionParser parser(syntax_, lexer);
        const NodeId target = parser.targets();
        if (lexer.accept("="))
            return add_node(syntax_, Form::assign, offset, {target, parser.expressions()});

        const std::string_view symbol = lexer.token().text;
        const auto *const last = operator_spellings + static_cast<int>(Operator::power) + 1;
        const auto *const found = std::find(operator_spellings + 1, last, symbol.substr(0, symbol.size() - 1));
        if (found == last || !symbol.ends_with('=') || syntax_.nodes[target].form != Form::name)
            lexer.refuse_token(wanted);
        lexer.take();
        const NodeId old = add_node(syntax_, Form::name, offset, {}, syntax_.nodes[target].word);
        const NodeId operand = parser.expressions();
        syntax_.nodes[operand].link = static_cast<Operator>(found - operator_spellings);
        return add_node(syntax_, Form::assign, offset,
                        {target, add_node(syntax_, Form::chain, offset, {old, operand})});
    }

    Syntax &syntax_;
    const Document &document_;
    std::string_view text_;
    MarkFinder marks_;
    std::size_t at_ = 0;
    unsigned depth_ = 0;
    Closer closer_;
};

} // namespace

bool has_template_syntax(std::string_view text) {
    return MarkFinder(text).find(0) != nowhere;
}

Syntax parse(Document document) {
    Syntax syntax{std::make_shared<const Document>(std::move(document))};
    syntax.nodes.reserve(128);
    syntax.nodes.emplace_back();
    TemplateParser(syntax).parse();
    return syntax;
}

} // namespace hotkern::templates
