#include "dialect/own_headers.hpp"

#include "support/text.hpp"

#include <algorithm>

namespace hotkern::dialect {

namespace {

// The CUDA runtime, CCCL and cuRAND's device functions, and then the C library.

constexpr std::string_view own_header_starts[] = {
    "cccl/cub/", "cccl/thrust/", "cccl/nv/", "cub/", "thrust/", "nv/", "crt/", "cooperative_groups", "cuda_awbarrier",
    "cuda_bf16", "cuda_fp", "cuda_pipeline", "cuda_runtime", "curand_", "device_atomic_functions", "sm_2", "sm_3",
    "sm_6", "vector_functions",
    //
    "arpa/", "asm/", "asm-generic/", "bits/", "gnu/", "linux/", "net/", "netinet/", "sys/"};

constexpr std::string_view own_header_stems[] = {
    "builtin_types", "channel_descriptor", "common_functions", "cuComplex", "cuda", "cuda_device_runtime_api",
    "cuda_stdint", "curand", "device_double_functions", "device_functions", "device_launch_parameters", "device_types",
    "driver_functions", "driver_types", "host_config", "host_defines", "library_types", "math_constants",
    "math_functions", "mma", "surface_indirect_functions", "surface_types", "texture_indirect_functions",
    "texture_types", "vector_types",
    //
    "alloca", "assert", "byteswap", "complex", "ctype", "dirent", "dlfcn", "endian", "errno", "fcntl", "features",
    "fenv", "float", "getopt", "inttypes", "limits", "locale", "malloc", "math", "memory", "poll", "pthread", "sched",
    "semaphore", "setjmp", "signal", "stdarg", "stdbool", "stddef", "stdint", "stdio", "stdlib", "string", "strings",
    "tgmath", "threads", "time", "uchar", "unistd", "wchar", "wctype"};

} // namespace

bool is_compilers_header(std::string_view name) {
    // CCCL shares the folder cuda/ with other libraries. Its public headers there have no extension.
    if (const std::string_view inside = name.substr(name.starts_with("cccl/") ? 5 : 0); inside.starts_with("cuda/"))
        return inside.starts_with("cuda/std/") || inside.starts_with("cuda/__") || !support::contains(inside, ".");
    const std::string_view stem = name.ends_with(".h") ? name.substr(0, name.size() - 2) : "";
    return std::find(std::begin(own_header_stems), std::end(own_header_stems), stem) != std::end(own_header_stems) ||
           std::any_of(std::begin(own_header_starts), std::end(own_header_starts),
                       [&](std::string_view start) { return name.starts_with(start); });
}

} // namespace hotkern::dialect
