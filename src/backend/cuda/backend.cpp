#include "backend/backend.hpp"

#include "backend/cuda/compiler.hpp"
#include "backend/cuda/context.hpp"
#include "backend/cuda/device.hpp"
#include "backend/cuda/search.hpp"
#include "support/forever.hpp"

#include <deque>
#include <mutex>

namespace hotkern::backend::cuda {

namespace {

class CudaBackend final : public Backend {
public:
    const Inventory &inventory() override {
        std::call_once(loaded_, [this] {
            try {
                list_gpus();
            } catch (const DeviceError &error) {
                inventory_.problem = error.what();
            }
        });
        return inventory_;
    }

    CompilerStatus compiler_status() override {
        const Choice choice = choose_toolkit({.driver_version = driver_version_});
        if (choice.toolkit == nullptr)
            return {"", choice.problem};
        return {choice.toolkit->description(), ""};
    }

    std::vector<std::shared_ptr<Device>> open(std::span<Hardware *const> hardware) override {
        std::vector<std::shared_ptr<Device>> devices;
        for (Hardware *gpu : hardware) {
            // Never released: the last release would reset the context, under whatever the host has left in it.
            CUctx_st *context = nullptr;
            check(driver.retain_primary_context(&context, static_cast<int>(gpu->native)),
                  "make a context on " + gpu->info.name);
            devices.push_back(make_device(*static_cast<Gpu *>(gpu), native_of(context)));
        }
        return devices;
    }

    std::vector<std::shared_ptr<Device>> adopt(Native context) override {
        if (inventory().hardware.empty())
            throw DeviceError("cannot adopt a CUDA context: " + inventory_.problem);
        if (CUctx_st *current = nullptr; context == 0 && driver.current_context(&current) == success)
            context = native_of(current);
        if (context == 0)
            throw ArgumentError("cannot adopt a CUDA context: the handle is null, and this thread has no current one. "
                                "With the runtime API, call cudaSetDevice first");
        const CurrentContext scope(domain_of(handle_of<CUctx_st>(context)));
        int device = 0;
        check(driver.current_device(&device), "adopt a CUDA context");
        for (Gpu &gpu : gpus_)
            if (gpu.native == static_cast<Native>(device))
                return {make_device(gpu, context)};
        throw DeviceError("cannot adopt a CUDA context: the driver does not list its GPU");
    }

    Native context_of_queue(Native stream) override {
        if (inventory().hardware.empty())
            throw DeviceError("cannot adopt a CUDA stream: " + inventory_.problem);
        CUctx_st *context = nullptr;
        check(stream > per_thread_stream ? driver.stream_context(handle_of<CUstream_st>(stream), &context)
                                         : driver.current_context(&context),
              "find a stream's context");
        return native_of(context);
    }

    Compiler &compiler(const std::string &recipe) override { return compiler_from_recipe(recipe); }

private:
    void list_gpus() {
        load_driver();
        driver_version_ = driver.version;
        int count = 0;
        check(driver.device_count(&count), "count the GPUs");
        if (count == 0)
            fail(error_no_device, "find a GPU");
        for (int ordinal = 0; ordinal < count; ++ordinal)
            inventory_.hardware.push_back(&gpus_.emplace_back(ordinal));
    }

    std::once_flag loaded_;
    Inventory inventory_;
    std::deque<Gpu> gpus_;
    std::atomic<int> driver_version_{0};
};

} // namespace

} // namespace hotkern::backend::cuda

hotkern::backend::Backend &hotkern::backend::cuda_backend() {
    return support::forever<cuda::CudaBackend>();
}
