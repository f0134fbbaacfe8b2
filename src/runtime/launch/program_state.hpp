#pragma once

#include "runtime/build/build.hpp"
#include "runtime/device/state.hpp"

#include <hotkern/program.hpp>

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <vector>

namespace hotkern::runtime {

/// A parameter, with the host types that last passed its full check: a launch compares just those.
struct ParameterGate {
    std::atomic<const Type *> value_type{nullptr};
    std::atomic<const Type *> element_type{nullptr};
    /// A 64-bit integer type that was converted to the parameter's. Up to `largest`, its first bytes are the result.
    std::atomic<const Type *> wide_integer{nullptr};
    std::atomic<std::uint64_t> largest{0};
    bool is_const = false;
};

/// A constant array on one device.
struct ConstantSlot {
    std::string name;
    AnyArray array;
    std::atomic<bool> is_set{false};

    std::mutex mutex;
    AnyArray packed; ///< On the way from a strided view
};

using ConstantSlots = std::vector<ConstantSlot>;

class ConstantUser;

/// A kernel on one device.
struct DeviceKernel {
    const char *name = nullptr; ///< Lasts for ever, so that a queue can name it after a fault
    backend::Device *device = nullptr;
    backend::Native domain = 0;
    const DeviceInfo *info = nullptr;
    const detail::ArtifactState *artifact = nullptr;
    const Signature *signature = nullptr;
    std::unique_ptr<backend::Function> function;
    std::size_t parameter_count = 0;
    std::unique_ptr<ParameterGate[]> gates;
    /// Dynamic local memory is an argument that fills no parameter.
    bool takes_unnamed_local = false;
    /// It is known to cast each `void *` to its array's type before it adds the offset, as a printed kernel does.
    bool casts_before_offset = false;
    /// The largest local size of a launch in one dimension; 0 if the source fixes the size.
    std::size_t max_plain_local_size = 0;
    /// The last search for a divisor of the global size, in each dimension.
    mutable std::atomic<std::uint64_t> last_divisor[3] = {};

    /// The same object as `function`, if the kernel reads constant arrays.
    const ConstantUser *constant_user = nullptr;

    mutable std::mutex mutex;
    mutable std::set<std::pair<std::size_t, const Type *>> checked_layouts;
};

} // namespace hotkern::runtime

namespace hotkern::detail {

struct KernelState {
    Context context;
    std::string name;
    std::vector<runtime::DeviceKernel> on_device;

    /// Throws ArgumentError, naming both, if the program was not built for the queue's device.
    const runtime::DeviceKernel &for_queue(const QueueState &queue) const {
        return on_device[0].device == queue.device ? on_device[0] : search(queue);
    }

private:
    const runtime::DeviceKernel &search(const QueueState &queue) const;
};

struct ProgramState {
    Context context;
    std::vector<runtime::Loaded> on_device;
    std::vector<runtime::ConstantSlots> constants; ///< For each device; empty if none are declared

    std::mutex mutex;
    std::map<std::string, KernelState, std::less<>> kernels;         ///< Their handles share the program's ownership
    std::map<std::pair<std::size_t, std::string>, Buffer> variables; ///< Those asked for, by device and symbol
};

} // namespace hotkern::detail

namespace hotkern::runtime {

/// Builds once for each kind of device in the context, all kinds at the same time, and loads on every device.
std::shared_ptr<detail::ProgramState> build_program(const Context &context, const Source &source,
                                                    const BuildOptions &options, CompilePolicy policy);

/// The same with options for each device, which declare the same constants. Devices share a build only if they are
/// given the same options object.
std::shared_ptr<detail::ProgramState> build_program(const Context &context, const Source &source,
                                                    std::span<const BuildOptions *const> options, CompilePolicy policy);

} // namespace hotkern::runtime
