#include "project.hpp"

#include "scanner/condition.hpp"
#include "scanner/header_names.hpp"

namespace hotkern::scanner {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::vector<std::string> includes_in(const std::string &text) {
    std::vector<std::string> found;
    for (const Directive &directive : make_outline(text).directives)
        if (directive.is_include())
            found.push_back(std::to_string(directive.line) + directive.operand);
    return found;
}

TEST(Outline, FindsDirectivesHoweverTheyAreSpelt) {
    EXPECT_THAT(includes_in("  # /*c*/ include /* d\n */ <a> // e\n"
                            "%:include\"b\"\n"
                            "#inc\\\nlude \\ \n<c//d>\n"
                            "/* two\nlines */ #include \"e\\\"\n"
                            "int n = 1'000; char c = '\"'; char *s = \"/*\\\"\";\n"
                            "#error don't\n"
                            "#import NAME\n"),
                ElementsAre("1<a>", "3\"b\"", "4<c//d>", "8\"e\\\"", "11NAME"));
}

TEST(Outline, IgnoresWhatOnlyLooksLikeADirective) {
    EXPECT_THAT(includes_in("/*\n#include <a>\n*/\n"
                            "// splice \\\n#include <b>\n"
                            "auto s = R\"x(\n)\"\n#include <c>\n)x\";\n"
                            "int n = 1'0; /* '\n#include <d> */\n"
                            "code /*\n*/ #include <e>\n"
                            "#define X \\\n#include <f>\n"
                            "#included <g>\n"),
                IsEmpty());
}

TEST(Outline, KnowsAGuardFromADefault) {
    EXPECT_EQ(make_outline("#ifndef G\n#define G\n#if A\n#else\n#endif\n#endif\n").guard, "G");
    EXPECT_EQ(make_outline("#if !defined(G)\n#define G 1\n#endif\n").guard, "G");
    EXPECT_EQ(make_outline("#ifndef G\n#define G\n#else\n#endif\n").guard, "");
    EXPECT_EQ(make_outline("#ifndef G\n#define G\n#endif\n#include <a>\n").guard, "");
    EXPECT_EQ(make_outline("#ifndef G\n#define H\n#endif\n").guard, "");
}

MacroTable table_of(const std::vector<Define> &defines) {
    MacroTable macros(true);
    for (const Define &define : defines)
        macros.predefine(define.name, define.value);
    return macros;
}

Truth truth_of(std::string_view condition) {
    MacroTable macros = table_of({{"TWO", "1 + 1"}, {"SELF", "SELF"}, {"MAX(a, b)", "((a) > (b) ? (a) : (b))"}});
    std::size_t budget = 10'000;
    return evaluate(tokenize(condition), macros, true, budget);
}

TEST(Condition, FollowsTheArithmeticOfC) {
    for (const char *holds :
         {"TWO * 2 == 3", "MAX(MAX(1, 7), 3) == 7", "-1 < 0", "-1 > 0u", "0x10 + 010 + 0b10 + 1'0ULL == 36",
          "-7 / 2 == -3 && -7 % 2 == -1", "(1 << 4 | 3 & ~1 ^ 1) == 19", "-8 >> 1 == -4", "!SELF", "!USE_X",
          "defined TWO && !defined(USE_X)", "(0 ? 1u : -1) > 0", "2 <= 2 && 2 >= 1 && 1 != 2", "1 || 1 / 0"}) {
        EXPECT_EQ(truth_of(holds), Truth::yes) << holds;
        EXPECT_EQ(truth_of("!(" + std::string(holds) + ")"), Truth::no) << holds;
    }
}

TEST(Condition, LeavesOpenWhatOnlyTheCompilerKnows) {
    for (const char *open : {"__CUDA_ARCH__ >= 800", "defined cl_khr_fp64", "defined(M_PI) && 1", "__has_feature(x)",
                             "1 / 0", "1 +", "(1", "1 1", "", "1.5", "MAX(1)", "1 << 64"})
        EXPECT_EQ(truth_of(open), Truth::maybe) << open;
    EXPECT_EQ(truth_of("defined(__CUDACC__) && 0"), Truth::no);
    EXPECT_EQ(truth_of("__has_feature(x) || TWO"), Truth::yes);
}

std::string header_named_by(std::string_view operand) {
    MacroTable macros = table_of({{"STR_(...)", "#__VA_ARGS__"},
                                  {"STR(...)", "STR_(__VA_ARGS__)"},
                                  {"CAT(a, b)", "a ## b"},
                                  {"CALL(f, rest...)", "f(0 , ## rest)"},
                                  {"DIR", "/a/1.0 /* comment */"},
                                  {"ANGLED(n)", "<sub/n.h>"},
                                  {"NOTHING", ""},
                                  {"loop", "a/loop"},
                                  {"ALIAS", "STR"}});
    std::size_t budget = 10'000;
    const std::vector<Reading> readings = read_header_name(operand, macros, true, budget);
    return readings.size() == 1 ? readings[0].name.text : "no single name";
}

TEST(Expander, ExpandsAsThePreprocessorDoes) {
    EXPECT_EQ(header_named_by("STR(DIR/x-y.h)"), "/a/1.0/x-y.h");
    EXPECT_EQ(header_named_by("STR_(DIR/x.h)"), "DIR/x.h");
    EXPECT_EQ(header_named_by("STR(CAT(D, IR)/CAT(, x)CAT(y,)CAT(,).h)"), "/a/1.0/xy.h");
    EXPECT_EQ(header_named_by("STR(CAT(DIR, 2))"), "DIR2");
    EXPECT_EQ(header_named_by("STR( a  b,c NOTHING )"), "a b,c");
    EXPECT_EQ(header_named_by("STR(loop)"), "a/loop");
    EXPECT_EQ(header_named_by("ALIAS(CAT)"), "CAT");
    EXPECT_EQ(header_named_by("ANGLED(x)"), "sub/x.h");
    EXPECT_EQ(header_named_by("CALL(STR)"), "0");
    EXPECT_EQ(header_named_by("STR(unclosed"), "no single name");
}

} // namespace
} // namespace hotkern::scanner
