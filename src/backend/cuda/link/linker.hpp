#pragma once

#include "backend/compiler.hpp"
#include "backend/cuda/link/nvjitlink.hpp"
#include "backend/cuda/target.hpp"

#include <mutex>
#include <optional>

namespace hotkern::backend::cuda {

/// The nvJitLink and the device runtime of one toolkit. Safe on any thread.
class Linker {
public:
    /// That of the toolkit with this folder of libraries and this major version. It is found once a process, and is
    /// loaded at its first link.
    static Linker &of(const std::string &library_folder, int major);

    Linker(const std::string &library_folder, int major);

    const LinkerTraits &traits() const { return traits_; }

    /// Does a request of Stage::link. `variables` are the compiler's, which may hold options.
    Artifact link(const CompileRequest &request, const Target &target, const support::Fields &variables);

    /// An object's own PTX, which tells its kernels.
    std::string ptx_of(std::string_view lto_ir, const CompileRequest &request, const Target &target);

private:
    const NvJitLink &loaded();
    NvJitLink::Result link_with_runtime(std::vector<NvJitLink::Input> inputs, const std::vector<std::string> &options);

    int major_;
    std::string library_;
    std::string device_runtime_; ///< Empty if there is none
    LinkerTraits traits_;
    std::mutex mutex_;
    std::optional<NvJitLink> loaded_;
};

} // namespace hotkern::backend::cuda
