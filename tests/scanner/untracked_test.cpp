// What the scanner cannot follow bypasses the cache, and what it can follow does not.

#include "project.hpp"

#include "common/process.hpp"
#include "scanner/external_compiler.hpp"
#include "scanner/options.hpp"

namespace hotkern::scanner {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using Words = std::vector<std::string>;

std::string reason_with(const Words &options) {
    Project project;
    project.request.options = options;
    return project.scanned().bypass_reason;
}

std::string reason_for(const std::string &text) {
    return Project(text).scanned().bypass_reason;
}

TEST(Options, ThoseThatReadNoFileAreCached) {
    for (const Words &options : std::vector<Words>{
             {"-cl-std=CL2.0 -cl-mad-enable -w", "-cl-nv-maxrregcount 32", "", "-Werror", "-g"},
             {"--std=c++20", "-arch", "sm_90", "-lineinfo", "--diag-suppress=1,2", "-maxrregcount=32", "-G"},
             {"-Xptxas", "-v", "-Xptxas -O1", "--ptxas-options=-dlcm=ca,--warn-on-spills", "-Xptxas=--opt-level 2"},
             {"-O3 -fPIC -Wall -Wno-unused -mavx2 -fno-rtti -c -x c++ -o out/a.o", "-Xcompiler", "-fPIC,-O2"},
             {"-xc++", "-ftree-loop-vectorize", "-fcoroutines", "-mpclmul", "-Xfatbin", "-compress-all"},
             {"-gencode", "arch=compute_80,code=sm_80", "-Werror", "all-warnings", "-Xcudafe", "--diag_suppress=1,2"}})
        EXPECT_EQ(reason_with(options), "") << options[0];
}

TEST(Options, AnyOtherBypassesWithItsName) {
    for (const Words &options : std::vector<Words>{{"--made-up"},
                                                   {"@more"},
                                                   {"extra.o"},
                                                   {"-O2 extra.o"},
                                                   {"-x c extra.c"},
                                                   {"-I-"},
                                                   {"-iquote", "inc"},
                                                   {"-include-pch", "a.pch"},
                                                   {"--include-directory-after=inc"},
                                                   {"--imacros", "v.h"},
                                                   {"-isystem-after=inc"},
                                                   {"-Wp,-Iinc"},
                                                   {"-Wa,-Iinc"},
                                                   {"-Wl,-Tscript"},
                                                   {"-mllvm", "-x"},
                                                   {"-mlink-builtin-bitcode", "a.bc"},
                                                   {"-fprofile-use"},
                                                   {"-fsanitize-ignorelist=a"},
                                                   {"-specs=a"},
                                                   {"-Xcompiler=-Iinc"},
                                                   {"-Xcompiler", "-fPIC,-Iinc"},
                                                   {"-Xcompiler", "\"-O2 -include v.h\""},
                                                   {"-Xcompiler=-Wp,-O2"},
                                                   {"-Xptxas", "--options-file=a"},
                                                   {"-Xptxas=-v,@a"},
                                                   {"-Werror", "@more"},
                                                   {"-Lfolder"}})
        EXPECT_THAT(reason_with(options), HasSubstr("the option ")) << options[0];
    EXPECT_THAT(reason_with({"-O2 --made-up=1 -w"}), HasSubstr("the option --made-up=1 may"));
}

TEST(Options, InAVariableMayNameNoFileAtAll) {
    EXPECT_TRUE(are_self_contained("-DV=7 -cl-mad-enable"));
    for (const char *options : {"-I inc", "-isystem inc", "-include v.h", "-DNOW=__TIME__", "-D", "--made-up"})
        EXPECT_FALSE(are_self_contained(options)) << options;
}

TEST(Pasting, ThatMakesAnInputBypasses) {
    const std::string macros = "#define C(a, b) a##b\n#define X(a, b) C(a, b)\n#define CALL(f, a, b) f(a, b)\n";
    const std::pair<const char *, const char *> cases[] = {
        {"C(__TI, ME__)", "__TIME__"},
        {"THE_COMPILERS_PASTE(__DATE, __)", "__DATE__"},
        {"#define WRAP(x) __##x##__\nint a; WRAP(TIMESTAMP)", "__TIMESTAMP__"},
        {"X(X(X(_, _), X(X(T, I), X(M, E))), X(_, _))", "__TIME__"},
        {"#define A __D\n#ifdef __Y\n#define B Q\n#else\n#define B AT\n#endif\nCALL(X, X(A, B), E__)", "__DATE__"},
        {"#if X(C(__, has), _include)(\"a.h\")\n#endif", "__has_include"}};
    for (const auto &[use, name] : cases)
        EXPECT_THAT(reason_for(macros + use), HasSubstr(std::string(name) + " together")) << use;

    Project project("#include \"a.h\"\nNOW");
    project.write("a.h", "#define JOIN(a, b, c) a##b##c\n");
    project.request.defines = {{"NOW", "JOIN(__, TIME, __)"}};
    EXPECT_THAT(project.scanned().bypass_reason, HasSubstr("__TIME__"));
}

TEST(Pasting, ThatCouldButDoesNotIsCached) {
    EXPECT_EQ(reason_for("#define FIELD(a, b) a##_##b\nint FIELD(start, TIME), FIELD(_, DATE);"), "");
    EXPECT_EQ(reason_for("#define C(a, b) a##b\ntemplate <class T, int I, int M, int E> int C(f, T)(int _); C(1)"), "");
    EXPECT_EQ(reason_for("#define C(a, b) a##b\n// C(__TI, ME__)\nchar *s = \"__TI\" \"ME__\";"), "");
}

TEST(Assembly, ThatReadsAFileBypassesEvenTheDriversCache) {
    for (const char *text : {R"(__asm__("1: .incbin \"d.bin\"");)", R"(asm volatile(".INC" "LUDE \"d.s\"");)",
                             "#define S(x) #x\nasm(S(.incbin \"d\"));"}) {
        const Project project(text);
        EXPECT_THAT(project.scanned().bypass_reason, HasSubstr("assembly")) << text;
        EXPECT_NE(project.scanned().unit.main.text, project.scanned().unit.main.text);
    }
    EXPECT_EQ(reason_for("asm(\"atom.inc.u32 %0, [%1], 1;\"); // .incbin\nint a = b.include;"), "");
}

/// With a toolkit that has a header of its own and another library's.
struct WithToolkit : Project {
    explicit WithToolkit(const std::string &text) : Project(text) {
        request.dialect.has_own_headers = true;
        write("toolkit/cuda_fp16.h", "#include NOT_FOLLOWED\n");
        write("toolkit/lib/outer.h", "#include \"inner.h\"\n#include \"../cuda_fp16.h\"\n");
        write("toolkit/lib/inner.h", "#define FROM_LIBRARY 1\n");
    }

    void install() { request.dialect.own_folders = request.dialect.system_folders = {path("toolkit")}; }
};

TEST(InstalledHeaders, CountInTheCompilersPartAndLeaveTheInputsAlone) {
    for (const bool is_listed : {false, true}) {
        WithToolkit project("#include <lib/outer.h>\n#include <cuda_fp16.h>\n#include \"mine.h\"\n");
        project.write("mine.h", "");
        const support::Digest without_toolkit = project.key();
        project.install();
        if (is_listed)
            project.request.include_folders.push_back(project.path("toolkit"));
        EXPECT_EQ(project.build(), without_toolkit);
        const Scan before = project.scanned();
        EXPECT_EQ(before.bypass_reason, "");
        EXPECT_THAT(before.installed_headers, Contains(Field(&support::Field::label, "installed header lib/inner.h")));

        project.write("toolkit/cuda_fp16.h", "");
        EXPECT_EQ(project.matched(), without_toolkit);
        project.write("toolkit/lib/inner.h", "#define FROM_LIBRARY 2\n");
        EXPECT_EQ(project.matched(), std::nullopt);
        EXPECT_NE(project.scanned().installed_headers, before.installed_headers);
    }
}

TEST(InstalledHeaders, AreNoticedWhenTheyAppear) {
    WithToolkit project("#if __has_include(<later.h>)\n#endif\n");
    project.install();
    project.build();
    EXPECT_THAT(project.scanned().installed_headers, IsEmpty());
    project.write("toolkit/later.h", "");
    EXPECT_EQ(project.matched(), std::nullopt);
    EXPECT_THAT(project.scanned().installed_headers, testing::Not(IsEmpty()));
}

TEST(InstalledHeaders, NeverHideAUsersHeaderFromTheInputs) {
    WithToolkit project("#include <lib/outer.h>\n#if FROM_LIBRARY\n#include \"mine.h\"\n#endif\n");
    project.write("mine.h", "");
    const support::Digest cautious = digest_of(project.scanned(ScanMode::guess_names));
    project.install();
    EXPECT_EQ(project.key(), cautious);

    project.write("toolkit/lib/inner.h", "#include <config.h>\n");
    project.write("first/config.h", "");
    EXPECT_THAT(project.headers(), Contains("config.h"));
}

class ExternalCompiler : public testing::Test {
protected:
    Scan scanned(const Words &options = {}) {
        project.request.options = options;
        return scan_for_external_compiler(project.request);
    }

    /// Whether the program is cached, and under another key after an edit to this file.
    bool notices_edit(const std::string &name, const Words &options = {}) {
        project.write(name, "#define V 1\n");
        const Scan before = scanned(options);
        project.write(name, "#define V 2\n");
        return before.bypass_reason.empty() && digest_of(before) != digest_of(scanned(options));
    }

    Project project{"#include <stdio.h>\n#include \"math.h\"\n#include <vector>\n#include \"v.h\"\n"};
    const std::string header = project.write("inc/v.h", "");
    const std::string folder = project.path("inc");
};

TEST_F(ExternalCompiler, AQuotedHeaderThatIsNotFoundBypasses) {
    EXPECT_THAT(scanned().bypass_reason, HasSubstr("main.cl:4: cannot find the header \"v.h\""));
    EXPECT_THAT(scanned({"-I", "other," + folder}).bypass_reason, HasSubstr("the option -I other,"));
    const Scan found = scanned({"--system-include", folder});
    EXPECT_EQ(found.bypass_reason, "");
    EXPECT_THAT(headers_of(found), ElementsAre("v.h"));
}

TEST_F(ExternalCompiler, FoldersComeFromTheEnvironmentToo) {
    for (const char *name : {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"}) {
        const test::ScopedVariable variable(name, "/absent:" + folder);
        EXPECT_EQ(scanned().bypass_reason, "") << name;
        EXPECT_THAT(headers_of(scanned()), ElementsAre("v.h")) << name;
    }
    const test::ScopedVariable variable("CPATH", folder);
    project.write("late/v.h", "");
    EXPECT_EQ(scanned({"-isystem", project.path("late")}).origins.back().path, header);
    EXPECT_EQ(scanned({"-I", project.path("late"), "-isystem", project.path("late")}).origins.back().path, header);
}

TEST_F(ExternalCompiler, AUsersHeaderCountsWhateverItsName) {
    const test::ScopedVariable variable("C_INCLUDE_PATH", folder);
    for (const std::string name : {"memory.h", "net/protocol.h", "cub/cub.cuh", "vector_types.h"}) {
        project.set_main("#include <" + name + ">\n");
        EXPECT_TRUE(notices_edit("inc/" + name)) << name;
    }
}

TEST_F(ExternalCompiler, TheFoldersOfBothLanguagesCount) {
    project.write("cpp/v.h", "");
    const test::ScopedVariable c("C_INCLUDE_PATH", folder);
    const test::ScopedVariable cpp("CPLUS_INCLUDE_PATH", project.path("cpp"));
    EXPECT_TRUE(notices_edit("inc/v.h"));
    EXPECT_TRUE(notices_edit("cpp/v.h"));
}

TEST_F(ExternalCompiler, ASystemFolderIsSearchedLateEvenIfItIsAlsoAnIncludeFolder) {
    project.write("early/v.h", "");
    const std::string early = project.path("early");
    EXPECT_TRUE(notices_edit("inc/v.h", {"-I" + early + "/", "-I" + folder, "-isystem", early}));
    {
        const test::ScopedVariable variable("C_INCLUDE_PATH", early);
        EXPECT_TRUE(notices_edit("inc/v.h", {"-I" + early, "-I" + folder}));
        EXPECT_TRUE(notices_edit("early/v.h", {"-I" + early, "-I" + folder})); // as C++
    }
    project.set_main("#include <error.h>\n");
    EXPECT_TRUE(notices_edit("inc/error.h", {"-I/usr/include", "-I" + folder}));
}

TEST_F(ExternalCompiler, AHeaderThatOnlyTheCLibraryIncludesCounts) {
    project.set_main("#include <stdlib.h>\n");
    EXPECT_TRUE(notices_edit("inc/alloca.h", {"-I" + folder}));
    EXPECT_TRUE(notices_edit("inc/sys/types.h", {"-I" + folder}));
    EXPECT_FALSE(notices_edit("inc/sys/unrelated.h", {"-I" + folder}));
}

TEST_F(ExternalCompiler, AToolkitOnAHostCompilersPathCountsByItsVersion) {
    const Words options{"-I" + project.path("toolkit")};
    project.set_main("#include <cuda_runtime.h>\n");
    EXPECT_TRUE(notices_edit("toolkit/cuda_runtime.h", options)); // it is only an imitation so far
    project.write("toolkit/sm_20_intrinsics.h", "");
    project.write("toolkit/cuda_runtime.h", "#include \"not_followed.h\"\n");
    EXPECT_TRUE(notices_edit("toolkit/cuda_runtime_api.h", options));
    project.set_main("#include <stdio.h>\n");
    EXPECT_FALSE(notices_edit("toolkit/cuda_runtime_api.h", options));
}

TEST_F(ExternalCompiler, OtherLanguagesBypass) {
    for (const auto &[name, text] : {std::pair{"table.S", ".incbin \"table.bin\""}, {"solver.f90", "use grid"}}) {
        project.request.name = project.path(name);
        project.set_main(text);
        EXPECT_THAT(scanned().bypass_reason, HasSubstr("is not C or C++")) << name;
    }
}

TEST_F(ExternalCompiler, AFoldersNameMayLookLikeOptions) {
    EXPECT_TRUE(notices_edit("old -g/v.h", {"-I", project.path("old -g")}));
}

TEST_F(ExternalCompiler, AHeaderFromAnUnknownFolderBypassesButTheCompilersOwnDoNot) {
    for (const std::string name : {"<wrapped.h>", "<Wrapped/Core>", "\"net/protocol.h\""}) {
        project.set_main("#include " + name + "\n");
        EXPECT_THAT(scanned().bypass_reason, HasSubstr("cannot find the header")) << name;
    }
    project.set_main("#include <immintrin.h>\n#include \"omp.h\"\n#include \"stddef.h\"\n#include <bits/stdc++.h>\n"
                     "#include <cub/cub.cuh>\n#ifdef _WIN32\n#include <windows.h>\n#endif\n");
    EXPECT_EQ(scanned().bypass_reason, "");
}

TEST_F(ExternalCompiler, AHeaderFromAnUnknownFolderBypassesInAnyBranchThatThisSystemMayTake) {
    const auto reason = [&](const std::string &condition, const Words &options = {}) {
        project.set_main("#if " + condition + "\n#include <wrapped.h>\n#endif\n");
        return scanned(options).bypass_reason;
    };
    for (const char *condition : {"defined(_OPENMP)", "__cplusplus >= 201103L", "__has_include(<wrapped.h>)",
                                  "!defined(_WIN32)", "defined(__linux__)"})
        EXPECT_THAT(reason(condition), HasSubstr("cannot find the header \"wrapped.h\"")) << condition;
    for (const char *condition : {"defined(_WIN32) || __APPLE__", "!defined(__linux__)", "defined(WITH_EXTRAS)"})
        EXPECT_EQ(reason(condition), "") << condition;
    EXPECT_EQ(reason("defined(_OPENMP)", {"-U_OPENMP"}), "");
}

TEST_F(ExternalCompiler, AnInstalledLibraryMayNameHeadersThatAreNotThere) {
    project.write("inc/v.h", "#ifdef WITH_EXTRAS\n#include \"extras/more.h\"\n#endif\n");
    const test::ScopedVariable variable("CPLUS_INCLUDE_PATH", folder);
    EXPECT_EQ(scanned().bypass_reason, "");
}

TEST_F(ExternalCompiler, OptionsComeFromTheEnvironmentToo) {
    const support::Digest plain = digest_of(scanned({"-I" + folder}));
    for (const auto &[value, is_cached] : {std::pair{"-O1", true}, {"-include x.h", false}, {"-DV=2", false}}) {
        const test::ScopedVariable variable("NVCC_APPEND_FLAGS", value);
        const Scan result = scanned({"-I" + folder});
        EXPECT_EQ(result.bypass_reason.empty(), is_cached) << value;
        EXPECT_TRUE(!is_cached || digest_of(result) != plain);
    }
}

TEST_F(ExternalCompiler, WhatDependsOnTheMachineCounts) {
    EXPECT_THAT(scanned({"-I" + folder, "-march=native"}).fields,
                Contains(Field(&support::Field::label, "CPU features")));
    EXPECT_THAT(scanned({"-I" + folder, "-arch", "native"}).bypass_reason, HasSubstr("native"));
    const support::Digest plain = digest_of(scanned({"-I" + folder}));
    const test::ScopedVariable host_compiler("NVCC_CCBIN", "clang++");
    EXPECT_NE(digest_of(scanned({"-I" + folder})), plain);
    {
        const test::ScopedVariable variable("NVCC_APPEND_FLAGS", "-arch=native");
        EXPECT_THAT(scanned({"-I" + folder}).bypass_reason, HasSubstr("native"));
    }
    project.write("inc/v.h.gch", "");
    EXPECT_THAT(scanned({"-I" + folder}).bypass_reason, HasSubstr("v.h.gch"));
}

} // namespace
} // namespace hotkern::scanner
