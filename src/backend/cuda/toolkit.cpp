#include "backend/cuda/toolkit.hpp"

#include "backend/cuda/api.hpp"
#include "backend/elf.hpp"
#include "support/hash.hpp"
#include "support/path.hpp"
#include "support/per_process.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <charconv>
#include <map>
#include <mutex>

namespace hotkern::backend::cuda {

namespace {

using support::join_path;
using support::parent_path;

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

std::vector<std::string> find_include_folders(const std::string &library) {
    std::string root = parent_path(parent_path(library));
    if (parent_path(library).ends_with("-linux-gnu")) // Debian's lib/<triplet>
        root = parent_path(root);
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

/// The value of a macro near the top of the first header of this name; empty if there is none.
std::string macro_value(const Toolkit &toolkit, const char *header, std::string_view macro) {
    constexpr std::size_t top = 16384;
    for (const std::string &folder : toolkit.include_folders) {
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
    std::string cccl = macro_value(toolkit, "cuda/std/__cccl/version.h", "CCCL_VERSION");
    if (cccl.empty())
        cccl = macro_value(toolkit, "cub/version.cuh", "CUB_VERSION");
    return {
        {"NVRTC", fmt::format("{}, {}", version_text(toolkit.version), toolkit.fingerprint)},
        {"NVRTC's builtins", toolkit.builtins.empty() ? "none" : library_fingerprint(open_library(toolkit.builtins))},
        {"CUDA's headers", fmt::format("{}, sizes {}", or_none(macro_value(toolkit, "cuda.h", "CUDA_VERSION")),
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
    toolkit.identity = identify(toolkit);
    return toolkit;
}

struct KnownToolkits {
    std::mutex mutex;
    std::map<std::string, Toolkit> by_library;
};

} // namespace

std::string Toolkit::description() const {
    return fmt::format("NVRTC {} at {}{}", version_text(version), library,
                       include_folders.empty() ? ", without the toolkit's headers" : "");
}

const Toolkit &toolkit_of(const std::string &library) {
    auto &known = support::per_process<KnownToolkits>();
    const std::lock_guard lock(known.mutex);
    auto found = known.by_library.find(library);
    if (found == known.by_library.end())
        found = known.by_library.emplace(library, examine(library)).first;
    return found->second;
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
