#include "rendering.hpp"

namespace hotkern::test {
namespace {

TEST(Syntax, PlainCIsLeftAlone) {
    const std::string text = "#define CAT(a, b) a ## b\nint x = a % b, y = $z; printf(\"%d\\n\", x < 1);\n";
    EXPECT_FALSE(templates::has_template_syntax(text));
    EXPECT_EQ(rendered(text), text);
}

TEST(Syntax, AMacrosLineMayStartWithItsPastingOperator) {
    EXPECT_EQ(rendered("#define CAT(a, b, c) a \\\n  ## b \\\n  ## c\n## gone\n"),
              "#define CAT(a, b, c) a   ## b   ## c\n");
    EXPECT_EQ(rendered("#define TWO x; \\\n## gone\n y;\nz \\\n## gone\n"), "#define TWO x;  y;\nz ");
}

TEST(Syntax, ControlLinesLeaveNothingBehind) {
    EXPECT_EQ(rendered("a\n  % for i in range(4):  # each\n%if i == 0:\nzero\n\t% elif i < 3 and \\\n i != 2:\none\n"
                       "% else:\n${i}\n% endif\n## gone\n  % endfor\nb"),
              "a\nzero\none\n2\n3\nb");
    EXPECT_EQ(rendered("% if True:\r\nx\\\r\ny\r\n% endif\r\n"), "xy\r\n");
}

TEST(Syntax, Escapes) {
    EXPECT_EQ(rendered("a\n  %% b %% c\n"), "a\n  % b %% c\n");
    EXPECT_EQ(rendered("a\\\nb\\c"), "ab\\c");
    EXPECT_EQ(rendered("<%text>${x}\n% y\\\n</%text><%doc>\n${x}\n</%doc>!"), "${x}\n% y\\\n!");
}

TEST(Syntax, LoopsKnowTheirPlace) {
    EXPECT_EQ(
        rendered(
            "% for a in 'xy':\n% for b, (c, d) in [(1, 'pq'), (2, 'rs')]:\n"
            "${loop.parent.index}${loop.index}${a}${b}${d}${'' if loop.last else ','}\\\n% endfor\n;\\\n% endfor\n"),
        "00x1q,01x2s;10y1q,11y2s;");
    EXPECT_THAT(error_of("% for a, b in [[1, 2, 3]]:\n% endfor"), HasSubstr("2 names cannot take 3 values"));
    EXPECT_THAT(error_of("% for i in 3:\n% endfor"), HasSubstr("range(n)"));
}

TEST(Syntax, Assignments) {
    EXPECT_EQ(rendered("<%\n  a, b = 1, [2,\n 3]  # two\n  a += b[1] % 2; a <<= 2\n%>${a}"), "8");
    EXPECT_EQ(rendered("<% i = 9 %>${sum(i for i in range(3))} ${i}"), "3 9");
}

TEST(Syntax, DefinitionsSeeTheirTemplateAndMayRecurse) {
    EXPECT_EQ(rendered("${tree(0, 4)}<%def name=\"tree(a, b, op=sign)\">\\\n% if b - a == 1:\nx${a}\\\n% else:\n"
                       "(${tree(a, (a + b) // 2)}${op}${tree((a + b) // 2, b, op='*')})\\\n% endif\n</%def>",
                       {{"sign", "+"}}),
              "((x0+x1)+(x2*x3))");
}

TEST(Syntax, ValuesComeByPosition) {
    EXPECT_EQ((Rendering{{}, {1, "b"}}.text("${args[1]}${len(args)}")), "b2");
    const std::string page = "<%page args=\"a, b, c=a + 1\"/>${a}${b}${c}";
    EXPECT_EQ((Rendering{{{"a", 0}, {"b", 5}}, {1}}.text(page)), "152");
    EXPECT_THAT((Rendering{{}, {1}}.error("\n" + page)),
                StartsWith("main.hk:2:17: error: the template needs a value for 'b'"));
    EXPECT_THAT((Rendering{{}, {1, 2, 3, 4}}.error(page)), HasSubstr("takes 3 arguments, not 4"));
}

TEST(Syntax, WhatIsWrongOrUnsupportedIsRefusedAtItsLine) {
    const std::pair<const char *, const char *> cases[] = {
        {"% for i in range(2):\nx\n", "no '% endfor'"},
        {"% if 1\n% endif\n", "expected ':'"},
        {"% endif\n", "nothing to close"},
        {"% while True:\n% endwhile\n", "write %%"},
        {"${x\n int y;\n", "no '}'"},
        {"<% import os %>", "not supported"},
        {"<% x.y = 1 %>", "an assignment"},
        {"<% x = 1", "'%>'"},
        {"<%! x = 1 %>", "not supported"},
        {"<%include file=\"a\"/>", "not supported"},
        {"<%text>\n", "no closing </%text>"},
        {"<%def name=\"f()\" cached=\"True\"></%def>", "alone"},
        {"<%def name=\"f()\">", "no '</%def>'"},
    };
    for (const auto &[text, expected] : cases)
        EXPECT_THAT(error_of(std::string("\n\n") + text), AllOf(StartsWith("main.hk:3:"), HasSubstr(expected)));
    EXPECT_THAT(error_of("% for i in []:\n% endif\n"),
                StartsWith("main.hk:2:1: error: expected 'endfor', not 'endif'"));
}

TEST(Limits, NestingIsRefusedPastTheLimitAndNotBefore) {
    const auto blocks = [](std::size_t depth) { return times(depth, "% if 1:\n") + "x\n" + times(depth, "% endif\n"); };
    EXPECT_EQ(rendered(blocks(256)), "x\n");
    EXPECT_THAT(error_of(blocks(257)), HasSubstr("256 deep"));
    EXPECT_EQ(rendered("${" + times(255, "(") + "1" + times(255, ")") + "}"), "1");
    EXPECT_EQ(rendered("${0" + times(5000, " + 1") + "}"), "5000");
    for (const char *opener : {"(", "[", "-", "not ", "2 ** ", "f(", "1 if 1 else ", "{'a': "})
        EXPECT_THAT(error_of("${" + times(5000, opener) + "1}"), HasSubstr("256 deep")) << opener;
    EXPECT_THAT(error_of("${x" + times(5000, ".y") + "}"), HasSubstr("256 deep"));
    EXPECT_THAT(error_of("<% x = 0 %>\n% for i in range(999):\n<% x = [x] %>\n% endfor\n"), HasSubstr("256 deep"));
    EXPECT_THAT(error_of("<%def name=\"f()\">${f()}</%def>${f()}"), HasSubstr("256 deep"));
    EXPECT_THAT(error_of("<%def name=\"f()\">${" + times(200, "-") + "f()}</%def>${f()}"), HasSubstr("deep"));
}

TEST(Limits, HugeThingsAreRefusedBeforeTheyAreMade) {
    EXPECT_THAT(error_of("% for i in range(10 ** 15):\n% endfor\n"),
                AllOf(StartsWith("main.hk:1:"), HasSubstr("steps")));
    EXPECT_THAT(error_of("${[0] * 10 ** 30}"), HasSubstr("steps"));
    EXPECT_THAT(error_of("${'ab' * 2 ** 26}"), HasSubstr("64 MiB"));
    EXPECT_EQ(rendered("${'' * 10 ** 30}"), "");
    EXPECT_THAT(error_of("% for i in range(65):\n${x}\\\n% endfor\n", {{"x", std::string(1 << 20, 'x')}}),
                AllOf(StartsWith("main.hk:2:"), HasSubstr("64 MiB")));
}

TEST(Limits, RunawayWorkEnds) {
    const Rendering small{.limits = {.steps = 100'000}};
    for (const std::string &text : {
             "<% r = range(99) %>\n" + times(9, "% for i in r:\n") + times(9, "% endfor\n"),
             "<% a = 0 %>" + times(60, "<% a = [a, a] %>") + "${a == a}",
             std::string("<%def name=\"f(n)\">${n and f(n - 1) + f(n - 1)}</%def>${f(50)}"),
         })
        EXPECT_THAT(small.error(text), HasSubstr("100000 steps"));
}

} // namespace
} // namespace hotkern::test
