#pragma once

#include "backend/compiler.hpp"
#include "backend/cuda/target.hpp"

// What a compiler's raw options mean for separate compilation. NVRTC and nvcc spell them alike.

namespace hotkern::backend::cuda {

/// Whether the options, or those in a compiler's variables, ask for code that only a linker can finish.
bool asks_for_relocatable_code(const std::vector<std::string> &options, const support::Fields &variables);

/// The options with the one for the kind of object in place of any that the user gave.
std::vector<std::string> object_options(const std::vector<std::string> &options, bool lto);

/// With LTO the code is made at the link, which takes neither the rules of arithmetic nor the assembler's options from
/// the objects. So these are read from the compiler's options again.
class LinkSettings {
public:
    LinkSettings(const CompileRequest &request, const Target &usual, const support::Fields &variables);

    /// For nvJitLink.
    std::vector<std::string> options(bool has_lto_ir, bool wants_ptx) const;

    Target target;   ///< The options may name another than the usual one
    bool lto = true; ///< Whether objects are LTO-IR

private:
    std::vector<std::string> for_code_; ///< For any code that the link makes
    std::vector<std::string> for_lto_;
};

} // namespace hotkern::backend::cuda
