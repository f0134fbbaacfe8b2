#pragma once

#include "backend/cuda/nvrtc/nvrtc.hpp"
#include "support/hash.hpp"

#include <optional>
#include <set>

namespace hotkern::backend::cuda {

/// What can be precompiled: NVRTC's built-in header, the forced includes, and the directives that begin a job's main
/// text, up to an include among them.
struct Prefix {
    enum class Weight {
        light,  ///< Precompiling gains a tenth, which pays only in a long series
        medium, ///< It gains, but a compile that is not repeated should not pay for it
        heavy,  ///< CUB and its like, whose headers take seconds
    };

    Weight weight = Weight::light;
    std::size_t size = 0;         ///< In bytes of the main text. It is 0, or ends with a newline.
    std::size_t header_bytes = 0; ///< Of the headers in memory that it reaches
    /// Of all that the compiler reads up to the prefix's end, and of the options and variables. NVRTC checks no
    /// header's content.
    support::Digest key;
    /// The defines whose values the prefix does not seem to use. Only their names are in the key.
    std::set<std::string> free_defines;

    /// Puts the job's values of these free defines into the key.
    void bind(const std::set<std::string> &names, const Job &job);
};

/// `records_file_names`: the options put the main file's name into what is precompiled. Empty if nothing can be.
std::optional<Prefix> find_prefix(const Job &job, const support::Fields &variables, bool records_file_names);

} // namespace hotkern::backend::cuda
