#include "backend/cuda/link/linker.hpp"

#include "backend/cuda/link/objects.hpp"
#include "backend/cuda/link/settings.hpp"
#include "backend/cuda/nvrtc/diagnostics.hpp"
#include "backend/elf.hpp"
#include "support/file.hpp"
#include "support/path.hpp"
#include "support/per_process.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace hotkern::backend::cuda {

namespace {

struct KnownLinkers {
    std::mutex mutex;
    std::map<std::pair<std::string, int>, Linker> by_toolkit;
};

/// In the folder itself, or in the folder of one of CUDA 12's wheels beside it. Empty if it is in neither.
std::string find_library(const std::string &folder, const char *wheel, const std::string &name) {
    const std::string path = support::real_path(support::join_path(folder, name));
    return !path.empty() ? path : support::real_path(fmt::format("{}/../../{}/lib/{}", folder, wheel, name));
}

/// Without the lines that only repeat a status, and with a warning that must be an error made one.
std::string tidy_link_log(std::string_view log) {
    const std::string kept = without_messages(log, [](std::string_view message) {
        return message.starts_with("ERROR ") &&
               (support::contains(message, ": finish") || support::contains(message, ": JIT the PTX"));
    });
    return with_readable_symbols(support::replace_all(support::replace_all(kept, " in 'ltoPtx'", ""),
                                                      " in whole program compilation, ignoring extern qualifier", ""));
}

} // namespace

Linker &Linker::of(const std::string &library_folder, int major) {
    auto &known = support::per_process<KnownLinkers>();
    const std::lock_guard lock(known.mutex);
    return known.by_toolkit.try_emplace({library_folder, major}, library_folder, major).first->second;
}

Linker::Linker(const std::string &library_folder, int major)
    : major_(major), library_(find_library(library_folder, "nvjitlink", fmt::format("libnvJitLink.so.{}", major))),
      device_runtime_(find_library(library_folder, "cuda_runtime", "libcudadevrt.a")) {
    const std::optional<support::File> library = support::File::open(library_);
    if (!library) {
        traits_.why_absent =
            fmt::format("linking needs libnvJitLink.so.{}, which is not beside the compiler in {}. "
                        "Install the whole toolkit, or run `pip install {}`",
                        major, library_folder, major >= 13 ? "nvidia-nvjitlink" : "nvidia-nvjitlink-cu12");
        return;
    }
    const std::optional<support::File> runtime = support::File::open(device_runtime_);
    traits_.identity = {{"nvJitLink", library_fingerprint(*library)},
                        {"the device runtime", runtime ? sampled_fingerprint(*runtime) : "none"}};
}

const NvJitLink &Linker::loaded() {
    const std::lock_guard lock(mutex_);
    if (!loaded_) {
        if (!traits_.why_absent.empty())
            throw DeviceError(traits_.why_absent);
        const std::optional<support::File> file = support::File::open(library_);
        if (!file || library_fingerprint(*file) != traits_.identity[0].value)
            throw DeviceError(library_ + " was replaced or removed while this process ran. Start the process again");
        loaded_.emplace(library_, major_);
    }
    return *loaded_;
}

/// The device runtime adds 200 kB to a program, so it joins only one that calls it.
NvJitLink::Result Linker::link_with_runtime(std::vector<NvJitLink::Input> inputs,
                                            const std::vector<std::string> &options) {
    NvJitLink::Result result = loaded().run(inputs, options);
    if (!result.binary.empty() || !(support::contains(result.log, "'__cuda") || support::contains(result.log, "'cuda")))
        return result;
    if (device_runtime_.empty()) {
        result.log += "The device runtime, libcudadevrt.a, is not beside the compiler. Give its path in `link`\n";
        return result;
    }
    const std::string runtime = support::read_file(device_runtime_, UINT32_MAX);
    inputs.push_back({"libcudadevrt.a", link_library, runtime});
    return loaded().run(inputs, options);
}

Artifact Linker::link(const CompileRequest &request, const Target &target, const support::Fields &variables) {
    const std::vector<NvJitLink::Input> inputs = checked_inputs(request.objects);
    const LinkSettings settings(request, target, variables);
    const auto is_lto_ir = [](const NvJitLink::Input &input) { return input.kind == link_lto_ir; };
    if (settings.target.is_ptx && !std::all_of(inputs.begin(), inputs.end(), is_lto_ir))
        throw CompileFailure(
            fmt::format("error: only LTO-IR can be linked into PTX for {}. Choose a target such as {}\n",
                        settings.target.name(), Target{settings.target.architecture}.name()));

    // PTX may have undefined symbols, so a cubin is made in any case.
    std::vector<std::string> options = settings.options(std::any_of(inputs.begin(), inputs.end(), is_lto_ir), false);
    NvJitLink::Result result = link_with_runtime(inputs, options);
    Artifact artifact;
    artifact.log = tidy_link_log(result.log);
    if (support::contains(result.log, "bad input"))
        artifact.log +=
            fmt::format("note: a ready object must have code for {}, from a toolkit no newer than the linker\n",
                        settings.target.name());
    // With LTO an undefined variable draws only a warning, and becomes a new one.
    if (result.binary.empty() || support::contains(result.log, "Unresolved extern variable"))
        throw CompileFailure(support::replace_all(artifact.log, "warning : Unresolved", "error   : Unresolved"));
    artifact.kernels = linked_kernels(request.objects, result.binary);
    artifact.variables = linked_variables(request.objects, result.binary);
    if (settings.target.is_ptx && (result = loaded().run(inputs, settings.options(true, true))).binary.empty())
        throw CompileFailure(tidy_link_log(result.log));
    artifact.format = settings.target.is_ptx ? Format::ptx : Format::cubin;
    artifact.binary = SharedBytes::of(std::move(result.binary));
    return artifact;
}

std::string Linker::ptx_of(std::string_view lto_ir, const CompileRequest &request, const Target &target) {
    NvJitLink::Result result =
        loaded().run({{request.main.name, link_lto_ir, lto_ir}}, LinkSettings(request, target, {}).options(true, true));
    if (result.binary.empty())
        throw CompileFailure(tidy_link_log(result.log));
    return std::move(result.binary);
}

} // namespace hotkern::backend::cuda
