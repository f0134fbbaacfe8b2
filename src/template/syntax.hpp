#pragma once

#include "template/line_map.hpp"
#include "template/values.hpp"

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

namespace hotkern::templates {

/// A node's kind, with its children.
enum class Form : std::uint8_t {
    absent,        ///< A part of a slice that is left out
    constant,      ///< No children; `first` indexes the constants
    name,          ///< `word`
    list,          ///< element*
    tuple,         ///< The same
    record,        ///< (key value)*
    format,        ///< part*, of an f-string
    comprehension, ///< element (each | condition)+
    each,          ///< target iterable
    unary,         ///< operand, with its `link`
    chain,         ///< operand+, from the left, each after the first with its `link`
    comparison,    ///< The same, where neighbours are compared
    any_of,        ///< operand+, of `or`
    all_of,        ///< operand+, of `and`
    conditional,   ///< then condition else
    attribute,     ///< owner, and `word`
    index,         ///< owner key
    slice,         ///< owner begin end step
    call,          ///< callee (argument | star | keyword)*
    star,          ///< iterable
    keyword,       ///< value, and `word`

    text,       ///< `word`
    print,      ///< expression
    block,      ///< statement*
    loop,       ///< target iterable block
    branch,     ///< (condition block)+ block?
    assign,     ///< target value
    definition, ///< parameters block, and `word`
    parameters, ///< parameter*
    parameter,  ///< default?, and `word`
};

// clang-format off
enum class Operator : std::uint8_t {
    none, bit_or, bit_xor, bit_and, shift_left, shift_right, add, subtract, multiply, divide, floor_divide, modulo,
    power, equal, unequal, less, at_most, greater, at_least, in, not_in, is, is_not, invert, negate,
};
inline constexpr std::string_view operator_spellings[] = {
    "", "|", "^", "&", "<<", ">>", "+", "-", "*", "/", "//", "%",
    "**", "==", "!=", "<", "<=", ">", ">=", "in", "not in", "is", "is not", "~", "not",
};
// clang-format on

constexpr std::string_view spelling(Operator op) {
    return operator_spellings[static_cast<int>(op)];
}

/// 0 is no node.
using NodeId = std::uint32_t;

struct Node {
    Form form = Form::absent;
    Operator link = Operator::none;
    std::uint32_t offset = 0; ///< In the document
    NodeId first = 0;
    NodeId next = 0;
    std::string_view word; ///< Part of the document's text
};

/// A parsed template. Immutable.
struct Syntax {
    std::shared_ptr<const Document> document;
    std::vector<Node> nodes{};
    Values constants{};
    NodeId body = 0;
    NodeId parameters = 0; ///< Of `<%page>`, if there is one
    std::vector<NodeId> definitions{};
};

/// Throws PlacedError.
Syntax parse(Document document);

} // namespace hotkern::templates
