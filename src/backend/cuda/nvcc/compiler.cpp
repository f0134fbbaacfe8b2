#include "backend/cuda/nvcc/compiler.hpp"

#include "backend/cuda/nvcc/outside_inputs.hpp"
#include "backend/cuda/nvcc/unit.hpp"
#include "backend/cuda/nvrtc/diagnostics.hpp"
#include "support/per_process.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <map>
#include <mutex>

namespace hotkern::backend::cuda {

namespace {

/// Raise it when the same request would give another artifact.
constexpr const char *nvcc_revision = "2";

class NvccCompiler final : public CudaCompiler {
public:
    NvccCompiler(const Recipe &recipe, const NvccChoice &choice, NvccVariables variables, const support::Fields &host)
        : CudaCompiler(recipe, choice.problem), toolkit_(choice.toolkit), variables_(std::move(variables)) {
        // The two compilers give a source other macros, so a bundle of the one must not serve for the other.
        traits_.inputs = {{"compiler", "nvcc"}};
        if (toolkit_ == nullptr)
            return;
        install({toolkit_->description(), toolkit_->version, toolkit_->library_folder, toolkit_->include_folders});
        traits_.identity = toolkit_->identity;
        traits_.identity.insert(traits_.identity.end(), host.begin(), host.end());
        traits_.identity.push_back(
            {"hotkern's text for nvcc", support::hash(nvcc_revision + std::string(reflection_templates())).hex()});
        traits_.add_variables(nullptr, variables_.state());
    }

    std::string outdated(const Artifact &artifact) const override {
        return toolkit_ != nullptr ? first_change(artifact.outside_inputs, toolkit_->root) : "";
    }

private:
    std::vector<int> architectures() const override {
        const std::lock_guard lock(mutex_);
        if (!architectures_.empty())
            return architectures_;
        const std::string listing = run_nvcc(*toolkit_, {"--list-gpu-arch"}, NvccVariables::none()).output;
        for (const std::string_view line : support::split(listing, '\n'))
            if (const std::optional<Target> target = Target::parse(support::trim(line)))
                architectures_.push_back(target->architecture);
        if (architectures_.empty())
            throw DeviceError(toolkit_->description() + " does not list its targets:\n" + listing);
        std::sort(architectures_.begin(), architectures_.end());
        return architectures_;
    }

    Artifact compile_source(const CompileRequest &request, const Target &target) const override {
        const NvccUnit unit(request, *toolkit_, target, variables_);
        try {
            Artifact artifact = compile_unit(unit, request, target);
            unit.outside_inputs().write_to(artifact);
            return artifact;
        } catch (const CompileFailure &failure) {
            throw CompileFailure(shortened(failure.what()));
        }
    }

    const NvccToolkit *toolkit_;
    NvccVariables variables_;
    mutable std::mutex mutex_;
    mutable std::vector<int> architectures_;
};

struct KnownNvccs {
    std::mutex mutex;
    std::map<std::string, std::unique_ptr<NvccCompiler>> by_recipe;
};

} // namespace

CudaCompiler &nvcc_compiler(Recipe recipe, const Needs &needs) {
    const NvccChoice choice = recipe.path.empty() ? choose_nvcc(needs) : NvccChoice{&nvcc_toolkit_at(recipe.path), ""};
    recipe.path = choice.toolkit != nullptr ? choice.toolkit->root : "";
    NvccVariables variables = NvccVariables::read();
    // An artifact names the host compiler that really ran. With the usual one in the key too, the entries of several
    // lie side by side.
    const support::Fields host{{"the host compiler", program_fingerprint("gcc")}};
    const std::string name = recipe.with(choice.problem + host[0].value, variables.values);
    auto &known = support::per_process<KnownNvccs>();
    const std::lock_guard lock(known.mutex);
    std::unique_ptr<NvccCompiler> &compiler = known.by_recipe[name];
    if (compiler == nullptr)
        compiler = std::make_unique<NvccCompiler>(recipe, choice, std::move(variables), host);
    return *compiler;
}

} // namespace hotkern::backend::cuda
