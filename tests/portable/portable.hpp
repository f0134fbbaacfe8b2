#pragma once

#include "common/devices.hpp"

#include <hotkern/module.hpp>

#include <string>

namespace hotkern::test {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

inline bool has_nvrtc() {
    return !status_of(Api::cuda).compiler.empty();
}

class PortableTest : public DeviceTest {
protected:
    /// Builds with no warning. Where NVRTC is installed it also compiles for CUDA, so that needs no GPU.
    Program build(const std::string &text, BuildOptions options = {}) const {
        Program program{context, Source::portable(text), options};
        EXPECT_EQ(program.log(), "");
        if (!on_cuda() && has_nvrtc()) {
            options.target = "sm_90";
            const Artifact cubin = compile(Source::portable(text), options);
            EXPECT_EQ(cubin.log(), "");
            EXPECT_EQ(cubin.signatures().size(), program.artifact().signatures().size());
        }
        return program;
    }

    template <class T>
    Array<T> zeros(std::size_t count) const {
        return {queue, std::vector<T>(count)};
    }
};

} // namespace hotkern::test
