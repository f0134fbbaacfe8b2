#include "opencl/fixture.hpp"

#include "support/environment.hpp"

#include <cstdio>
#include <sys/wait.h>
#include <unistd.h>
#include <utility>

// What needs a process of its own: a driver reads its variables and its cache folder once.

namespace hotkern::backend::opencl {
namespace {

CompileRequest counting_request() {
    CompileRequest request = request_of("#include \"base.h\"\n"
                                        "__kernel void k(__global int *out) { *out = BASE + get_local_size(0); }");
    request.headers = {{"base.h", "#define BASE 40"}};
    return request;
}

void launch_group(const Rig &rig, Function &function, Memory &out, const Grid &grid) {
    void *values[] = {&out.native};
    function.launch(*rig.queue, grid, values, {});
}

/// Opens nothing but the first PoCL device.
std::optional<Rig> pocl_rig() {
    for (Hardware *const &hardware : opencl_backend().inventory().hardware)
        if (hardware->info.platform == "Portable Computing Language")
            return Rig(opencl_backend().open({&hardware, 1})[0]);
    return std::nullopt;
}

std::string child_output(const std::string &role, test::Variables variables = {}, const std::string &folder = {}) {
    const test::Finished child = run_in_child(role, std::move(variables), folder);
    EXPECT_EQ(child.status, 0) << role << ": " << child.out << child.err;
    return child.out;
}

DEVICE_TEST(Variants, EachIsReportedOnceAndOnlyAfterItRan) {
    Built built = rig.build(counting_request());
    LateCode *const code = built.module->late_code.get();
    EXPECT_EQ(code != nullptr, rig.is_pocl());
    EXPECT_NE(built.artifact.has_driver_binary(), rig.is_pocl());
    if (code == nullptr)
        return;
    std::vector<std::string> heard;
    code->on_variant = [&](const std::string &variant, double) { heard.push_back(variant); };
    const auto out = rig.upload({0});
    const auto function = built.module->function(built.artifact.kernels[0]);
    launch_group(rig, *function, *out, {.local = {2, 1, 1}});
    EXPECT_THAT(heard, ElementsAre());
    for (const Grid &grid : {Grid{.groups = {3, 1, 1}, .local = {2, 1, 1}}, Grid{.offset = {1}},
                             Grid{.groups = {40'000, 1, 1}, .local = {2, 1, 1}}, Grid{.local = {2, 1, 1}}})
        launch_group(rig, *function, *out, grid);
    rig.queue->finish();
    EXPECT_THAT(heard, ElementsAre("k 2x1x1", "k 1x1x1 offset", "k 2x1x1 large"));

    EXPECT_THAT(code->snapshot(), HasSubstr("k/1-1-1-smallgrid/k.so"));
    take_binary(built);
    EXPECT_NE(built.artifact.binary.view.find("k/2-1-1-goffs0/k.so"), std::string_view::npos);
    built.artifact.variants = std::exchange(heard, {});
    const auto loaded = rig.device->load(built.artifact);
    loaded->late_code->on_variant = code->on_variant;
    launch_group(rig, *loaded->function(built.artifact.kernels[0]), *out, {.local = {2, 1, 1}});
    launch_group(rig, *loaded->function(built.artifact.kernels[0]), *out, {});
    rig.queue->finish();
    EXPECT_THAT(heard, ElementsAre("k 1x1x1"));
}

void play_variant_role(const Rig &rig, const std::string &role) {
    if (role == "compile") {
        test::write_bytes("./artifact", serialise(rig.compiler().compile(counting_request())));
        return;
    }
    const Artifact artifact = parse_artifact(SharedBytes::of(test::read_bytes("./artifact")));
    const auto out = rig.upload({0});
    const auto function = rig.device->load(artifact)->function(artifact.kernels[0]);
    const std::size_t files = test::files_under(".").size();
    launch_group(rig, *function, *out, {.local = {2, 1, 1}});
    EXPECT_THAT(rig.download(*out, 1), ElementsAre(42));
    std::puts(test::files_under(".").size() > files ? "made code" : "had code");
}

TEST(Variants, ACompileInAnotherProcessGathersThem) {
    const std::optional<Rig> rig = pocl_rig();
    if (!rig)
        GTEST_SKIP() << "PoCL is not installed";
    if (!child_role().empty())
        return play_variant_role(*rig, child_role());
    const test::Scratch scratch;
    const auto step = [&](const std::string &role, const char *machine) {
        return child_output(role, {{"POCL_CACHE_DIR", scratch.path(machine)}}, scratch.root());
    };
    step("compile", "first");
    EXPECT_THAT(step("launch", "second"), HasSubstr("made code"));
    step("compile", "second");
    EXPECT_THAT(step("launch", "third"), HasSubstr("had code"));
}

TEST(Traits, AreEqualInEveryProcessAndFollowTheDriversVariables) {
    const std::optional<Rig> rig = pocl_rig();
    if (!rig)
        GTEST_SKIP() << "PoCL is not installed";
    const CompilerTraits &traits = rig->compiler().traits();
    if (!child_role().empty()) {
        std::printf("%s bypass: %s.\n", traits.recipe.c_str(), traits.bypass_reason.c_str());
        return;
    }
    EXPECT_THAT(child_output("print"), HasSubstr(traits.recipe + " bypass: ."));
    EXPECT_THAT(child_output("print", {{"POCL_EXTRA_BUILD_FLAGS", "-DX=1"}}),
                testing::AllOf(Not(HasSubstr(traits.recipe)), HasSubstr("bypass: .")));
    EXPECT_THAT(child_output("print", {{"POCL_EXTRA_BUILD_FLAGS", "-I include"}}),
                HasSubstr("bypass: POCL_EXTRA_BUILD_FLAGS"));
    EXPECT_THAT(traits.identity, testing::Contains(testing::Field(&support::Field::label, "driver build")));
}

DEVICE_TEST(Traits, NameTheCompilerWithoutAPath) {
    const CompilerTraits &traits = rig.compiler().traits();
    EXPECT_EQ(&opencl_backend().compiler(traits.recipe), &rig.compiler());
    EXPECT_THROW(opencl_backend().compiler("unknown"), DeviceError);
    for (const support::Fields &fields : {traits.target, traits.identity})
        for (const support::Field &field : fields)
            EXPECT_THAT(field.value, Not(testing::ContainsRegex("(^| )/[a-z]"))) << field.label;
}

TEST(Process, IdenticalDevicesShareACompilerAndAContext) {
    if (child_role().empty()) {
        if (!pocl_rig())
            GTEST_SKIP() << "PoCL is not installed";
        child_output("run", {{"POCL_DEVICES", "pthread pthread"}});
        return;
    }
    std::vector<Hardware *> chosen = opencl_backend().inventory().hardware;
    std::erase_if(chosen, [](Hardware *each) { return each->info.platform != "Portable Computing Language"; });
    ASSERT_EQ(chosen.size(), 2U);
    chosen.push_back(chosen[0]);
    const auto devices = opencl_backend().open(chosen);
    const Rig second(devices.at(1));
    Built built = second.build(counting_request());
    EXPECT_THAT(second.run(*built.module, built.artifact), ElementsAre(41));
    take_binary(built);
    for (const auto &device : devices) {
        const Rig rig(device);
        EXPECT_EQ(device->domain, second.device->domain);
        EXPECT_EQ(&rig.compiler(), &second.compiler());
        EXPECT_THAT(rig.run(*device->load(built.artifact), built.artifact), ElementsAre(41));
    }
}

TEST(Process, AbsenceSaysWhy) {
    if (!child_role().empty()) {
        try {
            const Inventory &inventory = opencl_backend().inventory();
            std::puts(inventory.problem.c_str());
            opencl_backend().open(inventory.hardware);
        } catch (const DeviceError &error) {
            std::puts(error.what());
        }
        return;
    }
    if (!pocl_rig())
        GTEST_SKIP() << "PoCL is not installed";
    const test::Scratch scratch;
    EXPECT_THAT(child_output("list", {{"OCL_ICD_VENDORS", scratch.root()}, {"OCL_ICD_FILENAMES", std::nullopt}}),
                HasSubstr("no OpenCL platform is registered in " + scratch.root()));
    const std::string unusable = scratch.write("file", "") + "/cache";
    if (pocl_rig()->info().driver.starts_with("3.")) { // later versions start without their folder
        EXPECT_THAT(child_output("list", {{"POCL_CACHE_DIR", unusable}, {"HOTKERN_LOG", "info"}}),
                    HasSubstr("POCL_CACHE_DIR"));
    }
    scratch.write("libOpenCL.so.1", "not a library");
    EXPECT_THAT(
        child_output("list", {{"LD_LIBRARY_PATH", scratch.root() + ":" + support::environment("LD_LIBRARY_PATH")}}),
        HasSubstr("no OpenCL loader"));
}

struct Survivors {
    std::shared_ptr<Queue> queue;
    std::shared_ptr<Memory> memory;
    std::shared_ptr<void> pinned;
    std::unique_ptr<Function> function;
};
std::vector<Survivors> survivors; // made before the driver is loaded, so destroyed after the driver's own globals

TEST(Process, ObjectsAndWorkMayOutliveMain) {
    if (child_role().empty()) {
        const test::Scratch scratch;
        child_output("run", {{"POCL_CACHE_DIR", scratch.root()}});
        return;
    }
    on_every_device([](Rig &rig) {
        const Built built = rig.build(counting_request());
        survivors.push_back({rig.queue, rig.upload({0}), rig.device->allocate_pinned(64),
                             built.module->function(built.artifact.kernels[0])});
        launch_group(rig, *survivors.back().function, *survivors.back().memory, {});
    });
}

DEVICE_TEST(Process, AForkedChildMayDestroyObjects) {
    auto pinned = rig.device->allocate_pinned(64);
    auto memory = rig.upload({5});
    const int child = ::fork();
    if (child == 0) {
        ::alarm(10);
        pinned.reset();
        memory.reset();
        rig.queue.reset();
        const std::string message = MESSAGE_OF(Error, rig.compiler().compile(counting_request()));
        ::_exit(message.find("fork") != std::string::npos ? 0 : 1);
    }
    int status = -1;
    ::waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
    EXPECT_THAT(rig.download(*memory, 1), ElementsAre(5));
}

} // namespace
} // namespace hotkern::backend::opencl
