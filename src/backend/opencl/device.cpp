#include "backend/opencl/device.hpp"

#include "backend/opencl/event.hpp"
#include "backend/opencl/memory.hpp"
#include "backend/opencl/module.hpp"
#include "backend/opencl/queue.hpp"

#include <algorithm>

namespace hotkern::backend::opencl {

namespace {

class ClDevice final : public Device {
public:
    ClDevice(std::shared_ptr<ClContext> context, ClHardware &chosen)
        : context_(std::move(context)), site_{context_->handle(), &chosen} {
        native = domain = to_native(site_.context);
        hardware = &chosen;
        handles_have_sizes = true;
        chosen.own_compiler(); // reads the traits, so that no build has to
    }

    std::shared_ptr<Queue> make_queue(bool timing) override {
        const cl_command_queue_properties properties = timing ? CL_QUEUE_PROFILING_ENABLE : 0;
        return std::make_shared<ClQueue>(context_, create("make an OpenCL queue", cl.CreateCommandQueue, site_.context,
                                                          site_.hardware->device, properties));
    }

    std::shared_ptr<Queue> adopt_queue(Native adopted, bool timing) override {
        auto queue = from_native<cl_command_queue>(adopted);
        if (queue == nullptr)
            throw ArgumentError("cannot adopt a cl_command_queue: it is null");
        // PoCL lists a context's sub-devices as their parent.
        auto device = query<cl_device_id>(cl.GetCommandQueueInfo, queue, CL_QUEUE_DEVICE);
        if (query<cl_context>(cl.GetCommandQueueInfo, queue, CL_QUEUE_CONTEXT) != site_.context ||
            (device != site_.hardware->device && root_device(device) != site_.hardware->device))
            return nullptr;
        const auto properties = query<cl_command_queue_properties>(cl.GetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES);
        if ((properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0)
            throw ArgumentError("cannot adopt an out-of-order cl_command_queue: hotkern's queues run their commands "
                                "in order. Use an in-order queue, and events between the two");
        if (timing && (properties & CL_QUEUE_PROFILING_ENABLE) == 0)
            throw ArgumentError("cannot adopt a cl_command_queue with `timing`: it was made without "
                                "CL_QUEUE_PROFILING_ENABLE");
        return std::make_shared<ClQueue>(context_, retain(cl.RetainCommandQueue, queue));
    }

    std::shared_ptr<Event> adopt_event(Native event) override {
        return ClEvent::adopt(from_native<cl_event>(event), site_.context);
    }

    std::shared_ptr<Memory> allocate(std::size_t bytes) override {
        return std::make_shared<ClMemory>(
            make_buffer(site_.context, CL_MEM_READ_WRITE, std::max<std::size_t>(bytes, 1)), site_.context,
            hardware->info.view_alignment);
    }

    const char *why_no_svm() const override {
        cl_device_svm_capabilities kinds = 0; // A device before OpenCL 2.0 refuses the question.
        cl.GetDeviceInfo(site_.hardware->device, CL_DEVICE_SVM_CAPABILITIES, sizeof kinds, &kinds, nullptr);
        return kinds != 0 && cl.SetKernelArgSVMPointer != nullptr
                   ? nullptr
                   : "the device or the OpenCL loader has no shared virtual memory. Use a buffer";
    }

    std::shared_ptr<Memory> adopt_memory(Native memory, std::size_t bytes) override {
        if (is_svm(memory)) {
            if (const char *why = why_no_svm())
                throw ArgumentError(std::string("cannot adopt an SVM pointer: ") + why);
            return std::make_shared<SvmMemory>(memory, domain);
        }
        return ClMemory::adopt(from_native<cl_mem>(memory), bytes, site_.context, hardware->info.view_alignment);
    }

    std::size_t bytes_from(Native memory) override {
        return is_svm(memory) ? 0 : query<std::size_t>(cl.GetMemObjectInfo, from_native<cl_mem>(memory), CL_MEM_SIZE);
    }

    void inspect_memory(Memory &memory, std::size_t bytes) override { inspect_buffer(memory, bytes, site_.context); }

    std::shared_ptr<void> allocate_pinned(std::size_t bytes) override {
        return context_->allocate_pinned(site_.hardware->device, bytes);
    }

    Built build(Compiler &, const CompileRequest &request) override { return build_module(site_, request); }

    std::shared_ptr<Module> load(const Artifact &artifact, const RequestSource &request) override {
        return ClModule::load(site_, artifact, request);
    }

private:
    std::shared_ptr<ClContext> context_;
    Site site_;
};

} // namespace

std::shared_ptr<Device> make_device(std::shared_ptr<ClContext> context, ClHardware &hardware) {
    return std::make_shared<ClDevice>(std::move(context), hardware);
}

} // namespace hotkern::backend::opencl
