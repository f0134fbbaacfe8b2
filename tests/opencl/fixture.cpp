#include "opencl/fixture.hpp"

#include "backend/opencl/hardware.hpp"
#include "support/environment.hpp"
#include "support/library.hpp"

#include <cstdlib>

namespace hotkern::backend::opencl {

namespace {

/// Keeps the drivers out of the user's own cache folders. Folders that the environment names are kept.
class DriverFolders : public testing::Environment {
public:
    void SetUp() override {
        if (!child_role().empty())
            return;
        scratch_.emplace();
        ::setenv("POCL_CACHE_DIR", scratch_->path("pocl").c_str(), 0);
        ::setenv("CUDA_CACHE_PATH", scratch_->path("nvidia").c_str(), 0);
    }
    void TearDown() override { scratch_.reset(); }

private:
    std::optional<test::Scratch> scratch_;
};

const auto *const driver_folders = testing::AddGlobalTestEnvironment(new DriverFolders);

} // namespace

void *host_symbol(const char *name) {
    return support::Library(support::library_path_of(reinterpret_cast<void *>(cl.GetPlatformIDs))).symbol(name);
}

CompileRequest request_of(std::string text) {
    return {.main = {"main.cl", std::move(text)}};
}

const KernelEntry &entry_of(const Artifact &artifact, std::string_view name) {
    for (const KernelEntry &entry : artifact.kernels)
        if (entry.signature.name == name)
            return entry;
    throw Error("the artifact has no kernel " + std::string(name));
}

Rig::Rig(std::shared_ptr<Device> opened) : device(std::move(opened)), queue(device->make_queue(false)) {}

bool Rig::is_pocl() const {
    return static_cast<ClHardware *>(device->hardware)->is_pocl;
}

std::shared_ptr<Memory> Rig::upload(std::vector<int> values) const {
    const std::size_t bytes = values.size() * sizeof(int);
    std::shared_ptr<Memory> memory = device->allocate(bytes);
    queue->transfer({.to = memory.get(), .host = values.data(), .bytes = bytes}, true, {});
    return memory;
}

std::vector<int> Rig::download(Memory &memory, std::size_t count) const {
    std::vector<int> values(count);
    queue->transfer({.from = &memory, .host = values.data(), .bytes = count * sizeof(int)}, true, {});
    return values;
}

std::vector<int> Rig::run(Module &module, const Artifact &artifact, std::size_t count) const {
    const auto out = upload(std::vector<int>(count, -1));
    void *values[] = {&out->native};
    module.function(entry_of(artifact, "k"))->launch(*queue, {}, values, {});
    return download(*out, count);
}

std::vector<int> Rig::run(const CompileRequest &request, std::size_t count) const {
    const Built built = build(request);
    return run(*built.module, built.artifact, count);
}

void take_binary(Built &built) {
    if (built.artifact.has_driver_binary())
        return;
    built.artifact.format = Format::opencl;
    built.artifact.binary = SharedBytes::of(built.module->late_code->fetch_binary());
}

void on_every_device(const std::function<void(Rig &)> &test) {
    // Kept open, since PoCL loads its library of built-in functions for each new context.
    static const auto &devices = *new auto(opencl_backend().open(opencl_backend().inventory().hardware));
    if (devices.empty())
        GTEST_SKIP() << opencl_backend().inventory().problem;
    for (const auto &device : devices) {
        SCOPED_TRACE(device->hardware->info.id + " " + device->hardware->info.name);
        try {
            Rig rig(device);
            test(rig);
        } catch (const Error &error) {
            ADD_FAILURE() << "unexpected exception: " << error.what();
        }
    }
}

test::Finished run_in_child(const std::string &role, test::Variables variables, const std::string &folder) {
    const testing::TestInfo &current = *testing::UnitTest::GetInstance()->current_test_info();
    variables["OPENCL_TEST_ROLE"] = role;
    return test::run({test::sibling_program("test_opencl"),
                      std::string("--gtest_filter=") + current.test_suite_name() + "." + current.name()},
                     variables, folder);
}

std::string child_role() {
    return support::environment("OPENCL_TEST_ROLE");
}

} // namespace hotkern::backend::opencl
