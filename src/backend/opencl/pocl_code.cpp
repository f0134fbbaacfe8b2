#include "backend/opencl/pocl_code.hpp"

#include "backend/opencl/pocl_folder.hpp"
#include "support/file.hpp"
#include "support/path.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace hotkern::backend::opencl {

PoclCode::PoclCode(const ClHardware &hardware, cl_program program, Origin origin, const Artifact &artifact)
    : hardware_(hardware), program_(retain(cl.RetainProgram, program)), origin_(origin),
      kernel_count_(artifact.kernels.size()), folder_(folder_of_program(hardware.pocl_bitcode_path, program)),
      variants_(artifact.variants) {}

std::string PoclCode::snapshot() {
    // With POCL_KERNEL_CACHE=0 the folder has a random name, directly within the cache.
    const bool is_named_by_hash = support::file_name(support::parent_path(folder_)).size() == 2;
    return origin_ == Origin::repeatable_source && is_named_by_hash ? pack_snapshot(folder_) : "";
}

std::string PoclCode::fetch_binary() {
    // PoCL keeps the binary that it was given or first asked for, and can crash if the program's files are gone.
    if (origin_ == Origin::binary || was_fetched_.exchange(true) || !has_files())
        return {};
    return binary_of(hardware_, program_.get());
}

std::size_t PoclCode::kernels_without_code() {
    std::size_t with_code = 0;
    for (const std::string &name : support::list_folder(folder_))
        with_code += support::list_folder(support::join_path(folder_, name)).empty() ? 0 : 1;
    return kernel_count_ - std::min(with_code, kernel_count_);
}

bool PoclCode::has_files() const {
    return folder_.empty() || has_bitcode(folder_);
}

void PoclCode::prepare_launch(const std::string &kernel, VariantKey variant) const {
    if (!support::file_status(fmt::format("{0}/{1}/{2}/{1}.so", folder_, kernel, variant_folder(variant))))
        check_pocl_folder(hardware_.pocl_folder);
}

bool PoclCode::add_variant(const std::string &variant) {
    const std::lock_guard lock(mutex_);
    if (std::find(variants_.begin(), variants_.end(), variant) != variants_.end())
        return false;
    variants_.push_back(variant);
    return true;
}

} // namespace hotkern::backend::opencl
