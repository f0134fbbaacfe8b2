#include "project.hpp"

#include "support/path.hpp"
#include "support/text.hpp"

#include <unistd.h>

namespace hotkern::scanner {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

TEST(Scan, AProgramWithoutIncludesGoesThroughAsItIs) {
    Project project("#define N 4\nkernel void k() {}\n");
    project.request.defines = {{"B", "a \"b\""}, {"A", "1"}};
    project.request.options = {"-cl-fast-relaxed-math"};
    EXPECT_FALSE(may_include(project.request));
    const Scan result = project.scanned();
    EXPECT_EQ(result.unit.main.name, "hk-main.cl");
    EXPECT_EQ(result.unit.main.text, project.request.text->bytes);
    EXPECT_EQ(result.dependencies, nullptr);
    EXPECT_EQ(result.fields, (support::Fields{{"source", project.request.text->digest.hex()},
                                              {"source name", "hk-main.cl"},
                                              {"define A", "1"},
                                              {"define B", "a \"b\""},
                                              {"options", "-cl-fast-relaxed-math"}}));
}

TEST(Scan, NoIncludeHidesFromTheQuickCheck) {
    for (const char *text : {"#inc\\\nlude <a>", "%:import <a>", "%\\\n:include <a>", "#if __has_include(<a>)",
                             "?\?=include <a>", "#embed <a>"})
        EXPECT_TRUE(may_include(Project(text).request)) << text;
}

TEST(Scan, RewritesIncludesToFlatNamesAndKeepsLineNumbers) {
    Project project("#include \\\n \"sub dir/vector_types.h\" /* a\nb */\n#include <vector_types.h>\nend\n");
    project.write("sub dir/vector_types.h", "\xEF\xBB\xBF#include \"\xE4\xB8\xAD'.h\"\r\none");
    project.write("sub dir/\xE4\xB8\xAD'.h", "two\n");
    project.write("second/vector_types.h", "three\n");
    const Scan result = project.scanned();
    EXPECT_EQ(result.unit.main.text, "#include \"hk-vector_types.h\"\n\n\n#include \"hk2-vector_types.h\"\nend\n");
    ASSERT_EQ(result.unit.headers.size(), 3U);
    EXPECT_EQ(result.unit.headers[0].text, "#include \"hk-____.h\"\none\n");
    EXPECT_THAT(result.unit.include_folders, IsEmpty());
    EXPECT_EQ(result.origins.back().path, project.path("second/vector_types.h"));
    EXPECT_FALSE(result.guessed);
}

TEST(Scan, HeadersInMemoryComeBeforeFiles) {
    Project project("#include <lib/a.h>\n");
    project.write("first/lib/a.h", "#include <on_disk.h>\n");
    project.request.headers = {{"lib/a.h", "#include \"b.h\"\n"}, {"lib/b.h", ""}, {"unused.h", ""}};
    EXPECT_THAT(project.headers(), ElementsAre("lib/a.h", "lib/b.h"));
}

TEST(Scan, OneFileIsOneHeaderByAnyPath) {
    Project project("#include \"first/a.h\"\n#include <a.h>\n#include \"first/../link.h\"\n");
    ASSERT_EQ(::symlink(project.write("first/a.h", "#pragma once\n").c_str(), project.path("link.h").c_str()), 0);
    EXPECT_THAT(project.headers(), ElementsAre("first/a.h"));
}

TEST(Scan, IncludeNextGoesOnDownThePath) {
    Project project("#include <a.h>\n");
    project.write("first/a.h", "#include_next <a.h>\n");
    project.write("second/a.h", "");
    EXPECT_THAT(project.headers(), ElementsAre("a.h", "a.h (2)"));
}

TEST(Scan, SkipsADeadBranchButMarksIt) {
    Project project("#ifdef USE_X\n#include \"x.h\"\n#endif\n#ifdef cl_khr_fp64\n#include \"d.h\"\n#endif\n"
                    "#if LEVEL > 1\n#include \"absent.h\"\n#endif\n");
    project.request.defines = {{"LEVEL", "1"}};
    project.write("x.h", "");
    project.write("d.h", "");
    const Scan result = project.scanned();
    EXPECT_THAT(headers_of(result), ElementsAre("d.h"));
    EXPECT_TRUE(result.guessed);
    EXPECT_TRUE(guess_was_wrong(support::split(result.unit.main.text, '\n')[1]));
    EXPECT_FALSE(guess_was_wrong("main.cl:2: error: expected ';'"));

    const Scan careful = project.scanned(ScanMode::no_guess);
    EXPECT_THAT(headers_of(careful), ElementsAre("x.h", "d.h"));
    EXPECT_FALSE(careful.guessed);
}

TEST(Scan, APoppedMacroCountsBothWaysSinceNvrtcIgnoresThePragma) {
    Project project("#define H \"a.h\"\n#pragma push_macro(\"H\")\n#undef H\n#define H \"b.h\"\n"
                    "#pragma pop_macro(\"H\")\n#include H\n");
    project.write("a.h", "");
    project.write("b.h", "");
    EXPECT_THAT(project.headers(), testing::UnorderedElementsAre("a.h", "b.h"));
}

TEST(Scan, AComputedIncludeMayHaveSeveralOutcomes) {
    Project project("#if __OPENCL_VERSION__ >= 200\n#define H \"a.h\"\n#else\n#define H \"b.h\"\n#endif\n#include H\n");
    project.write("a.h", "");
    project.write("b.h", "");
    EXPECT_THAT(project.headers(), ElementsAre("a.h", "b.h"));
    EXPECT_EQ(project.scanned().bypass_reason, "");
}

TEST(Scan, AMissingHeaderIsNamed) {
    Project project("#include \"a.h\"\n");
    project.write("a.h", "#ifndef _A\n#define _A\n#include \"gone.h\"\n#endif\n");
    EXPECT_THAT(project.refusal(), AllOf(HasSubstr("/a.h:3: error: cannot find the header \"gone.h\""),
                                         HasSubstr(project.path("second"))));
    project.set_main("#ifdef __CUDACC__\n#include \"gone.h\"\n#endif\n");
    EXPECT_THAT(project.scanned().unit.main.text, HasSubstr("\n#error cannot find the header \"gone.h\""));
}

TEST(Scan, TheCompilersOwnHeadersAreLeftToIt) {
    Project project("#include \"cub/cub.cuh\"\n#if __has_include(\"cuda_fp4.h\")\n#endif\n");
    project.request.dialect = {.has_own_headers = true, .own_folders = {project.path("second")}};
    const support::Digest without_toolkit = project.build();
    project.write("second/cub/cub.cuh", "#include \"absent.h\"\n");
    EXPECT_EQ(project.scanned().unit.main.text, "#include <cub/cub.cuh>\n#if (__has_include(<cuda_fp4.h>))\n#endif\n");
    EXPECT_EQ(project.build(), without_toolkit);
    EXPECT_EQ(project.matched(), without_toolkit);

    project.request.dialect.own_folders.clear();
    EXPECT_EQ(project.matched(), std::nullopt);
}

TEST(Scan, ReadsRawOptions) {
    Project project("#if A == 2 && defined B && !defined __C\n#include <a.h>\n#else\n#include <no.h>\n#endif\n");
    project.write("with space/a.h", "");
    const std::string folder = project.path("with space");
    for (const std::vector<std::string> &options : std::vector<std::vector<std::string>>{
             {"-I", folder, "-D", "A=2", "-DB", "-U__C"},
             {"-DA=1 + 1", "-I" + folder, "-DB", "-U", "__C"},
             {"-w -D A=2 -I \"" + folder + "\" -DB -U __C"},
             {"--include-path=" + folder, "--define-macro=A=2", "--define-macro B", "--undefine-macro=__C"}}) {
        project.request.options = options;
        const Scan result = project.scanned();
        EXPECT_THAT(headers_of(result), ElementsAre("a.h")) << options[0];
        EXPECT_THAT(support::join(result.unit.options, " "), AllOf(HasSubstr("__C"), Not(HasSubstr("space"))));
        EXPECT_THAT(result.fields, testing::Each(testing::Field(&support::Field::value, Not(HasSubstr("space")))));
    }
    project.request.options = {"-I"};
    EXPECT_THAT(project.refusal(), HasSubstr("-I needs a value"));
}

TEST(Scan, AForcedIncludeComesFirst) {
    Project project("int a;\n");
    project.write("first/config.h", "");
    project.request.options = {"--pre-include=config.h"};
    const Scan result = project.scanned();
    EXPECT_EQ(result.unit.main.text, "#include \"hk-config.h\"\n#include \"hk-main.cl\"\n");
    EXPECT_THAT(headers_of(result), ElementsAre("config.h"));
    EXPECT_THAT(result.unit.options, IsEmpty());
}

TEST(Scan, RefusesAMalformedDefine) {
    Project project;
    for (const Define &define : std::vector<Define>{
             {""}, {"1A"}, {"A B"}, {"A=1"}, {"F(x"}, {"F(x) y"}, {"A", "1\n#include <a>"}, {"A", "\\"}, {"A", "/*"}}) {
        project.request.defines = {define};
        EXPECT_THAT(project.refusal(), HasSubstr("cannot define")) << define.name << define.value;
    }
    project.request.defines = {{"F(x, ...)", "\"/*\" /* c */ x"}};
    EXPECT_EQ(project.refusal(), "");
}

TEST(Bypass, TheClockIsNotCached) {
    EXPECT_THAT(Project("char *t = __TIME__;").scanned().bypass_reason, HasSubstr("main.cl uses __TIME__"));
    EXPECT_THAT(Project("char *t = __DA\\\nTE__;").scanned().bypass_reason, HasSubstr("__DATE__"));
    EXPECT_EQ(Project("// __TIME__\nchar *MY__DATE__ = \"__DATE__\";").scanned().bypass_reason, "");

    Project project("#include \"a.h\"\n");
    project.write("a.h", "#define STAMP __TIMESTAMP__\n");
    EXPECT_THAT(project.scanned().bypass_reason, HasSubstr("a.h uses __TIMESTAMP__"));
    project.build();
    EXPECT_EQ(project.matched(), std::nullopt);

    project.set_main("");
    project.request.options = {"-DNOW=__DATE__"};
    EXPECT_THAT(project.scanned().bypass_reason, HasSubstr("NOW uses __DATE__"));
}

TEST(Bypass, WhatCannotBeFollowedIsLeftToTheCompiler) {
    const std::pair<const char *, const char *> cases[] = {
        {"#define S_(x) #x\n#define S(x) S_(x)\n#include S(__CUDA_ARCH__.h)\n", "main.cl:3: the header's name depends"},
        {"#include UNSET\n", "UNSET does not expand"},
        {"#embed \"data.bin\"\n", "#embed"},
        {"?\?=include \"a.h\"\n", "trigraphs"},
        {"// \\ \n#include \"a.h\"\n", "a space after a backslash"},
        {"#define HAS(x) __has_include(<x.h>)\n", "depends on where it is used"},
        {"#define H <cstdint>\n_Pragma(\"pop_macro(\\\"H\\\")\")\n#ifdef __X\n#include H\n#endif\n", "_Pragma"}};
    for (const auto &[text, reason] : cases) {
        const Project project(text);
        const Scan result = project.scanned();
        EXPECT_THAT(result.bypass_reason, HasSubstr(reason));
        EXPECT_EQ(result.unit.main.text, text);
        EXPECT_THAT(result.unit.include_folders,
                    ElementsAre(project.root(), project.path("first"), project.path("second")));
    }
    Project project;
    project.request.options = {"-w --options-file more.txt"};
    EXPECT_THAT(project.scanned().bypass_reason, HasSubstr("--options-file more.txt"));
}

TEST(Bypass, TheCompilerReadsAMainFileInItsPlace) {
    Project project("#include UNSET\n");
    const std::string path = project.write("main.cl", "#include UNSET\r\n");
    const Unit unit = project.scanned().unit;
    EXPECT_THAT(unit.main.text, testing::EndsWith("#include \"" + path + "\"\n"));
    EXPECT_EQ(unit.include_folders, project.request.include_folders);
}

TEST(Bypass, AFileInTheWorkingFolderCannotStandInForAHeader) {
    Project project("#include \"a.h\"\n");
    project.request.dialect.searches_working_folder = true;
    project.write("a.h", "");
    project.write("hk-a.h", "");
    EXPECT_EQ(project.scanned().bypass_reason, "");
    const std::string before = support::absolute_path(".");
    ASSERT_EQ(::chdir(project.root().c_str()), 0);
    EXPECT_THAT(project.scanned().bypass_reason, HasSubstr("hk-a.h"));
    ASSERT_EQ(::chdir(before.c_str()), 0);
}

TEST(Scan, ANameThatClimbsOutOfTheCompilersFoldersIsNotLeftToIt) {
    Project project("#include <cub/../../outside.h>\n");
    project.request.dialect.has_own_headers = true;
    EXPECT_THAT(refusal_of([&] { project.scanned(); }), testing::HasSubstr("cannot find the header"));
}

} // namespace
} // namespace hotkern::scanner
