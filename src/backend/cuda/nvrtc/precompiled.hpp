#pragma once

#include "backend/cuda/nvrtc/prefix.hpp"

#include <optional>

namespace hotkern::backend::cuda {

enum class Precompile {
    no,
    when_repeated, ///< At the second compile with this prefix
    ahead,         ///< More compiles are likely: a heavy prefix is precompiled at the first
    in_series,     ///< Many are likely: a light one is precompiled too, at the second
};

/// Runs the job with the precompiled header of its prefix, which it may make on the way. The output is the same as
/// without. Empty if there is no such header or it failed: run the job plainly then.
std::optional<Output> run_precompiled(const Nvrtc &nvrtc, const Job &job, const Prefix &prefix, Precompile precompile);

} // namespace hotkern::backend::cuda
