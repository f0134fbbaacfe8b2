#include "backend/cuda/nvrtc/compiler.hpp"

#include "backend/cuda/nvrtc/failure.hpp"
#include "backend/cuda/nvrtc/standard_headers.hpp"
#include "backend/cuda/nvrtc/unit.hpp"
#include "support/path.hpp"
#include "support/per_process.hpp"
#include "support/serial.hpp"

#include <algorithm>
#include <map>
#include <mutex>

namespace hotkern::backend::cuda {

namespace {

std::string digest_of_own_text() {
    support::Writer text;
    text.text(reflection_templates());
    text.text(Adaptation::revision);
    write_standard_header_tables(text);
    return support::hash(text.bytes()).hex();
}

class NvrtcCompiler final : public CudaCompiler {
public:
    NvrtcCompiler(const Recipe &recipe, const Choice &choice, const std::shared_ptr<VariableWatch> &watch,
                  VariableState variables)
        : CudaCompiler(recipe, choice.problem), toolkit_(choice.toolkit) {
        if (toolkit_ == nullptr)
            return;
        install({toolkit_->description(), toolkit_->version, support::parent_path(toolkit_->library),
                 toolkit_->include_folders});
        traits_.identity = toolkit_->identity;
        traits_.identity.push_back({"hotkern's CUDA headers", digest_of_own_text()});
        traits_.add_variables(watch, std::move(variables));
        traits_.system_folders = toolkit_->include_folders;
        // nvcc finds libraries such as GLM there. NVRTC gets the scanner's copies, and never the C library's headers.
        for (const char *folder : {"/usr/local/include", "/usr/include"})
            if (std::ranges::find(traits_.system_folders, folder) == traits_.system_folders.end())
                traits_.system_folders.emplace_back(folder);
    }

private:
    std::vector<int> architectures() const override { return Nvrtc::of(*toolkit_).architectures; }

    Artifact compile_source(const CompileRequest &request, const Target &target) const override {
        for (Adaptation adaptation(request, *toolkit_);;) {
            const Unit unit(request, *toolkit_, target, traits_.variables.fields, adaptation);
            try {
                return compile_unit(unit, request, target);
            } catch (const CompileFailure &failure) {
                if (!adaptation.revise(failure.what()))
                    throw CompileFailure(explain_failure(adaptation.best_log(), request, toolkit_->include_folders));
            }
        }
    }

    const Toolkit *toolkit_;
};

VariableRules nvrtc_variables() {
    return {.prefixes = "NVRTC NVVM LIBNVVM_ NV_NVVM_ EDG_",
            .harmless = "NVRTC_DISABLE_CONCURRENT NVRTC_DISABLE_PCH NVRTC_PCH_HEAP_SIZE NVRTC_INTERNAL_GLOBAL_LOCK "
                        "LIBNVVM_DISABLE_CONCURRENT",
            .may_be_set_late = "NVRTC_APPEND_FLAGS"};
}

struct KnownCompilers {
    const std::shared_ptr<VariableWatch> watch = std::make_shared<VariableWatch>(nvrtc_variables());
    std::mutex mutex;
    std::map<std::string, std::unique_ptr<NvrtcCompiler>> by_recipe;
};

} // namespace

CudaCompiler &nvrtc_compiler(Recipe recipe, const Needs &needs) {
    const Choice choice = recipe.path.empty() ? choose_toolkit(needs) : Choice{&toolkit_of(recipe.path), ""};
    recipe.path = choice.toolkit != nullptr ? choice.toolkit->library : "";
    auto &known = support::per_process<KnownCompilers>();
    const std::lock_guard lock(known.mutex);
    VariableState variables = known.watch->read();
    std::unique_ptr<NvrtcCompiler> &compiler = known.by_recipe[recipe.with(choice.problem, variables.fields)];
    if (compiler == nullptr)
        compiler = std::make_unique<NvrtcCompiler>(recipe, choice, known.watch, std::move(variables));
    return *compiler;
}

} // namespace hotkern::backend::cuda
