#pragma once

#include "template/lexer.hpp"
#include "template/syntax.hpp"

#include <initializer_list>

namespace hotkern::templates {

/// Adds a node whose children are the given ones, in order.
NodeId add_node(Syntax &syntax, Form form, std::size_t offset, std::initializer_list<NodeId> children = {},
                std::string_view word = {});

/// Appends children to a node that has none yet.
class ChildList {
public:
    ChildList(Syntax &syntax, NodeId parent) : syntax_(syntax), parent_(parent) {}

    void add(NodeId child) {
        (last_ == 0 ? syntax_.nodes[parent_].first : syntax_.nodes[last_].next) = child;
        last_ = child;
    }

    NodeId parent() const { return parent_; }

private:
    Syntax &syntax_;
    NodeId parent_;
    NodeId last_ = 0;
};

/// Parses Python's expressions from a lexer into a template's nodes. Each function stops before the first token that
/// is not its own, and throws PlacedError.
class ExpressionParser {
public:
    ExpressionParser(Syntax &syntax, Lexer &lexer, unsigned depth = 0)
        : syntax_(syntax), lexer_(lexer), depth_(depth) {}

    /// An expression, or several with commas, which make a list.
    NodeId expressions();

    /// The same inside `${}`, where Mako takes a bare `|` for a filter.
    NodeId printed();

    /// What a loop or an assignment binds: a name, or several, in brackets or not.
    NodeId targets();

    /// `a, b=1`, up to the end or a closing bracket.
    NodeId parameters();

    std::string_view identifier();

private:
    void deepen();
    NodeId expression();
    NodeId logical(Form form);
    NodeId negation();
    Operator comparison_operator();
    NodeId comparison();
    NodeId binary(int least_precedence);
    NodeId unary();
    NodeId postfix();
    NodeId subscript(NodeId owner);
    NodeId call(NodeId callee);
    NodeId atom();
    NodeId bracketed();
    NodeId record();
    NodeId comprehension(NodeId element);
    NodeId string();
    NodeId constant(Value value, std::size_t offset);
    NodeId linked(Operator link, NodeId node);
    bool at_list_end() const;

    Syntax &syntax_;
    Lexer &lexer_;
    unsigned depth_;
    bool is_printed_ = false;
};

} // namespace hotkern::templates
