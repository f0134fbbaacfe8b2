#pragma once

#include "runtime/launch/program_state.hpp"

#include <vector>

namespace hotkern::runtime {

/// Finds or allocates the memory of the constant arrays of a program that has just been loaded. Throws BuildError if
/// the source does not have them as they are declared.
void place_constants(detail::ProgramState &program);

/// Stands in for the Function of a kernel that reads constant arrays, so that other kernels' launches know nothing of
/// them: it refuses to launch before they are set, and adds the hidden parameters.
class ConstantUser final : public backend::Function {
public:
    /// If the kernel reads any of `constants`, takes over its Function and hides their parameters from its signature.
    static void attach(DeviceKernel &kernel, const ConstantSlots &constants);

    void launch(backend::Queue &queue, const backend::Grid &grid, void **values, const backend::Sync &sync) override;
    backend::Native lend() override { return own_->lend(); }

    /// Throws ArgumentError, which names an array that is not set.
    void require_set() const;

    /// What a graph needs: the back end's own Function, and values for all of its parameters.
    backend::Function &own() const { return *own_; }
    std::vector<void *> with_hidden(void **values) const;

private:
    explicit ConstantUser(const DeviceKernel &kernel) : kernel_(kernel), signature_(*kernel.signature) {}

    const DeviceKernel &kernel_;
    Signature signature_;
    std::unique_ptr<backend::Function> own_;
    std::vector<const ConstantSlot *> needed_;
    std::vector<void *> hidden_;
};

/// The back end's own Function for a kernel, whether or not it has a stand-in.
inline backend::Function &own_function_of(const DeviceKernel &kernel) {
    return kernel.constant_user != nullptr ? kernel.constant_user->own() : *kernel.function;
}

} // namespace hotkern::runtime
