#include "backend/cuda/nvrtc/patches.hpp"

#include "backend/cuda/nvrtc/includes.hpp"
#include "support/file.hpp"
#include "support/path.hpp"
#include "support/per_process.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <map>
#include <mutex>
#include <span>

namespace hotkern::backend::cuda {

namespace {

struct Patch {
    const char *header;
    std::string_view from, to;
};

constexpr std::string_view unless_nvrtc = "#if !_CCCL_COMPILER(NVRTC)\n#  include <cstdint>\n";
constexpr std::string_view always = "#if 1\n#  include <cstdint>\n#  include <cuda/std/climits>\n";

constexpr Patch integer_patches[] = {
    {"cuda/std/cstdint", unless_nvrtc, always},
    {"cuda/std/__cuda/cstdint_prelude.h", unless_nvrtc, always}, // where CCCL 2.8 has them
    {"cuda_awbarrier_helpers.h", "typedef unsigned long long uint64_t;", "#include <stdint.h>"},
    {"cuda_pipeline_helpers.h", "typedef unsigned long long uint64_t;", "#include <stdint.h>"},
};

// Under NVRTC, CCCL does not look at std::iterator_traits, <new> does not bring the exceptions, and none can be thrown.
constexpr Patch library_patches[] = {
    {"thrust/detail/pointer.h", "namespace std\n{",
     "THRUST_NAMESPACE_BEGIN class iterator_core_access; THRUST_NAMESPACE_END namespace cuda::std\n{"},
    {"thrust/system/detail/bad_alloc.h", "#include <new>", "#include <stdexcept>"},
    {"thrust/detail/allocator/temporary_allocator.inl", "#else\n    throw ", "#else\n    __trap(); // "},
};

/// The parts of <cub/cub.cuh> that only host code can use.
constexpr std::string_view cub_for_host = "cub/device/ cub/grid/grid_barrier cub/iterator/tex_ cub/util_allocator";

std::string text_in_toolkit(const Toolkit &toolkit, const char *header) {
    for (const std::string &folder : toolkit.include_folders)
        if (const std::optional<support::File> file = support::File::open(support::join_path(folder, header)))
            return file->read(0, file->status().stamp.size);
    return {};
}

void apply_patch(const Patch &patch, const Toolkit &toolkit, std::vector<Header> &headers) {
    if (const std::string text = text_in_toolkit(toolkit, patch.header); support::contains(text, patch.from))
        headers.push_back({patch.header, support::replace_all(text, patch.from, patch.to)});
}

PatchedHeaders patch_toolkit(const Toolkit &toolkit) {
    PatchedHeaders patched;
    for (const Patch &patch : integer_patches)
        apply_patch(patch, toolkit, patched.integers);
    patched.has_glibc_integers = text_in_toolkit(toolkit, "cuda/std/cstdint").empty() ||
                                 (!patched.integers.empty() && patched.integers[0].name.starts_with("cuda/std/"));
    for (const Patch &patch : library_patches)
        apply_patch(patch, toolkit, patched.libraries);

    const std::string whole_cub = text_in_toolkit(toolkit, "cub/cub.cuh");
    std::string device_cub;
    for (const Include &include : includes_of(whole_cub))
        if (include.name.starts_with("cub/") && !support::starts_with_one_of(include.name, cub_for_host))
            device_cub += fmt::format("#include <{}>\n", include.name);
    if (!device_cub.empty())
        patched.libraries.push_back({"cub/cub.cuh", device_cub});
    return patched;
}

struct PatchedToolkits {
    std::mutex mutex;
    std::map<const Toolkit *, PatchedHeaders> headers;
};

} // namespace

const PatchedHeaders &patched_headers(const Toolkit &toolkit) {
    auto &patched = support::per_process<PatchedToolkits>();
    const std::lock_guard lock(patched.mutex);
    auto found = patched.headers.find(&toolkit);
    if (found == patched.headers.end())
        found = patched.headers.emplace(&toolkit, patch_toolkit(toolkit)).first;
    return found->second;
}

void write_patches(support::Writer &writer) {
    const auto write = [&](const Patch &patch) { writer.text(patch.header).text(patch.from).text(patch.to); };
    writer.list(std::span(integer_patches), write).list(std::span(library_patches), write).text(cub_for_host);
}

} // namespace hotkern::backend::cuda
