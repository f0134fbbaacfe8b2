#include "backend/backend.hpp"

#include "support/forever.hpp"

namespace hotkern::backend {

namespace {

class CudaBackend final : public Backend {
public:
    const Inventory &inventory() override { return inventory_; }
    CompilerStatus compiler_status() override { return {"", inventory_.problem}; }
    std::vector<std::shared_ptr<Device>> open(std::span<Hardware *const>) override { refuse(); }
    std::vector<std::shared_ptr<Device>> adopt(Native) override { refuse(); }
    Compiler &compiler(const std::string &) override { refuse(); }

private:
    [[noreturn]] void refuse() const { throw DeviceError(inventory_.problem); }

    Inventory inventory_{{}, "the CUDA back end is not written yet"};
};

} // namespace

Backend &cuda_backend() {
    return support::forever<CudaBackend>();
}

} // namespace hotkern::backend
