#include "common/files.hpp"
#include "common/process.hpp"
#include "portable.hpp"

#include <filesystem>

namespace hotkern::test {
namespace {

template <class Action>
std::string build_error_of(Action action) {
    try {
        action();
    } catch (const BuildError &error) {
        return error.what();
    }
    return "no error";
}

class PortableBuilds : public PortableTest {
protected:
    /// The device's compiler, and NVRTC where it is installed, must both say this.
    void expect_error(const Source &given, BuildOptions options, const testing::Matcher<std::string> &matcher) const {
        EXPECT_THAT(build_error_of([&] { Program(context, given, options); }), matcher);
        options.target = "sm_90";
        if (has_nvrtc()) {
            EXPECT_THAT(build_error_of([&] { compile(given, options); }), matcher);
        }
    }

    int run_kernel(const Program &program) const {
        auto out = zeros<int>(1);
        program.kernel("k")(queue, {.global = 1}, out);
        return out.to_host(queue)[0];
    }

    Scratch scratch;
};
HOTKERN_TEST_ON_EVERY_DEVICE(PortableBuilds);

TEST_P(PortableBuilds, ErrorsStandAtTheTemplatesOwnLines) {
    const std::string module =
        scratch.write("parts/helper.hk", "## one\n\nFUNCTION int ${prefix}() { return in_module; }\n");
    const std::string header = scratch.write("bad.h", "\n\n\nFUNCTION int f() { return in_header; }\n");
    const std::string main = scratch.write("main.hk", R"(#include "bad.h"
KERNEL void k(GLOBAL_MEM int *out) {
% for i in range(20):
    out[${i}] = ${helper}();
    % if i == 17:
    out[${i}] = in_loop;
    % endif
% endfor
    *out = ${plus('1')} + after_snippet;
}
)");
    const Snippet plus{"\n\n${x} + in_snippet", {.name = "plus", .parameters = {"x"}}, {"host.cpp", 12}};
    const auto error = [](const std::string &place, const std::string &name) {
        return testing::ContainsRegex("\n" + place + ": error: [^\n]*" + name);
    };
    expect_error(Source::file(main), {.values = {{"helper", Module::file(module)}, {"plus", plus}}},
                 AllOf(error(header + ":4:27", "in_header"), error(module + ":3:35", "in_module"),
                       error(main + ":6:17", "in_loop"), error("plus:3:8", "in_snippet"),
                       error(main + ":9:27", "after_snippet"), HasSubstr("host.cpp:12: note: plus is written here"),
                       HasSubstr(main + ":4: note: expanded from here")));
}

TEST_P(PortableBuilds, PlacesStayOutOfTheKeyAndAHitsWarningHasTheNewOnes) {
    const auto build_in = [&](const std::string &folder, const std::string &padding, unsigned host_line) {
        scratch.write(folder + "/n.h", "#define N 4\n");
        const Module module{padding + "#warning careful\n", {.name = "m"}, {"host.cpp", host_line}};
        const std::string text =
            padding + "#include \"n.h\"\n// ${m}\nKERNEL void k(GLOBAL_MEM int *out) { *out = N; }\n";
        return Program{context, Source::file(scratch.write(folder + "/k.hk", text)), {.values = {{"m", module}}}};
    };
    const Program first = build_in("a", "", 1);
    flush_cache();
    const Program second = build_in("b", "## moved\n## down\n", 2);
    EXPECT_EQ(second.report().cache, CacheResult::hit);
    EXPECT_THAT(first.log(), AllOf(HasSubstr("m:1:"), HasSubstr("host.cpp:1:"), HasSubstr("a/k.hk:2: note")));
    EXPECT_THAT(second.log(), AllOf(HasSubstr("m:3:"), HasSubstr("host.cpp:2:"), HasSubstr("b/k.hk:4: note")));
}

TEST_P(PortableBuilds, AreNeverStale) {
    const Source file = Source::file(
        scratch.write("k.hk", "#include \"${name}.h\"\nKERNEL void k(GLOBAL_MEM int *out) { *out = N + ${part}; }\n"));
    const BuildOptions options{.values = {{"name", "n"}, {"part", Snippet::file(scratch.write("part.hk", "10"))}}};
    scratch.write("n.h", "#define N 1\n");
    EXPECT_EQ(run_kernel({context, file, options}), 11);
    scratch.write("n.h", "#define N 2\n");
    EXPECT_EQ(run_kernel({context, file, options}), 12);
    scratch.write("part.hk", "20");
    EXPECT_EQ(run_kernel({context, file, options}), 22);
}

TEST_P(PortableBuilds, ASourceCanBeAFunctionOfTheDevice) {
    const Source generated = Source::generated([](const DeviceInfo &target) {
        return "KERNEL void k(GLOBAL_MEM int *out) { *out = " + std::to_string(target.warp_size) + " * ${args[0]}; }";
    });
    const Program program{context, generated, {.arguments = {3}}};
    EXPECT_EQ(run_kernel(program), 3 * static_cast<int>(info.warp_size));
    EXPECT_THAT(program.source(), testing::EndsWith(" * 3; }\n"));
    EXPECT_EQ(render(device, generated, {.arguments = {3}}), program.source());
    EXPECT_THAT(render(generated, {.target = "sm_90", .arguments = {3}}), HasSubstr("32 * 3"));
}

TEST_P(PortableBuilds, RenderingAMissingFileFailsAsBuildingItDoes) {
    const Source missing = Source::file("no/such/file.hk");
    const std::string of_build = build_error_of([&] { Program(context, missing); });
    EXPECT_THAT(of_build, HasSubstr("no/such/file.hk"));
    EXPECT_EQ(build_error_of([&] { render(device, missing); }), of_build);
    EXPECT_EQ(build_error_of([&] { render(missing, {.target = "sm_90"}); }), of_build);
}

TEST_P(PortableBuilds, AMissingHeaderIsReportedAtTheTemplatesLine) {
    const std::string main =
        scratch.write("main.hk", "% for i in range(50):\n// ${i}\n% endfor\n#include \"gone.h\"\n");
    expect_error(Source::file(main), {}, AllOf(HasSubstr("main.hk:4:"), HasSubstr("gone.h")));
}

TEST_P(PortableBuilds, NativeSourcesAreNotRendered) {
    EXPECT_EQ(render(device, Source::text("${x}\n", language_of(device)), {.values = {{"x", 1}}}), "${x}\n");
}

TEST_P(PortableBuilds, KeepSavesTheInputsOnAFailureAndOnAHit) {
    const auto kept = [&](const std::string &folder, const char *value) {
        build_error_of([&] {
            Program(context, Source::portable("#include \"h.h\"\nKERNEL void k(GLOBAL_MEM int *p) { *p = ${x}; }"),
                    {.defines = {{"WIDTH", 9}},
                     .headers = {{"h.h", "// in the header"}},
                     .values = {{"x", value}},
                     .keep_folder = scratch.path(folder)});
        });
        flush_cache();
        std::string all;
        for (const std::string &path : files_under(scratch.path(folder)))
            all += read_bytes(path);
        return all;
    };
    EXPECT_THAT(kept("failed", "nonsense"), AllOf(HasSubstr("*p = nonsense;"), HasSubstr("#define WIDTH 9"),
                                                  HasSubstr("#define KERNEL"), HasSubstr("// in the header")));
    const std::string missed = kept("missed", "41");
    EXPECT_THAT(missed, HasSubstr("*p = 41;"));
    EXPECT_EQ(kept("hit", "41"), missed);
}

TEST_P(PortableBuilds, ATargetHasTheLimitsOfItsGpus) {
    if (!on_cuda())
        GTEST_SKIP() << "only CUDA has named targets";
    const Source limits = Source::portable(R"(<% d = device_params %>
${d.api} ${d.type} ${d.target} ${d.warp_size} ${d.max_local_size} ${literal(d.max_local_sizes + d.max_groups)}
${d.local_memory} ${d.constant_memory} ${d.has_double} ${d.has_half} ${d.has_clusters})");
    EXPECT_EQ(render(limits, {.target = info.target}), render(device, limits));
}

TEST(RenderCommand, PrintsTheSourceForATargetWithNoGpu) {
    if (!std::filesystem::exists(sibling_program("hotkern")))
        GTEST_SKIP() << "the command is not built";
    use_private_cache();
    const Scratch scratch;
    const std::string file = scratch.write("k.hk", "${T} x[${n * 2}]; // ${device_params.local_memory} ${note}\n"
                                                   "% if n == 0:\n${device_params.compute_units}\n% endif\n");
    const auto render_with = [&](std::vector<std::string> words) {
        words.insert(words.begin(),
                     {sibling_program("hotkern"), "render", file, "--target", "sm_90a", "--set", "T=u64"});
        return run(words);
    };
    EXPECT_EQ(render_with({"--set", "n=4", "--set", "note=a=b c"}).out, "unsigned long long x[8]; // 232448 a=b c\n");
    EXPECT_THAT(render_with({"--set", "n=4", "--set", "note=", "--json"}).out,
                HasSubstr(R"("source":"unsigned long long x[8]; // 232448 \n")"));
    const Finished unknown = render_with({"--set", "n=4"});
    EXPECT_EQ(unknown.status, 1);
    EXPECT_THAT(unknown.err, HasSubstr(file + ":1:54: error: unknown name 'note'"));
    EXPECT_THAT(render_with({"--set", "n=0", "--set", "note="}).err, HasSubstr("not known for the target sm_90"));
    EXPECT_EQ(render_with({"--set", "n"}).status, 2);
}

} // namespace
} // namespace hotkern::test
