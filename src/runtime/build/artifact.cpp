#include <hotkern/artifact.hpp>

#include "runtime/build/background.hpp"
#include "runtime/build/build.hpp"
#include "runtime/build/constant_source.hpp"
#include "runtime/device/state.hpp"
#include "support/file.hpp"
#include "support/text.hpp"

#include <hotkern/async.hpp>

#include <fmt/core.h>

namespace hotkern {

namespace {

std::string rendered_text(const Source &source, const BuildOptions &options, const runtime::Target &target) {
    try {
        return runtime::render(detail::Access::state(source), options, target).text->bytes;
    } catch (const support::FileError &error) {
        throw BuildError(error.what());
    }
}

Artifact compile_for(const runtime::Target &target, const Source &source, const BuildOptions &options,
                     runtime::CompilePolicy policy) {
    return detail::Access::wrap<Artifact>(runtime::build(target, source, options, nullptr, policy).artifact);
}

} // namespace

const backend::KernelEntry &runtime::find_kernel(const detail::ArtifactState &built, std::string_view name) {
    const auto &kernels = built.artifact.kernels;
    const backend::KernelEntry *found = nullptr;
    for (const backend::KernelEntry &kernel : kernels)
        if (kernel.signature.name == name && std::exchange(found, &kernel) != nullptr)
            throw ArgumentError(
                fmt::format("{} has several kernels named '{}'. Ask for one by its symbol, such as '{}' for {}",
                            built.plan->request.name, name, kernel.symbol, to_string(kernel.signature)));
    if (found != nullptr)
        return *found;

    const std::string compact = support::replace_all(name, " ", "");
    std::vector<std::string> names;
    for (const backend::KernelEntry &kernel : kernels) {
        if (kernel.symbol == name || support::replace_all(kernel.signature.name, " ", "") == compact)
            return kernel;
        names.push_back(kernel.signature.name);
    }
    throw ArgumentError(fmt::format(
        "{} has no kernel '{}'. It has {}{}", built.plan->request.name, name,
        names.empty() ? "no kernel at all" : support::join(names, ", "),
        support::contains(name, "<") ? ". A template is built only for the instances in the build options" : ""));
}

std::string_view Artifact::binary() const {
    return state().binary().view;
}

BinaryFormat Artifact::format() const {
    const backend::Format format = state().artifact.format;
    return format == backend::Format::cubin ? BinaryFormat::cubin
           : format == backend::Format::ptx ? BinaryFormat::ptx
                                            : BinaryFormat::opencl;
}

std::vector<Signature> Artifact::signatures() const {
    std::vector<Signature> signatures;
    const runtime::Plan &plan = *state().plan;
    for (const backend::KernelEntry &kernel : state().artifact.kernels) {
        const std::size_t hidden = runtime::hidden_parameters(plan.constants, plan.target.api, kernel.signature);
        signatures.emplace_back(kernel.signature).parameters.resize(kernel.signature.parameters.size() - hidden);
    }
    return signatures;
}

const std::string &Artifact::symbol(std::string_view kernel) const {
    return runtime::find_kernel(state(), kernel).symbol;
}

const std::string &Artifact::log() const {
    return state().log;
}

const BuildReport &Artifact::report() const {
    return state().report;
}

Artifact compile(const Source &source, const BuildOptions &options) {
    return compile_for(runtime::named_target(source, options), source, options, runtime::CompilePolicy::alone);
}

Artifact compile(const Device &device, const Source &source, const BuildOptions &options) {
    return compile_for(runtime::target_of(device, source, options), source, options, runtime::CompilePolicy::alone);
}

std::future<Artifact> compile_async(const Source &source, const BuildOptions &options) {
    return runtime::start_in_background([=] {
        return compile_for(runtime::named_target(source, options), source, options,
                           runtime::CompilePolicy::beside_others);
    });
}

std::future<Artifact> compile_async(const Device &device, const Source &source, const BuildOptions &options) {
    return runtime::start_in_background([=] {
        return compile_for(runtime::target_of(device, source, options), source, options,
                           runtime::CompilePolicy::beside_others);
    });
}

std::string render(const Source &source, const BuildOptions &options) {
    return rendered_text(source, options, runtime::named_target(source, options));
}

std::string render(const Device &device, const Source &source, const BuildOptions &options) {
    return rendered_text(source, options, runtime::target_of(device, source, options));
}

} // namespace hotkern
