#include "backend/cuda/module.hpp"

#include "backend/cuda/device.hpp"
#include "backend/cuda/memory.hpp"
#include "backend/cuda/queue.hpp"
#include "backend/cuda/reflection/symbols.hpp"
#include "backend/elf.hpp"

#include <fmt/core.h>

namespace hotkern::backend::cuda {

namespace {

constexpr unsigned largest_portable_cluster = 8;

class CudaFunction final : public Function {
public:
    explicit CudaFunction(std::shared_ptr<LoadedKernel> loaded) : kernel(std::move(loaded)) { limits = kernel->limits; }

    void launch(Queue &queue, const Grid &grid, void **values, const Sync &sync) override {
        auto &ours = static_cast<CudaQueue &>(queue);
        if (sync.wait.empty() && sync.signal == nullptr && ours.launches_in_any_context() && kernel->is_plain(grid)) {
            ours.note_user();
            return kernel->enqueue_plain(grid, values, ours.stream());
        }
        ours.submit(sync, [&] { kernel->enqueue(grid, values, ours.stream()); });
    }

    Native lend() override { return native_of(kernel->function); }

    KernelAttributes attributes() override {
        const BesideCapture scope(kernel->context());
        return kernel->attributes();
    }

    void prefer(const KernelPreferences &preferences) override {
        const BesideCapture scope(kernel->context());
        kernel->prefer(preferences);
    }

    std::optional<std::size_t> best_local_size(std::size_t local_bytes) override {
        const BesideCapture scope(kernel->context());
        return kernel->best_local_size(local_bytes);
    }

    std::optional<Occupancy> occupancy(const Grid &grid) override {
        const BesideCapture scope(kernel->context());
        return kernel->occupancy(grid);
    }

    const std::shared_ptr<LoadedKernel> kernel;
};

class CudaModule final : public Module, public std::enable_shared_from_this<CudaModule> {
public:
    CudaModule(Native context, const Gpu &gpu, const Artifact &artifact) : gpu_(gpu) {
        const BesideCapture scope(context);
        CUmod_st *module = nullptr;
        const Result result = driver.load_module(&module, artifact.binary.view.data());
        if (result == error_invalid_image || result == error_no_binary_for_gpu || result == error_invalid_ptx ||
            result == error_unsupported_ptx || result == error_invalid_source)
            throw RejectedBinary(failure_message(result, fmt::format("load a binary on {} ({}, a driver for CUDA {})",
                                                                     gpu.info.name, gpu.info.target, gpu.info.driver)),
                                 result);
        check(result, "load a binary");
        set_handles(*this, native_of(module), context);
    }

    ~CudaModule() override {
        release_after_capture(domain, [module = handle_of<CUmod_st>(native)] { driver.unload_module(module); });
    }

    std::unique_ptr<Function> function(const KernelEntry &kernel) override {
        const BesideCapture scope(domain);
        return std::make_unique<CudaFunction>(std::make_shared<LoadedKernel>(shared_from_this(), gpu_, kernel));
    }

    std::shared_ptr<Memory> variable(const std::string &name, std::size_t &bytes) override {
        const BesideCapture scope(domain);
        Address address = 0;
        const Result result =
            driver.module_variable(&address, &bytes, handle_of<CUmod_st>(native), variable_symbol(name).c_str());
        if (result == error_not_found)
            return nullptr;
        check(result, "find the variable " + name);
        return std::make_shared<CudaMemory>(domain, address, shared_from_this());
    }

private:
    const Gpu &gpu_;
};

} // namespace

LaunchAttributes::LaunchAttributes(const Grid &grid) {
    if (grid.cooperative)
        list[count++] = {launch_cooperative, {1}};
    if (const unsigned *size = grid.cluster; size[0] != 0)
        list[count++] = {launch_cluster, {size[0], std::max(size[1], 1U), std::max(size[2], 1U)}};
    if (grid.dependent)
        list[count++] = {launch_dependent, {1}};
}

int LoadedKernel::attribute(int which) const {
    int value = 0;
    check(driver.function_attribute(&value, which, function), "read a kernel's attributes");
    return value;
}

LoadedKernel::LoadedKernel(std::shared_ptr<Module> module, const Gpu &gpu, const KernelEntry &entry)
    : module_(std::move(module)), gpu_(gpu), name_(entry.signature.name) {
    const Result found = driver.module_function(&function, handle_of<CUmod_st>(module_->native), entry.symbol.c_str());
    if (found != success)
        fail(found, "load the kernel " + name_);
    const auto limit = [&](int which) { return static_cast<std::size_t>(attribute(which)); };
    limits.max_local_size = limit(function_max_threads);
    limits.local_size_multiple = gpu.info.warp_size;
    limits.local_memory = limit(function_shared_bytes);
    limits.private_memory = limit(function_local_bytes);
    limits.constant_memory = limit(function_constant_bytes);
    limits.registers = limit(function_registers);
    allowed_shared_bytes_ = gpu.default_shared_bytes - std::min(gpu.default_shared_bytes, limits.local_memory);

    value_sizes.reserve(entry.signature.parameters.size());
    for (const Parameter &parameter : entry.signature.parameters)
        value_sizes.push_back(parameter.kind == ParameterKind::value ? parameter.type.size : sizeof(Native));
}

void LoadedKernel::allow(const Grid &grid) {
    // Always the most that there is, so that threads and other holders of the function cannot undo each other.
    if (grid.local_bytes > allowed_shared_bytes_.load(std::memory_order_acquire)) {
        const std::size_t most = gpu_.info.local_memory - limits.local_memory;
        check(driver.set_function_attribute(function, function_max_dynamic_shared, static_cast<int>(most)),
              "raise the limit on shared memory of " + name_);
        allowed_shared_bytes_.store(most, std::memory_order_release);
    }
    if (grid.cluster[0] * std::max(grid.cluster[1], 1U) * std::max(grid.cluster[2], 1U) > largest_portable_cluster)
        check(driver.set_function_attribute(function, function_large_clusters, 1), "allow a large cluster");
}

void LoadedKernel::enqueue_plain(const Grid &grid, void **values, CUstream_st *stream,
                                 std::span<LaunchAttribute> extras) const {
    // cuLaunchKernelEx is a little quicker than cuLaunchKernel.
    const LaunchConfig config = config_of(grid, stream, extras);
    if (const Result result = driver.launch(&config, function, values, nullptr); result != success) [[unlikely]]
        fail_to_launch(result, grid);
}

void LoadedKernel::enqueue(const Grid &grid, void **values, CUstream_st *stream) {
    if (is_plain(grid))
        return enqueue_plain(grid, values, stream);
    allow(grid);
    enqueue_plain(grid, values, stream, LaunchAttributes(grid).all());
}

void LoadedKernel::fail_to_launch(Result result, const Grid &grid) const {
    std::string message = failure_message(result, fmt::format("launch {} in {}x{}x{} groups of {}x{}x{}", name_,
                                                              grid.groups[0], grid.groups[1], grid.groups[2],
                                                              grid.local[0], grid.local[1], grid.local[2]));
    const auto local_size = static_cast<int>(grid.local[0] * grid.local[1] * grid.local[2]);
    if (int each = 0; result == error_cooperative_too_large &&
                      driver.resident_groups(&each, function, local_size, grid.local_bytes) == success)
        message += fmt::format(". At most {} such groups can run at once",
                               static_cast<std::size_t>(each) * gpu_.info.compute_units);
    throw DeviceError(message, result);
}

const std::shared_ptr<LoadedKernel> &loaded_kernel_of(const Function &function) {
    return static_cast<const CudaFunction &>(function).kernel;
}

std::shared_ptr<Module> load_module(Native context, const Gpu &gpu, const Artifact &artifact) {
    // The driver takes no length, and reads on until the image ends.
    const std::string_view binary = artifact.binary.view;
    if (artifact.format == Format::ptx ? !binary.ends_with('\0')
                                       : artifact.format != Format::cubin || !is_whole_elf(binary))
        throw RejectedBinary("cannot load a binary on " + gpu.info.name + ": it is neither a whole cubin nor PTX");
    return std::make_shared<CudaModule>(context, gpu, artifact);
}

} // namespace hotkern::backend::cuda
