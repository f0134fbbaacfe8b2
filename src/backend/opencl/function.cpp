#include "backend/opencl/function.hpp"

#include "backend/opencl/queue.hpp"
#include "backend/opencl/variants.hpp"
#include "support/quick_lock.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>

namespace hotkern::backend::opencl {

namespace {

KernelLimits read_kernel_limits(cl_kernel kernel, const ClHardware &hardware) {
    cl_device_id device = hardware.device;
    const auto get = cl.GetKernelWorkGroupInfo;
    KernelLimits limits;
    limits.max_local_size = query<std::size_t>(get, kernel, device, CL_KERNEL_WORK_GROUP_SIZE);
    const auto required = query<std::array<std::size_t, 3>>(get, kernel, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
    std::copy(required.begin(), required.end(), limits.required_local_size);
    // NVIDIA says 256 of every kernel, runs most with more, and refuses the others cleanly at the launch.
    if (hardware.is_nvidia)
        limits.max_local_size = hardware.info.max_local_size;
    limits.local_size_multiple =
        std::max<std::size_t>(query<std::size_t>(get, kernel, device, CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE), 1);
    limits.local_memory = query<cl_ulong>(get, kernel, device, CL_KERNEL_LOCAL_MEM_SIZE);
    limits.private_memory = query<cl_ulong>(get, kernel, device, CL_KERNEL_PRIVATE_MEM_SIZE);
    return limits;
}

// These stand in place of a size: for local memory, whose size comes with each launch, and for a pointer, which may
// get a buffer or shared virtual memory.
constexpr std::size_t sized_at_launch = ~std::size_t{0};
constexpr std::size_t buffer_or_svm = sized_at_launch - 1;

std::size_t argument_size(const Parameter &parameter) {
    if (parameter.kind == ParameterKind::local)
        return sized_at_launch;
    if (parameter.kind == ParameterKind::buffer)
        return buffer_or_svm;
    return parameter.kind == ParameterKind::value ? parameter.type.size : sizeof(void *);
}

std::uint64_t word_at(const void *value) {
    std::uint64_t word = 0;
    std::memcpy(&word, value, sizeof word);
    return word;
}

class ClFunction final : public Function {
public:
    ClFunction(std::shared_ptr<ClModule> module, const KernelEntry &entry)
        : module_(std::move(module)), kernel_(module_->make_kernel(entry.symbol)), symbol_(entry.symbol),
          name_(support::lasting_copy(entry.signature.name)), pocl_(module_->pocl_code()) {
        limits = read_kernel_limits(kernel_.get(), module_->hardware());
        sizes_.reserve(entry.signature.parameters.size());
        for (const Parameter &parameter : entry.signature.parameters)
            sizes_.push_back(argument_size(parameter));
    }

    void launch(Queue &any_queue, const Grid &grid, void **values, const Sync &sync) override {
        auto &queue = static_cast<ClQueue &>(any_queue);
        const std::size_t global[3] = {grid.groups[0] * grid.local[0], grid.groups[1] * grid.local[1],
                                       grid.groups[2] * grid.local[2]};
        const VariantKey variant = pocl_ != nullptr ? variant_key(grid, global) : 0;
        if (variant != last_variant_.load(std::memory_order_relaxed) || !sync.wait.empty() || sync.signal != nullptr)
            [[unlikely]]
            return launch_with_events(queue, grid, global, values, sync, variant);
        enqueue(queue, grid, global, values, 0, nullptr, nullptr);
    }

    Native lend() override {
        // A kernel of its own: the host sets arguments without this object's lock.
        const std::lock_guard lock(mutex_);
        if (!lent_)
            lent_ = module_->make_kernel(symbol_);
        return to_native(lent_.get());
    }

private:
    /// Unless `takes_svm`, it stops and returns false at an argument in shared virtual memory.
    [[gnu::always_inline]] bool set_arguments(cl_kernel kernel, void **values, bool takes_svm) const {
        const auto set_argument = cl.SetKernelArg;
        const std::size_t *const sizes = sizes_.data();
        const auto count = static_cast<cl_uint>(sizes_.size());
        for (cl_uint index = 0; index < count; ++index) {
            const std::size_t size = sizes[index];
            const void *const value = values[index];
            cl_int status = CL_SUCCESS;
            if (size < buffer_or_svm)
                status = set_argument(kernel, index, size, value);
            else if (size == sized_at_launch) [[unlikely]]
                status = set_argument(kernel, index, word_at(value), nullptr);
            else if (!is_svm(word_at(value))) [[likely]]
                status = set_argument(kernel, index, sizeof(cl_mem), value);
            else if (takes_svm)
                status = cl.SetKernelArgSVMPointer(kernel, index, svm_address(word_at(value)));
            else
                return false;
            if (status != CL_SUCCESS) [[unlikely]]
                fail_argument(index, status);
        }
        return true;
    }

    /// NVIDIA's driver refuses a launch whose parameter has a buffer after it once had an SVM pointer. So each mix of
    /// the two has a cl_kernel of its own. This returns it with its arguments set.
    [[gnu::noinline]] cl_kernel kernel_with_svm(void **values) {
        svm_mix_.resize(sizes_.size());
        for (std::size_t index = 0; index < sizes_.size(); ++index)
            svm_mix_[index] = sizes_[index] == buffer_or_svm && is_svm(word_at(values[index]));
        Owned<cl_kernel> &kernel = svm_kernels_[svm_mix_];
        if (!kernel)
            kernel = module_->make_kernel(symbol_);
        set_arguments(kernel.get(), values, true);
        return kernel.get();
    }

    [[gnu::always_inline]] void enqueue(ClQueue &queue, const Grid &grid, const std::size_t *global, void **values,
                                        cl_uint wait_count, const cl_event *waits, cl_event *event) {
        cl_kernel kernel = kernel_.get();
        queue.note_kernel(name_);
        const std::lock_guard lock(mutex_);
        if (!set_arguments(kernel, values, false)) [[unlikely]]
            kernel = kernel_with_svm(values);
        const cl_int status = cl.EnqueueNDRangeKernel(queue.handle(), kernel, grid.rank, grid.offset, global,
                                                      grid.local, wait_count, waits, event);
        if (status != CL_SUCCESS) [[unlikely]]
            fail_launch(grid, status);
    }

    [[gnu::noinline]] void launch_with_events(ClQueue &queue, const Grid &grid, const std::size_t *global,
                                              void **values, const Sync &sync, VariantKey variant) {
        const ClQueue::WaitList waits(queue, sync);
        const bool is_first = variant != last_variant_.load(std::memory_order_relaxed) && !recall_variant(variant);
        if (is_first)
            pocl_->prepare_launch(symbol_, variant);
        cl_event event = nullptr;
        enqueue(queue, grid, global, values, waits.size(), waits.data(),
                is_first || sync.signal != nullptr ? &event : nullptr);
        Owned<cl_event> owned(event);
        if (is_first)
            note_first_launch(variant, event);
        queue.signal(sync, std::move(owned));
    }

    bool recall_variant(VariantKey variant) {
        const std::lock_guard lock(mutex_);
        if (std::find(variants_.begin(), variants_.end(), variant) == variants_.end())
            return false;
        last_variant_.store(variant, std::memory_order_relaxed);
        return true;
    }

    void note_first_launch(VariantKey variant, cl_event launch) {
        {
            const std::lock_guard lock(mutex_);
            variants_.push_back(variant);
        }
        if (std::string name = variant_name(name_, variant); pocl_->add_variant(name))
            expect_variant(module_, std::move(name), retain(cl.RetainEvent, launch));
    }

    [[noreturn, gnu::noinline]] void fail_argument(cl_uint index, cl_int status) const {
        fail(fmt::format("set argument {} of {}", index, name_), status);
    }

    [[noreturn, gnu::noinline]] void fail_launch(const Grid &grid, cl_int status) const {
        throw DeviceError(
            fmt::format(
                "cannot launch {} with {}x{}x{} groups of {}x{}x{}: {}{}", name_, grid.groups[0], grid.groups[1],
                grid.groups[2], grid.local[0], grid.local[1], grid.local[2], status_name(status),
                status == CL_OUT_OF_RESOURCES
                    ? ". A group may need more registers or local memory than the device has: try a smaller local size"
                    : ""),
            status);
    }

    std::shared_ptr<ClModule> module_;
    Owned<cl_kernel> kernel_;
    std::string symbol_;
    const char *name_;
    PoclCode *pocl_; ///< The module's; null for other drivers
    std::vector<std::size_t> sizes_;
    std::atomic<VariantKey> last_variant_{0};
    /// A cl_kernel holds one set of arguments, so this is held from the first of them to the enqueue.
    support::QuickLock mutex_;
    std::vector<VariantKey> variants_;
    Owned<cl_kernel> lent_;
    std::vector<bool> svm_mix_; ///< Which parameters have SVM pointers in this launch; kept so that none allocates
    std::map<std::vector<bool>, Owned<cl_kernel>> svm_kernels_;
};

} // namespace

std::unique_ptr<Function> make_function(std::shared_ptr<ClModule> module, const KernelEntry &kernel) {
    return std::make_unique<ClFunction>(std::move(module), kernel);
}

} // namespace hotkern::backend::opencl
