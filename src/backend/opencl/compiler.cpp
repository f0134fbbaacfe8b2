#include "backend/opencl/compiler.hpp"

#include "backend/opencl/context.hpp"
#include "backend/opencl/layouts.hpp"
#include "backend/opencl/link/linker.hpp"
#include "backend/opencl/module.hpp"
#include "backend/opencl/signatures.hpp"
#include "backend/opencl/traits.hpp"
#include "support/forever.hpp"
#include "support/fork.hpp"

#include <fmt/core.h>

#include <map>

namespace hotkern::backend::opencl {

ClCompiler &ClCompiler::of(const ClHardware &hardware) {
    struct Compilers {
        std::mutex mutex;
        std::map<std::string, ClCompiler> by_recipe;
    };
    support::require_usable_drivers();
    const CompilerTraits traits = read_traits(hardware);
    auto &compilers = support::forever<Compilers>();
    const std::lock_guard lock(compilers.mutex);
    return compilers.by_recipe.try_emplace(traits.recipe, hardware, traits).first->second;
}

Artifact ClCompiler::compile(const CompileRequest &request) {
    support::require_usable_drivers();
    {
        const std::lock_guard lock(mutex_);
        if (!context_)
            context_ = make_context(hardware_.platform, {&hardware_.device, 1});
    }
    const Site site{context_.get(), &hardware_};
    if (request.stage != Stage::program && request.layouts.empty())
        return build_separately(site, request);
    // PoCL gives no binary if its folder is deleted between the build and the fetch.
    for (int attempt = 0; attempt < 4; ++attempt) {
        Built built = build_module(site, request);
        Artifact &artifact = built.artifact;
        if (!built.module || !built.module->late_code ||
            (request.allows_snapshot && !artifact.binary.view.empty() && artifact.kernels.size() > few_kernels))
            return std::move(artifact);
        artifact.format = Format::opencl;
        artifact.binary = SharedBytes::of(built.module->late_code->fetch_binary());
        if (!artifact.binary.view.empty())
            return std::move(artifact);
    }
    throw DeviceError(fmt::format("cannot fetch the binary of {}: its files keep vanishing from {}", request.main.name,
                                  hardware_.pocl_folder));
}

Built build_module(const Site &site, const CompileRequest &request) {
    Artifact artifact;
    if (!request.layouts.empty()) {
        artifact.layouts = read_layouts(site, request);
        return {std::move(artifact), nullptr};
    }
    if (request.stage == Stage::link) {
        // The linker takes none of the options that act as code is made, so the binary is loaded as on a hit.
        artifact = build_separately(site, request);
        auto module = ClModule::load(site, artifact, {});
        return {std::move(artifact), std::move(module)};
    }
    Compiled compiled = compile_program(site, request);
    artifact.source = SharedBytes::of(request.main.text);
    artifact.kernels = read_kernels(site, request, compiled);
    artifact.log = compiled.log;
    artifact.load_options = load_options_of(request);
    auto module = ClModule::of_compiled(site, std::move(compiled), artifact);
    if (module->late_code) {
        artifact.format = Format::snapshot;
        artifact.binary = SharedBytes::of(module->late_code->snapshot());
    } else {
        artifact.binary = SharedBytes::of(binary_of(*site.hardware, from_native<cl_program>(module->native)));
    }
    return {std::move(artifact), std::move(module)};
}

} // namespace hotkern::backend::opencl
