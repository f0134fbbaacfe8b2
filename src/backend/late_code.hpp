#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

namespace hotkern::backend {

/// The optional part of a module whose driver makes machine code late, as PoCL does: at the first launch of each
/// variant, which is a kernel with a local size and the like, and for every kernel when it is asked for the binary.
/// It may outlive its module, and is safe on any thread.
class LateCode {
public:
    virtual ~LateCode() = default;

    /// What the driver has made so far, in Format::snapshot. This is quick, since nothing is compiled. Empty if the
    /// module was loaded from a binary, or the driver could not use a snapshot of it.
    virtual std::string snapshot() = 0;

    /// The driver's own binary, with the variants so far. This compiles every kernel, and cannot be interrupted. Empty
    /// if the driver can no longer give it. `Compiler::compile` of the same request on this machine then gives the
    /// same.
    virtual std::string fetch_binary() = 0;

    /// How many of the kernels have no machine code at all on this machine.
    virtual std::size_t kernels_without_code() = 0;

    /// The variants that have machine code on this machine, whoever launched them. Their names differ from those that
    /// `on_variant` is given.
    virtual std::vector<std::string> variants_in_files() = 0;

    /// Gives up its hold on the driver's program, and so on the context. `fetch_binary` is empty from then on.
    virtual void release_program() = 0;

    /// Called once the module has run a variant that is new to it and to its artifact, with an upper bound on the time
    /// that making the code took. The call comes on any thread, from a later wait, launch or destructor, or at exit.
    /// Set it before the module's first `function`. It is dropped when the module is.
    std::function<void(const std::string &variant, double seconds)> on_variant;
};

/// For up to this many kernels, making the driver's own binary costs little beside the build.
inline constexpr std::size_t few_kernels = 4;

} // namespace hotkern::backend
