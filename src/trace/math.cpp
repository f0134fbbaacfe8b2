// The functions of numbers, and which types each takes and gives.

#include "trace/math.hpp"
#include "trace/draft.hpp"
#include "trace/matrix.hpp"
#include "trace/types.hpp"

#include "support/text.hpp"
#include "trace/complex.hpp"

#include <fmt/core.h>

namespace hotkern::trace {

namespace {

enum class Domain { real, predicate, bits, derived };

struct MathFamily {
    Domain domain;
    std::size_t arity;
    std::string_view names;
};

constexpr MathFamily math_families[] = {
    {Domain::real, 1,
     " sqrt rsqrt cbrt exp exp2 exp10 expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh asinh acosh "
     "atanh sinpi cospi erf erfc tgamma lgamma floor ceil trunc round rint fabs "},
    {Domain::real, 2, " pow atan2 hypot fmod fmin fmax fdim copysign nextafter remainder "},
    {Domain::real, 3, " fma "},
    {Domain::predicate, 1, " isnan isinf isfinite signbit "},
    {Domain::bits, 1, " popcount clz "},
    {Domain::bits, 2, " mul_hi "},
    {Domain::derived, 1, " abs conj arg norm "},
    {Domain::derived, 2, " dot "},
    {Domain::derived, 3, " clamp "},
};

const MathFamily *find_family(std::string_view function) {
    const std::string word = ' ' + std::string(function) + ' ';
    for (const MathFamily &family : math_families)
        if (support::contains(family.names, word) && !support::contains(function, " "))
            return &family;
    return nullptr;
}

Id real_function(Draft &draft, std::string_view function, Domain domain, Ids arguments) {
    Id deciding = arguments[0];
    for (const Id other : arguments.subspan(1))
        if (draft.common_scalar(deciding, other) != promoted(draft.type(deciding).scalar) ||
            (draft.graph[deciding].is_weak && !draft.stay_weak(deciding, other)))
            deciding = other;
    const bool are_integers = is_integer(draft.type(deciding));
    const Type &type = type_of(are_integers ? Scalar::f64 : promoted(draft.type(deciding).scalar));
    std::vector<Id> operands;
    for (const Id argument : arguments)
        operands.push_back(draft.cast(type, argument));
    if (domain == Domain::predicate)
        return draft.truth(draft.add({Op::math, &type_of(Scalar::i32), draft.keep(function)}, operands));
    return draft.add({Op::math, &type, draft.keep(function), 0, are_integers || draft.graph[deciding].is_weak},
                     operands);
}

Id bits_function(Draft &draft, std::string_view function, Ids arguments) {
    for (const Id argument : arguments)
        if (!is_integer(draft.type(argument)))
            draft.fail(fmt::format("{} takes integers, not {}", function, draft.type_name(argument)));
    if (function == "mul_hi") {
        const Type &type = type_of(draft.common_scalar(arguments[0], arguments[1]));
        return draft.add({Op::math, &type, draft.keep(function)},
                         {draft.cast(type, arguments[0]), draft.cast(type, arguments[1])});
    }
    const std::size_t size = draft.type(arguments[0]).size;
    const Id bits = draft.cast(size == 8 ? Scalar::u64 : Scalar::u32, draft.cast(unsigned_of_size(size), arguments[0]));
    // The APIs give the count different types, so the cast is always spelled.
    const Id found = draft.add({Op::math, &type_of(Scalar::u64), draft.keep(function)}, {bits});
    const Id count = draft.cast(Scalar::i32, found);
    if (function == "clz" && size < 4)
        return draft.binary(Operator::subtract, count, draft.constant(Scalar::i32, 32 - 8 * size));
    return count;
}

Id complex_function(Draft &draft, std::string_view function, Id z) {
    using enum detail::Operator;
    const Id re = draft.lane(z, 0);
    const Id im = draft.lane(z, 1);
    const ComplexNodes number{{draft, re}, {draft, im}};
    const Scalar scalar = draft.type(z).scalar;
    const auto make = [&](Id real, Id imaginary) {
        const Id parts[] = {real, imaginary};
        return draft.compose(draft.type(z), parts);
    };
    const auto times = [&](Id a, Id b) { return draft.binary(multiply, a, b); };
    const auto of = [&](const char *name, Id x) { return draft.math(name, {x}); };
    if (function == "abs")
        return draft.math("hypot", {re, im});
    if (function == "arg")
        return draft.math("atan2", {im, re});
    if (function == "norm")
        return norm(number).id;
    if (function == "conj")
        return make(re, conjugate(number).im.id);
    if (function == "log")
        return make(of("log", of("abs", z)), of("arg", z));
    if (function == "sin")
        return make(times(of("sin", re), of("cosh", im)), times(of("cos", re), of("sinh", im)));
    if (function == "cos")
        return make(times(of("cos", re), of("cosh", im)), draft.unary(negate, times(of("sin", re), of("sinh", im))));
    if (function == "exp") {
        const Id length = of("exp", re);
        return make(times(length, of("cos", im)), times(length, of("sin", im)));
    }
    if (function != "sqrt")
        draft.fail(fmt::format("{} does not take a complex number", function));
    const Id zero = draft.real(scalar, 0);
    const Id half = draft.real(scalar, 0.5);
    const Id large = of("sqrt", draft.binary(add, times(half, of("fabs", re)), times(half, of("abs", z))));
    const Id small =
        draft.select(draft.binary(equal, large, zero), zero, draft.binary(divide, times(half, of("fabs", im)), large));
    const Id is_left = draft.binary(less, re, zero);
    return make(draft.select(is_left, small, large), draft.math("copysign", {draft.select(is_left, large, small), im}));
}

Id derived_function(Draft &draft, std::string_view function, Ids arguments) {
    using enum detail::Operator;
    const Id first = arguments[0];
    const Scalar scalar = promoted(draft.type(first).scalar);
    if (function == "clamp")
        return draft.binary(min, draft.binary(max, first, arguments[1]), arguments[2]);
    if (function == "conj")
        return first;
    if (function == "norm")
        return draft.binary(multiply, first, first);
    if (function == "arg")
        return draft.math("atan2", {draft.constant(Scalar::i32, 0), first});
    if (is_floating(scalar))
        return draft.math("fabs", {first});
    const Id number = draft.cast(scalar, first);
    return is_unsigned(scalar) ? number : draft.binary(max, number, draft.unary(negate, number));
}

Id dot_product(Draft &draft, Id a, Id b) {
    const std::size_t lanes = draft.common_type(a, b).lanes;
    Id sum = none;
    for (std::size_t index = 0; index != lanes; ++index) {
        const Id product =
            draft.binary(Operator::multiply, draft.lane_or_scalar(a, index), draft.lane_or_scalar(b, index));
        sum = sum == none ? product : draft.binary(Operator::add, sum, product);
    }
    return sum;
}

} // namespace

bool is_math_function(std::string_view name) {
    return find_family(name) != nullptr;
}

Id Draft::math(std::string_view function, Ids arguments) {
    const MathFamily *const family = find_family(function);
    if (family == nullptr)
        fail(fmt::format("there is no device function named {}", function));
    if (arguments.size() != family->arity)
        fail(fmt::format("{} takes {} arguments, not {}", function, family->arity, arguments.size()));
    Id vector = none;
    for (const Id argument : arguments) {
        const TypeKind kind = type(argument).kind;
        if (is_matrix(type(argument)) && function != "dot")
            return for_each_element(*this, arguments, [&](Ids elements) { return math(function, elements); });
        if (kind == TypeKind::complex && arguments.size() == 1)
            return complex_function(*this, function, argument);
        if (kind == TypeKind::complex || kind == TypeKind::structure)
            fail(fmt::format("{} does not take {}", function, type_name(argument)));
        if (kind == TypeKind::vector && vector != none)
            common_type(vector, argument);
        else if (kind == TypeKind::vector)
            vector = argument;
    }
    if (function == "dot")
        return dot_product(*this, arguments[0], arguments[1]);
    if (vector != none) {
        std::vector<Id> lanes;
        for (std::size_t index = 0; index != type(vector).lanes; ++index) {
            std::vector<Id> scalars;
            for (const Id argument : arguments)
                scalars.push_back(lane_or_scalar(argument, index));
            lanes.push_back(math(function, scalars));
        }
        return recompose(type(vector), lanes);
    }
    if (family->domain == Domain::derived)
        return derived_function(*this, function, arguments);
    if (family->domain == Domain::bits)
        return bits_function(*this, function, arguments);
    return real_function(*this, function, family->domain, arguments);
}

} // namespace hotkern::trace
