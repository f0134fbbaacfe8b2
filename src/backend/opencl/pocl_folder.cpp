#include "backend/opencl/pocl_folder.hpp"

#include "backend/opencl/hardware.hpp"
#include "support/disk_space.hpp"
#include "support/environment.hpp"
#include "support/library.hpp"
#include "support/path.hpp"
#include "support/pending_file.hpp"
#include "support/serial.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <system_error>
#include <vector>

// snapshot = text(the program's folder within the cache) list(text(path within that folder) text(content))

namespace hotkern::backend::opencl {

namespace {

constexpr std::string_view bitcode_name = "program.bc";

/// A compile writes the preprocessed source with all of PoCL's headers, and a first launch an object file and a
/// library.
constexpr std::uint64_t room_for_a_compile = std::uint64_t{1} << 20U;

std::string read_inner_path(support::Reader &in) {
    const std::string_view path = in.text();
    if (path.empty() || support::is_absolute(path) || support::contains(path, ".."))
        throw support::FormatError("a snapshot names a file outside its folder");
    return std::string(path);
}

} // namespace

BitcodePathFunction find_bitcode_path_function(cl_platform_id platform) {
    const std::string driver = support::library_path_of(driver_code_of(platform));
    if (driver.empty())
        return nullptr;
    return reinterpret_cast<BitcodePathFunction>(support::Library(driver).symbol("pocl_cache_program_bc_path"));
}

std::string find_pocl_folder() {
    if (std::string chosen = support::environment("POCL_CACHE_DIR"); !chosen.empty())
        return chosen;
    const std::string caches = support::environment("XDG_CACHE_HOME");
    const std::string home = support::environment("HOME");
    const std::string keeps_files = support::environment("POCL_KERNEL_CACHE");
    return fmt::format("{}/pocl/{}",
                       !caches.empty() ? caches
                       : !home.empty() ? home + "/.cache"
                                       : "/tmp",
                       keeps_files.empty() || keeps_files.starts_with('1') ? "kcache" : "uncached");
}

void check_pocl_folder(const std::string &folder) {
    // A folder that is deleted during the trial says nothing about the disk.
    constexpr int no_such_file = static_cast<int>(std::errc::no_such_file_or_directory);
    try {
        if (!folder.empty())
            support::try_room(folder, room_for_a_compile);
    } catch (const support::FileError &error) {
        if (error.error_number() != no_such_file)
            throw DeviceError(fmt::format("PoCL cannot write to its cache folder {}: {}. Make room there, or set "
                                          "POCL_CACHE_DIR to another folder",
                                          folder, std::generic_category().message(error.error_number())));
    }
}

std::string folder_of_program(BitcodePathFunction bitcode_path, cl_program program) {
    if (bitcode_path == nullptr)
        return {};
    std::vector<char> path(16384); // PoCL's own limit is 4096 or less
    bitcode_path(path.data(), program, 0);
    return support::parent_path(path.data());
}

bool may_have_local_arrays(const std::string &program_folder, const std::string &kernel) {
    try {
        // Clang makes each a global variable named `kernel.array`.
        return support::read_file(support::join_path(program_folder, bitcode_name), UINT32_MAX).find(kernel + '.') !=
               std::string::npos;
    } catch (const support::FileError &) {
        return false;
    }
}

bool has_bitcode(const std::string &program_folder) {
    return support::file_status(support::join_path(program_folder, bitcode_name)).has_value();
}

std::vector<std::string> libraries_in(const std::string &program_folder) {
    std::vector<std::string> paths;
    for (const std::string &kernel : support::list_folder(program_folder))
        for (const std::string &variant : support::list_folder(support::join_path(program_folder, kernel)))
            for (const std::string &file :
                 support::list_folder(fmt::format("{}/{}/{}", program_folder, kernel, variant)))
                if (file.ends_with(".so"))
                    paths.push_back(fmt::format("{}/{}/{}", kernel, variant, file));
    std::sort(paths.begin(), paths.end());
    return paths;
}

std::string pack_snapshot(const std::string &program_folder) {
    constexpr std::uint64_t largest_file = std::uint64_t{1} << 30U;
    std::vector<std::string> paths = libraries_in(program_folder);
    paths.emplace_back(bitcode_name); // last, so that whoever finds it unpacked finds the others too
    support::Writer out;
    // PoCL names the folder by a hash, with a slash after its first two letters.
    out.text(support::join_path(support::file_name(support::parent_path(program_folder)),
                                support::file_name(program_folder)));
    try {
        out.list(paths, [&](const std::string &path) {
            out.text(path).text(support::read_file(support::join_path(program_folder, path), largest_file));
        });
    } catch (const support::FileError &) {
        return {};
    }
    return out.take();
}

void unpack_snapshot(std::string_view snapshot, const std::string &folder) {
    support::Reader in(snapshot);
    const std::string program_folder = support::join_path(folder, read_inner_path(in));
    for (std::uint64_t left = in.number(); left > 0; --left) {
        const std::string path = support::join_path(program_folder, read_inner_path(in));
        const std::string_view content = in.text();
        if (support::file_status(path))
            continue;
        support::make_folders(support::parent_path(path), 0700);
        support::PendingFile file(path, {0700});
        file.file().write(content);
        file.commit();
    }
}

} // namespace hotkern::backend::opencl
