#include "support/text.hpp"
#include "template/c_types.hpp"
#include "template/expression_parser.hpp"
#include "template/operators.hpp"

namespace hotkern::templates {

namespace {

/// The value of a node that is written as plain data, where a bare word is a type or a string.
std::optional<Value> plain_value(const Syntax &syntax, const Node &node) {
    if (node.form == Form::constant)
        return syntax.constants[node.first];
    if (node.form == Form::name) {
        if (node.word == "true" || node.word == "false")
            return Value(node.word == "true");
        const Type *type = type_named(node.word);
        return type != nullptr ? Value(*type) : Value(node.word);
    }
    if (node.form == Form::unary) {
        const Node &operand = syntax.nodes[node.first];
        if (operand.link == Operator::subtract && operand.form == Form::constant &&
            is_number(syntax.constants[operand.first]))
            return apply_unary(operand.link, syntax.constants[operand.first]);
    }
    if (node.form != Form::list && node.form != Form::tuple)
        return {};
    Values elements;
    for (NodeId child = node.first; child != 0; child = syntax.nodes[child].next) {
        const auto element = plain_value(syntax, syntax.nodes[child]);
        if (!element)
            return {};
        elements.push_back(*element);
    }
    return node.form == Form::tuple ? Value::tuple(std::move(elements)) : Value::list(std::move(elements));
}

} // namespace

} // namespace hotkern::templates

hotkern::TemplateValue hotkern::TemplateValue::parse(std::string_view text) {
    using namespace templates;
    const Document document{"", std::make_shared<const std::string>(text)};
    Syntax syntax{std::make_shared<const Document>(document), {Node{}}};
    try {
        Lexer lexer(document, 0, text.size(), false);
        const NodeId root = ExpressionParser(syntax, lexer).expressions();
        const bool is_all = lexer.token().kind == Token::end && !support::contains(text, "#");
        // Bare commas and round brackets are more likely a piece of C than a list.
        const bool is_c = text.starts_with('(') || (syntax.nodes[root].form == Form::tuple && !text.starts_with('['));
        if (const auto value = is_all && !is_c ? plain_value(syntax, syntax.nodes[root]) : std::nullopt)
            return *value;
    } catch (const PlacedError &) {
        return text;
    }
    return text;
}
