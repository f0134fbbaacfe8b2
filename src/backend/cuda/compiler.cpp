#include "backend/cuda/compiler.hpp"

#include "backend/cuda/api.hpp"
#include "backend/cuda/link/linker.hpp"
#include "backend/cuda/link/settings.hpp"
#include "backend/cuda/nvcc/compiler.hpp"
#include "backend/cuda/nvrtc/compiler.hpp"
#include "backend/cuda/nvrtc/diagnostics.hpp"
#include "backend/cuda/nvrtc/signatures.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace hotkern::backend::cuda {

namespace {

constexpr std::string_view fallback_mark = "or older PTX";

/// Such a folder is on machines without the toolkit too. Where the user lists it, its headers are inputs on all of
/// them.
bool is_shared_with_other_software(const std::string &folder) {
    return folder == "/usr/include" || folder == "/usr/local/include";
}

support::Fields fields_of(const Target &target) {
    return {{"CUDA target", target.name()}};
}

CudaCompiler &compiler_of(const Recipe &recipe, int driver_version) {
    const Needs needs{driver_version, recipe.target.architecture};
    return recipe.is_nvcc ? nvcc_compiler(recipe, needs) : nvrtc_compiler(recipe, needs);
}

[[noreturn]] void throw_unknown_target(std::string_view name) {
    std::string offered;
    for (const bool is_nvcc : {false, true})
        if (offered.empty())
            offered = compiler_of({.is_nvcc = is_nvcc}, 0).offered_targets();
    throw BuildError(fmt::format("\"{}\" is not a CUDA target. Targets are {}", name,
                                 offered.empty() ? "named like sm_80, sm_90a and compute_90" : offered));
}

} // namespace

std::string Recipe::text() const {
    if (path.empty())
        return target.name();
    return fmt::format("{}\n{}\n{}\n{}", target.name(), may_fall_back ? fallback_mark : "exact",
                       is_nvcc ? "nvcc" : "nvrtc", path);
}

std::string Recipe::with(const std::string &problem, const support::Fields &circumstances) const {
    std::string name = fmt::format("{}\n{}\n{}", text(), may_fall_back, problem);
    for (const support::Field &field : circumstances)
        name += fmt::format("\n{}={}", field.label, field.value);
    return name;
}

CudaCompiler::CudaCompiler(const Recipe &recipe, const std::string &problem) : recipe_(recipe) {
    traits_.language = Language::cuda;
    traits_.target = fields_of(recipe.target);
    traits_.why_absent = problem;
    traits_.has_own_headers = true;
    traits_.recipe = recipe.text();
    if (recipe.path.empty() && recipe.may_fall_back)
        for (const Target &other : runnable_targets(recipe.target.architecture))
            if (other != recipe.target)
                traits_.other_targets.push_back(fields_of(other));
}

void CudaCompiler::install(Installation installation) {
    installation_ = std::move(installation);
    traits_.own_folders = installation_.include_folders;
    std::erase_if(traits_.own_folders, is_shared_with_other_software);
}

Compiler &CudaCompiler::sibling(const std::string &name, bool is_for_device) {
    if (name != "nvrtc" && name != "nvcc")
        throw BuildError(fmt::format("there is no compiler \"{}\": CUDA's are \"nvrtc\" and \"nvcc\"", name));
    if (recipe_.is_nvcc == (name == "nvcc"))
        return *this;
    return compiler_of({recipe_.target, recipe_.may_fall_back, !recipe_.is_nvcc}, is_for_device ? driver.version : 0);
}

Linker &CudaCompiler::own_linker() const {
    return Linker::of(installation_.library_folder, installation_.version / 1000);
}

const LinkerTraits &CudaCompiler::linker() {
    return own_linker().traits();
}

bool CudaCompiler::needs_link(const std::vector<std::string> &options) const {
    return asks_for_relocatable_code(options, traits_.variables.fields);
}

Artifact CudaCompiler::compile(const CompileRequest &request) {
    if (traits_.identity.empty())
        throw DeviceError(traits_.why_absent);
    const Target target = supported_target();
    if (request.stage == Stage::program)
        return compile_source(request, target);
    if (request.stage == Stage::link)
        return own_linker().link(request, target, traits_.variables.fields);
    CompileRequest relocatable = request;
    relocatable.lto = LinkSettings(request, target, traits_.variables.fields).lto;
    relocatable.options = object_options(request.options, relocatable.lto);
    return compile_source(relocatable, target);
}

Artifact CudaCompiler::compile_unit(const TranslationUnit &unit, const CompileRequest &request,
                                    const Target &target) const {
    Artifact artifact;
    if (!request.layouts.empty()) {
        artifact.layouts = find_layouts(unit, request.layouts);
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
        output.ptx = own_linker().ptx_of(output.lto_ir, request, target);
    if (output.ptx.size() <= 1)
        throw CompileFailure("the options make the compiler give neither a cubin nor PTX, and nothing else can be "
                             "loaded. Leave out --optix-ir\n");
    artifact.kernels = finder.kernels(unit, output);
    artifact.variables = finder.variables(unit, output);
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

std::string CudaCompiler::offered_targets() const {
    return traits_.identity.empty() ? "" : targets_among(architectures(), installation_.version);
}

Target CudaCompiler::supported_target() const {
    const std::vector<int> known = architectures();
    const Target &wanted = recipe_.target;
    const auto newer = std::upper_bound(known.begin(), known.end(), wanted.architecture);
    if (newer != known.begin() && newer[-1] == wanted.architecture && wanted.has_suffix_known_to(installation_.version))
        return wanted;
    if (newer != known.begin() && recipe_.may_fall_back)
        return {newer[-1], 0, true};
    throw DeviceError(fmt::format("{} cannot compile for {}. Its targets are {}", installation_.description,
                                  wanted.name(), offered_targets()));
}

Compiler &compiler_for_gpu(const Target &target, bool is_own_target, int driver_version) {
    return compiler_of({target, is_own_target}, driver_version);
}

Compiler &compiler_from_recipe(const std::string &text) {
    const std::vector<std::string_view> lines = support::split(text, '\n');
    const std::optional<Target> target = lines.empty() ? std::nullopt : Target::parse(lines[0]);
    if (!target)
        throw_unknown_target(text);
    if (lines.size() < 4)
        return compiler_of({*target}, 0);
    const auto path_start = static_cast<std::size_t>(lines[3].data() - text.data());
    return compiler_of({*target, lines[1] == fallback_mark, lines[2] == "nvcc", text.substr(path_start)}, 0);
}

} // namespace hotkern::backend::cuda
