// The linear algebra of small vectors and matrices, as plain arithmetic on their elements. Both front ends use it.

#include "trace/matrix.hpp"

#include "trace/types.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <map>
#include <vector>

namespace hotkern::trace {

namespace {

using Elements = std::vector<Id>;

constexpr std::string_view matrix_prefix = "hk_mat";
constexpr std::size_t largest_inverted = 4;

Elements matrix_product(Draft &draft, std::size_t rows, const Elements &a, const Elements &b) {
    const std::size_t inner = a.size() / rows;
    const std::size_t columns = b.size() / inner;
    Elements product(rows * columns, none);
    for (std::size_t at = 0; at != product.size(); ++at)
        for (std::size_t k = 0; k != inner; ++k) {
            const Id term =
                draft.binary(Operator::multiply, a[at / columns * inner + k], b[k * columns + at % columns]);
            product[at] = k == 0 ? term : draft.binary(Operator::add, product[at], term);
        }
    return product;
}

Elements cross_product(Draft &draft, const Elements &a, const Elements &b) {
    if (a.size() != b.size() || (a.size() != 2 && a.size() != 3))
        draft.fail(fmt::format("cross takes two vectors of 3 or of 2, not of {} and {}", a.size(), b.size()));
    const auto area = [&](std::size_t i, std::size_t j) {
        const Id first = draft.binary(Operator::multiply, a[i], b[j]);
        return draft.binary(Operator::subtract, first, draft.binary(Operator::multiply, a[j], b[i]));
    };
    return a.size() == 2 ? Elements{area(0, 1)} : Elements{area(1, 2), area(2, 0), area(0, 1)};
}

/// The determinants of a square matrix's parts, each of which is computed once.
class Minors {
public:
    Minors(Draft &draft, std::size_t order, const Elements &elements)
        : draft_(draft), order_(order), elements_(elements) {
        if (order * order != elements.size() || order > largest_inverted)
            draft.fail(fmt::format("a determinant or an inverse takes a square matrix of up to {0} by {0}, not one of "
                                   "{1} by {2}",
                                   largest_inverted, order, elements.size() / order));
    }

    /// Without the rows and the columns whose bits are set. It expands along the first row that is left.
    Id without(unsigned rows, unsigned columns) {
        const auto row = static_cast<std::size_t>(std::countr_one(rows));
        if (row == order_)
            return draft_.constant(Scalar::i32, 1);
        Id &sum = known_[{rows, columns}];
        if (sum != none)
            return sum;
        const bool is_last = static_cast<std::size_t>(std::popcount(rows)) + 1 == order_;
        for (std::size_t column = 0, count = 0; column != order_; ++column) {
            if ((columns >> column & 1U) != 0)
                continue;
            Id term = elements_[row * order_ + column];
            if (!is_last)
                term = draft_.binary(Operator::multiply, term, without(rows | 1U << row, columns | 1U << column));
            sum = count == 0 ? term : draft_.binary(count % 2 == 0 ? Operator::add : Operator::subtract, sum, term);
            ++count;
        }
        return sum;
    }

private:
    Draft &draft_;
    std::size_t order_;
    const Elements &elements_;
    std::map<std::pair<unsigned, unsigned>, Id> known_;
};

Elements inverse_of(Draft &draft, std::size_t order, const Elements &elements) {
    Minors minors(draft, order, elements);
    const Id determinant = minors.without(0, 0);
    const Id scale = draft.binary(Operator::divide, draft.real(draft.type(determinant).scalar, 1), determinant);
    Elements inverse(elements.size());
    for (std::size_t at = 0; at != inverse.size(); ++at) {
        const std::size_t row = at / order, column = at % order;
        const Id scaled = draft.binary(Operator::multiply, minors.without(1U << column, 1U << row), scale);
        inverse[at] = (row + column) % 2 == 0 ? scaled : draft.unary(Operator::negate, scaled);
    }
    return inverse;
}

Elements linear_algebra(Draft &draft, std::string_view function, std::size_t rows, Elements a, const Elements &b) {
    if (function == "matmul")
        return matrix_product(draft, rows, a, b);
    if (function == "cross")
        return cross_product(draft, a, b);
    if (function == "determinant")
        return {Minors(draft, rows, a).without(0, 0)};
    for (Id &element : a)
        element = is_integer(draft.type(element)) ? draft.cast(Scalar::f32, element) : element;
    if (function == "inverse")
        return inverse_of(draft, rows, a);
    const Id length = draft.math("sqrt", matrix_product(draft, 1, a, a));
    if (function == "length")
        return {length};
    if (function != "normalize")
        draft.fail(fmt::format("there is no function of vectors or matrices named {}", function));
    const Scalar scalar = draft.type(length).scalar;
    const Id zero = draft.real(scalar, 0);
    const Id is_zero = draft.binary(Operator::equal, length, zero);
    const Id scale = draft.select(is_zero, zero, draft.binary(Operator::divide, draft.real(scalar, 1), length));
    for (Id &element : a)
        element = draft.binary(Operator::multiply, element, scale);
    return a;
}

/// The elements of a number, a vector or a matrix, row after row.
struct Unpacked {
    std::vector<std::size_t> shape;
    Elements elements;
};

std::vector<std::size_t> shape_of_type(const Draft &draft, const Type &type) {
    if (is_matrix(type))
        return {type.members[0].extents[0], type.members[0].extents[1]};
    if (type.kind != TypeKind::vector && !is_scalar(type))
        draft.fail(fmt::format("a number, a vector or a matrix is needed here, not {}", to_string(type)));
    return is_scalar(type) ? std::vector<std::size_t>() : std::vector<std::size_t>{type.lanes};
}

Unpacked unpack(Draft &draft, Id value) {
    Unpacked found{shape_of_type(draft, draft.type(value)), {}};
    if (found.shape.empty())
        found.elements.push_back(value);
    for (std::size_t i = 0; !found.shape.empty() && i != found.shape[0]; ++i) {
        if (found.shape.size() == 1) {
            found.elements.push_back(draft.lane(value, i));
            continue;
        }
        const Id row = draft.subscript(draft.member(value, 0), draft.constant(Scalar::i32, i));
        for (std::size_t j = 0; j != found.shape[1]; ++j)
            found.elements.push_back(draft.subscript(row, draft.constant(Scalar::i32, j)));
    }
    return found;
}

/// In the elements' common type. Floating-point literals alone make floats.
Id pack(Draft &draft, const std::vector<std::size_t> &shape, const Elements &elements) {
    if (shape.empty())
        return elements[0];
    Id deciding = elements[0];
    for (const Id element : elements)
        deciding = &draft.type(element) == &draft.type(deciding) && !draft.graph[deciding].is_weak
                       ? deciding
                       : draft.binary(Operator::add, deciding, element); // never used, and so never printed
    const bool is_literal = draft.graph[deciding].is_weak && draft.type(deciding).scalar == Scalar::f64;
    const Scalar scalar = is_literal && !draft.exceeds_float(deciding) ? Scalar::f32 : draft.type(deciding).scalar;
    if (shape.size() == 1 && !detail::is_lane_count(shape[0]))
        draft.fail(fmt::format("a vector has 2, 3, 4, 8 or 16 lanes, not {}. Use a matrix of one column", shape[0]));
    const Type &type = shape.size() == 1 ? type_of(scalar, static_cast<unsigned>(shape[0]))
                                         : detail::matrix_type(scalar, shape[0], shape[1]);
    return draft.weaken(draft.compose(type, elements), false);
}

[[noreturn]] void refuse_shapes(const Draft &draft, std::string_view function, Ids operands) {
    std::string types;
    for (const Id operand : operands)
        types += (types.empty() ? "" : " and ") + draft.type_name(operand);
    draft.fail(fmt::format("{} does not take {}", function, types));
}

Id product_of_values(Draft &draft, Ids operands) {
    const Unpacked a = unpack(draft, operands[0]), b = unpack(draft, operands[1]);
    if (a.shape.empty() || b.shape.empty() || a.shape.back() != b.shape.front())
        refuse_shapes(draft, "the matrix product", operands);
    std::vector<std::size_t> shape(a.shape.begin(), a.shape.end() - 1);
    shape.insert(shape.end(), b.shape.begin() + 1, b.shape.end());
    return pack(draft, shape, matrix_product(draft, a.elements.size() / a.shape.back(), a.elements, b.elements));
}

/// `vec` joins numbers and vectors end to end, and `mat` takes vectors as rows.
Id joined_values(Draft &draft, std::string_view function, Ids operands) {
    Elements elements;
    for (const Id operand : operands) {
        const Unpacked part = unpack(draft, operand);
        if (part.shape.size() == 2 ||
            (function == "mat" && (part.shape.empty() || draft.type(operand).lanes != draft.type(operands[0]).lanes)))
            refuse_shapes(draft, function, operands);
        elements.insert(elements.end(), part.elements.begin(), part.elements.end());
    }
    if (function == "vec")
        return pack(draft, {elements.size()}, elements);
    return pack(draft, {operands.size(), elements.size() / operands.size()}, elements);
}

Id rearranged(Draft &draft, std::string_view function, const Unpacked &matrix, Ids operands) {
    const std::size_t rows = matrix.shape[0], columns = matrix.shape[1];
    if (function == "transpose") {
        Elements elements(rows * columns);
        for (std::size_t at = 0; at != elements.size(); ++at)
            elements[at] = matrix.elements[at % rows * columns + at / rows];
        return pack(draft, {columns, rows}, elements);
    }
    const bool is_row = function == "row";
    const auto index = static_cast<std::size_t>(draft.integer_of(operands[1]).value_or(-1));
    if (index >= (is_row ? rows : columns))
        draft.fail(fmt::format("a {} of {} is chosen by a host integer from 0 to {}", function,
                               draft.type_name(operands[0]), (is_row ? rows : columns) - 1));
    Elements elements(is_row ? columns : rows);
    for (std::size_t at = 0; at != elements.size(); ++at)
        elements[at] = matrix.elements[is_row ? index * columns + at : at * columns + index];
    return pack(draft, {elements.size()}, elements);
}

Id function_of_values(Draft &draft, std::string_view function, Ids operands) {
    if (function == "vec" || function == "mat")
        return joined_values(draft, function, operands);
    const Unpacked a = unpack(draft, operands[0]);
    const bool rearranges = function == "transpose" || function == "row" || function == "column";
    if (a.shape.size() != (rearranges || function == "determinant" || function == "inverse" ? 2U : 1U))
        refuse_shapes(draft, function, operands);
    if (rearranges)
        return rearranged(draft, function, a, operands);
    const Unpacked b = unpack(draft, operands.back());
    if (b.shape.size() != a.shape.size())
        refuse_shapes(draft, function, operands);
    if (function == "outer")
        return pack(draft, {a.shape[0], b.shape[0]}, matrix_product(draft, a.shape[0], a.elements, b.elements));
    const Elements result = linear_algebra(draft, function, a.shape[0], a.elements, b.elements);
    return result.size() == a.elements.size() && function != "determinant" ? pack(draft, a.shape, result) : result[0];
}

/// The places of a vector's or a matrix's elements, which are the last axes of an array.
std::vector<Ref> places_in(detail::Builder &builder, const Type &type, Ref array, Refs first_indices) {
    const std::vector<std::size_t> shape = shape_of_type(builder.draft(), type);
    if (shape.empty() || first_indices.size() + shape.size() != builder.rank(array))
        builder.fail(fmt::format("{} does not lie in an array of rank {} at {} indices", to_string(type),
                                 builder.rank(array), first_indices.size()));
    for (std::size_t axis = 0; axis != shape.size(); ++axis)
        builder.fix_extent(array, first_indices.size() + axis, shape[axis]);
    std::vector<Ref> places(shape[0] * (shape.size() == 2 ? shape[1] : 1));
    for (std::size_t at = 0; at != places.size(); ++at) {
        std::vector<Ref> indices(first_indices.begin(), first_indices.end());
        if (shape.size() == 2)
            indices.push_back(builder.integer(static_cast<std::int64_t>(at / shape[1])));
        indices.push_back(builder.integer(static_cast<std::int64_t>(at % shape.back())));
        places[at] = builder.element(array, indices);
    }
    return places;
}

} // namespace

bool is_matrix(const Type &type) {
    return type.member_count == 1 && std::string_view(type.name).starts_with(matrix_prefix);
}

Id for_each_element(Draft &draft, Ids operands, Callback<Id(Ids)> function) {
    std::vector<Unpacked> all;
    all.reserve(operands.size());
    for (const Id operand : operands)
        all.push_back(unpack(draft, operand));
    Unpacked result = *std::ranges::max_element(all, {}, [](const Unpacked &each) { return each.shape.size(); });
    for (std::size_t at = 0; at != result.elements.size(); ++at) {
        Elements arguments;
        for (const Unpacked &each : all) {
            if (!each.shape.empty() && each.shape != result.shape)
                refuse_shapes(draft, "an operation element by element", operands);
            arguments.push_back(each.elements[each.shape.empty() ? 0 : at]);
        }
        result.elements[at] = function(arguments);
    }
    return pack(draft, result.shape, result.elements);
}

Id matrix_binary(Draft &draft, Operator op, Id left, Id right) {
    const Id operands[] = {left, right};
    if (op == Operator::multiply && !is_scalar(draft.type(left)) && !is_scalar(draft.type(right)))
        return product_of_values(draft, operands);
    if (op < Operator::less)
        return for_each_element(draft, operands, [&](Ids pair) { return draft.binary(op, pair[0], pair[1]); });
    if (op != Operator::equal && op != Operator::not_equal)
        refuse_shapes(draft, "this operator", operands);
    Id all = none;
    for_each_element(draft, operands, [&](Ids pair) {
        const Id one = draft.binary(Operator::equal, pair[0], pair[1]);
        all = all == none ? one : draft.binary(Operator::logical_and, all, one);
        return pair[0];
    });
    return op == Operator::equal ? all : draft.unary(Operator::logical_not, all);
}

} // namespace hotkern::trace

namespace hotkern::detail {

const Type &matrix_type(Scalar scalar, std::size_t rows, std::size_t columns) {
    const Type &element = type_of(scalar);
    std::string name = fmt::format("{}{}x{}_{}", trace::matrix_prefix, rows, columns, to_string(element));
    std::ranges::replace(name, ' ', '_');
    const Member elements{"m", &element, 0, {static_cast<std::uint32_t>(rows), static_cast<std::uint32_t>(columns)}};
    return make_struct_type(name, rows * columns * element.size, element.alignment, {elements});
}

std::vector<Ref> Builder::algebra(std::string_view function, std::size_t rows, Refs a, Refs b) {
    std::vector<Ref> result;
    for (const trace::Id id : trace::linear_algebra(draft_, function, rows, draft_.values(a), draft_.values(b)))
        result.push_back(draft_.ref(id));
    return result;
}

void Builder::fix_extent(Ref array, std::size_t axis, std::size_t size) {
    const std::optional<std::int64_t> known = draft_.integer_of(draft_.value(extent(array, axis)));
    const trace::Array &found = draft_.graph.array(array.node);
    if (known ? static_cast<std::size_t>(*known) != size : found.argument == trace::no_argument)
        fail(fmt::format("{} must have {} elements here",
                         trace::describe_axis(draft_.graph, array.node, static_cast<int>(axis)), size));
    const trace::FixedExtent fixed{found.argument, static_cast<std::uint32_t>(axis), size};
    if (!known && std::ranges::count(draft_.graph.fixed_extents, fixed) == 0)
        draft_.graph.fixed_extents.push_back(fixed);
}

Ref Builder::linear(std::string_view function, Refs operands) {
    if (operands.empty())
        fail(fmt::format("{} needs at least one part", function));
    return draft_.ref(trace::function_of_values(draft_, function, draft_.values(operands)));
}

Ref Builder::load_row(const Type &type, Ref array, Refs indices) {
    return compose(type, trace::places_in(*this, type, array, indices));
}

void Builder::store_row(Ref array, Refs indices, Ref value) {
    const std::vector<Ref> places = trace::places_in(*this, type(value), array, indices);
    const trace::Unpacked parts = trace::unpack(draft_, draft_.value(value));
    for (std::size_t index = 0; index != places.size(); ++index)
        assign(places[index], draft_.ref(parts.elements[index]));
}

} // namespace hotkern::detail
