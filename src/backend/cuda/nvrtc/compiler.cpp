#include "backend/cuda/nvrtc/compiler.hpp"

#include "backend/cuda/link/linker.hpp"
#include "backend/cuda/link/settings.hpp"
#include "backend/cuda/nvrtc/diagnostics.hpp"
#include "backend/cuda/nvrtc/failure.hpp"
#include "backend/cuda/nvrtc/signatures.hpp"
#include "backend/cuda/nvrtc/standard_headers.hpp"
#include "backend/cuda/search.hpp"
#include "support/path.hpp"
#include "support/per_process.hpp"
#include "support/serial.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <mutex>

namespace hotkern::backend::cuda {

namespace {

constexpr std::string_view exact_mark = "exact";
constexpr std::string_view fallback_mark = "or older PTX";

std::string digest_of_own_text() {
    support::Writer text;
    text.text(reflection_templates());
    text.text(Adaptation::revision);
    write_standard_header_tables(text);
    return support::hash(text.bytes()).hex();
}

/// Such a folder is on machines without the toolkit too. Where the user lists it, its headers are inputs on all of
/// them.
bool is_shared_with_other_software(const std::string &folder) {
    return folder == "/usr/include" || folder == "/usr/local/include";
}

support::Fields fields_of(const Target &target) {
    return {{"CUDA target", target.name()}};
}

class CudaCompiler final : public Compiler {
public:
    CudaCompiler(const Target &target, bool may_fall_back, const Choice &choice, std::string recipe,
                 const std::shared_ptr<VariableWatch> &watch, VariableState variables)
        : target_(target), may_fall_back_(may_fall_back), toolkit_(choice.toolkit) {
        traits_.language = Language::cuda;
        traits_.target = fields_of(target);
        traits_.why_absent = choice.problem;
        traits_.has_own_headers = true;
        traits_.recipe = std::move(recipe);
        if (toolkit_ == nullptr) {
            for (const Target &other : may_fall_back ? runnable_targets(target.architecture) : std::vector<Target>())
                if (other != target)
                    traits_.other_targets.push_back(fields_of(other));
            return;
        }
        traits_.identity = toolkit_->identity;
        traits_.identity.push_back({"hotkern's CUDA headers", digest_of_own_text()});
        traits_.add_variables(watch, std::move(variables));
        traits_.own_folders = traits_.system_folders = toolkit_->include_folders;
        std::erase_if(traits_.own_folders, is_shared_with_other_software);
    }

    const CompilerTraits &traits() const override { return traits_; }

    const LinkerTraits &linker() override { return own_linker().traits(); }

    bool needs_link(const std::vector<std::string> &options) const override {
        return asks_for_relocatable_code(options, traits_.variables.fields);
    }

    Artifact compile(const CompileRequest &request) override {
        if (toolkit_ == nullptr)
            throw DeviceError(traits_.why_absent);
        if (request.stage == Stage::program)
            return compile_source(request);
        if (request.stage == Stage::link)
            return own_linker().link(request, supported_target(), traits_.variables.fields);
        CompileRequest relocatable = request;
        relocatable.options =
            object_options(request.options, LinkSettings(request, supported_target(), traits_.variables.fields).lto);
        return compile_source(relocatable);
    }

private:
    Linker &own_linker() const { return Linker::of(support::parent_path(toolkit_->library), toolkit_->version / 1000); }

    Artifact compile_source(const CompileRequest &request) const {
        const Target target = supported_target();
        for (Adaptation adaptation(request, *toolkit_);;) {
            const Unit unit(request, *toolkit_, target, traits_.variables.fields, adaptation);
            try {
                return compile_unit(unit, request);
            } catch (const CompileFailure &failure) {
                if (!adaptation.revise(failure.what()))
                    throw CompileFailure(explain_failure(adaptation.best_log(), request, toolkit_->include_folders));
            }
        }
    }

    Artifact compile_unit(const Unit &unit, const CompileRequest &request) const {
        const Reflector reflector = [&](const Reflection &reflection) { return unit.reflect(reflection); };
        Artifact artifact;
        if (!request.layouts.empty()) {
            artifact.layouts = find_layouts(reflector, request.layouts);
            return artifact;
        }

        SignatureFinder finder(request);
        Output output = unit.build(finder.reflection());
        if (!output.succeeded && mentions_reflection(output.log) && !finder.reflection().expressions().empty()) {
            finder.drop_reflection();
            output = unit.build(finder.reflection());
        }
        artifact.log = tidy_log(output.log);
        if (!output.succeeded)
            throw CompileFailure(artifact.log);
        if (request.stage == Stage::object && !output.lto_ir.empty())
            output.ptx = own_linker().ptx_of(output.lto_ir, request, supported_target());
        if (output.ptx.size() <= 1)
            throw CompileFailure("the options make NVRTC give neither a cubin nor PTX, and nothing else can be "
                                 "loaded. Leave out --optix-ir\n");
        artifact.kernels = finder.kernels(reflector, output);
        artifact.variables = finder.variables(reflector, output);
        artifact.format = output.cubin.empty() ? Format::ptx : Format::cubin;
        artifact.binary = SharedBytes::of(std::move(output.cubin.empty() ? output.ptx : output.cubin));
        if (request.stage == Stage::object) {
            artifact.format = Format::object;
            if (!output.lto_ir.empty())
                artifact.binary = SharedBytes::of(std::move(output.lto_ir));
        }
        artifact.source = SharedBytes::of(request.main.text);
        return artifact;
    }

    Target supported_target() const {
        const std::vector<int> &known = Nvrtc::of(*toolkit_).architectures;
        const auto newer = std::upper_bound(known.begin(), known.end(), target_.architecture);
        if (newer != known.begin() && newer[-1] == target_.architecture)
            return target_;
        if (newer != known.begin() && may_fall_back_)
            return {newer[-1], 0, true};
        throw DeviceError(fmt::format("{} cannot compile for {}. Its targets are {}", toolkit_->description(),
                                      target_.name(), targets_among(known)));
    }

    Target target_;
    bool may_fall_back_;
    const Toolkit *toolkit_;
    CompilerTraits traits_;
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
    std::map<std::string, std::unique_ptr<CudaCompiler>> by_recipe;
};

Compiler &compiler_with(const Target &target, bool may_fall_back, const Choice &choice) {
    std::string recipe = target.name();
    if (choice.toolkit != nullptr)
        recipe += fmt::format("\n{}\n{}", may_fall_back ? fallback_mark : exact_mark, choice.toolkit->library);
    auto &known = support::per_process<KnownCompilers>();
    const std::lock_guard lock(known.mutex);
    VariableState variables = known.watch->read();
    std::string name = fmt::format("{}\n{}\n{}", recipe, may_fall_back, choice.problem);
    for (const support::Field &field : variables.fields)
        name += fmt::format("\n{}={}", field.label, field.value);
    std::unique_ptr<CudaCompiler> &compiler = known.by_recipe[name];
    if (compiler == nullptr)
        compiler =
            std::make_unique<CudaCompiler>(target, may_fall_back, choice, recipe, known.watch, std::move(variables));
    return *compiler;
}

[[noreturn]] void throw_unknown_target(std::string_view name) {
    const Toolkit *const toolkit = choose_toolkit({}).toolkit;
    throw BuildError(fmt::format("\"{}\" is not a CUDA target. Targets are {}", name,
                                 toolkit != nullptr ? targets_among(Nvrtc::of(*toolkit).architectures)
                                                    : "named like sm_80, sm_90a and compute_90"));
}

} // namespace

Compiler &compiler_for_gpu(const Target &target, bool is_own_target, int driver_version) {
    return compiler_with(target, is_own_target, choose_toolkit({driver_version, target.architecture}));
}

Compiler &compiler_from_recipe(const std::string &recipe) {
    const std::vector<std::string_view> lines = support::split(recipe, '\n');
    const std::optional<Target> target = lines.empty() ? std::nullopt : Target::parse(lines[0]);
    if (!target)
        throw_unknown_target(recipe);
    if (lines.size() < 3)
        return compiler_with(*target, false, choose_toolkit({.architecture = target->architecture}));
    const std::string library = recipe.substr(lines[0].size() + lines[1].size() + 2);
    return compiler_with(*target, lines[1] == fallback_mark, {&toolkit_of(library), ""});
}

} // namespace hotkern::backend::cuda
