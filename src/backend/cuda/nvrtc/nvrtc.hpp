#pragma once

#include "backend/cuda/toolkit.hpp"

#include <hotkern/define.hpp>

#include <cstddef>
#include <string>
#include <vector>

struct _nvrtcProgram;

namespace hotkern::backend::cuda {

// tests/cuda/api_test.cpp holds these against nvrtc.h.

#define HOTKERN_NVRTC_CONSTANTS(X)                                                                                     \
    X(nvrtc_success, NVRTC_SUCCESS, 0)                                                                                 \
    X(nvrtc_invalid_option, NVRTC_ERROR_INVALID_OPTION, 5)                                                             \
    X(nvrtc_compilation_failed, NVRTC_ERROR_COMPILATION, 6)                                                            \
    X(nvrtc_no_pch_attempted, NVRTC_ERROR_NO_PCH_CREATE_ATTEMPTED, 13)                                                 \
    X(nvrtc_pch_heap_exhausted, NVRTC_ERROR_PCH_CREATE_HEAP_EXHAUSTED, 14)

#define HOTKERN_NVRTC_FUNCTIONS(X)                                                                                     \
    X(architecture_count, nvrtcGetNumSupportedArchs, int *)                                                            \
    X(architectures, nvrtcGetSupportedArchs, int *)                                                                    \
    X(create, nvrtcCreateProgram, _nvrtcProgram **, const char *, const char *, int, const char *const *,              \
      const char *const *)                                                                                             \
    X(destroy, nvrtcDestroyProgram, _nvrtcProgram **)                                                                  \
    X(add_name, nvrtcAddNameExpression, _nvrtcProgram *, const char *)                                                 \
    X(compile, nvrtcCompileProgram, _nvrtcProgram *, int, const char *const *)                                         \
    X(lowered_name, nvrtcGetLoweredName, _nvrtcProgram *, const char *, const char **)                                 \
    X(log_size, nvrtcGetProgramLogSize, _nvrtcProgram *, std::size_t *)                                                \
    X(log, nvrtcGetProgramLog, _nvrtcProgram *, char *)                                                                \
    X(ptx_size, nvrtcGetPTXSize, _nvrtcProgram *, std::size_t *)                                                       \
    X(ptx, nvrtcGetPTX, _nvrtcProgram *, char *)                                                                       \
    X(lto_ir_size, nvrtcGetLTOIRSize, _nvrtcProgram *, std::size_t *)                                                  \
    X(lto_ir, nvrtcGetLTOIR, _nvrtcProgram *, char *)                                                                  \
    X(cubin_size, nvrtcGetCUBINSize, _nvrtcProgram *, std::size_t *)                                                   \
    X(cubin, nvrtcGetCUBIN, _nvrtcProgram *, char *)

/// From 12.8 on.
#define HOTKERN_NVRTC_PCH_FUNCTIONS(X)                                                                                 \
    X(pch_status, nvrtcGetPCHCreateStatus, _nvrtcProgram *)                                                            \
    X(pch_heap_needed, nvrtcGetPCHHeapSizeRequired, _nvrtcProgram *, std::size_t *)                                    \
    X(pch_heap, nvrtcGetPCHHeapSize, std::size_t *)                                                                    \
    X(set_pch_heap, nvrtcSetPCHHeapSize, std::size_t)

#define HOTKERN_NVRTC_DECLARE(ours, theirs, value) inline constexpr int ours = value;
HOTKERN_NVRTC_CONSTANTS(HOTKERN_NVRTC_DECLARE)
#undef HOTKERN_NVRTC_DECLARE

struct NvrtcApi {
#define HOTKERN_NVRTC_DECLARE(ours, symbol, ...) int (*ours)(__VA_ARGS__) = nullptr;
    HOTKERN_NVRTC_FUNCTIONS(HOTKERN_NVRTC_DECLARE)
    HOTKERN_NVRTC_PCH_FUNCTIONS(HOTKERN_NVRTC_DECLARE)
#undef HOTKERN_NVRTC_DECLARE
    const char *(*error_text)(int) = nullptr;
};

/// One run of the compiler.
struct Job {
    struct File {
        const char *name;
        const char *text;
    };
    Header main;
    std::vector<File> headers;
    std::vector<Define> defines;
    std::vector<std::string> options;
    std::vector<std::string> names; ///< Name expressions
};

struct Output {
    bool succeeded = false;
    std::string log;
    std::string cubin;
    std::string lto_ir;
    std::string ptx;                  ///< With its NUL
    std::vector<std::string> lowered; ///< One for each of Job::names
    int pch_status = nvrtc_no_pch_attempted;
    std::size_t pch_heap_needed = 0;
};

/// A loaded NVRTC. It lasts for ever, and is safe on any thread.
class Nvrtc {
public:
    /// Loads it once a process. Throws DeviceError.
    static const Nvrtc &of(const Toolkit &toolkit);

    /// Throws DeviceError for any failure that is not the fault of the source or the options.
    Output run(const Job &job) const;

    bool can_precompile() const { return api.pch_status != nullptr; }

    NvrtcApi api;
    std::vector<int> architectures; ///< Rising

private:
    explicit Nvrtc(const Toolkit &toolkit);

    void require(int result) const;
};

} // namespace hotkern::backend::cuda
