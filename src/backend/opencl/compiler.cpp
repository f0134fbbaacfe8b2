#include "backend/opencl/compiler.hpp"

#include "backend/opencl/context.hpp"
#include "backend/opencl/signatures.hpp"
#include "backend/opencl/traits.hpp"
#include "support/forever.hpp"
#include "support/fork.hpp"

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
    if (!request.layouts.empty())
        return answer_layouts(site, request);
    const Compiled compiled = compile_program(site, request);
    Artifact artifact = describe_program(site, request, compiled);
    artifact.binary = SharedBytes::of(binary_of(compiled.program.get()));
    return artifact;
}

Artifact describe_program(const Site &site, const CompileRequest &request, const Compiled &compiled) {
    Artifact artifact;
    artifact.source = SharedBytes::of(request.main.text);
    artifact.kernels = read_kernels(site, request, compiled);
    artifact.log = compiled.log;
    return artifact;
}

Artifact answer_layouts(const Site &site, const CompileRequest &request) {
    Artifact artifact;
    artifact.layouts = read_layouts(site, request);
    return artifact;
}

} // namespace hotkern::backend::opencl
