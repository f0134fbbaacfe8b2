// The ways to give a program, its options, and bad input.

#include "fixture.hpp"

#include <filesystem>

namespace hotkern::test {
namespace {

class Programs : public BuildTest {};
HOTKERN_TEST_ON_EVERY_TARGET(Programs);

TEST_P(Programs, ComeFromStrings) {
    EXPECT_THAT(build(kernel("1")), misses_with(1));
    EXPECT_THAT(build(kernel("2")), misses_with(2));
    EXPECT_THAT(build(kernel("1")), hits_with(1));
}

TEST_P(Programs, TakeTheirLanguageFromTheFilesEnding) {
    const std::string file = scratch.write(language == Language::cuda ? "value.cu" : "value.cl", kernel("1"));
    EXPECT_EQ(Source::file(file).language(), language);
    EXPECT_THAT(build_here(target, Source::file(file), job.options), misses_with(1));
    EXPECT_THAT(refusal<Error>([] { Source::file("kernel.txt"); }), mentions("kernel.txt", ".cl", ".cu"));
}

TEST_P(Programs, ReadTheirFileAtEachBuild) {
    write_main("", "1");
    const Source source = Source::file(job.file, language);
    EXPECT_THAT(build_here(target, source, job.options), misses_with(1));
    write_main("", "2");
    EXPECT_THAT(build_here(target, source, job.options), misses_with(2));
}

TEST_P(Programs, FindInMemoryHeadersBeforeAnyFile) {
    write_main("#include \"lib/outer.h\"\n");
    write_value("project/value.h", 9);
    const auto with_value = [&](const char *value) {
        job.options.headers = {{"value.h", std::string("#define VALUE ") + value}};
        const Source source = Source::file(job.file, language).with_headers({{"lib/outer.h", "#include <value.h>\n"}});
        job.options.include_folders = {scratch.path("project")};
        return build_here(target, source, job.options);
    };
    EXPECT_THAT(with_value("1"), misses_with(1));
    EXPECT_THAT(with_value("2"), misses_with(2));
    EXPECT_THAT(with_value("1"), hits_with(1));
    EXPECT_THAT(with_value("1\nint broken(void) { return undeclared_thing; }"), fails_with(mentions("value.h:2:")));
}

TEST_P(Programs, TakeDefinesOfEveryKind) {
    const std::string text = kernel("FLAG + TWICE(NUMBER) + (int)(HALF * 200) + 1000 * sizeof(HALF)");
    std::vector<Define> defines{"FLAG", {"TWICE(x)", "(2 * (x))"}, {"HALF", 0.5F}, {"NUMBER", 10}};
    EXPECT_THAT(build(text, {.defines = defines}), misses_with(4121));
    defines.back() = {"NUMBER", -10};
    EXPECT_THAT(build(text, {.defines = defines}), misses_with(4081));
    EXPECT_THAT(build(text, {.defines = {{"not a name", "1"}}}), fails_with(mentions("not a name")));
}

TEST_P(Programs, PassRawOptionsToTheCompiler) {
    EXPECT_THAT(build(kernel(), {.options = {"-DVALUE=1"}}), misses_with(1));
    EXPECT_THAT(build(kernel(), {.options = {"-DVALUE=2"}}), misses_with(2));
    EXPECT_THAT(build(kernel("1"), {.options = {"--no-such-option"}}), fails_with(mentions("no-such-option")));
    if (language == Language::cuda)
        EXPECT_THAT(build(kernel("__cplusplus"), {.options = {"--std=c++20"}}), misses_with(202002));
    else
        EXPECT_THAT(build(kernel("__OPENCL_C_VERSION__"), {.options = {"-cl-std=CL1.1"}}), misses_with(110));
}

TEST_P(Programs, LetARawOptionOverrideADefineOfAnyName) {
    for (const std::string name : {"V", "VALUE"}) {
        const Outcome replaced = build(kernel(name), {.defines = {{name, 1}}, .options = {"-D" + name + "=2"}});
        EXPECT_THAT(replaced, misses_with(2));
        EXPECT_EQ(replaced.log, "");
    }
    if (language == Language::cuda) { // OpenCL has no -U
        EXPECT_THAT(
            build("#ifndef V\n#define V 3\n#endif\n" + kernel("V"), {.defines = {{"V", 1}}, .options = {"-UV"}}),
            misses_with(3));
    }
}

TEST_P(Programs, UseFastMathOnlyWhenAsked) {
    if (language == Language::opencl) {
        const std::string text = "#ifdef __FAST_RELAXED_MATH__\n#define VALUE 2\n#else\n#define VALUE 1\n#endif\n";
        EXPECT_THAT(build(text + kernel()), misses_with(1));
        EXPECT_THAT(build(text + kernel(), {.fast_math = true}), misses_with(2));
        return;
    }
    const Source sine = Source::cuda("extern \"C\" __global__ void sine(float *x) { *x = sinf(*x); }");
    const auto code_size = [&](bool fast) {
        return compile(sine, {.fast_math = fast, .target = "sm_90"}).binary().size();
    };
    EXPECT_LT(code_size(true), code_size(false)) << "the fast sine is one instruction";
}

TEST_P(Programs, ListEveryKernelAndNothingElse) {
    const Source source =
        Source::text(respell("#define MAKE(name) __kernel void name(__global int *out) { *out = 1; }\n"
                             "__kernel void plain(__global int *out) { *out = 2; }\n"
                             "MAKE(by_macro)\n"
                             "#if 0\n__kernel void dead(void) {}\n#endif\n"
                             "// __kernel void in_a_comment(void) {}\n"
                             "typedef long index_t;\n__kernel void last(index_t index) {}\n",
                             language),
                     language);
    std::vector<std::string> names;
    if (is_architecture(target))
        for (const Signature &signature : compile(source, {.target = target}).signatures())
            names.push_back(signature.name);
    else
        for (const Kernel &each : Program(Context(target), source).kernels())
            names.push_back(each.name());
    EXPECT_THAT(names, testing::UnorderedElementsAre("plain", "by_macro", "last"));
}

TEST_P(Programs, InALanguageThatTheDeviceCannotRunSayHowToChoose) {
    const Language other = language == Language::cuda ? Language::opencl : Language::cuda;
    const Outcome outcome = build_here(target, Source::text(value_kernel(other, "1"), other), {});
    EXPECT_THAT(outcome, fails_with(is_architecture(target) ? mentions("device") : mentions("HOTKERN_DEVICE")));
}

TEST_P(Programs, AFileThatCannotBeReadIsNamed) {
    EXPECT_THAT(run_here(job), fails_with(mentions(job.file, "No such file")));
    std::filesystem::create_directories(job.file);
    EXPECT_THAT(run_here(job), fails_with(mentions(job.file)));
}

TEST_P(Programs, AnIncludeCycleIsNamed) {
    write_main("#include \"hen.h\"\n", "1");
    scratch.write("project/hen.h", "#include \"egg.h\"\n");
    scratch.write("project/egg.h", "#include \"hen.h\"\n");
    EXPECT_THAT(run_here(job), fails_with(mentions("cycle", "hen.h", "egg.h")));
    scratch.write("project/hen.h", "#pragma once\n#include \"egg.h\"\n");
    EXPECT_THAT(run_here(job), misses_with(1));
}

TEST_P(Programs, PastTheLimitOnSizeAreRefused) {
    write_main("", "1");
    std::filesystem::resize_file(job.file, (64 << 20) + 1);
    EXPECT_THAT(run_here(job), fails_with(mentions(job.file, "64 MiB")));
}

TEST_P(Programs, PastTheLimitOnDepthAreRefused) {
    const auto chain_of = [&](int depth) {
        std::vector<Header> headers{{"1.h", "#define VALUE 1\n"}};
        for (int level = 2; level <= depth; ++level)
            headers.push_back({std::to_string(level) + ".h", "#include \"" + std::to_string(level - 1) + ".h\"\n"});
        return build("#include \"" + headers.back().name + "\"\n" + kernel(), {.headers = headers});
    };
    EXPECT_THAT(chain_of(190), misses_with(1));
    EXPECT_THAT(chain_of(201), fails_with(mentions("limit", 200)));
}

TEST_P(Programs, PastTheLimitOnHeadersAreRefused) {
    std::vector<Header> headers;
    std::string text;
    for (int index = 0; index != 20001; ++index) {
        headers.push_back({std::to_string(index) + ".h", "// " + std::to_string(index) + "\n"});
        text += "#include \"" + headers.back().name + "\"\n";
    }
    EXPECT_THAT(build(text + kernel("1"), {.headers = headers}), fails_with(mentions("limit", 20000)));
}

TEST_P(Programs, PastTheLimitOnMacroNestingAreRefused) {
    std::string name = "\"value.h\"";
    for (int level = 0; level != 300; ++level)
        name.insert(0, "SAME(").append(")");
    EXPECT_THAT(build("#define SAME(x) x\n#include " + name + "\n" + kernel(), {.headers = {{"value.h", ""}}}),
                fails_with(mentions("limit", 256)));
}

} // namespace
} // namespace hotkern::test
