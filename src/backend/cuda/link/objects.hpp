#pragma once

#include "backend/compiler.hpp"
#include "backend/cuda/link/nvjitlink.hpp"

// Reading the inputs and the result of a link.

namespace hotkern::backend::cuda {

/// Tells each object's kind from its bytes. Throws CompileFailure for what nvJitLink would crash on or pass in silence:
/// an object that is none or is cut short, and a symbol that two cubins define.
std::vector<NvJitLink::Input> checked_inputs(const std::vector<LinkInput> &objects);

/// The kernels of the objects that `cubin` was linked from. Those of a ready object are described from the cubin.
std::vector<KernelEntry> linked_kernels(const std::vector<LinkInput> &objects, std::string_view cubin);

/// `log` with the name in the source after each mangled one that it quotes.
std::string with_readable_symbols(std::string_view log);

/// Likewise the variables, as far as the objects know their types.
std::vector<VariableEntry> linked_variables(const std::vector<LinkInput> &objects, std::string_view cubin);

} // namespace hotkern::backend::cuda
