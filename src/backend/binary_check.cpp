#include "backend/binary_check.hpp"

#include "support/serial.hpp"

#include <cstdint>
#include <utility>

// PoCL's binary, in versions 9 to 11 of its format (PoCL 3.1 to 7.1). u32 and u64 are little-endian.
//
//   binary = "poclbin" NUL u64(device) u32(version) u32(kernels) u64(flags) u32(roots) 41 bytes(folder)
//            [u64, if version 10 or later] root* kernel*
//   root   = u64(size of the files) file*
//   kernel = u64(size of all this) u64(size of the files) metadata file*
//   file   = u32 name u32 content

namespace hotkern::backend {

namespace {

std::uint32_t read_u32(support::Reader &in) {
    std::uint32_t value = 0;
    unsigned shift = 0;
    for (const char byte : in.raw(4))
        value |= std::uint32_t{static_cast<unsigned char>(byte)} << std::exchange(shift, shift + 8);
    return value;
}

/// Returns whether the bitcode is among them. Throws support::FormatError if it or a library is empty.
bool check_pocl_files(std::string_view files) {
    bool has_bitcode = false;
    for (support::Reader in(files); !in.rest().empty();) {
        const std::string_view name = in.raw(read_u32(in));
        const std::string_view content = in.raw(read_u32(in));
        const bool is_bitcode = name == "/program.bc";
        if ((is_bitcode && !content.starts_with("BC")) || (name.ends_with(".so") && !content.starts_with("\177ELF")))
            throw support::FormatError("a file is empty");
        has_bitcode = has_bitcode || is_bitcode;
    }
    return has_bitcode;
}

bool is_broken_pocl_binary(support::Reader in, std::size_t kernels) {
    in.raw(16);
    const std::uint32_t version = read_u32(in);
    if (version < 9 || version > 11)
        return false;
    const std::uint32_t kernel_count = read_u32(in);
    in.fixed();
    const std::uint32_t roots = read_u32(in);
    in.raw(version >= 10 ? 41 + 8 : 41);
    bool has_bitcode = false;
    for (std::uint32_t root = 0; root < roots; ++root)
        has_bitcode = check_pocl_files(in.raw(in.fixed())) || has_bitcode;
    for (std::uint32_t kernel = 0; kernel < kernel_count; ++kernel) {
        support::Reader record(in.raw(support::Reader(in).fixed()));
        record.fixed();
        const std::uint64_t files_size = record.fixed();
        record.raw(record.rest().size() - files_size); // too large, and so refused, if the files do not fit
        check_pocl_files(record.rest());
    }
    return !has_bitcode || kernel_count < kernels;
}

} // namespace

bool is_broken_binary(std::string_view binary, std::size_t kernels) {
    try {
        return binary.starts_with("poclbin") && is_broken_pocl_binary(support::Reader(binary), kernels);
    } catch (const support::FormatError &) {
        return true;
    }
}

} // namespace hotkern::backend
