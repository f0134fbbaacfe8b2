#pragma once

#include "backend/opencl/program.hpp"
#include "backend/opencl/variants.hpp"

#include <atomic>
#include <mutex>

namespace hotkern::backend::opencl {

/// The machine code that PoCL makes of one program.
class PoclCode final : public LateCode {
public:
    /// Where the program came from, which decides what PoCL can give back.
    enum class Origin { binary, source, repeatable_source };

    PoclCode(const ClHardware &hardware, cl_program program, Origin origin, const Artifact &artifact);

    std::string snapshot() override;
    std::string fetch_binary() override;
    std::size_t kernels_without_code() override;

    /// False if the program's files are known to be missing from PoCL's folder.
    bool has_files() const;

    /// For before a variant's first launch. Throws DeviceError if PoCL would abort for want of room for the code.
    void prepare_launch(const std::string &kernel, VariantKey variant) const;

    /// False if the module or its artifact knew it already.
    bool add_variant(const std::string &variant);

private:
    const ClHardware &hardware_;
    const Owned<cl_program> program_;
    const Origin origin_;
    const std::size_t kernel_count_;
    const std::string folder_; ///< The program's own; empty if it is not known
    std::atomic<bool> was_fetched_{false};
    std::mutex mutex_;
    std::vector<std::string> variants_;
};

} // namespace hotkern::backend::opencl
