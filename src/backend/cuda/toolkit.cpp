#include "backend/cuda/toolkit.hpp"

#include "backend/cuda/api.hpp"
#include "backend/elf.hpp"
#include "support/hash.hpp"
#include "support/path.hpp"
#include "support/per_process.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <mutex>

namespace hotkern::backend::cuda {

namespace {

using support::join_path;
using support::parent_path;

#if defined(__aarch64__)
constexpr const char *toolkit_target = "targets/sbsa-linux";
constexpr const char *debian_libraries = "lib/aarch64-linux-gnu";
#else
constexpr const char *toolkit_target = "targets/x86_64-linux";
constexpr const char *debian_libraries = "lib/x86_64-linux-gnu";
#endif

support::File open_library(const std::string &path) {
    std::optional<support::File> file = support::File::open(path);
    if (!file)
        throw Error(path + " does not exist");
    return std::move(*file);
}

std::optional<support::FileStatus> status_if_readable(const std::string &path) {
    try {
        return support::file_status(path);
    } catch (const support::FileError &) {
        return {};
    }
}

/// A toolkit has a second build of NVRTC, with builtins of its own.
bool is_alternative_build(const std::string &library) {
    return support::file_name(library).starts_with("libnvrtc.alt.so.");
}

std::string_view stem_of(const std::string &library) {
    return is_alternative_build(library) ? "libnvrtc.alt.so." : nvrtc_stem;
}

/// NVRTC asks for the builtins of its own minor version. Its name may not tell which that is.
void find_builtins(const std::string &real_library, Toolkit &toolkit) {
    const char *stem = is_alternative_build(real_library) ? "libnvrtc-builtins.alt.so." : "libnvrtc-builtins.so.";
    const int named = toolkit.version;
    const bool name_has_minor =
        support::contains(support::file_name(real_library).substr(stem_of(real_library).size()), ".");
    const std::string folder = parent_path(real_library);
    for (const std::string &name : support::list_folder(folder)) {
        const int version = version_in_name(name, stem);
        const bool fits = name_has_minor ? version == named : version / 1000 == named / 1000;
        if (fits && version >= toolkit.version) {
            toolkit.version = version;
            toolkit.builtins = join_path(folder, name);
        }
    }
}

bool has_toolkit_headers(const std::string &folder) {
    for (const char *mark : {"cuda_fp16.h", "cccl", "cuda/std", "crt", "curand_kernel.h"})
        if (status_if_readable(join_path(folder, mark)))
            return true;
    return false;
}

std::vector<std::string> include_folders_under(const std::string &root) {
    std::vector<std::string> roots{root};
    if (support::file_name(root) == "cuda_nvrtc") // CUDA 12's wheels have a folder each
        for (const char *wheel : {"cuda_runtime", "cuda_cccl", "cuda_nvcc", "curand"})
            roots.push_back(join_path(parent_path(root), wheel));

    std::vector<std::string> folders;
    for (const std::string &each : roots) {
        const std::string folder = join_path(each, "include");
        if (!has_toolkit_headers(folder))
            continue;
        folders.push_back(folder);
        if (status_if_readable(folder + "/cccl"))
            folders.push_back(folder + "/cccl");
    }
    return folders;
}

std::vector<std::string> find_include_folders(const std::string &library) {
    const std::string root = parent_path(parent_path(library));
    const bool is_debians = parent_path(library).ends_with("-linux-gnu"); // lib/<triplet>
    return include_folders_under(is_debians ? parent_path(root) : root);
}

bool has_header(const std::vector<std::string> &folders, const char *header) {
    return std::any_of(folders.begin(), folders.end(),
                       [&](const std::string &folder) { return status_if_readable(join_path(folder, header)); });
}

/// The value of a macro near the top of the first header of this name; empty if there is none.
std::string macro_value(const std::vector<std::string> &folders, const char *header, std::string_view macro) {
    constexpr std::size_t top = 16384;
    for (const std::string &folder : folders) {
        const std::optional<support::File> file = support::File::open(join_path(folder, header));
        if (!file)
            continue;
        const std::string text = file->read(0, top);
        const std::size_t at = text.find(fmt::format("#define {} ", macro));
        if (at == std::string::npos)
            return {};
        const std::string_view rest = support::trim(std::string_view(text).substr(text.find(macro, at) + macro.size()));
        return std::string(rest.substr(0, rest.find_first_of(" \r\n")));
    }
    return {};
}

/// The toolkit's version macro has no patch level, and its parts are installed one by one. Sizes tell both.
std::string digest_of_header_sizes(const Toolkit &toolkit) {
    std::string sizes;
    for (const char *header : {"cuda.h", "cuda_runtime_api.h", "cuda_fp16.hpp", "cuda_bf16.hpp", "cuda_fp8.hpp",
                               "cooperative_groups.h", "crt/mma.hpp", "curand_kernel.h"})
        for (const std::string &folder : toolkit.include_folders)
            if (const auto status = status_if_readable(join_path(folder, header)))
                sizes += fmt::format("{} {}\n", header, status->stamp.size);
    return support::hash(sizes).hex().substr(0, 16);
}

support::Fields identify(const Toolkit &toolkit) {
    const auto or_none = [](const std::string &value) { return value.empty() ? "none" : value; };
    std::string cccl = macro_value(toolkit.include_folders, "cuda/std/__cccl/version.h", "CCCL_VERSION");
    if (cccl.empty())
        cccl = macro_value(toolkit.include_folders, "cub/version.cuh", "CUB_VERSION");
    return {
        {"NVRTC", fmt::format("{}, {}", version_text(toolkit.version), toolkit.fingerprint)},
        {"NVRTC's builtins", toolkit.builtins.empty() ? "none" : library_fingerprint(open_library(toolkit.builtins))},
        {"CUDA's headers",
         fmt::format("{}, sizes {}", or_none(macro_value(toolkit.include_folders, "cuda.h", "CUDA_VERSION")),
                     digest_of_header_sizes(toolkit))},
        {"CCCL", or_none(cccl)}};
}

Toolkit examine(const std::string &library) {
    Toolkit toolkit;
    toolkit.library = library;
    toolkit.fingerprint = library_fingerprint(open_library(library));
    const std::string real = support::real_path(library);
    toolkit.version = version_in_name(support::file_name(real), stem_of(real));
    if (toolkit.version < oldest_nvrtc)
        throw Error(library + " is not NVRTC 12 or later, whose library is libnvrtc.so.12 or the like");
    find_builtins(real, toolkit);
    toolkit.include_folders = find_include_folders(real);
    if (toolkit.include_folders.empty()) // a toolkit may be a tree of links into separate packages
        toolkit.include_folders = find_include_folders(library);
    for (const char *header : {"cuda_fp16.h", "cuda/std/cstdint", "crt/host_config.h"})
        toolkit.missing_headers += has_header(toolkit.include_folders, header) ? 0 : 1;
    toolkit.identity = identify(toolkit);
    return toolkit;
}

NvccToolkit examine_nvcc(const std::string &root) {
    NvccToolkit toolkit{root + "/bin/nvcc", root};
    toolkit.include_folders = include_folders_under(join_path(root, toolkit_target));
    if (toolkit.include_folders.empty())
        toolkit.include_folders = include_folders_under(root);
    // A distribution's nvcc is a script that starts the real one, whose tools lie elsewhere.
    const bool has_tools =
        status_if_readable(root + "/nvvm/bin/cicc") || open_library(toolkit.program).read(0, 2) == "#!";
    if (!has_tools || !has_header(toolkit.include_folders, "cuda_runtime.h") ||
        !has_header(toolkit.include_folders, "crt/host_config.h"))
        throw Error(
            fmt::format("{} lacks {}. Install the whole toolkit, or run `pip install 'cuda-toolkit[nvcc,cccl]'`",
                        toolkit.program, has_tools ? "the CUDA runtime's headers" : "its compiler, cicc"));
    const std::string version = macro_value(toolkit.include_folders, "cuda_runtime_api.h", "CUDART_VERSION");
    std::from_chars(version.data(), version.data() + version.size(), toolkit.version);
    if (toolkit.version < oldest_nvrtc)
        throw Error(toolkit.program + " is not nvcc 12 or later");

    const std::string linker = fmt::format("libnvJitLink.so.{}", toolkit.version / 1000);
    toolkit.library_folder = root + "/lib";
    for (const std::string &folder : library_folders_of(root))
        if (status_if_readable(join_path(folder, linker)))
            toolkit.library_folder = folder;
    toolkit.identity = {{"CUDA's headers", version_text(toolkit.version)}};
    for (const char *part : {"bin/nvcc", "bin/ptxas", "nvvm/bin/cicc"})
        if (const std::optional<support::File> file = support::File::open(join_path(root, part)))
            toolkit.identity.push_back({std::string(support::file_name(part)), sampled_fingerprint(*file)});
    return toolkit;
}

template <class Installed>
struct KnownToolkits {
    std::mutex mutex;
    std::map<std::string, Installed> by_path;
};

template <class Installed>
const Installed &examined_once(const std::string &path, Installed (*examine_it)(const std::string &)) {
    auto &known = support::per_process<KnownToolkits<Installed>>();
    const std::lock_guard lock(known.mutex);
    auto found = known.by_path.find(path);
    if (found == known.by_path.end())
        found = known.by_path.emplace(path, examine_it(path)).first;
    return found->second;
}

} // namespace

std::string Toolkit::description() const {
    return fmt::format("NVRTC {} at {}{}", version_text(version), library,
                       include_folders.empty() ? ", without the toolkit's headers" : "");
}

const Toolkit &toolkit_of(const std::string &library) {
    return examined_once(library, examine);
}

std::string NvccToolkit::description() const {
    return fmt::format("nvcc {} at {}", version_text(version), program);
}

const NvccToolkit &nvcc_toolkit_at(const std::string &root) {
    return examined_once(root, examine_nvcc);
}

std::vector<std::string> library_folders_of(const std::string &root) {
    return {join_path(root, toolkit_target) + "/lib", join_path(root, "lib64"), join_path(root, "lib"),
            join_path(root, debian_libraries)};
}

int version_in_name(std::string_view name, std::string_view stem) {
    if (!name.starts_with(stem))
        return 0;
    const char *const end = name.data() + name.size();
    unsigned char major = 0;
    unsigned char minor = 0;
    const char *const rest = std::from_chars(name.data() + stem.size(), end, major).ptr;
    if (rest != end && *rest == '.')
        std::from_chars(rest + 1, end, minor);
    return major * 1000 + minor * 10;
}

} // namespace hotkern::backend::cuda
