#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

struct nvJitLink;

namespace hotkern::backend::cuda {

// tests/cuda/api_test.cpp holds these against nvJitLink.h.

#define HOTKERN_NVJITLINK_CONSTANTS(X)                                                                                 \
    X(link_success, NVJITLINK_SUCCESS, 0)                                                                              \
    X(link_unknown_option, NVJITLINK_ERROR_UNRECOGNIZED_OPTION, 1)                                                     \
    X(link_cubin, NVJITLINK_INPUT_CUBIN, 1)                                                                            \
    X(link_ptx, NVJITLINK_INPUT_PTX, 2)                                                                                \
    X(link_lto_ir, NVJITLINK_INPUT_LTOIR, 3)                                                                           \
    X(link_fatbin, NVJITLINK_INPUT_FATBIN, 4)                                                                          \
    X(link_host_object, NVJITLINK_INPUT_OBJECT, 5)                                                                     \
    X(link_library, NVJITLINK_INPUT_LIBRARY, 6)

#define HOTKERN_NVJITLINK_FUNCTIONS(X)                                                                                 \
    X(create, nvJitLinkCreate, nvJitLink **, std::uint32_t, const char **)                                             \
    X(destroy, nvJitLinkDestroy, nvJitLink **)                                                                         \
    X(add, nvJitLinkAddData, nvJitLink *, int, const void *, std::size_t, const char *)                                \
    X(complete, nvJitLinkComplete, nvJitLink *)                                                                        \
    X(cubin_size, nvJitLinkGetLinkedCubinSize, nvJitLink *, std::size_t *)                                             \
    X(cubin, nvJitLinkGetLinkedCubin, nvJitLink *, void *)                                                             \
    X(ptx_size, nvJitLinkGetLinkedPtxSize, nvJitLink *, std::size_t *)                                                 \
    X(ptx, nvJitLinkGetLinkedPtx, nvJitLink *, char *)                                                                 \
    X(errors_size, nvJitLinkGetErrorLogSize, nvJitLink *, std::size_t *)                                               \
    X(errors, nvJitLinkGetErrorLog, nvJitLink *, char *)                                                               \
    X(notes_size, nvJitLinkGetInfoLogSize, nvJitLink *, std::size_t *)                                                 \
    X(notes, nvJitLinkGetInfoLog, nvJitLink *, char *)

#define HOTKERN_NVJITLINK_DECLARE(ours, theirs, value) inline constexpr int ours = value;
HOTKERN_NVJITLINK_CONSTANTS(HOTKERN_NVJITLINK_DECLARE)
#undef HOTKERN_NVJITLINK_DECLARE

struct NvJitLinkApi {
#define HOTKERN_NVJITLINK_DECLARE(ours, symbol, ...) int (*ours)(__VA_ARGS__) = nullptr;
    HOTKERN_NVJITLINK_FUNCTIONS(HOTKERN_NVJITLINK_DECLARE)
#undef HOTKERN_NVJITLINK_DECLARE
};

/// A loaded nvJitLink. Safe on any thread.
class NvJitLink {
public:
    struct Input {
        std::string name;
        int kind = link_cubin;
        std::string_view bytes;
    };

    struct Result {
        std::string binary; ///< Empty after a failure. It is PTX, with its NUL, if the options have `-ptx`.
        std::string log;
    };

    /// `major` is that of the library's name. Throws DeviceError.
    NvJitLink(const std::string &library, int major);

    Result run(const std::vector<Input> &inputs, std::vector<std::string> options) const;

private:
    NvJitLinkApi api_;
};

} // namespace hotkern::backend::cuda
