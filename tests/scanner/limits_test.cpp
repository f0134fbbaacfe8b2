#include "project.hpp"

#include <fmt/core.h>

namespace hotkern::scanner {
namespace {

using testing::HasSubstr;

/// Headers 1.h to `count`.h in memory. In `pattern`, {0} is a header's number and {1} the next one's.
void add_chain(Project &project, int count, const char *pattern) {
    for (int number = 1; number <= count; ++number)
        project.request.headers.push_back(
            {fmt::format("{}.h", number),
             number < count ? fmt::format(fmt::runtime(pattern), number, number + 1) : ""});
}

TEST(Limits, ACycleIsNamed) {
    Project project("#include \"a.h\"\n");
    project.request.headers = {{"a.h", "#include \"b.h\"\n"}, {"b.h", "\n#include \"a.h\"\n"}};
    EXPECT_THAT(project.refusal(), HasSubstr("include cycle: a.h:1 -> b.h:2 -> a.h."));
    project.request.headers[0].text = "#undef N\n#define N\n#include \"b.h\"\n#include \"b.h\"\n";
    EXPECT_THAT(project.refusal(), HasSubstr("include cycle: "));
}

TEST(Limits, RecursionThatEndsIsNoCycle) {
    Project project("#include \"a.h\"\n");
    for (const char *text : {"#pragma once\n#include \"a.h\"\n", "_Pragma(\"once\")\n#include \"a.h\"\n",
                             "#ifndef _A\n#define _A\n#include \"a.h\"\n#endif\n",
                             "#ifndef A\n#define A\n#include \"a.h\"\n#else\n#endif\n",
                             "#if __INCLUDE_LEVEL__ < 5\n#include \"a.h\"\n#include \"a.h\"\n#endif\n"}) {
        project.request.headers = {{"a.h", text}};
        EXPECT_EQ(project.headers().size(), 1U) << text;
    }
}

TEST(Limits, IncludeDepth) {
    Project project("#include \"2.h\"\n");
    add_chain(project, 201, "#include \"{1}.h\"\n");
    EXPECT_EQ(project.headers().size(), 200U);
    project.set_main("#include \"1.h\"\n");
    EXPECT_THAT(project.refusal(), HasSubstr("limit of 200 deep"));
}

TEST(Limits, NumberOfHeaders) {
    std::string text;
    for (int number = 1; number <= 20'000; ++number)
        text += fmt::format("#include <{}.h>\n", number);
    Project project(text);
    add_chain(project, 20'001, "");
    EXPECT_EQ(project.headers().size(), 20'000U);
    project.set_main(text + "#include <20001.h>\n");
    EXPECT_THAT(project.refusal(), HasSubstr("limit of 20000 headers"));
}

TEST(Limits, MacroNesting) {
    std::string text = "#define M0 <a.h>\n";
    for (int number = 1; number <= 256; ++number)
        text += fmt::format("#define M{} M{}\n", number, number - 1);
    Project project(text + "#include M255\n");
    project.request.headers = {{"a.h", ""}};
    EXPECT_EQ(project.headers().size(), 1U);
    project.set_main(text + "#include M256\n");
    EXPECT_THAT(project.refusal(), HasSubstr("main.cl:258: error: macros or parentheses are nested past the limit"));
    project.set_main("#if " + std::string(100'000, '(') + "\n#include <a.h>\n#endif\n");
    EXPECT_THAT(project.refusal(), HasSubstr("limit of 256 deep"));
}

TEST(Limits, TooManyOutcomesAreLeftToTheCompiler) {
    std::string text;
    for (int count = 0; count < 2000; ++count)
        text += "#if __A\n#define H <a.h>\n#endif\n#include H\n";
    EXPECT_THAT(Project(text).scanned().bypass_reason, HasSubstr("too many possible expansions"));
}

// Followed naively, each of these takes 2^60 steps.
TEST(Limits, DoublingAtEveryLevelStillEnds) {
    for (const char *pattern :
         {"#ifndef G{0}\n#define G{0}\n#if __A\n#include <{1}.h>\n#else\n#include <{1}.h>\n#endif\n#endif\n",
          "#include <{1}.h>\n#include <{1}.h>\n", "#undef N\n#include <{1}.h>\n#define N\n#include <{1}.h>\n"}) {
        Project project("#include <1.h>\n");
        add_chain(project, 60, pattern);
        EXPECT_EQ(project.headers().size(), 60U) << pattern;
    }
    std::string text = "#define M0 1\n";
    for (int number = 1; number <= 60; ++number)
        text += fmt::format("#define M{0} M{1} + M{1}\n", number, number - 1);
    Project project(text + "#if M60\n#include <a.h>\n#endif\n");
    project.request.headers = {{"a.h", ""}};
    EXPECT_EQ(project.headers().size(), 1U);
}

} // namespace
} // namespace hotkern::scanner
