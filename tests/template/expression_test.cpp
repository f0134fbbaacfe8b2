#include "rendering.hpp"

#include <bit>
#include <charconv>
#include <cmath>
#include <complex>
#include <random>

namespace hotkern::test {
namespace {

using Cases = std::vector<std::pair<std::string, std::string>>;

void expect_values(const Cases &cases) {
    for (const auto &[expression, expected] : cases)
        EXPECT_EQ(rendered("${" + expression + "}"), expected) << expression;
}

TEST(Expressions, IntegersMeanWhatTheyDoInPython) {
    expect_values({{"1 + 2 * 3 - 4", "3"},
                   {"10 - 4 - 3", "3"},
                   {"2 * 3 + 4 * 5 << 1", "52"},
                   {"-7 // 2", "-4"},
                   {"7 // -2", "-4"},
                   {"-7 % 3", "2"},
                   {"7 % -3", "-2"},
                   {"7 / 2", "3.5"},
                   {"2 ** 3 ** 2", "512"},
                   {"-2 ** 2", "-4"},
                   {"2 ** -1", "0.5"},
                   {"(1 << 64) - 1", "18446744073709551615"},
                   {"-1 >> 200", "-1"},
                   {"(6 & 3 | 8 ^ 1)", "11"},
                   {"~5", "-6"},
                   {"0x1F + 0b11 + 0o7 + 1_000", "1041"},
                   {"0x1e+1", "31"},
                   {"hex(0x9E3779B97F4A7C15 * 3 & (1 << 64) - 1)", "0xdaa66d2c7ddf743f"},
                   {"(255).bit_length()", "8"},
                   {"True + True", "2"}});
}

TEST(Expressions, FloatsMeanWhatTheyDoInPython) {
    expect_values({{"0.1 + 0.2", "0.30000000000000004"},
                   {"2.", "2.0"},
                   {"1e15", "1000000000000000.0"},
                   {"1e16", "1e+16"},
                   {".00001", "1e-05"},
                   {"-0.0", "-0.0"},
                   {"-7.5 // 2", "-4.0"},
                   {"1 // 0.1", "9.0"},
                   {"-7.5 % 2", "0.5"},
                   {"round(2.5) + round(3.5)", "6"},
                   {"int(-2.7)", "-2"},
                   {"float('1.5')", "1.5"},
                   {"math.ceil(math.log2(1000))", "10"},
                   {"math.cos(math.pi)", "-1.0"},
                   {"((1 + 2j) * (3 - 1j)).imag", "5.0"},
                   {"2 ** 53 + 1 > 2.0 ** 53", "1"},
                   {"math.nan == math.nan", "0"}});
}

TEST(Expressions, FloatsReadBackExactly) {
    std::mt19937_64 random(6);
    for (int i = 0; i < 500; ++i) {
        const auto number = std::bit_cast<double>(random());
        if (!std::isfinite(number))
            continue;
        const std::string text = rendered("${x}", {{"x", number}});
        double read = 0;
        std::from_chars(text.data(), text.data() + text.size(), read);
        EXPECT_EQ(read, number) << text;
    }
    EXPECT_EQ(rendered("${x} ${-x} ${x * 1}", {{"x", 0.1F}}), "0.1f -0.1f 0.10000000149011612");
}

TEST(Expressions, LogicShortCircuitsAndGivesItsOperands) {
    expect_values({{"0 or '' or 'x'", "x"},
                   {"3 and 4", "4"},
                   {"0 and 1 // 0", "0"},
                   {"not 1 == 2", "1"},
                   {"1 < 2 <= 2 != 3", "1"},
                   {"2 < 1 < 1 // 0", "0"},
                   {"'a' if [] else 'b' if None else 'c'", "c"},
                   {"2 in [1, 2] and 'x' not in 'abc'", "1"},
                   {"None is None and 0 is not None", "1"},
                   {"[1, [2, 3]] < [1, [2, 4]]", "1"},
                   {"{'a': 1, 'b': 2} == {'b': 2.0, 'a': True}", "1"}});
}

TEST(Expressions, StringsAndLists) {
    expect_values({{"'a}' + \"b\" * 2", "a}bb"},
                   {R"('\'\n')", "'\n"},
                   {"'xyzw'[-1] + 'xyzw'[1:3] + 'xyzw'[::-2] + 'xyzw'[9:]", "wyzwy"},
                   {"','.join(range(10)[8:1:-3])", "8,5,2"},
                   {"','.join(range(5, -5, -4))", "5,1,-3"},
                   {"' '.join(f'{n}{i}={{}}' for i, n in enumerate('ab', start=1))", "a1={} b2={}"},
                   {"','.join([a * b for a, b in zip([1, 2, 3], (4, 5)) if a > 0])", "4,10"},
                   {"''.join(a + b for a in 'xy' for b in '12')", "x1x2y1y2"},
                   {"','.join(sorted([3, 1, 2], reverse=True) + list(reversed([4, 5])))", "3,2,1,5,4"},
                   {"min(3, 1, 2) + max([4, 6]) + sum(range(4)) + abs(-1) + len('abc')", "17"},
                   {"max(*[1, 9], 2) * math.prod([2, 3]) + math.gcd(12, -18)", "60"},
                   {"all([]) and not any([0, ''])", "1"},
                   {"divmod(-7, 2)[1]", "1"},
                   {"'a-b-'.replace('-', '::').upper() + str(len('a,,'.split(',')))", "A::B::3"},
                   {"','.join(k * v for k, v in {'a': 1, 'b': 2}.items())", "a,bb"},
                   {"{'a': 1}.get('z', 7) + {'a': 1}.a + {'a': 1}['a']", "9"}});
}

TEST(Expressions, AppendingTakesLinearTimeAndChangesNoOtherName) {
    EXPECT_EQ(rendered("<% s = []; t = '' %>\\\n% for i in range(20000):\n<% s += [i]; t = t + 'eight by' + '.' %>\\\n"
                       "% endfor\n${len(s)} ${s[-1]} ${len(t)}"),
              "20000 19999 180000");
    EXPECT_EQ(
        rendered("<% a = [1]; b = a; a += [2]; a = a + [len(a)] + [len(a)]; a += a %>${''.join(a)} ${''.join(b)}"),
        "12221222 1");
    EXPECT_EQ(rendered("<% s = 7 %>\\\n% for i in range(100000):\n<% s = f'{s}, {i % 10}' %>\\\n% endfor\n${len(s)}"),
              "300001");
    EXPECT_EQ(rendered("<% a = 'x'; b = a; a = f'{a}{1}{a}'; a = f'-{a}'; a = f'{a}' %>${a} ${b}"), "-x1x x");
}

TEST(Expressions, FaultsAreNamedAtTheirPlace) {
    const Cases cases{{"1 // 0", "division by zero"},
                      {"0.0 ** -1", "division by zero"},
                      {"2 ** 127", "127 bits"},
                      {"1 << 10 ** 30", "127 bits"},
                      {"~(2 ** 126 - 1 + 2 ** 126)", "127 bits"},
                      {"1 << -1", "negative"},
                      {"int(1e300)", "cannot become an integer"},
                      {"99999999999999999999", "does not fit"},
                      {"[1][1]", "outside a list of length 1"},
                      {"'ab'[::0]", "cannot be 0"},
                      {"'a' + 1", "cannot take a string and an integer"},
                      {"'%d' % 1", "f-string"},
                      {"1 < 'a'", "cannot compare"},
                      {"range(1.5)", "an integer is needed here, not a float"},
                      {"math.sqrt(-1)", "no finite value"},
                      {"math.tanh", "no attribute 'tanh'"},
                      {"[1, 2]", "join"},
                      {"None", "None cannot be written"},
                      {"3(4)", "cannot be called"},
                      {"1.0f", "no suffix"},
                      {"010", "octal"},
                      {"1 && 2", "write 'and'"},
                      {"1 | h", "filters are not supported"},
                      {"lambda: 1", "lambda is not supported"},
                      {"f'{1:03}'", "no format"},
                      {"'{}'.format(1)", "no method 'format'"},
                      {"'abc", "no closing quote"},
                      {"", "expected an expression"},
                      {"tile", "unknown name 'tile'"}};
    for (const auto &[expression, expected] : cases)
        EXPECT_THAT(error_of("\nint x = ${" + expression + "};\n"),
                    AllOf(StartsWith("main.hk:2:"), HasSubstr(expected)));
}

TEST(HostValues, Arrive) {
    const Values values{{"n", -3},
                        {"big", UINT64_MAX},
                        {"flag", true},
                        {"word", "${n} % ##"},
                        {"sizes", std::vector{4, 5}},
                        {"z", std::complex<float>(1, -2)},
                        {"grid", TemplateValue::record({{"width", 7}})},
                        {"n", -4}};
    EXPECT_EQ(rendered("${n} ${big} ${flag} ${word} ${sizes[1]} ${z} ${grid.width}", values),
              "-4 18446744073709551615 1 ${n} % ## 5 ((float2)(1.0f, (-2.0f))) 7");
}

TEST(HostValues, FunctionsGetConvertedArguments) {
    const Values values{{"f", template_function([](std::uint8_t n, double x, const std::string &s, const Type &type,
                                                   const std::vector<int> &list) {
                             return s + std::to_string(int(n * x) + type.size + list[1]);
                         })},
                        {"g", template_function([](const TemplateCall &call) {
                             return call.device().name + call.keywords()[0].name + call.text(call.arguments()[0]);
                         })}};
    EXPECT_EQ(rendered("${f(4, 2, 's', 'f64', [0, 100])} ${g(1.5, key=0)}", values), "s116 Abacuskey1.5");
    EXPECT_THAT(error_of("${f(256, 2, 's', 'f64', [0, 1])}", values), HasSubstr("256 does not fit u8"));
    EXPECT_THAT(error_of("${f(1)}", values), HasSubstr("takes 5 arguments, not 1"));
}

TEST(HostValues, AFunctionsExceptionIsPlacedAndNested) {
    const Values values{{"f", template_function([]() -> int { throw std::domain_error("no luck"); })}};
    try {
        rendered("\n\n${f()}", values);
        FAIL();
    } catch (const BuildError &error) {
        EXPECT_THAT(error.what(), StartsWith("main.hk:3:3: error: no luck"));
        EXPECT_THROW(std::rethrow_if_nested(error), std::domain_error);
    }
}

TEST(HostValues, ObjectsAnswerOnlyWhatIsAsked) {
    struct Squares final : TemplateObject {
        std::string description() const override { return "the squares"; }
        std::optional<TemplateValue> attribute(std::string_view name) const override { return name.size(); }
        std::optional<TemplateValue> item(const TemplateValue &key) const override {
            return key.as_integer() * key.as_integer();
        }
        std::optional<std::vector<TemplateValue>> elements() const override {
            return std::vector<TemplateValue>{0, 1, 4};
        }
    };
    const Values values{{"s", TemplateValue(std::make_shared<const Squares>())}};
    EXPECT_EQ(rendered("${s.four} ${s[12]} ${len(s)} ${4 in s} ${s == s}", values), "4 144 3 1 1");
    EXPECT_THAT(error_of("${s()}", values), HasSubstr("the squares cannot be called"));
}

TEST(HostValues, AreReadFromTheCommandLine) {
    const auto shown = [](const char *text, const char *expression) {
        return rendered(std::string("${") + expression + "}", {{"x", TemplateValue::parse(text)}});
    };
    EXPECT_EQ(shown("-16", "x * 2"), "-32");
    EXPECT_EQ(shown("1e3", "x"), "1000.0");
    EXPECT_EQ(shown("False", "not x"), "1");
    EXPECT_EQ(shown("[false, true]", "f'{not x[0]}{not x[1]}'"), shown("[False, True]", "f'{not x[0]}{not x[1]}'"));
    EXPECT_EQ(shown("false", "not x"), "1");
    EXPECT_EQ(shown("c128", "x.size"), "16");
    EXPECT_EQ(shown("float", "x == 'f32'"), "1");
    EXPECT_EQ(shown("[2, [f64], word, '3']", "f'{x[0]}{x[1][0]}{x[2]}{x[3] * 2}'"), "2doubleword33");
    for (const char *text : {"", "a + b", "0.5f", "1, 2", "(4)", "3 # 4", "it's", "${x}"})
        EXPECT_EQ(TemplateValue::parse(text).as_text(), text);
}

TEST(DeviceParams, GiveTheLimitsAndAreReserved) {
    EXPECT_EQ(rendered("${device_params.api} ${device_params.max_local_size} ${device_params.max_total_local_size}"),
              "opencl 256 256");
    EXPECT_THROW(rendered("", {{"device_params", 1}}), ArgumentError);
    EXPECT_THAT(error_of("<% device_params = 1 %>"), HasSubstr("reserved"));
}

} // namespace
} // namespace hotkern::test
