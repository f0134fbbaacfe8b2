#include "backend/cuda/device.hpp"

#include "backend/cuda/compiler.hpp"
#include "backend/cuda/memory.hpp"
#include "backend/cuda/module.hpp"
#include "backend/cuda/queue.hpp"
#include "backend/cuda/tensor_map.hpp"

#include <fmt/core.h>

namespace hotkern::backend::cuda {

namespace {

class CudaDevice final : public Device {
public:
    CudaDevice(Gpu &gpu, Native context) : gpu_(gpu) {
        set_handles(*this, context, domain_of(handle_of<CUctx_st>(context)));
        hardware = &gpu;
    }

    ~CudaDevice() override { run_due_releases(); }

    std::shared_ptr<Queue> make_queue(bool timing) override { return std::make_shared<CudaQueue>(domain, timing); }

    std::shared_ptr<Queue> adopt_queue(Native stream, bool timing) override {
        if (stream > per_thread_stream) {
            const BesideCapture scope(domain);
            CUctx_st *owner = nullptr;
            check(driver.stream_context(handle_of<CUstream_st>(stream), &owner), "adopt a stream");
            if (native_of(owner) != native)
                return nullptr;
        }
        return std::make_shared<CudaQueue>(domain, stream, timing);
    }

    // cuCtxSynchronize would spoil any capture in the context. Freeing memory waits for the same work, and does not.
    void finish_all() override {
        const BesideCapture scope(domain);
        Address block = 0;
        check(driver.allocate(&block, 1), "wait for the GPU");
        check(driver.free(block), "wait for the GPU");
    }

    bool can_reuse_lent_memory() noexcept override {
        bool is_free_of_captures = false;
        release_now(domain, [&] { is_free_of_captures = graph_being_captured() == nullptr; });
        return is_free_of_captures;
    }

    std::shared_ptr<Event> adopt_event(Native event) override { return std::make_shared<CudaEvent>(domain, event); }

    std::shared_ptr<Memory> allocate(std::size_t bytes) override { return allocate_on_device(domain, bytes); }

    std::shared_ptr<Memory> adopt_memory(Native memory, std::size_t bytes) override {
        if (is_svm(memory))
            throw ArgumentError(std::string("cannot adopt an SVM pointer: ") + why_no_svm());
        return borrow_memory(domain, memory, bytes);
    }

    std::size_t bytes_from(Native memory) override { return bytes_to_end_of_allocation(domain, memory); }

    // A view into storage that was freed has its offset for an address, and real addresses are far higher.
    void inspect_memory(Memory &memory, std::size_t bytes) override {
        if (memory.native < (Native{1} << 33))
            borrow_memory(domain, memory.native, bytes);
    }

    std::shared_ptr<void> allocate_pinned(std::size_t bytes) override { return allocate_on_host(domain, bytes); }

    TensorMapBytes encode_tensor_map(const TensorMapRequest &request) override {
        if (!gpu_.info.has_tensor_maps)
            return Device::encode_tensor_map(request);
        const TiledTensor tensor = describe_tiled(request, gpu_.info.local_memory);
        const CurrentContext scope(domain);
        return encode_tiled(tensor, request.address, gpu_.architecture());
    }

    Built build(Compiler &compiler, const CompileRequest &request) override {
        Built built{compiler.compile(request), nullptr};
        built.module = load(built.artifact, {});
        return built;
    }

    std::shared_ptr<Module> load(const Artifact &artifact, const RequestSource &) override {
        return load_module(domain, gpu_, artifact);
    }

private:
    const Gpu &gpu_;
};

} // namespace

Gpu::Gpu(int ordinal) {
    constexpr std::string_view action = "read a GPU's properties";
    int device = 0;
    check(driver.device_at(&device, ordinal), action);
    const auto attribute = [&](int which) {
        int value = 0;
        check(driver.device_attribute(&value, which, device), action);
        return static_cast<std::size_t>(value);
    };
    char name[256] = {};
    check(driver.device_name(name, sizeof name - 1, device), action);
    std::size_t memory = 0;
    check(driver.device_memory(&memory, device), action);

    native = static_cast<Native>(device);
    language = Language::cuda;
    has_unnamed_local_memory = true;
    pads_parameters = true;
    default_shared_bytes = attribute(device_default_shared);
    own_target_.architecture = static_cast<int>(attribute(device_major) * 10 + attribute(device_minor));
    threads_per_unit = attribute(device_threads_per_unit);
    has_dependent_launch = architecture() >= 90;

    info.api = Api::cuda;
    info.id = fmt::format("cuda:{}", ordinal);
    info.name = name;
    info.vendor = "NVIDIA";
    info.platform = "CUDA";
    info.driver = version_text(driver.version);
    info.target = own_target_.name();
    info.type = DeviceType::gpu;
    info.compute_units = attribute(device_multiprocessors);
    info.warp_size = attribute(device_warp_size);
    info.max_local_size = attribute(device_max_threads);
    for (int axis = 0; axis < 3; ++axis) {
        info.max_local_sizes[axis] = attribute(device_max_block_x + axis);
        info.max_groups[axis] = attribute(device_max_grid_x + axis);
    }
    info.global_memory = info.max_buffer_size = memory;
    info.local_memory = std::max(default_shared_bytes, attribute(device_max_shared));
    info.constant_memory = attribute(device_constant_memory);
    info.max_parameter_bytes = own_target_.architecture >= 70 && driver.version >= 12010 ? 32764 : 4096;
    info.has_double = true;
    info.has_half = own_target_.architecture >= 53;
    info.has_clusters = attribute(device_clusters) != 0;
    info.has_tensor_maps = architecture() >= 90;
    info.has_cooperative_launch = attribute(device_cooperative) != 0;
}

Compiler &Gpu::find_compiler(const Target &target) const {
    return compiler_for_gpu(target, target == own_target_, driver.version);
}

Compiler &Gpu::compiler(const std::string &target) {
    if (target.empty()) {
        Compiler *current = own_compiler_;
        if (current == nullptr || !current->traits().is_current())
            own_compiler_ = current = &find_compiler(own_target_);
        return *current;
    }
    const std::optional<Target> wanted = Target::parse(target);
    if (!wanted || !wanted->runs_on(own_target_.architecture))
        throw BuildError(fmt::format("{} cannot run code for the target \"{}\". Leave the target empty, or use {}",
                                     info.name, target, targets_that_run_on(own_target_.architecture)));
    return find_compiler(*wanted);
}

std::shared_ptr<Device> make_device(Gpu &gpu, Native context) {
    gpu.compiler({}); // finds NVRTC now, so that the first hit need not
    return std::make_shared<CudaDevice>(gpu, context);
}

} // namespace hotkern::backend::cuda
