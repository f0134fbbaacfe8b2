// A hit gives what a compile would give now.

#include "fixture.hpp"

#include <filesystem>
#include <thread>

namespace hotkern::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

class Staleness : public BuildTest {
protected:
    void edit_keeping_size_and_time(const std::string &name, int value) const {
        const auto time = fs::last_write_time(scratch.path(name));
        fs::last_write_time(write_value(name, value), time);
    }
};
HOTKERN_TEST_ON_EVERY_TARGET(Staleness);

TEST_P(Staleness, TheFileIsEdited) {
    write_main("#define VALUE 1\n");
    EXPECT_THAT(run_twice(), misses_with(1));
    write_main("#define VALUE 2\n");
    EXPECT_THAT(run_twice(), misses_with(2));
}

TEST_P(Staleness, AHeaderIsEditedWithSizeAndTimeKept) {
    write_main("#include \"value.h\"\n");
    write_value("project/value.h", 1);
    EXPECT_THAT(run_twice(), misses_with(1));
    edit_keeping_size_and_time("project/value.h", 2);
    const Outcome edited = run_twice();
    EXPECT_THAT(edited, misses_with(2));
    EXPECT_THAT(edited.reason, mentions("value.h"));
}

TEST_P(Staleness, AHeadersHeaderIsEdited) {
    write_main("#include \"lib/outer.h\"\n");
    scratch.write("project/lib/outer.h", "#include \"inner.h\"\n");
    write_value("project/lib/inner.h", 1);
    EXPECT_THAT(run_twice(), misses_with(1));
    EXPECT_THAT(run_twice(), hits_with(1));
    edit_keeping_size_and_time("project/lib/inner.h", 2);
    EXPECT_THAT(run_twice(), misses_with(2));
}

TEST_P(Staleness, AHeaderAppearsEarlierOnTheSearchPath) {
    write_main("#include \"value.h\"\n");
    job.options.include_folders = {scratch.path("not-there-yet"), scratch.path("late")};
    write_value("late/value.h", 1);
    EXPECT_THAT(run_twice(), misses_with(1));
    write_value("not-there-yet/value.h", 2);
    EXPECT_THAT(run_twice(), misses_with(2));
    write_value("project/value.h", 3);
    EXPECT_THAT(run_twice(), misses_with(3));
}

TEST_P(Staleness, TwoIncludeFoldersChangePlaces) {
    write_main("#include <value.h>\n");
    write_value("one/value.h", 1);
    write_value("two/value.h", 2);
    job.options.include_folders = {scratch.path("one"), scratch.path("two")};
    EXPECT_THAT(run_twice(), misses_with(1));
    std::swap(job.options.include_folders[0], job.options.include_folders[1]);
    EXPECT_THAT(run_twice(), misses_with(2));
}

TEST_P(Staleness, AHeaderIsFoundThroughARawOption) {
    write_main("#include <value.h>\n");
    job.options.options = {"-I" + scratch.path("raw")};
    write_value("raw/value.h", 1);
    EXPECT_THAT(run_twice(), misses_with(1));
    write_value("raw/value.h", 2);
    EXPECT_THAT(run_twice(), misses_with(2));
}

TEST_P(Staleness, ALinkToAHeaderPointsElsewhere) {
    write_main("#include \"value.h\"\n");
    const std::string link = scratch.path("project/value.h");
    const std::string second = write_value("two.h", 2);
    fs::create_symlink(write_value("one.h", 1), link);
    EXPECT_THAT(run_twice(), misses_with(1));
    fs::remove(link);
    fs::create_symlink(second, link);
    EXPECT_THAT(run_twice(), misses_with(2));
}

TEST_P(Staleness, AHeadersNameComesFromADefine) {
    write_main("#include CHOSEN\n");
    write_value("project/one.h", 1);
    write_value("project/two.h", 2);
    job.options.defines = {{"CHOSEN", "\"one.h\""}};
    EXPECT_THAT(run_twice(), misses_with(1));
    EXPECT_THAT(run_twice(), hits_with(1));
    job.options.defines = {{"CHOSEN", "\"two.h\""}};
    EXPECT_THAT(run_twice(), misses_with(2));
}

TEST_P(Staleness, AHeadersNameComesFromAFunctionLikeDefine) {
    write_main("#include TEXT(FOLDER/value.h)\n");
    job.options.defines = {{"QUOTE(x)", "#x"}, {"TEXT(x)", "QUOTE(x)"}, {"FOLDER", "parts"}};
    write_value("project/parts/value.h", 1);
    EXPECT_THAT(run_twice(), misses_with(1));
    EXPECT_THAT(run_twice(), hits_with(1));
    write_value("project/parts/value.h", 2);
    EXPECT_THAT(run_twice(), misses_with(2));
}

TEST_P(Staleness, AHeaderStandsBehindAMacroThatOnlyTheCompilerKnows) {
    write_main("#if defined(__OPENCL_VERSION__) || defined(__CUDA_ARCH__)\n#include \"value.h\"\n#endif\n");
    write_value("project/value.h", 1);
    EXPECT_THAT(run_twice(), misses_with(1));
    write_value("project/value.h", 2);
    EXPECT_THAT(run_twice(), misses_with(2));
}

TEST_P(Staleness, AComputedIncludeStandsBehindAWrongGuess) {
    // The scanner takes both names to be undefined. NVRTC defines the second. OpenCL drivers have no such name in
    // common, so there a macro comes back through _Pragma, which the scanner does not follow.
    const std::string restored = "#define BACK\n_Pragma(\"push_macro(\\\"BACK\\\")\")\n#undef BACK\n"
                                 "_Pragma(\"pop_macro(\\\"BACK\\\")\")\n";
    write_main((language == Language::opencl ? restored : "") +
               "#define STR(x) #x\n#if defined(BACK) || defined(va_start)\n#include STR(value.h)\n#endif\n");
    write_value("project/value.h", 1);
    EXPECT_THAT(run_twice(), misses_with(1));
    EXPECT_THAT(run_twice(), hits_with(1));
    write_value("project/value.h", 2);
    EXPECT_THAT(run_twice(), misses_with(2));
}

TEST_P(Staleness, AFileThatHasIncludeAsksForAppears) {
    write_main("#if __has_include(\"flag.h\")\n#define VALUE 2\n#else\n#define VALUE 1\n#endif\n");
    EXPECT_THAT(run_twice(), misses_with(1));
    const std::string flag = scratch.write("project/flag.h", "");
    EXPECT_THAT(run_twice(), misses_with(2));
    fs::remove(flag);
    EXPECT_THAT(run_twice(), hits_with(1));
}

TEST_P(Staleness, AHeaderIsDeleted) {
    write_main("#include \"value.h\"\n");
    const std::string header = write_value("project/value.h", 1);
    EXPECT_THAT(run_twice(), misses_with(1));
    fs::remove(header);
    EXPECT_THAT(run_twice(), fails_with(mentions("value.h", job.file + ":1")));
}

TEST_P(Staleness, AHeaderChangesWhileTheCompilerRuns) {
    write_main("#include \"value.h\"\n");
    const auto replace_header = [&](int value) {
        fs::rename(write_value("project/next.h", value), scratch.path("project/value.h"));
    };
    replace_header(1);
    {
        const std::jthread editor([&](const std::stop_token &stop) {
            for (int edit = 0; !stop.stop_requested(); std::this_thread::sleep_for(3ms))
                replace_header(1 + ++edit % 2);
        });
        for (const char *variant : {"A", "B"}) {
            job.options.defines = {variant};
            EXPECT_THAT(run_here(job).values[0], testing::AnyOf(1, 2));
        }
        flush_cache();
    }
    for (const int value : {1, 2}) {
        replace_header(value);
        for (const char *variant : {"A", "B"}) {
            job.options.defines = {variant};
            EXPECT_EQ(run_in_new_process(job).values[0], value) << variant;
        }
    }
}

TEST_P(Staleness, TheDriversOwnCacheHoldsTheOldCode) {
    write_main("#include \"value.h\"\n");
    for (const int value : {1, 2}) {
        write_value("project/value.h", value);
        EXPECT_THAT(run_in_new_process(job, {{"HOTKERN_CACHE", "off"}}), bypasses_with(value));
    }
}

TEST_P(Staleness, AnIncludeIsHiddenOnlyFromCpp) {
    if (language != Language::opencl)
        GTEST_SKIP() << "CUDA is C++";
    for (const char *head : {"#if 0\nR\"(\n#endif\n#include \"value.h\"\n#if 0\n)\"\n#endif\n",
                             "#if 0\nthe 80's sources are in src/*\n#endif\n#include \"value.h\"\n/* */\n"}) {
        write_main(head);
        for (const int value : {1, 2}) {
            write_value("project/value.h", value);
            const Outcome outcome = run_in_new_process(job, {}, scratch.path("project"));
            EXPECT_THAT(outcome, bypasses_with(value));
            EXPECT_THAT(outcome.reason, mentions("raw string"));
        }
    }
    write_main("#if 0\nthe 80's\n#endif\n#include \"value.h\"\n");
    EXPECT_THAT(run_twice(), misses_with(2));
}

TEST_P(Staleness, TheSourceUsesTheClock) {
    for (const auto &[macro, size] : {std::pair{"__TIME__", 9}, {"__DATE__", 12}}) {
        scratch.write("project/clock.h", std::string("#define VALUE sizeof(") + macro + ")\n");
        write_main("#include \"clock.h\"\n");
        const Outcome outcome = run_twice();
        EXPECT_THAT(outcome, bypasses_with(size));
        EXPECT_THAT(outcome.reason, mentions(macro));
    }
    EXPECT_THAT(entries_under(job.options.cache_folder), testing::IsEmpty());
}

TEST_P(Staleness, AVariableAddsToTheDriversOptions) {
    if (!is_pocl())
        GTEST_SKIP() << "only PoCL has such a variable";
    write_main("#ifndef VALUE\n#define VALUE 1\n#endif\n");
    EXPECT_THAT(run_in_new_process(job), misses_with(1));
    const Outcome changed = run_in_new_process(job, {{"POCL_EXTRA_BUILD_FLAGS", "-DVALUE=2"}});
    EXPECT_THAT(changed, misses_with(2));
    EXPECT_THAT(changed.reason, mentions("POCL_EXTRA_BUILD_FLAGS"));
    EXPECT_THAT(run_in_new_process(job), hits_with(1));
}

TEST_P(Staleness, AVariableChangesWhileTheProcessRuns) {
    if (!is_pocl())
        GTEST_SKIP() << "only PoCL has such a variable";
    write_main("#ifndef VALUE\n#define VALUE 1\n#endif\n");
    EXPECT_THAT(run_in_new_process(job, {{"LATER_POCL_FLAGS", "-DVALUE=2"}}), misses_with(2));
    // PoCL 3.1 keeps the first value that it finds.
    const Outcome changed = run_in_new_process(job, {{"LATER_POCL_FLAGS", "-DVALUE=2 -DVALUE=3"}});
    EXPECT_EQ(changed.cache, "bypass");
    EXPECT_THAT(changed.reason, mentions("POCL_EXTRA_BUILD_FLAGS has changed"));
    EXPECT_THAT(run_in_new_process(job), hits_with(1));
    EXPECT_THAT(run_in_new_process(job, {{"POCL_EXTRA_BUILD_FLAGS", "-DVALUE=2"}}), hits_with(2));
    EXPECT_THAT(run_in_new_process(job, {{"POCL_EXTRA_BUILD_FLAGS", "-DVALUE=3"}}), misses_with(3));
}

TEST_P(Staleness, InlineAssemblyReadsAFile) {
#ifndef __x86_64__
    GTEST_SKIP() << "the assembly is for x86-64";
#endif
    if (!is_pocl())
        GTEST_SKIP() << "only a CPU's assembler reads files";
    write_bytes(job.file, R"(kernel void value(global int *out) { __asm__ volatile("jmp 2f\n1: .incbin \")" +
                              scratch.path("data") + R"asm(\"\n2: movl 1b(%%rip), %0" : "=r"(*out)); })asm");
    for (const char value : {'\1', '\2'}) {
        scratch.write("data", std::string{value, 0, 0, 0});
        EXPECT_THAT(run_here(job), bypasses_with(value));
    }
}

TEST_P(Staleness, AHeaderThatCannotBeFollowedIsNeverPrecompiled) {
    if (language != Language::cuda)
        GTEST_SKIP() << "only NVRTC precompiles";
    write_main("#define TEXT(x) #x\n#define NAME(x) TEXT(x.h)\n#include NAME(__CUDACC_RTC__)\n");
    for (const int value : {1, 2, 3, 4}) {
        write_value("project/1.h", value);
        EXPECT_THAT(run_here(job), bypasses_with(value));
    }
}

TEST_P(Staleness, TheDriverChanges) {
    if (!is_pocl())
        GTEST_SKIP() << "only PoCL can be made another driver";
    write_main("#define VALUE 1\n");
    const Outcome first = run_in_new_process(job, {{"POCL_DEVICES", "pthread pthread"}});
    const Outcome changed = run_in_new_process(job, {{"POCL_DEVICES", "basic basic"}});
    EXPECT_THAT(first, misses_with(1));
    EXPECT_THAT(changed, misses_with(1));
    EXPECT_NE(changed.key, first.key);
    EXPECT_THAT(run_in_new_process(job, {{"POCL_DEVICES", "pthread pthread"}}), hits_with(1));
}

} // namespace
} // namespace hotkern::test
