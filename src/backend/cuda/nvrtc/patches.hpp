#pragma once

#include "backend/cuda/toolkit.hpp"
#include "support/serial.hpp"

#include <hotkern/define.hpp>

#include <vector>

namespace hotkern::backend::cuda {

/// Changed copies of the few headers of a toolkit that do under NVRTC what they do not under nvcc. A header that is not
/// of the expected form is left as it is.
struct PatchedHeaders {
    /// Let the device code of CUB and Thrust compile.
    std::vector<Header> libraries;
    /// Take int64_t and its kin from <stdint.h>, and do not make them `long long`.
    std::vector<Header> integers;
    /// False if CCCL is installed and keeps its own integers.
    bool has_glibc_integers = true;
};

/// They are made once a process, and last for ever.
const PatchedHeaders &patched_headers(const Toolkit &toolkit);

/// Adds all that decides the changes.
void write_patches(support::Writer &writer);

} // namespace hotkern::backend::cuda
