#pragma once

#include "backend/cuda/nvrtc/nvrtc.hpp"
#include "backend/cuda/reflection/reflection.hpp"

namespace hotkern::backend::cuda {

/// A request in one compiler's terms, which can be compiled several times with different reflection queries.
class TranslationUnit {
public:
    virtual ~TranslationUnit() = default;

    /// Output::lowered has the reflection's results, and then the symbols of the request's instances.
    virtual Output build(const Reflection &reflection) const = 0;

    /// Compiles only for the reflection's results, and makes no code where that is quicker.
    virtual Output reflect(const Reflection &reflection) const = 0;
};

} // namespace hotkern::backend::cuda
