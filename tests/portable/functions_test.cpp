#include "portable.hpp"

#include <hotkern/functions.hpp>

#include <cmath>
#include <complex>
#include <cstring>
#include <limits>

namespace hotkern::test {
namespace {

using Wide = std::complex<double>;
using Narrow = std::complex<float>;

class BuiltinModules : public PortableTest {
protected:
    struct Operand {
        const Type *type;
        Wide value;
    };

    struct Case {
        std::string name;
        Module module;
        std::vector<Operand> operands;
        const Type *result;
        Wide expected;
    };

    void SetUp() override {
        if (!info.has_double)
            GTEST_SKIP() << "the results are gathered as doubles, which the device lacks";
    }

    /// Runs every case in one kernel. Operands come from memory, so that the compiler cannot do the work.
    void check(const std::vector<Case> &cases) const {
        std::vector<TemplateValue> calls;
        std::vector<Wide> inputs;
        for (const Case &one : cases) {
            std::vector<TemplateValue> operands;
            for (const Operand &operand : one.operands) {
                operands.push_back(TemplateValue::list({*operand.type, inputs.size()}));
                inputs.push_back(operand.value);
            }
            calls.push_back(TemplateValue::list({one.module, *one.result, operands}));
        }
        const Program program = build(R"hk(
KERNEL void run(GLOBAL_MEM double2 *out, GLOBAL_MEM int *sizes, GLOBAL_MEM const double2 *in) {
% for f, Result, operands in calls:
<% arguments = [f"{functions.cast('c128', T)}(in[{i}])" if T.is_complex else f'({T})in[{i}].x' for T, i in operands] %>
    out[${loop.index}] = ${functions.cast(Result, 'c128')}(${f}(${', '.join(arguments)}));
    sizes[${loop.index}] = sizeof(${f}(${', '.join(arguments)}));
% endfor
})hk",
                                      {.values = {{"calls", calls}}});
        auto out = zeros<Wide>(cases.size());
        auto sizes = zeros<int>(cases.size());
        program.kernel("run")(queue, {.global = 1}, out, sizes, Array<Wide>{queue, inputs});
        const std::vector<Wide> results = out.to_host(queue);
        const std::vector<int> result_sizes = sizes.to_host(queue);
        for (std::size_t i = 0; i < cases.size(); ++i) {
            const Case &one = cases[i];
            const double tolerance = one.result->scalar == Scalar::f32 ? 1e-5 : 1e-13;
            std::string call = one.name;
            for (const Operand &operand : one.operands)
                call += " " + to_string(*operand.type) + testing::PrintToString(operand.value);
            EXPECT_TRUE(results[i] == one.expected ||
                        std::abs(results[i] - one.expected) < tolerance * std::abs(one.expected))
                << call << " gives " << results[i] << ", not " << one.expected;
            EXPECT_EQ(result_sizes[i], static_cast<int>(one.result->size)) << call;
        }
    }

    const Type *i32 = &type_of<int>(), *u8 = &type_of<std::uint8_t>(), *i64 = &type_of<std::int64_t>();
    const Type *f32 = &type_of<float>(), *f64 = &type_of<double>(), *c64 = &type_of<Narrow>(), *c128 = &type_of<Wide>();
};
HOTKERN_TEST_ON_EVERY_DEVICE(BuiltinModules);

TEST_P(BuiltinModules, AreRightForEveryMixOfTypes) {
    const Operand left[] = {{i32, -7}, {u8, 200}, {f32, 1.5}, {f64, 0.7}, {c64, {0.5, -1.25}}, {c128, {-1.1, 0.3}}};
    const Operand right[] = {{i32, 3}, {u8, 2}, {f32, 2}, {f64, -3}, {c64, {0.25, 1.5}}, {c128, {-1.7, 0.6}}};
    // By row and column of those: C's conversions, and complex if either is.
    const Type *results[6][6] = {{i32, i32, f32, f64, c64, c128},  {i32, i32, f32, f64, c64, c128},
                                 {f32, f32, f32, f64, c64, c128},  {f64, f64, f64, f64, c128, c128},
                                 {c64, c64, c64, c128, c64, c128}, {c128, c128, c128, c128, c128, c128}};
    std::vector<Case> cases;
    for (int i = 0; i < 6; ++i) {
        const auto [A, a] = left[i];
        for (int j = 0; j < 6; ++j) {
            const auto [B, b] = right[j];
            const Type *result = results[i][j];
            const std::vector operands{left[i], right[j]};
            cases.push_back({"add", functions::add({A, B}), operands, result, a + b});
            cases.push_back({"mul", functions::mul({A, B}), operands, result, a * b});
            cases.push_back(
                {"div", functions::div(*A, *B), operands, result, result == i32 ? std::trunc((a / b).real()) : a / b});
            cases.push_back({"pow", functions::pow(*A, *B), operands, result, std::pow(a, b)});
        }
        const Type *own = results[i][0];
        cases.push_back({"conj", functions::conj(*A), {left[i]}, A, std::conj(a)});
        cases.push_back({"norm", functions::norm(*A), {left[i]}, &type_of(own->scalar), std::norm(a)});
        cases.push_back({"cast", functions::cast(*A, *c64), {left[i]}, c64, a});
        if (own != i32)
            cases.push_back({"exp", functions::exp(*A), {left[i]}, A, std::exp(a)});
    }
    for (const auto &[real, complex] : {std::pair{f32, c64}, {f64, c128}}) {
        cases.push_back({"polar", functions::polar(*real), {{real, 2}, {real, -2.5}}, complex, std::polar(2.0, -2.5)});
        cases.push_back({"polar_unit", functions::polar_unit(*real), {{real, 4}}, complex, std::polar(1.0, 4.0)});
    }
    check(cases);
}

TEST_P(BuiltinModules, HoldAtTheEdges) {
    const double infinity = std::numeric_limits<double>::infinity();
    const Wide z{0.5, -1.25};
    const std::vector<Operand> four{{f32, 3}, {c64, z}, {i32, -2}, {c128, {0.1, 0.2}}};
    check({
        {"add", functions::add({f32, c64, i32, c128}), four, c128, 1.0 + z + Wide(0.1, 0.2)},
        {"mul", functions::mul({f32, c64, i32, c128}), four, c128, -6.0 * z * Wide(0.1, 0.2)},
        {"add", functions::add({f32}, c64), {{f32, 3}}, c64, 3},
        {"mul", functions::mul({i32, i32}, i64), {{i32, 1 << 30}, {i32, 8}}, i64, 0x1p33},
        {"mul", functions::mul({c128, f64}, c64), {{c128, {1e100, 0}}, {f64, 1e-100}}, c64, 1},
        {"mul", functions::mul({c64, f32}), {{c64, {infinity, 1}}, {f32, 2}}, c64, {infinity, 2}},
        {"div", functions::div(*i32, *i32, f32), {{i32, 7}, {i32, 2}}, f32, 3.5},
        {"div", functions::div(*c64, *c64), {{c64, {3e30, 4e30}}, {c64, {1e30, 2e30}}}, c64, {2.2, -0.4}},
        {"pow", functions::pow(*c64, *i32), {{c64, z}, {i32, -3}}, c64, std::pow(z, -3)},
        {"pow", functions::pow(*f64, *i32), {{f64, -1}, {i32, INT32_MIN}}, f64, 1},
        {"pow", functions::pow(*i32, *i32), {{i32, 0}, {i32, -1}}, i32, 0},
        {"pow", functions::pow(*i32, *i32), {{i32, -1}, {i32, -3}}, i32, -1},
        {"pow", functions::pow(*i32, *i32, f32), {{i32, 2}, {i32, -2}}, f32, 0.25},
        {"pow", functions::pow(*f32, *f32, c64), {{f32, -4}, {f32, 0.5}}, c64, {0, 2}},
        {"pow", functions::pow(*c64, *f32), {{c64, 0}, {f32, 0}}, c64, 1},
        {"pow", functions::pow(*c64, *c64), {{c64, 0}, {c64, 0}}, c64, 1},
        {"pow", functions::pow(*c64, *c64), {{c64, 0}, {c64, {2, 1}}}, c64, 0},
        {"exp", functions::exp(*c64), {{c64, 1000}}, c64, infinity},
        {"cast", functions::cast(*f64, *u8), {{f64, 200.9}}, u8, 200},
    });
}

struct alignas(8) Patch {
    std::int16_t id;
    alignas(8) std::complex<float> phase;
    std::uint8_t cells[2][3];
};
HOTKERN_STRUCT(Patch, id, phase, cells);

struct Surface {
    std::int8_t kind;
    std::int64_t hidden;
    Patch patches[2];
    Vec<float, 4> colour;
};
HOTKERN_STRUCT(Surface, colour, patches, kind);

class HostTypes : public PortableTest {};
HOTKERN_TEST_ON_EVERY_DEVICE(HostTypes);

TEST_P(HostTypes, LiteralsArriveBitForBit) {
    std::vector<TemplateValue> literals;
    std::vector<std::uint64_t> expected;
    const auto add = [&]<class... T>(T... values) {
        ((literals.push_back(literal(values)), std::memcpy(&expected.emplace_back(), &values, sizeof values)), ...);
    };
    using Floats = std::numeric_limits<float>;
    add(std::int8_t{-128}, std::uint16_t{65535}, INT32_MIN, UINT32_MAX, INT64_MIN, UINT64_MAX, 0.1F, -0.0F, 1e30F,
        Floats::max(), Floats::min(), -Floats::infinity(), Narrow(1.0F / 3, -2), Vec<short, 4>{{1, -2, 3, -4}});
    if (info.has_double)
        add(0.1, -1e300, 123456789012345680000.0, std::numeric_limits<double>::denorm_min());
    const Program program = build(R"(
KERNEL void store(GLOBAL_MEM uint64_t *out, GLOBAL_MEM int *faults) {
% for x in literals:
    *(GLOBAL_MEM ${x.type} *)(out + ${loop.index}) = ${x};
    *faults += sizeof(${x}) != ${x.type.size};
% endfor
    *faults += !isnan(${literal(math.nan, 'f32')});
})",
                                  {.values = {{"literals", literals}}});
    auto out = zeros<std::uint64_t>(expected.size());
    auto faults = zeros<int>(1);
    program.kernel("store")(queue, {.global = 1}, out, faults);
    EXPECT_EQ(out.to_host(queue), expected);
    EXPECT_THAT(faults.to_host(queue), ElementsAre(0));
}

TEST_P(HostTypes, StructsAreDeclaredAndInitialised) {
    const Surface given{3, 0, {{4, {5, 6}, {{0, 0, 0}, {0, 0, 7}}}, {8, {9, 10}, {}}}, {{0, 0, 0, 11}}};
    const std::string text = R"(
CONSTANT_MEM_DECL ${S} fixed = ${given};
CONSTANT_MEM_DECL float2 table[] = ${table};
KERNEL void read(GLOBAL_MEM int *out, ${S} passed, GLOBAL_MEM ${P} *patch) {
% for s in ['fixed', 'passed']:
    *out++ = ${s}.kind * 1000 + ${s}.patches[0].cells[1][2] * 100 + ${s}.patches[1].phase.y + ${s}.colour.w;
% endfor
    *out = table[1].y;
    *patch = passed.patches[1];
})";
    const std::vector<NamedValue> values{{"S", type_of<Surface>()},
                                         {"P", type_of<Patch>()},
                                         {"given", literal(given)},
                                         {"table", literal(std::vector<Narrow>{{1, 2}, {3, 4}})}};
    for (const auto &declared : {types_of<>(), types_of<Patch>()}) {
        auto out = zeros<int>(3);
        auto patch = zeros<Patch>(1);
        build(text, {.structs = declared, .values = values}).kernel("read")(queue, {.global = 1}, out, given, patch);
        EXPECT_THAT(out.to_host(queue), ElementsAre(3721, 3721, 4));
        EXPECT_EQ(patch.to_host(queue)[0].phase, Narrow(9, 10));
    }
}

} // namespace
} // namespace hotkern::test
