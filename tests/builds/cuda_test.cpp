// What only CUDA C++ has: targets, templates, and the toolkit's headers.

#include "fixture.hpp"

#include <hotkern/bundle.hpp>

namespace hotkern::test {
namespace {

class Cuda : public BuildTest {};
INSTANTIATE_TEST_SUITE_P(, Cuda, testing::ValuesIn(cuda_targets()), device_test_name);

TEST_P(Cuda, EachArchitectureHasItsOwnEntry) {
    if (!is_architecture(target))
        GTEST_SKIP() << "a device has one architecture";
    write_main("#ifdef __CUDA_ARCH_FEAT_SM90_ALL\n#define EXTRA 1\n#else\n#define EXTRA 0\n#endif\n",
               "__CUDA_ARCH__ + EXTRA");
    const auto built_for = [&](const char *architecture) {
        job.target = architecture;
        return run_twice();
    };
    EXPECT_THAT(built_for("sm_90"), misses_with(900));
    const Outcome older = built_for("sm_80");
    EXPECT_THAT(older, misses_with(800));
    EXPECT_THAT(older.reason, mentions("sm_90", "sm_80"));
    EXPECT_THAT(built_for("sm_90a"), misses_with(901));
    EXPECT_THAT(built_for("sm_90"), hits_with(900));
    EXPECT_THAT(built_for("sm_990"), fails_with(mentions("sm_990", "NVRTC")));
}

TEST_P(Cuda, AnEntryForAnArchitectureServesItsDevices) {
    if (is_architecture(target))
        GTEST_SKIP() << "it needs a GPU";
    write_main("", "1");
    EXPECT_THAT(run_in_new_process({choose_devices(target).at(0).info().target, job.file, job.options}),
                misses_with(1));
    EXPECT_THAT(run_in_new_process(job), hits_with(1));
}

TEST_P(Cuda, WithNoCompilerABundleServesEveryGpuThatCanRunItsCode) {
    if (is_architecture(target))
        GTEST_SKIP() << "it needs a GPU";
    write_main("#include \"value.h\"\n");
    scratch.write("project/value.h", "#define VALUE __CUDA_ARCH__\n");
    const auto run_with = [&](const std::vector<std::string> &targets) {
        const std::string bundle = scratch.path(targets.back() + ".bundle");
        Bundle::compile({Source::file(job.file, language)}, targets, {.cache_mode = CacheMode::off}).save(bundle);
        return run_in_new_process(job, {{"HOTKERN_NVRTC", "none"}, {"HOTKERN_BUNDLES", bundle}});
    };
    const int gpu = std::stoi(choose_devices(target).at(0).info().target.substr(3));
    EXPECT_THAT(run_with({"compute_75"}), hits_with(750));
    if (gpu >= 80) {
        const int family = gpu / 10 * 10;
        EXPECT_THAT(run_with({"compute_75", "sm_" + std::to_string(family)}), hits_with(family * 10));
        EXPECT_THAT(run_with({"sm_75"}), fails_with(mentions("no bundle has it")));
    }
}

TEST_P(Cuda, AnotherBuildOfNvrtcMisses) {
    // A toolkit has a second build of the same version beside the first.
    const std::string described = status_of(Api::cuda).compiler;
    const std::string place = described.substr(std::min(described.find('/'), described.size()));
    const std::string folder = place.substr(0, place.rfind('/'));
    std::string other;
    for (const std::string &file : files_under(folder))
        if (file.starts_with(folder + "/libnvrtc.alt.so"))
            other = file;
    if (other.empty())
        GTEST_SKIP() << "there is no libnvrtc.alt beside " << described;

    write_main("", "1");
    const Outcome first = run_in_new_process(job);
    const Outcome changed = run_in_new_process(job, {{"HOTKERN_NVRTC", other}});
    EXPECT_THAT(first, misses_with(1));
    EXPECT_THAT(changed, misses_with(1));
    EXPECT_NE(changed.key, first.key);
    EXPECT_THAT(run_in_new_process(job), hits_with(1));
}

TEST_P(Cuda, StandardHeadersWorkAloneAndBesideLibcudacxx) {
    const std::string plain = "#include <cstdint>\n#include <type_traits>\n#include <limits>\n";
    const std::string prefixed =
        "#include <cuda/std/cstdint>\n#include <cuda/std/type_traits>\n#include <cuda/std/limits>\n";
    const std::string value = "std::numeric_limits<std::make_unsigned_t<std::int8_t>>::max()";
    const std::string both = value + " + cuda::std::numeric_limits<cuda::std::int8_t>::max()";
    EXPECT_THAT(build(plain + kernel(value)), misses_with(255));
    EXPECT_THAT(build(plain + prefixed + kernel(both)), misses_with(382));
    EXPECT_THAT(build(prefixed + plain + kernel(both)), misses_with(382));
    EXPECT_THAT(build(plain + kernel(value)), hits_with(255));
}

TEST_P(Cuda, TemplateInstancesAreBuiltByName) {
    const Source source = Source::cuda("namespace ops {\n"
                                       "template <class T, int Factor> __global__ void scale(T *x) { *x *= Factor; }\n"
                                       "__global__ void mangled(const short *x) {}\n}\n");
    job.options.instances = {"ops::scale<float, 4>", "ops::scale<long long, 3>"};
    job.options.target = is_architecture(target) ? target : "";
    for (const CacheResult expected : {CacheResult::miss, CacheResult::hit}) {
        const Artifact artifact = is_architecture(target) ? compile(source, job.options)
                                                          : compile(choose_devices(target).at(0), source, job.options);
        EXPECT_EQ(artifact.report().cache, expected);
        EXPECT_EQ(artifact.symbol("ops::scale<float, 4>"), "_ZN3ops5scaleIfLi4EEEvPT_");
        std::map<std::string, Scalar> elements;
        for (const Signature &signature : artifact.signatures())
            elements[signature.name] = signature.parameters.at(0).type.scalar;
        EXPECT_EQ(elements, (std::map<std::string, Scalar>{{"ops::scale<float, 4>", Scalar::f32},
                                                           {"ops::scale<long long, 3>", Scalar::i64},
                                                           {"ops::mangled", Scalar::i16}}));
    }
    if (!is_architecture(target)) {
        const Queue queue{Context(target)};
        Array<float> x{queue, std::vector{1.5F}};
        Program(queue.context(), source, job.options)
            .kernel<void(float *)>("ops::scale<float, 4>")(queue, {.global = 1}, x);
        EXPECT_EQ(x.to_host(queue)[0], 6);
    }
    EXPECT_THAT(build_here(target, source, {.instances = {"ops::shrink<float>"}}), fails_with(mentions("shrink")));
}

// Variants with the same leading includes are what a precompiled header serves.
TEST_P(Cuda, VariantsSeeAnEditedHeader) {
    for (const int value : {10, 20}) {
        write_value("project/value.h", value);
        for (const int variant : {1, 2, 3}) {
            write_main("#include <cuda/std/type_traits>\n#include \"value.h\"\n", "VALUE + " + std::to_string(variant));
            EXPECT_THAT(run_here(job), misses_with(value + variant));
        }
    }
}

TEST_P(Cuda, AKernelOverCubGivesItsSumAndThenHits) {
    write_bytes(job.file, R"(#include <cub/block/block_reduce.cuh>
extern "C" __global__ void block_sum(int *out) {
    using Reduce = cub::BlockReduce<int, 128>;
    __shared__ Reduce::TempStorage storage;
    const int sum = Reduce(storage).Sum((int)threadIdx.x);
    if (threadIdx.x == 0)
        *out = sum;
})");
    const Source source = Source::file(job.file, language);
    std::string architecture = target;
    if (is_architecture(target)) {
        EXPECT_EQ(run_here(job).cache, "miss");
    } else {
        const Queue queue{Context(target)};
        const Program program{queue.context(), source, job.options};
        Array<int> sum{queue, 1};
        program.kernel<void(int *)>("block_sum")(queue, {.groups = 1, .local = 128}, sum);
        EXPECT_EQ(sum.to_host(queue)[0], 127 * 128 / 2);
        EXPECT_EQ(program.report().cache, CacheResult::miss);
        architecture = queue.device().info().target;
    }
    flush_cache();
    const Outcome second = run_in_new_process({architecture, job.file, job.options});
    EXPECT_EQ(second.cache, "hit") << second;
    EXPECT_FALSE(second.loaded_nvrtc);
}

} // namespace
} // namespace hotkern::test
