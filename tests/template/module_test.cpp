#include "rendering.hpp"

#include <hotkern/functions.hpp>

#include <complex>

namespace hotkern::test {
namespace {

struct Inner {
    short id;
};
HOTKERN_STRUCT(Inner, id);

struct Outer {
    Inner inner[2];
    float weight;
};
HOTKERN_STRUCT(Outer, inner, weight);

TEST(Snippets, ExpandInPlaceWithTheirOwnNames) {
    const Snippet scale{"${factor} * (${x})", {.parameters = {"x", "factor"}, .values = {{"factor", 2}}}};
    const Snippet twice{"<%page args=\"f, x\"/>${f(f(x))}"};
    const Values values{{"scale", scale}, {"twice", twice}, {"pi", Snippet{"3"}}, {"nosy", Snippet{"${pi}"}}};
    EXPECT_EQ(rendered("${scale('a')}; ${scale(pi, factor=5)}; ${twice(scale, '${b}')}", values),
              "2 * (a); 5 * (3); 2 * (2 * (${b}))");
    EXPECT_THAT(error_of("\n${nosy}", values), AllOf(StartsWith("snippet:1:3: error: unknown name 'pi'"),
                                                     HasSubstr("main.hk:2: note: expanded from here")));
    EXPECT_THAT(error_of("\n${scale()}", values),
                StartsWith("main.hk:2:3: error: the snippet 'snippet' needs a value for 'x'"));
    EXPECT_THAT(error_of("${scale(1, y=2)}", values), HasSubstr("no parameter 'y'"));
    EXPECT_THAT(error_of("${scale(1, x=2)}", values), HasSubstr("twice"));
}

TEST(Snippets, AMalformedOneNamesTheHostsLine) {
    const std::string here = "module_test.cpp:" + std::to_string(__LINE__ + 1) + ": note: bad is written here";
    const auto make = [] { return Snippet("\n${1 +}", {.name = "bad"}); };
    EXPECT_THAT(make, testing::ThrowsMessage<BuildError>(AllOf(StartsWith("bad:2:"), HasSubstr(here))));
}

TEST(Modules, ComeOnceWithDependenciesFirst) {
    const Module base{"int ${prefix}x;", {.name = "base"}};
    const Module left{"int ${prefix} = ${base}x;", {.name = "left", .values = {{"base", base}}}};
    const Module right{"int ${prefix} = ${base}x;", {.name = "right side", .values = {{"base", base}}}};
    EXPECT_EQ(rendered("${left} ${right} ${left()}", {{"left", left}, {"right", right}, {"unused", Module{"no"}}}),
              "int hk1_base_x;\nint hk0_left_ = hk1_base_x;\nint hk2_right_side_ = hk1_base_x;\n"
              "hk0_left_ hk2_right_side_ hk0_left_");
}

TEST(Modules, AreToldApartByTheirTextAlone) {
    const auto make = [] { return Module{"${prefix}=${n}", {.name = "m", .parameters = {"n"}}}; };
    const std::string text = "${a(1)} ${b(1)} ${a(1.0)} ${b(n=2)}";
    const Module shared = make();
    EXPECT_EQ(rendered(text, {{"a", make()}, {"b", make()}}),
              "hk0_m_=1\nhk1_m_=1.0\nhk2_m_=2\nhk0_m_ hk0_m_ hk1_m_ hk2_m_");
    EXPECT_EQ(rendered(text, {{"a", make()}, {"b", make()}}), rendered(text, {{"a", shared}, {"b", shared}}));
}

TEST(Modules, FollowTheLeadingIncludes) {
    EXPECT_EQ(rendered("// k\n#include <a>\n\n#include \"b\"\n#define M ${m}\n#include <c>\n", {{"m", Module{"M"}}}),
              "// k\n#include <a>\n\n#include \"b\"\nM\n#define M hk0_module_\n#include <c>\n");
}

TEST(Modules, FollowIncludesAmongBlockComments) {
    const Values values{{"m", Module{"M"}}};
    const std::string head = "/* A licence\n#include <no> */\n#include <a/*b> /* why,\nat length */\r\n";
    EXPECT_EQ(rendered(head + "/* next */ ${m}\n", values), head + "M\n/* next */ hk0_module_\n");
    EXPECT_THAT(rendered("/* ${m}\n#include <no>\n", values), StartsWith("M\n/*"));
}

TEST(Modules, MayEndTheText) {
    const auto map = Rendering{{{"m", Module{"M", {}, {}}}}}.map("#include <${m}>\n");
    EXPECT_THAT(map.locate("k:2:1: error: e", "k"), StartsWith("module:1:1:"));
    EXPECT_LT(map.spans.back().start, map.text.size());
}

TEST(Modules, AFunctionCanUseThem) {
    const auto apply = template_function(
        [](const TemplateCall &call) { return call.text(functions::conj(call.arguments()[0].as_type())) + "(z)"; });
    EXPECT_THAT(rendered("${apply('c64')}", {{"apply", apply}}),
                AllOf(StartsWith("FUNCTION INLINE float2 hk0_conj_(float2"), testing::EndsWith("}\nhk0_conj_(z)")));
}

TEST(Lines, LeadBackThroughLoopsSnippetsAndModules) {
    const Values values{{"s", Snippet{"\n  in_snippet(${x})", {.name = "s", .parameters = {"x"}}, {}}},
                        {"m", Module{"## no line\nin_module", {.name = "m"}, {"host.cpp", 9}}},
                        {"text", "one\nin_text"}};
    const auto map = Rendering{values}.map("#include <a>\nfirst\n% for i in range(3):\n${i * 1000} in_loop\n% endfor\n"
                                           "${s(m)} after_snippet\n${text} \\\njoined\n");
    const auto located = [&](const std::string &word, bool with_column = true) {
        const std::size_t at = map.text.rfind(word);
        const auto line = std::count(map.text.begin(), map.text.begin() + std::ptrdiff_t(at), '\n') + 1;
        const std::string column = with_column ? ":" + std::to_string(at - map.text.rfind('\n', at)) : "";
        return map.locate("k.hk:" + std::to_string(line) + column + ": error: e\n    code\n", "k.hk");
    };
    EXPECT_EQ(located("<a>"), "main.hk:1:10: error: e\n    code\n");
    EXPECT_EQ(located("first"), "main.hk:2:1: error: e\n    code\n");
    EXPECT_EQ(located("in_loop"), "main.hk:4:13: error: e\n    code\n");
    EXPECT_EQ(located("after_snippet"), "main.hk:6:9: error: e\n    code\n");
    EXPECT_EQ(located("in_text"), "main.hk:7:1: error: e\n    code\n");
    EXPECT_EQ(located("joined"), "main.hk:8:1: error: e\n    code\n");
    EXPECT_EQ(located("in_snippet"), "s:2:3: error: e\n    code\nmain.hk:6: note: expanded from here\n");
    EXPECT_THAT(located("in_snippet", false), StartsWith("s:2: error"));
    EXPECT_EQ(located("in_module"), "m:2:1: error: e\n    code\nhost.cpp:9: note: m is written here\n"
                                    "s:2: note: expanded from here\nmain.hk:6: note: expanded from here\n");
    EXPECT_EQ(map.locate("a.h:3:1: error: e\nk.hk2:1: x\n", "k.hk"), "a.h:3:1: error: e\nk.hk2:1: x\n");
    EXPECT_THAT(map.locate("k.hk:999:999: error: e", "k.hk"), StartsWith("main.hk:8:"));
}

TEST(Types, HaveNamesAndAttributes) {
    const std::string text = "${T} ${T.name} ${T.size} ${T.is_signed} ${C} ${C.scalar} ${dtype('u8', 4)}";
    Rendering rendering{{{"T", type_of<std::uint64_t>()}, {"C", type_of<std::complex<double>>()}}};
    EXPECT_EQ(rendering.text(text), "ulong u64 8 0 double2 double uchar4");
    rendering.device.api = Api::cuda;
    EXPECT_EQ(rendering.text(text), "unsigned long long u64 8 0 double2 double uchar4");
    EXPECT_EQ(rendering.text("${dtype('f16')}"), "#include <cuda_fp16.h>\n__half");
    EXPECT_THAT(rendering.error("${dtype('f32', 8)}"), HasSubstr("CUDA has no type"));
    rendering.device.has_double = false;
    EXPECT_THAT(rendering.error(text), HasSubstr("needs double precision"));
}

TEST(Types, StructsAreModules) {
    const std::string text = rendered("${T} ${T.members[0].type} ${T.members[0].shape[0]}", {{"T", type_of<Outer>()}});
    EXPECT_THAT(text,
                AllOf(HasSubstr("hk0_Inner_ inner[2];"), testing::EndsWith("} hk1_Outer_;\nhk1_Outer_ hk0_Inner_ 2")));
    EXPECT_LT(text.find("short id;"), text.find("inner[2]"));
}

TEST(Literals, AreExactOrRefused) {
    EXPECT_EQ(rendered("${literal(0.1, 'f32')} ${literal(-2 ** 63, 'i64')} ${literal(7, 'u32')} ${literal(-1, 'i8')}"),
              "0.1f (-9223372036854775807L - 1) 7U ((char)-1)");
    EXPECT_EQ(rendered("${literal([[1, 2j]], 'c64')}"), "{{{1.0f, 0.0f}, {0.0f, 2.0f}}}");
    EXPECT_EQ(rendered("${x}", {{"x", literal(Outer{{{1}, {-2}}, 0.5F})}}), "{{{1}, {-2}}, 0.5f}");
    for (const char *arguments : {"256, 'u8'", "-1, 'u64'", "2 ** 31, 'i32'", "1e39, 'f32'", "70000, 'f16'"})
        EXPECT_THAT(error_of(std::string("${literal(") + arguments + ")}"), HasSubstr("does not fit"));
    EXPECT_THAT(error_of("${literal(1.5, 'i32')}"), HasSubstr("an integer is needed"));
    EXPECT_THAT(error_of("${literal(1j, 'f32')}"), HasSubstr("a real number is needed"));
}

TEST(BuiltinModules, RenderAlikeWhenRemembered) {
    Rendering rendering{{{"s", Snippet{"s"}}}};
    const auto outcome = [&](const std::string &text) {
        const auto map = rendering.map(text);
        return map.text + map.locate("k:2:20: error: e", "k");
    };
    const std::string first = outcome("\n${functions.mul('u16', 'f64')}");
    EXPECT_THAT(first, AllOf(HasSubstr("(double)hk_in0"), HasSubstr("\nfunctions.mul:"),
                             testing::EndsWith("main.hk:2: note: expanded from here")));
    EXPECT_EQ(outcome("\n${functions.mul('u16', 'f64')}"), first);
    EXPECT_THAT(outcome("${s}${s}\n\n${functions.mul('u16', 'f64')}"),
                AllOf(HasSubstr(first.substr(first.find("functions.mul:"), 30)),
                      testing::EndsWith("main.hk:3: note: expanded from here")));
    EXPECT_THAT(outcome("${functions.mul('f64', 'u16')}"), HasSubstr("(double)hk_in1"));
    EXPECT_THAT(outcome("${functions.mul('u16', 'f64', out='f32')}"), HasSubstr("float hk0_mul_("));
    EXPECT_THAT(outcome("${functions.conj('f32')} ${functions.mul('u16', 'f64')}"), HasSubstr("double hk1_mul_("));
    for (int round = 0; round != 2; ++round)
        EXPECT_THAT(outcome("${functions.polar('f32')}"), HasSubstr("float2 hk1_polar_unit_("));

    rendering.device.has_double = false;
    EXPECT_THAT(rendering.error("${functions.mul('u16', 'f64')}"), HasSubstr("needs double precision"));
    rendering.device = {.api = Api::cuda, .has_double = true};
    EXPECT_THAT(outcome("${functions.mul('u16', 'f64')}"), HasSubstr("unsigned short hk_in0"));
}

TEST(BuiltinModules, RefuseWhatTheyCannotDo) {
    EXPECT_THAT(error_of("${functions.cast('c64', 'f32')}"), HasSubstr("imaginary part"));
    EXPECT_THAT(error_of("${functions.mul('c64', 'f32', out='f64')}"), HasSubstr("imaginary part"));
    EXPECT_THAT(error_of("${functions.exp('i32')}"), HasSubstr("real or complex"));
    EXPECT_THAT(error_of("${functions.polar('c64')}"), HasSubstr("float or double"));
    EXPECT_THAT(error_of("${functions.add()}"), HasSubstr("at least one"));
    EXPECT_THROW(functions::norm(type_of<Outer>()), ArgumentError);
    EXPECT_EQ(rendered("${functions.result_type('i64', 'f32').name} ${functions.result_type('c64', 'f64').name} "
                       "${functions.result_type('u8').name}"),
              "f32 c128 i32");
}

} // namespace
} // namespace hotkern::test
