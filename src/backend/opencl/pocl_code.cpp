#include "backend/opencl/pocl_code.hpp"

#include "backend/elf.hpp"
#include "backend/opencl/pocl_folder.hpp"
#include "support/file.hpp"
#include "support/path.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace hotkern::backend::opencl {

namespace {

/// A kernel's record in a binary of PoCL's starts so:
///
///     u64 record size, u64 size of files, u32 size of argument info, u32 name length, name,
///     u32 arguments, u32 local arrays, 3 * u64 required local size, u64 size of each local array
std::size_t local_memory_in(std::string_view binary, const std::string &name) {
    constexpr std::size_t before_name = 24;
    for (std::size_t at = binary.find(name, before_name); at != std::string_view::npos;
         at = binary.find(name, at + 1)) {
        const std::string_view record = binary.substr(at - before_name);
        const std::size_t counts = before_name + name.size();
        const auto size = number_at<std::uint64_t>(record, 0);
        const std::size_t arrays = number_at<std::uint32_t>(record, counts + 4);
        if (number_at<std::uint32_t>(record, before_name - 4) != name.size() || size > record.size() ||
            size <= number_at<std::uint64_t>(record, 8) || arrays > size / 8)
            continue;
        std::size_t total = 0;
        for (std::size_t index = 0; index != arrays; ++index)
            total += number_at<std::uint64_t>(record, counts + 32 + 8 * index);
        return total;
    }
    return 0;
}

} // namespace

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
    const SharedProgram held = program();
    if (!held || origin_ == Origin::binary || was_fetched_.exchange(true) || !has_files())
        return {};
    return binary_of(hardware_, held.get());
}

std::vector<std::string> PoclCode::variants_in_files() {
    constexpr std::string_view general = "/0-0-0"; // PoCL makes it for the binary, and not for a launch
    std::vector<std::string> variants;
    for (const std::string &library : libraries_in(folder_))
        if (std::string variant = support::parent_path(library); !variant.ends_with(general))
            variants.push_back(std::move(variant));
    return variants;
}

PoclCode::SharedProgram PoclCode::program() {
    const std::lock_guard lock(mutex_);
    return program_;
}

void PoclCode::release_program() {
    SharedProgram last; // outlives the lock, since the driver may call the host back
    const std::lock_guard lock(mutex_);
    last.swap(program_);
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

std::size_t PoclCode::static_local_memory(const std::string &kernel) {
    if (!may_have_local_arrays(folder_, kernel))
        return 0;
    was_fetched_ = true;
    return local_memory_in(binary_of(hardware_, program().get()), kernel);
}

bool PoclCode::add_variant(const std::string &variant) {
    const std::lock_guard lock(mutex_);
    if (std::find(variants_.begin(), variants_.end(), variant) != variants_.end())
        return false;
    variants_.push_back(variant);
    return true;
}

} // namespace hotkern::backend::opencl
