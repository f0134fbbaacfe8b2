#pragma once

#include "backend/opencl/program.hpp"

#include <mutex>

namespace hotkern::backend::opencl {

/// The driver's compiler for one kind of device, in a context of its own.
class ClCompiler final : public Compiler {
public:
    ClCompiler(const ClHardware &hardware, CompilerTraits traits) : hardware_(hardware), traits_(std::move(traits)) {}

    /// Devices with equal traits get the same one.
    static ClCompiler &of(const ClHardware &hardware);

    const CompilerTraits &traits() const override { return traits_; }
    const LinkerTraits &linker() override { return linker_; }
    Artifact compile(const CompileRequest &request) override;

private:
    const ClHardware &hardware_;
    CompilerTraits traits_;
    const LinkerTraits linker_{.needs_sources = true};
    std::mutex mutex_;
    Owned<cl_context> context_;
};

/// Compiles, and takes the binary unless the driver makes its code late. There is no module for layout queries.
Built build_module(const Site &site, const CompileRequest &request);

} // namespace hotkern::backend::opencl
