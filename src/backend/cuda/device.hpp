#pragma once

#include "backend/cuda/target.hpp"
#include "backend/device.hpp"

#include <atomic>

namespace hotkern::backend::cuda {

class Gpu final : public Hardware {
public:
    /// The driver is loaded. Makes no context.
    explicit Gpu(int ordinal);

    Compiler &compiler(const std::string &target) override;

    int architecture() const { return own_target_.architecture; }

    std::size_t default_shared_bytes = 0; ///< What a kernel may use without opting in
    std::size_t threads_per_unit = 0;     ///< The most that a multiprocessor holds

private:
    Compiler &find_compiler(const Target &target) const;

    Target own_target_;
    std::atomic<Compiler *> own_compiler_{nullptr};
};

std::shared_ptr<Device> make_device(Gpu &gpu, Native context);

} // namespace hotkern::backend::cuda
