#pragma once

#include "backend/opencl/program.hpp"
#include "backend/opencl/variants.hpp"

#include <atomic>
#include <mutex>

namespace hotkern::backend::opencl {

/// Stands before every source on PoCL. Clang would merge the barrier before a loop with the one at its end, and
/// PoCL 3.1 then skips the loop's work, as in the usual tree reduction up to `get_local_size(0)`.
inline constexpr std::string_view unmerged_barriers =
    "#if __clang_major__ >= 12\n"
    "void __attribute__((overloadable, convergent, nomerge)) barrier(cl_mem_fence_flags);\n"
    "#if __OPENCL_C_VERSION__ >= 200\n"
    "void __attribute__((overloadable, convergent, nomerge)) work_group_barrier(cl_mem_fence_flags);\n"
    "void __attribute__((overloadable, convergent, nomerge)) work_group_barrier(cl_mem_fence_flags, memory_scope);\n"
    "#endif\n#endif\n";

/// The machine code that PoCL makes of one program.
class PoclCode final : public LateCode {
public:
    /// Where the program came from, which decides what PoCL can give back.
    enum class Origin { binary, source, repeatable_source };

    PoclCode(const ClHardware &hardware, cl_program program, Origin origin, const Artifact &artifact);

    std::string snapshot() override;
    std::string fetch_binary() override;
    std::size_t kernels_without_code() override;
    std::vector<std::string> variants_in_files() override;
    void release_program() override;

    /// False if the program's files are known to be missing from PoCL's folder.
    bool has_files() const;

    /// For before a variant's first launch. Throws DeviceError if PoCL would abort for want of room for the code.
    void prepare_launch(const std::string &kernel, VariantKey variant) const;

    /// The bytes of a kernel's local arrays, for PoCL 5, which reports none and aborts a launch that has too many. They
    /// are read from the binary, for which PoCL compiles every kernel.
    std::size_t static_local_memory(const std::string &kernel);

    /// False if the module or its artifact knew it already.
    bool add_variant(const std::string &variant);

private:
    using SharedProgram = std::shared_ptr<std::remove_pointer_t<cl_program>>;

    SharedProgram program();

    const ClHardware &hardware_;
    SharedProgram program_; ///< Null once released. Guarded by `mutex_`.
    const Origin origin_;
    const std::size_t kernel_count_;
    const std::string folder_; ///< The program's own; empty if it is not known
    std::atomic<bool> was_fetched_{false};
    std::mutex mutex_;
    std::vector<std::string> variants_;
};

} // namespace hotkern::backend::opencl
