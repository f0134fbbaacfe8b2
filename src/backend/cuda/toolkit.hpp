#pragma once

#include "support/field.hpp"

#include <string>
#include <vector>

namespace hotkern::backend::cuda {

/// An installed NVRTC with the headers that go with it, as far as can be told without loading it.
struct Toolkit {
    std::string library;
    std::string builtins; ///< Empty if it does not lie beside the library
    int version = 0;      ///< 12040 for 12.4
    std::vector<std::string> include_folders;
    int missing_headers = 0; ///< How many of the runtime's, CCCL's and the compiler's sets of headers it lacks
    std::string fingerprint; ///< Of the library
    support::Fields identity;

    /// Its version and place, for people.
    std::string description() const;
};

/// The toolkit of an NVRTC library. It is examined once a process and lasts for ever. Throws Error if the file
/// cannot be read, or is not NVRTC 12 or later.
const Toolkit &toolkit_of(const std::string &library);

/// An installed nvcc, as far as can be told without starting it.
struct NvccToolkit {
    std::string program;
    std::string root;
    int version = 0;
    std::vector<std::string> include_folders;
    std::string library_folder;
    support::Fields identity;

    std::string description() const;
};

/// The one at `root`/bin/nvcc. It is examined once a process and lasts for ever. Throws Error if it is older than 12,
/// or lacks a part that every compile needs.
const NvccToolkit &nvcc_toolkit_at(const std::string &root);

/// Where a toolkit may have its libraries, the likeliest first.
std::vector<std::string> library_folders_of(const std::string &root);

/// The version in a name such as "libnvrtc.so.12.4.127", as 12040; 0 if the name does not begin with `stem`.
int version_in_name(std::string_view name, std::string_view stem);

inline constexpr std::string_view nvrtc_stem = "libnvrtc.so.";
inline constexpr int oldest_nvrtc = 12000;

} // namespace hotkern::backend::cuda
