#include "dialect/complex.hpp"
#include "dialect/dialect.hpp"
#include "support/per_process.hpp"
#include "template/builtins.hpp"
#include "template/c_types.hpp"
#include "template/renderer.hpp"

#include <hotkern/functions.hpp>

#include <algorithm>
#include <map>
#include <mutex>

// Each module has the operands' types as `In`, the result's as `Out`, the type of the work as `W`, and the type of
// W's parts as `R`. A real operand is never made complex.

namespace hotkern::templates {

namespace {

using Types = std::vector<const Type *>;

constexpr std::string_view module_head = R"hk(<%def name="converted(x, From, To)">\
% if From == To:
${x}\
% elif From.is_complex:
COMPLEX_CTR(${To})((${To.scalar})${x}.x, (${To.scalar})${x}.y)\
% elif To.is_complex:
COMPLEX_CTR(${To})((${To.scalar})${x}, ${literal(0, To.scalar)})\
% else:
(${To})${x}\
% endif
</%def>\
FUNCTION INLINE ${Out} ${prefix}(${', '.join(f'{T} hk_in{i}' for i, T in enumerate(In))}) {
% for i, T in enumerate(In):
<% Held = T if keeps_integers and i > 0 and T.is_integer else W if T.is_complex else R %>\
    ${Held} hk_${i} = ${converted(f'hk_in{i}', T, Held)};
% endfor
)hk";

constexpr std::string_view module_tail = R"hk(    return ${converted('hk_z', W, Out)};
}
)hk";

constexpr std::string_view cast_body = R"hk(    ${W} hk_z = ${converted('hk_0', W if In[0].is_complex else R, W)};
)hk";

constexpr std::string_view add_body = R"hk(<% x = [f'hk_{i}' + '.x' * T.is_complex for i, T in enumerate(In)] %>\
% if W.is_complex:
<% y = [f'hk_{i}.y' for i, T in enumerate(In) if T.is_complex] %>\
    ${W} hk_z = COMPLEX_CTR(${W})(${' + '.join(x)}, ${' + '.join(y) or literal(0, R)});
% else:
    ${W} hk_z = ${' + '.join(x)};
% endif
)hk";

constexpr std::string_view mul_body = R"hk(<%
reals = ' * '.join(f'hk_{i}' for i, T in enumerate(In) if not T.is_complex)
complexes = [f'hk_{i}' for i, T in enumerate(In) if T.is_complex]
%>\
    ${W} hk_z = ${complexes[0] if complexes else converted(f'({reals})', R, W)};
% for b in complexes[1:]:
    hk_z = COMPLEX_CTR(${W})(${formula('product', 'hk_z', b)});
% endfor
% if complexes and reals:
    hk_z = COMPLEX_CTR(${W})(${formula('real product', 'hk_z', f'({reals})')});
% endif
)hk";

// Smith's method: the divisor's squared magnitude, which overflows long before the quotient does, is never formed.
constexpr std::string_view div_body = R"hk(% if In[1].is_complex:
    ${W} hk_a = ${converted('hk_0', W if In[0].is_complex else R, W)};
    if (fabs(hk_1.x) < fabs(hk_1.y)) {
        hk_a = COMPLEX_CTR(${W})(hk_a.y, -hk_a.x);
        hk_1 = COMPLEX_CTR(${W})(hk_1.y, -hk_1.x);
    }
    ${R} hk_ratio = hk_1.y / hk_1.x, hk_scale = hk_1.x + hk_1.y * hk_ratio;
    ${W} hk_z = COMPLEX_CTR(${W})((hk_a.x + hk_a.y * hk_ratio) / hk_scale, (hk_a.y - hk_a.x * hk_ratio) / hk_scale);
% elif In[0].is_complex:
    ${W} hk_z = COMPLEX_CTR(${W})(${formula('real quotient', 'hk_0', 'hk_1')});
% else:
    ${W} hk_z = ${converted('(hk_0 / hk_1)', R, W)};
% endif
)hk";

constexpr std::string_view pow_body = R"hk(<% base = converted('hk_0', W if In[0].is_complex else R, W) %>\
% if In[1].is_integer:
<% Count = dtype('u64' if In[1].size == 8 else 'u32') %>\
    ${Count} hk_left = ${f'hk_1 < 0 ? 0 - ({Count})hk_1 : ' * In[1].is_signed}(${Count})hk_1;
    ${W} hk_base = ${base}, hk_z = ${literal(1, W)};
% if In[1].is_signed and W.is_integer:
    if (hk_1 < 0 && hk_base != 1${' && hk_base != -1' * W.is_signed})
        return 0;
% elif In[1].is_signed:
    if (hk_1 < 0)
        hk_base = ${functions.div(R, W)}(1, hk_base);
% endif
    for (; hk_left != 0; hk_left >>= 1) {
        if (hk_left & 1)
            hk_z = ${functions.mul(W, W)}(hk_z, hk_base);
        if (hk_left > 1)
            hk_base = ${functions.mul(W, W)}(hk_base, hk_base);
    }
% elif W.is_complex:
    ${W} hk_base = ${base}, hk_z;
    ${R} hk_size = hypot(hk_base.x, hk_base.y), hk_angle = atan2(hk_base.y, hk_base.x);
% if In[1].is_complex:
    if (hk_size == 0)
        hk_z = hk_1.x == 0 && hk_1.y == 0 ? ${literal(1, W)} : COMPLEX_CTR(${W})(hk_1.x > 0 ? hk_size : 1 / hk_size, hk_size);
    else
        hk_z = ${functions.exp(W)}(${functions.mul(W, W)}(hk_1, COMPLEX_CTR(${W})(log(hk_size), hk_angle)));
% else:
    hk_z = ${functions.polar(R)}(pow(hk_size, hk_1), hk_angle * hk_1);
% endif
% else:
    ${W} hk_z = pow(hk_0, hk_1);
% endif
)hk";

constexpr std::string_view conj_body =
    R"hk(    ${W} hk_z = ${f'COMPLEX_CTR({W})(' + formula('conjugate', 'hk_0') + ')' if W.is_complex else 'hk_0'};
)hk";

constexpr std::string_view norm_body = R"hk(% if W.is_complex:
    return ${formula('norm', 'hk_0')};
% else:
    return hk_0 * hk_0;
% endif
}
)hk";

constexpr std::string_view exp_body =
    R"hk(    ${W} hk_z = ${f'{functions.polar(R)}(exp(hk_0.x), hk_0.y)' if W.is_complex else 'exp(hk_0)'};
)hk";

// A zero stays a zero, even beside an infinite magnitude.
constexpr std::string_view polar_body = R"hk(    ${W} hk_z = ${functions.polar_unit(R)}(hk_1);
    hk_z = COMPLEX_CTR(${W})(hk_0 * hk_z.x, hk_z.y == 0 ? hk_z.y : hk_0 * hk_z.y);
)hk";

constexpr std::string_view polar_unit_body = R"hk(    ${R} hk_cosine, hk_sine;
    ${sincos(R)}
    ${W} hk_z = COMPLEX_CTR(${W})(hk_cosine, hk_sine);
)hk";

bool is_complex(const Type &type) {
    return type.kind == TypeKind::complex;
}

void require_number(std::string_view function, const Type *type) {
    if (type == nullptr || (type->kind != TypeKind::scalar && !is_complex(*type)) || type->scalar == Scalar::f16 ||
        type->scalar == Scalar::bf16)
        fail("functions.{} takes integers, floats, doubles and complex numbers, not {}", function,
             type != nullptr ? type_word(*type) : "a null type");
}

const Type &promoted(std::string_view function, const Types &types) {
    if (types.empty())
        fail("functions.{} needs at least one type", function);
    Scalar widest = Scalar::i32; // `Scalar` is in the order of C's conversions
    bool any_complex = false;
    for (const Type *type : types) {
        require_number(function, type);
        widest = std::max(widest, type->scalar);
        any_complex |= is_complex(*type);
    }
    return any_complex ? complex_type_of(widest) : type_of(widest);
}

struct ModuleSyntaxes {
    std::mutex mutex;
    std::map<std::string_view, std::shared_ptr<const Syntax>> by_name;
};

/// Parsed once a process. `name` lasts for ever.
std::shared_ptr<const Syntax> module_syntax(std::string_view name, std::string_view body) {
    auto &known = support::per_process<ModuleSyntaxes>();
    const std::lock_guard lock(known.mutex);
    std::shared_ptr<const Syntax> &syntax = known.by_name[name];
    if (!syntax) {
        std::string text = fmt::format("{}{}{}", module_head, body, body.ends_with("\n}\n") ? "" : module_tail);
        syntax = std::make_shared<const Syntax>(
            parse({fmt::format("functions.{}", name), std::make_shared<const std::string>(std::move(text))}));
    }
    return syntax;
}

/// A real expression. The formulas that it goes through need no parentheses.
struct RealText {
    std::string text;

    RealText operator+(const RealText &other) const { return {text + " + " + other.text}; }
    RealText operator-(const RealText &other) const { return {text + " - " + other.text}; }
    RealText operator*(const RealText &other) const { return {text + " * " + other.text}; }
    RealText operator/(const RealText &other) const { return {text + " / " + other.text}; }
    RealText operator-() const { return {'-' + text}; }
};

/// `formula(name, a, b)` gives the parts of a result, with a comma between them.
Value complex_formula(const TemplateCall &call) {
    const std::string &name = call.arguments()[0].as_text();
    const std::string &last = call.arguments().back().as_text();
    const auto parts_of = [](const std::string &z) { return dialect::Complex<RealText>{{z + ".x"}, {z + ".y"}}; };
    const auto z = parts_of(call.arguments()[1].as_text());
    if (name == "norm")
        return dialect::norm(z).text;
    const auto [re, im] = name == "product"        ? dialect::product(z, parts_of(last))
                          : name == "real product" ? dialect::product(z, RealText{last})
                          : name == "conjugate"    ? dialect::conjugate(z)
                                                   : dialect::quotient(z, RealText{last});
    return re.text + ", " + im.text;
}

Value sincos_statement(const TemplateCall &call) {
    return dialect::of(call.device().api).sincos(call.arguments()[0].as_type().scalar, "hk_0", "hk_sine", "hk_cosine");
}

Module builtin_module(std::string_view name, std::string_view body, const Types &in, const Type &work,
                      const Type &out) {
    Values operands;
    const auto piece = std::make_shared<Piece>();
    const auto add_code = [&](const Type &type) {
        piece->builtin_types += {static_cast<char>(type.kind), static_cast<char>(type.scalar)};
    };
    add_code(work);
    add_code(out);
    for (const Type *type : in) {
        operands.emplace_back(*type);
        add_code(*type);
    }
    piece->is_module = true;
    piece->options = {.name = std::string(name),
                      .values = {{"In", Value::list(std::move(operands))},
                                 {"Out", out},
                                 {"W", work},
                                 {"R", type_of(work.scalar)},
                                 {"keeps_integers", name == "pow"},
                                 {"formula", detail::make_template_function(complex_formula)},
                                 {"sincos", detail::make_template_function(sincos_statement)}}};
    piece->syntax = module_syntax(name, body);
    return Inside::module(piece);
}

Module arithmetic_module(std::string_view name, std::string_view body, const Types &in, const Type &natural,
                         const Type *given_out) {
    const Type &out = given_out != nullptr ? *given_out : natural;
    const Type *work = &promoted(name, {&natural, &out});
    if (is_complex(natural) && !is_complex(out))
        fail("functions.{}: a result of type {} would lose the imaginary part; ask for a complex one, and take its .x",
             name, type_word(out));
    return builtin_module(name, body, in, *work, out);
}

const Type &complex_for(std::string_view function, const Type &real) {
    if (real.kind != TypeKind::scalar || (real.scalar != Scalar::f32 && real.scalar != Scalar::f64))
        fail("functions.{} takes float or double, not {}", function, type_word(real));
    return complex_type_of(real.scalar);
}

struct ModuleMaker {
    std::string_view name;
    std::size_t operands; ///< 0 for any number
    bool takes_out;
    Value (*make)(const Types &in, const Type *out);
};

template <Module (*Make)(const Type &)>
Value of_one_type(const Types &in, const Type *) {
    return Make(*in[0]);
}

using Out = const Type *;

constexpr ModuleMaker module_makers[] = {
    {"cast", 2, false, [](const Types &in, Out) -> Value { return functions::cast(*in[0], *in[1]); }},
    {"add", 0, true, [](const Types &in, Out out) -> Value { return functions::add(in, out); }},
    {"mul", 0, true, [](const Types &in, Out out) -> Value { return functions::mul(in, out); }},
    {"div", 2, true, [](const Types &in, Out out) -> Value { return functions::div(*in[0], *in[1], out); }},
    {"pow", 2, true, [](const Types &in, Out out) -> Value { return functions::pow(*in[0], *in[1], out); }},
    {"conj", 1, false, of_one_type<functions::conj>},
    {"norm", 1, false, of_one_type<functions::norm>},
    {"exp", 1, false, of_one_type<functions::exp>},
    {"polar", 1, false, of_one_type<functions::polar>},
    {"polar_unit", 1, false, of_one_type<functions::polar_unit>},
    {"result_type", 0, false, [](const Types &in, Out) -> Value { return functions::result_type(in); }},
};

Value make_builtin_module(const ModuleMaker &maker, const TemplateCall &call) {
    Inside::renderer(call).budget().spend(256); // it is kept to the render's end
    if (maker.operands != 0 && call.arguments().size() != maker.operands)
        fail("functions.{} takes {} type{}, not {}", maker.name, maker.operands, maker.operands == 1 ? "" : "s",
             call.arguments().size());
    Types in;
    for (const Value &argument : call.arguments())
        in.push_back(&argument.as_type());
    const Type *out = nullptr;
    for (const auto &[name, value] : call.keywords()) {
        if (name != "out" || !maker.takes_out)
            fail("functions.{} has no parameter '{:.80}'", maker.name, name);
        out = value.kind() == Kind::none ? nullptr : &value.as_type();
    }
    return maker.make(in, out);
}

} // namespace

std::optional<Value> builtin_module_maker(std::string_view name) {
    for (const ModuleMaker &maker : module_makers)
        if (maker.name == name)
            return detail::make_template_function(
                [&maker](const TemplateCall &call) { return make_builtin_module(maker, call); });
    return {};
}

} // namespace hotkern::templates

namespace hotkern::functions {

using namespace templates;

const Type &result_type(const Types &operands) {
    return promoted("result_type", operands);
}

Module cast(const Type &from, const Type &to) {
    return arithmetic_module("cast", cast_body, {&from}, promoted("cast", {&from}), &to);
}

Module add(const Types &operands, const Type *out) {
    return arithmetic_module("add", add_body, operands, promoted("add", operands), out);
}

Module mul(const Types &operands, const Type *out) {
    return arithmetic_module("mul", mul_body, operands, promoted("mul", operands), out);
}

Module div(const Type &dividend, const Type &divisor, const Type *out) {
    return arithmetic_module("div", div_body, {&dividend, &divisor}, promoted("div", {&dividend, &divisor}), out);
}

Module pow(const Type &base, const Type &exponent, const Type *out) {
    const Type *both = &promoted("pow", {&base, &exponent});
    return arithmetic_module("pow", pow_body, {&base, &exponent},
                             is_floating(exponent.scalar) ? *both : promoted("pow", {&base}), out);
}

Module conj(const Type &type) {
    return arithmetic_module("conj", conj_body, {&type}, promoted("conj", {&type}), &type);
}

Module norm(const Type &type) {
    const Type *work = &promoted("norm", {&type});
    return builtin_module("norm", norm_body, {&type}, *work, type_of(work->scalar));
}

Module exp(const Type &type) {
    if (!is_floating(promoted("exp", {&type}).scalar))
        fail("functions.exp takes a real or complex type, not {}", type_word(type));
    return builtin_module("exp", exp_body, {&type}, type, type);
}

Module polar(const Type &real) {
    const Type &out = complex_for("polar", real);
    return builtin_module("polar", polar_body, {&real, &real}, out, out);
}

Module polar_unit(const Type &real) {
    const Type &out = complex_for("polar_unit", real);
    return builtin_module("polar_unit", polar_unit_body, {&real}, out, out);
}

} // namespace hotkern::functions
