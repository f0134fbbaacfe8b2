#pragma once

#include "backend/backend.hpp"

#include <gmock/gmock.h>

namespace hotkern::backend::cuda {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;
using testing::UnorderedElementsAre;

inline CompileRequest request_for(std::string text) {
    return {.main = {"test.cu", std::move(text)}};
}

inline const KernelEntry &kernel_named(const Artifact &artifact, std::string_view name) {
    for (const KernelEntry &kernel : artifact.kernels)
        if (kernel.signature.name == name)
            return kernel;
    throw Error("the artifact has no kernel " + std::string(name));
}

/// Compiles for sm_90, and needs no GPU.
class WithNvrtc : public testing::Test {
protected:
    void SetUp() override {
        if (!compiler().traits().why_absent.empty())
            GTEST_SKIP() << compiler().traits().why_absent;
    }

    static Compiler &compiler() { return cuda_backend().compiler("sm_90"); }
    static Artifact compile(const CompileRequest &request) { return compiler().compile(request); }
    static Artifact compile(std::string text) { return compile(request_for(std::move(text))); }

    static std::string failure_of(const CompileRequest &request) {
        try {
            compile(request);
        } catch (const CompileFailure &failure) {
            return failure.what();
        }
        ADD_FAILURE() << "it compiled";
        return {};
    }
};

/// For tests that need the toolkit's headers too.
class WithCccl : public WithNvrtc {
protected:
    void SetUp() override {
        WithNvrtc::SetUp();
        if (!IsSkipped() &&
            testing::Value(compiler().traits().identity, testing::Contains(support::Field{"CCCL", "none"})))
            GTEST_SKIP() << "CCCL is not installed beside NVRTC";
    }
};

} // namespace hotkern::backend::cuda
