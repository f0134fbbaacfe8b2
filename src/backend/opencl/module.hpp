#pragma once

#include "backend/opencl/compiler.hpp"
#include "backend/opencl/pocl_code.hpp"

namespace hotkern::backend::opencl {

class ClModule final : public Module, public std::enable_shared_from_this<ClModule> {
public:
    ClModule(const Site &site, Owned<cl_program> program, PoclCode::Origin origin, const Artifact &artifact);
    ~ClModule() override;

    static std::shared_ptr<ClModule> of_compiled(const Site &site, Compiled compiled, const Artifact &artifact);

    /// As `Device::load`.
    static std::shared_ptr<ClModule> load(const Site &site, const Artifact &artifact, const RequestSource &request);

    std::unique_ptr<Function> function(const KernelEntry &kernel) override;
    std::shared_ptr<Memory> variable(const std::string &name, std::size_t &bytes) override;
    std::size_t unreported_local_memory(const std::string &symbol) override;

    Owned<cl_kernel> make_kernel(const std::string &symbol) const;
    const ClHardware &hardware() const { return *site_.hardware; }

    /// Null for other drivers.
    PoclCode *pocl_code() const { return static_cast<PoclCode *>(late_code.get()); }

private:
    Site site_;
    Owned<cl_program> program_;
};

} // namespace hotkern::backend::opencl
