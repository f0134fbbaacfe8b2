#pragma once

#include <span>
#include <string_view>

// The tables from which the standard headers are made. They are constants, so that a warm start can hash them for the
// key without making any text. Lists are separated by spaces.

namespace hotkern::backend::cuda {

struct StandIn {
    enum class Kind {
        c,    ///< `header` is a stem: <stem.h> gets the text, and <cstem> also puts `names` into std
        cccl, ///< `names` are those of <cuda/std/header>
        host, ///< Declares what only host code can use, so that shared headers can be read
    };

    Kind kind;
    std::string_view header;
    /// A program that lacks one of these gets the header. "is_same+v" stands for is_same and is_same_v.
    std::string_view names{};
    /// A line "@for A B C" makes the next line stand once for each word, which replaces its "@".
    std::string_view text{};
    /// Definitions without "#define", each ended by a semicolon or its line, with "@for" as in `text`. One that the
    /// user or CCCL has made already stays as it is.
    std::string_view macros{};
    /// Follows the text, inside namespace std.
    std::string_view in_std{};
    /// What the two texts declare besides `names`.
    std::string_view own_names{};
};

/// Declarations that nvcc's host headers would have made. A program gets one only if it lacks the name, since many
/// that are written for NVRTC declare such names themselves.
struct Supplement {
    std::string_view names;
    std::string_view text; ///< With "@" for the name
    bool is_host_only = false;
};

std::span<const StandIn> c_stand_ins();
std::span<const StandIn> cccl_stand_ins();
std::span<const StandIn> host_stand_ins();
std::span<const Supplement> supplements();

/// Headers of the host's libraries that are found, and declare nothing.
extern const std::string_view empty_headers;

} // namespace hotkern::backend::cuda
