#pragma once

#include "backend/cuda/nvrtc/nvrtc.hpp"
#include "support/hash.hpp"

namespace hotkern::backend::cuda {

/// The directives that begin a job's main text, up to the last include among them: what can be precompiled.
struct Prefix {
    enum class Weight {
        light,  ///< Or there is no prefix: precompiling gains nothing
        medium, ///< It gains, but a compile that is not repeated should not pay for it
        heavy,  ///< CUB and its like, whose headers take seconds
    };

    Weight weight = Weight::light;
    std::size_t size = 0; ///< In bytes. It ends with a newline.
    /// Of all that the compiler reads up to the prefix's end, and of the options and variables. NVRTC checks no
    /// header's content.
    support::Digest key;
};

/// `records_file_names`: the options put the main file's name into what is precompiled.
Prefix find_prefix(const Job &job, const support::Fields &variables, bool records_file_names);

} // namespace hotkern::backend::cuda
