// A host that ends its CUDA context while hotkern's objects live. Usage: ending_host reset|destroy [again]

#include <hotkern/hotkern.hpp>

#include <cstdio>
#include <dlfcn.h>
#include <memory>
#include <string_view>

namespace {

namespace hk = hotkern;

template <class... Arguments>
void call_driver(const char *name, Arguments... arguments) {
    static void *const driver = ::dlopen("libcuda.so.1", RTLD_NOW);
    if (reinterpret_cast<int (*)(Arguments...)>(::dlsym(driver, name))(arguments...) != 0)
        throw hk::Error(name);
}

/// One of each thing that holds a handle of the driver's, with work in flight and memory in the pool.
struct Objects {
    explicit Objects(const hk::Context &context)
        : queue{context, {.timing = true}}, other{context},
          program{context, hk::Source::cuda(R"(extern "C" __global__ void add(int *a) { a[threadIdx.x] += 1; })")},
          add{program.kernel("add")}, array{queue, std::vector<int>(64, 1)}, sequence{queue} {
        add(queue, {.global = 64, .local = 64}, hk::Array<int>{queue, 64});
        add(other, {.global = 64, .local = 64}, hk::Array<int>{other, 64});
        sequence.add(add, {.global = 64, .local = 64}, array);
        sequence.replay();
        result = array.to_host(queue)[63];
        add(queue, {.global = 64, .local = 64}, array);
        event = queue.mark();
    }

    hk::Queue queue, other;
    hk::Program program;
    hk::Kernel add;
    hk::Array<int> array;
    hk::Sequence sequence;
    hk::Event event;
    int result = 0;
};

std::unique_ptr<Objects> after_main;

} // namespace

int main(int count, char **arguments) try {
    const bool resets = std::string_view(arguments[1]) == "reset";
    void *own = nullptr;
    const auto begin_context = [&] {
        if (resets)
            return hk::Context{"cuda:0"};
        call_driver("cuInit", 0U);
        call_driver("cuCtxCreate_v2", &own, 0U, 0);
        return hk::Context::adopt(hk::Api::cuda, own);
    };
    const auto end_context = [&] {
        resets ? call_driver("cuDevicePrimaryCtxReset_v2", 0) : call_driver("cuCtxDestroy_v2", own);
    };

    const hk::Context first = begin_context();
    after_main = std::make_unique<Objects>(first);
    auto objects = std::make_unique<Objects>(first);
    end_context();
    try {
        objects->queue.finish();
    } catch (const hk::DeviceError &error) {
        std::puts(error.what());
    }
    if (count > 2) {
        const Objects later{begin_context()};
        objects.reset(); // its handles may be those of `later` by now
        std::printf("%d %d\n", later.result, later.array.to_host(later.queue)[63]);
        end_context();
    }
    return 0;
} catch (const std::exception &error) {
    std::puts(error.what());
    return 1;
}
