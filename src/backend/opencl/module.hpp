#pragma once

#include "backend/opencl/compiler.hpp"

#include <atomic>
#include <mutex>
#include <optional>

namespace hotkern::backend::opencl {

class ClModule final : public Module, public std::enable_shared_from_this<ClModule> {
public:
    ClModule(const Site &site, Owned<cl_program> program, std::vector<std::string> variants);

    /// Throws RejectedBinary if the driver does not take the artifact's binary.
    static std::shared_ptr<ClModule> load(const Site &site, const Artifact &artifact);

    std::unique_ptr<Function> function(const KernelEntry &kernel) override;
    std::shared_ptr<Memory> variable(const std::string &name, std::size_t &bytes) override;
    std::string fetch_binary() override;

    /// Lets `fetch_binary` make a new program: PoCL freezes a program's binary when it is first asked for.
    void keep_request(CompileRequest request) { request_ = std::move(request); }

    /// False if the module or its artifact knew it already.
    bool add_variant(const std::string &variant);

    Owned<cl_kernel> make_kernel(const std::string &symbol) const;
    const ClHardware &hardware() const { return *site_.hardware; }

private:
    Site site_;
    Owned<cl_program> program_;
    std::optional<CompileRequest> request_;
    std::atomic<bool> is_frozen_{false};
    std::mutex mutex_;
    std::vector<std::string> variants_;
};

} // namespace hotkern::backend::opencl
