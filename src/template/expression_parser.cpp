#include "template/expression_parser.hpp"

#include <algorithm>

namespace hotkern::templates {

namespace {

bool is_python_keyword(std::string_view word) {
    constexpr std::string_view keywords[] = {"and",  "or",   "not",    "if",    "else", "elif",     "for",   "in",
                                             "is",   "None", "True",   "False", "def",  "lambda",   "while", "import",
                                             "from", "pass", "return", "break", "del",  "continue", "class"};
    return std::find(std::begin(keywords), std::end(keywords), word) != std::end(keywords);
}

Operator operator_between(const Lexer &lexer, Operator first, Operator last) {
    if (lexer.token().kind == Token::symbol)
        for (auto op = static_cast<int>(first); op <= static_cast<int>(last); ++op)
            if (lexer.is(operator_spellings[op]))
                return static_cast<Operator>(op);
    return Operator::none;
}

int precedence(Operator op) {
    constexpr int levels[] = {0, 1, 2, 3, 4, 4, 5, 5, 6, 6, 6, 6};
    return levels[static_cast<int>(op)];
}

} // namespace

NodeId add_node(Syntax &syntax, Form form, std::size_t offset, std::initializer_list<NodeId> children,
                std::string_view word) {
    const auto id = static_cast<NodeId>(syntax.nodes.size());
    syntax.nodes.push_back({form, Operator::none, static_cast<std::uint32_t>(offset), 0, 0, word});
    ChildList list(syntax, id);
    for (const NodeId child : children)
        list.add(child);
    return id;
}

void ExpressionParser::deepen() {
    if (++depth_ > max_nesting)
        lexer_.refuse(lexer_.token().offset,
                      fmt::format("this expression is nested more than {} deep, which is the limit", max_nesting));
}

NodeId ExpressionParser::constant(Value value, std::size_t offset) {
    const NodeId id = add_node(syntax_, Form::constant, offset);
    syntax_.nodes[id].first = static_cast<NodeId>(syntax_.constants.size());
    syntax_.constants.push_back(std::move(value));
    return id;
}

NodeId ExpressionParser::linked(Operator link, NodeId node) {
    syntax_.nodes[node].link = link;
    return node;
}

std::string_view ExpressionParser::identifier() {
    if (lexer_.token().kind != Token::name || is_python_keyword(lexer_.token().text))
        lexer_.refuse_token("a name");
    return lexer_.take().text;
}

bool ExpressionParser::at_list_end() const {
    return lexer_.token().kind == Token::end || lexer_.token().kind == Token::newline || lexer_.is(")") ||
           lexer_.is("]") || lexer_.is("}") || lexer_.is(":") || lexer_.is("%>");
}

NodeId ExpressionParser::printed() {
    is_printed_ = true;
    return expressions();
}

NodeId ExpressionParser::expressions() {
    const std::size_t offset = lexer_.token().offset;
    const NodeId first = expression();
    if (!lexer_.is(","))
        return first;
    ChildList list(syntax_, add_node(syntax_, Form::tuple, offset));
    list.add(first);
    while (lexer_.accept(",") && !at_list_end())
        list.add(expression());
    return list.parent();
}

NodeId ExpressionParser::targets() {
    const std::size_t offset = lexer_.token().offset;
    const auto target = [&] {
        if (!lexer_.is("(") && !lexer_.is("["))
            return add_node(syntax_, Form::name, offset, {}, identifier());
        deepen();
        const char *const closer = lexer_.take().text == "(" ? ")" : "]";
        const NodeId inner = targets();
        lexer_.expect(closer);
        --depth_;
        return inner;
    };
    const NodeId first = target();
    if (!lexer_.is(","))
        return first;
    ChildList list(syntax_, add_node(syntax_, Form::list, offset));
    list.add(first);
    while (lexer_.accept(",") && !at_list_end() && !lexer_.is("in") && !lexer_.is("="))
        list.add(target());
    return list.parent();
}

NodeId ExpressionParser::parameters() {
    ChildList list(syntax_, add_node(syntax_, Form::parameters, lexer_.token().offset));
    while (!at_list_end()) {
        const std::size_t offset = lexer_.token().offset;
        const std::string_view name = identifier();
        const NodeId fallback = lexer_.accept("=") ? expression() : 0;
        list.add(add_node(syntax_, Form::parameter, offset, {fallback}, name));
        if (!lexer_.accept(","))
            break;
    }
    return list.parent();
}

NodeId ExpressionParser::expression() {
    deepen();
    NodeId result = logical(Form::any_of);
    if (lexer_.is("if")) {
        const std::size_t offset = lexer_.take().offset;
        const NodeId condition = logical(Form::any_of);
        lexer_.expect("else");
        result = add_node(syntax_, Form::conditional, offset, {result, condition, expression()});
    }
    --depth_;
    return result;
}

NodeId ExpressionParser::logical(Form form) {
    const std::string_view word = form == Form::any_of ? "or" : "and";
    const auto operand = [&] { return form == Form::any_of ? logical(Form::all_of) : negation(); };
    const NodeId first = operand();
    if (!lexer_.is(word))
        return first;
    ChildList list(syntax_, add_node(syntax_, form, lexer_.token().offset));
    list.add(first);
    while (lexer_.accept(word))
        list.add(operand());
    return list.parent();
}

NodeId ExpressionParser::negation() {
    if (!lexer_.is("not"))
        return comparison();
    deepen();
    const std::size_t offset = lexer_.take().offset;
    const NodeId operand = linked(Operator::negate, negation());
    --depth_;
    return add_node(syntax_, Form::unary, offset, {operand});
}

Operator ExpressionParser::comparison_operator() {
    if (lexer_.accept("in"))
        return Operator::in;
    if (lexer_.accept("is"))
        return lexer_.accept("not") ? Operator::is_not : Operator::is;
    if (lexer_.accept("not")) {
        lexer_.expect("in");
        return Operator::not_in;
    }
    const Operator op = operator_between(lexer_, Operator::equal, Operator::at_least);
    if (op != Operator::none)
        lexer_.take();
    return op;
}

NodeId ExpressionParser::comparison() {
    const NodeId first = binary(1);
    const std::size_t offset = lexer_.token().offset;
    Operator op = comparison_operator();
    if (op == Operator::none)
        return first;
    ChildList list(syntax_, add_node(syntax_, Form::comparison, offset));
    list.add(first);
    for (; op != Operator::none; op = comparison_operator())
        list.add(linked(op, binary(1)));
    return list.parent();
}

NodeId ExpressionParser::binary(int least_precedence) {
    const NodeId first = unary();
    const auto next = [&] { return operator_between(lexer_, Operator::bit_or, Operator::modulo); };
    if (precedence(next()) < least_precedence)
        return first;
    // Each operand takes all that binds tighter, so the rest folds from the left, and a long sum is not deep.
    ChildList list(syntax_, add_node(syntax_, Form::chain, lexer_.token().offset));
    list.add(first);
    for (Operator op = next(); precedence(op) >= least_precedence; op = next()) {
        if (op == Operator::bit_or && is_printed_ && lexer_.open_brackets() == 0)
            lexer_.refuse(lexer_.token().offset, "filters are not supported; for a bitwise or, write ${(a | b)}");
        lexer_.take();
        deepen();
        list.add(linked(op, binary(precedence(op) + 1)));
        --depth_;
    }
    return list.parent();
}

NodeId ExpressionParser::unary() {
    const Operator sign =
        lexer_.is("~") ? Operator::invert : operator_between(lexer_, Operator::add, Operator::subtract);
    const NodeId base = sign == Operator::none ? postfix() : 0;
    if (base != 0 && !lexer_.is("**"))
        return base;
    deepen();
    const std::size_t offset = lexer_.take().offset;
    const NodeId operand = linked(base != 0 ? Operator::power : sign, unary());
    --depth_;
    return base != 0 ? add_node(syntax_, Form::chain, offset, {base, operand})
                     : add_node(syntax_, Form::unary, offset, {operand});
}

NodeId ExpressionParser::postfix() {
    const unsigned outer_depth = depth_;
    NodeId result = atom();
    for (; lexer_.is(".") || lexer_.is("[") || lexer_.is("("); deepen()) {
        if (lexer_.accept(".")) {
            const std::size_t offset = lexer_.token().offset;
            result = add_node(syntax_, Form::attribute, offset, {result}, identifier());
        } else {
            result = lexer_.is("[") ? subscript(result) : call(result);
        }
    }
    depth_ = outer_depth;
    return result;
}

NodeId ExpressionParser::subscript(NodeId owner) {
    const std::size_t offset = lexer_.take().offset;
    const auto bound = [&](bool may_follow) {
        return may_follow && !at_list_end() ? expression() : add_node(syntax_, Form::absent, offset);
    };
    const NodeId begin = lexer_.is(":") ? bound(false) : expressions();
    NodeId result = 0;
    if (lexer_.accept(":")) {
        const NodeId end = bound(true);
        result = add_node(syntax_, Form::slice, offset, {owner, begin, end, bound(lexer_.accept(":"))});
    } else {
        result = add_node(syntax_, Form::index, offset, {owner, begin});
    }
    lexer_.expect("]");
    return result;
}

NodeId ExpressionParser::call(NodeId callee) {
    lexer_.take();
    ChildList list(syntax_, add_node(syntax_, Form::call, syntax_.nodes[callee].offset));
    list.add(callee);
    bool has_keywords = false;
    while (!lexer_.is(")")) {
        const std::size_t offset = lexer_.token().offset;
        const bool is_starred = lexer_.accept("*");
        NodeId argument = expression();
        if (is_starred) {
            argument = add_node(syntax_, Form::star, offset, {argument});
        } else if (syntax_.nodes[argument].form == Form::name && lexer_.accept("=")) {
            const std::string_view name = syntax_.nodes[argument].word;
            argument = add_node(syntax_, Form::keyword, offset, {expression()}, name);
            has_keywords = true;
        } else if (has_keywords) {
            lexer_.refuse(offset, "an argument without a name cannot follow one with a name");
        } else if (lexer_.is("for")) {
            argument = comprehension(argument);
        }
        list.add(argument);
        if (!lexer_.accept(","))
            break;
    }
    lexer_.expect(")");
    return list.parent();
}

NodeId ExpressionParser::comprehension(NodeId element) {
    const unsigned outer_depth = depth_;
    ChildList list(syntax_, add_node(syntax_, Form::comprehension, lexer_.token().offset));
    list.add(element);
    while (lexer_.is("for") || lexer_.is("if")) {
        deepen();
        const Token word = lexer_.take();
        if (word.text == "if") {
            list.add(logical(Form::any_of));
            continue;
        }
        const NodeId target = targets();
        lexer_.expect("in");
        list.add(add_node(syntax_, Form::each, word.offset, {target, logical(Form::any_of)}));
    }
    depth_ = outer_depth;
    return list.parent();
}

NodeId ExpressionParser::bracketed() {
    const Token opener = lexer_.take();
    const std::string_view closer = opener.text == "(" ? ")" : "]";
    NodeId result = lexer_.is(closer) ? 0 : expression();
    if (lexer_.is("for")) {
        result = comprehension(result);
    } else if (result == 0 || closer == "]" || lexer_.is(",")) {
        ChildList list(syntax_, add_node(syntax_, closer == ")" ? Form::tuple : Form::list, opener.offset));
        list.add(result);
        while (lexer_.accept(",") && !lexer_.is(closer))
            list.add(expression());
        result = list.parent();
    }
    lexer_.expect(closer);
    return result;
}

NodeId ExpressionParser::record() {
    ChildList list(syntax_, add_node(syntax_, Form::record, lexer_.take().offset));
    while (!lexer_.is("}")) {
        list.add(expression());
        lexer_.expect(":");
        list.add(expression());
        if (!lexer_.accept(","))
            break;
    }
    lexer_.expect("}");
    return list.parent();
}

NodeId ExpressionParser::string() {
    const Token token = lexer_.token();
    const bool is_format = token.text[0] == 'f';
    const std::string_view text = *syntax_.document->text;
    const std::size_t end = lexer_.token_end() - 1;
    ChildList parts(syntax_, is_format ? add_node(syntax_, Form::format, token.offset) : 0);
    std::string plain;
    for (std::size_t at = token.offset + (is_format ? 2 : 1); at < end;) {
        const char c = text[at];
        const bool is_brace = is_format && (c == '{' || c == '}');
        if (c == '\\') {
            lexer_.unescape(at, plain);
        } else if (!is_brace || text[at + 1] == c) {
            plain += c;
            at += is_brace ? 2 : 1;
        } else if (c == '}') {
            lexer_.refuse(at, "a brace in an f-string is written twice: }}");
        } else {
            parts.add(constant(std::exchange(plain, {}), at));
            Lexer inner(*syntax_.document, at + 1, end, false);
            parts.add(ExpressionParser(syntax_, inner, depth_).expressions());
            if (!inner.is("}"))
                inner.refuse_token("'}' (f-strings take no format here)");
            at = inner.token_end();
        }
    }
    lexer_.take();
    const NodeId last = constant(std::move(plain), token.offset);
    if (!is_format)
        return last;
    parts.add(last);
    return parts.parent();
}

NodeId ExpressionParser::atom() {
    const Token token = lexer_.token();
    if (token.kind == Token::string)
        return string();
    if (lexer_.is("(") || lexer_.is("["))
        return bracketed();
    if (lexer_.is("{"))
        return record();
    if (lexer_.is("lambda"))
        lexer_.refuse(token.offset, "lambda is not supported; use <%def>, or pass a function from the host");
    NodeId result = 0;
    if (token.kind == Token::number)
        result = constant(lexer_.number(), token.offset);
    else if (lexer_.is("True") || lexer_.is("False") || lexer_.is("None"))
        result = constant(lexer_.is("None") ? Value() : Value(lexer_.is("True")), token.offset);
    else if (token.kind == Token::name && !is_python_keyword(token.text))
        result = add_node(syntax_, Form::name, token.offset, {}, token.text);
    else
        lexer_.refuse_token("an expression");
    lexer_.take();
    return result;
}

} // namespace hotkern::templates
