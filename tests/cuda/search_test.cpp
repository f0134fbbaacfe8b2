#include "fixtures.hpp"

#include "backend/cuda/search.hpp"
#include "common/files.hpp"

#include <map>

namespace hotkern::backend::cuda {
namespace {

/// Lays out installations whose libraries are plain text: finding and identifying one must not load it.
class NvrtcSearch : public testing::Test {
protected:
    void SetUp() override {
        for (const char *name : {"HOTKERN_NVRTC", "HOTKERN_NVCC", "CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX",
                                 "VIRTUAL_ENV", "PYTHONUSERBASE", "HOME", "PATH"}) {
            const char *const value = std::getenv(name);
            saved_[name] = value != nullptr ? std::optional<std::string>(value) : std::nullopt;
            unsetenv(name);
        }
    }

    void TearDown() override {
        for (const auto &[name, value] : saved_)
            value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
    }

    void set(const char *name, const std::string &folder) const { setenv(name, scratch.path(folder).c_str(), 1); }

    std::string install(const std::string &folder, const std::string &version, const std::string &content = "a") const {
        scratch.write(folder + "/libnvrtc-builtins.so." + version, "builtins");
        return scratch.write(folder + "/libnvrtc.so." + version.substr(0, 2), content);
    }

    void add_headers(const std::string &root,
                     std::initializer_list<const char *> names = {"cuda_fp16.h", "cccl/cuda/std/cstdint",
                                                                  "crt/host_config.h", "cuda_runtime.h"}) const {
        for (const char *name : names)
            scratch.write(root + "/include/" + name, "");
    }

    static std::string found(const Needs &needs = {}) {
        const Choice choice = choose_toolkit(needs);
        return choice.toolkit != nullptr ? choice.toolkit->library : choice.problem;
    }

    test::Scratch scratch;

private:
    std::map<std::string, std::optional<std::string>> saved_;
};

TEST_F(NvrtcSearch, GoesInOrder) {
    const auto expect_first = [&](const char *variable, const std::string &value, const std::string &folder) {
        const std::string library = install(folder, "13.0");
        if (std::string_view(variable) != "HOTKERN_NVRTC")
            add_headers(folder.substr(0, folder.rfind('/')));
        set(variable, value);
        EXPECT_EQ(found(), library) << variable;
    };
    scratch.write("tools/bin/nvcc", "");
    expect_first("PATH", "tools/bin", "tools/lib64");
    expect_first("HOME", "home", "home/.local/lib/python3.12/site-packages/nvidia/cu13/lib");
    scratch.write("tools/bin/python3", "");
    expect_first("PATH", "tools/bin", "tools/local/lib/python3.11/dist-packages/nvidia/cu13/lib");
    expect_first("VIRTUAL_ENV", "venv", "venv/lib/python3.12/site-packages/nvidia/cu13/lib");
    expect_first("CONDA_PREFIX", "conda", "conda/lib");
    expect_first("CUDA_PATH", "path", "path/lib64");
    expect_first("CUDA_HOME", "cuda", "cuda/lib64");
    expect_first("HOTKERN_NVRTC", "named", "named/lib");
    expect_first("HOTKERN_NVRTC", "bare", "bare");
    expect_first("HOTKERN_NVRTC", "file/libnvrtc.so.13", "file");
}

TEST_F(NvrtcSearch, PrefersOneThatTheDriverAndGpuCanRun) {
    const std::string newer = install("cuda/lib64", "13.1");
    const std::string older = install("venv/lib/python3.9/site-packages/nvidia/cuda_nvrtc/lib", "12.9");
    add_headers("cuda");
    add_headers("venv/lib/python3.9/site-packages/nvidia/cuda_nvrtc");
    set("CUDA_HOME", "cuda");
    set("VIRTUAL_ENV", "venv");
    EXPECT_EQ(found({13000, 90}), newer);
    EXPECT_EQ(found({12020, 90}), older);
    EXPECT_EQ(found({13000, 70}), older);
    set("HOTKERN_NVRTC", "cuda");
    EXPECT_THAT(found({12020, 90}), AllOf(HasSubstr("NVRTC 13.1"), HasSubstr("CUDA 12.2")));
}

TEST_F(NvrtcSearch, FindsTheHeadersOfWheels) {
    const std::string wheels = "venv/lib/python3.9/site-packages/nvidia/";
    install(wheels + "cuda_nvrtc/lib", "12.4");
    scratch.write(wheels + "cuda_runtime/include/cuda_fp16.h", "");
    scratch.write(wheels + "cuda_cccl/include/cuda/std/cstdint", "");
    set("HOTKERN_NVRTC", wheels + "cuda_nvrtc");
    EXPECT_THAT(choose_toolkit({}).toolkit->include_folders,
                ElementsAre(testing::EndsWith("cuda_runtime/include"), testing::EndsWith("cuda_cccl/include")));
}

TEST_F(NvrtcSearch, AWheelWithoutAllHeadersDoesNotHideAToolkit) {
    const std::string wheel = "/lib/python3.12/site-packages/nvidia/cu13";
    install("bare" + wheel + "/lib", "13.0");
    install("partial" + wheel + "/lib", "13.0");
    add_headers("partial" + wheel, {"cuda_fp16.h"});
    const std::string whole = install("tools/lib64", "13.0");
    add_headers("tools");
    scratch.write("tools/bin/nvcc", "");
    set("PATH", "tools/bin");
    for (const char *environment : {"bare", "partial"}) {
        set("VIRTUAL_ENV", environment);
        EXPECT_EQ(found(), whole) << environment;
    }
}

TEST_F(NvrtcSearch, FindsAnNvccThatIsWholeAndSuitsTheDriver) {
    const auto install_nvcc = [&](const std::string &root, const std::string &version) {
        add_headers(root);
        scratch.write(root + "/include/cuda_runtime_api.h", "#define CUDART_VERSION  " + version + "\n");
        scratch.write(root + "/nvvm/bin/cicc", "");
        return scratch.write(root + "/bin/nvcc", "");
    };
    const auto nvcc = [](const Needs &needs = {}) {
        const NvccChoice choice = choose_nvcc(needs);
        return choice.toolkit != nullptr ? choice.toolkit->program : choice.problem;
    };
    const std::string in_wheel = install_nvcc("venv/lib/python3.12/site-packages/nvidia/cu13", "13000");
    const std::string on_path = install_nvcc("tools", "12040");
    scratch.write("part/bin/nvcc", "");
    set("CUDA_HOME", "part");
    set("VIRTUAL_ENV", "venv");
    set("PATH", "tools/bin");
    EXPECT_EQ(nvcc(), in_wheel);
    EXPECT_EQ(nvcc({12080, 90}), on_path);
    set("HOTKERN_NVCC", "tools/bin/nvcc");
    EXPECT_EQ(nvcc(), on_path);
    set("HOTKERN_NVCC", "part");
    EXPECT_THAT(nvcc(), AllOf(HasSubstr("HOTKERN_NVCC"), HasSubstr("cicc")));
}

TEST_F(NvrtcSearch, IdentityFollowsContentAndNotPlace) {
    const auto identity = [&](const std::string &root, const char *library, const char *cccl, const char *fp16) {
        install(root + "/lib", "13.0", library);
        scratch.write(root + "/include/cuda_fp16.hpp", fp16);
        scratch.write(root + "/include/cccl/cuda/std/__cccl/version.h", std::string("#define CCCL_VERSION ") + cccl);
        set("HOTKERN_NVRTC", root);
        return cuda_backend().compiler("sm_90").traits().identity;
    };
    const support::Fields first = identity("first", "a", "3000001", "");
    EXPECT_THAT(first, testing::Contains(support::Field{"CCCL", "3000001"}));
    EXPECT_EQ(identity("moved", "a", "3000001", ""), first);
    EXPECT_NE(identity("patched", "b", "3000001", ""), first);
    EXPECT_NE(identity("cccl", "a", "3000002", ""), first);
    EXPECT_NE(identity("headers", "a", "3000001", "fixed"), first);
}

TEST_F(NvrtcSearch, AbsenceSaysWhy) {
    setenv("HOTKERN_NVRTC", "none", 1);
    Compiler &absent = cuda_backend().compiler("sm_90");
    EXPECT_THAT(absent.traits().identity, testing::IsEmpty());
    EXPECT_THAT(absent.traits().target, ElementsAre(support::Field{"CUDA target", "sm_90"}));
    EXPECT_THAT([&] { absent.compile(request_for("")); }, ThrowsMessage<DeviceError>(HasSubstr("HOTKERN_NVRTC=none")));
    EXPECT_EQ(cuda_backend().compiler_status().problem, absent.traits().why_absent);

    set("HOTKERN_NVRTC", "empty");
    EXPECT_THAT(found(), AllOf(HasSubstr(scratch.path("empty")), HasSubstr("no libnvrtc.so")));
    install("old", "11.2");
    set("HOTKERN_NVRTC", "old/libnvrtc.so.11");
    EXPECT_THAT(found(), HasSubstr("not NVRTC 12 or later"));
}

TEST_F(NvrtcSearch, ALibraryThatIsBrokenOrReplacedIsNamed) {
    const std::string library = install("cuda/lib", "13.0");
    set("HOTKERN_NVRTC", "cuda");
    const auto build = [] { cuda_backend().compiler("sm_90").compile(request_for("")); };
    EXPECT_THAT(build, ThrowsMessage<DeviceError>(HasSubstr("cannot load NVRTC 13.0 at " + library)));
    install("cuda/lib", "13.0", "b");
    EXPECT_THAT(build, ThrowsMessage<DeviceError>(HasSubstr("replaced")));
}

TEST(CudaDriver, IsListedOrSaysWhyNot) {
    const Inventory &inventory = cuda_backend().inventory();
    EXPECT_NE(inventory.hardware.empty(), inventory.problem.empty());
    EXPECT_THROW(cuda_backend().adopt(0), Error);
}

using NvrtcLoadDeathTest = WithNvrtc;

TEST_F(NvrtcLoadDeathTest, TraitsLoadNothingAndACompileLoadsNoDriver) {
    GTEST_FLAG_SET(death_test_style, "threadsafe"); // a new process
    const auto is_loaded = [](const char *name) {
        return test::read_bytes("/proc/self/maps").find(name) != std::string::npos;
    };
    const auto check_loads = [&] {
        const bool loaded_early = is_loaded("libnvrtc");
        compile("__global__ void k() {}");
        std::exit(loaded_early ? 1 : !is_loaded("libnvrtc") ? 2 : is_loaded("libcuda.so") ? 3 : 0);
    };
    EXPECT_EXIT(check_loads(), testing::ExitedWithCode(0), "");
}

} // namespace
} // namespace hotkern::backend::cuda
