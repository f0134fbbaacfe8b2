// Usage: launch_opencl|launch_cuda FILE
// hotkern and the bare driver launch the same kernels on one queue, and every argument changes at every call.
#include "bare.hpp"

#include <hotkern/hotkern.h>
#include <hotkern/hotkern.hpp>

#include <utility>

namespace hk = hotkern;

namespace {

constexpr int replayed_launches = 100;

struct Bench {
    bench::Bare bare;
    hk::Context context =
        hk::Context::adopt(bare.api == std::string("cuda") ? hk::Api::cuda : hk::Api::opencl, bare.context);
    hk::Queue queue = hk::Queue::adopt(context, bare.queue);
    bench::Bare::Memory memory[2] = {bare.zeros(), bare.zeros()};
    hk::Array<float> arrays[2] = {adopt(memory[0]), adopt(memory[1])};

    hk::Array<float> adopt(bench::Bare::Memory own) const {
        return hk::Array<float>(hk::Buffer::adopt(queue, own, bench::items * sizeof(float)));
    }
};

/// Argument `Index` of call `call`: of each four, two buffers, a float and an int.
template <std::size_t Index, class Buffer>
decltype(auto) argument(Buffer (&buffers)[2], int call) {
    if constexpr (Index % 4 < 2)
        return buffers[(call + Index) % 2];
    else if constexpr (Index % 4 == 2)
        return static_cast<float>(call);
    else
        return bench::items + call;
}

/// The same queue, memory and kernel through the C interface. They last as long as the process.
struct InC {
    hotkern_queue *queue = nullptr;
    hotkern_buffer *buffers[2] = {};
    hotkern_kernel *kernel = nullptr;

    static void check(hotkern_status status) {
        if (status != HOTKERN_OK)
            throw std::runtime_error(hotkern_last_error());
    }

    InC(const Bench &on, const std::string &file, const std::string &name) {
        hotkern_context *context = nullptr;
        hotkern_source *source = nullptr;
        hotkern_program *program = nullptr;
        check(hotkern_context_adopt(static_cast<hotkern_api>(on.context.device().info().api),
                                    on.context.native().as<hotkern_native>(), &context));
        check(hotkern_queue_adopt(context, on.queue.native().as<hotkern_native>(), &queue));
        for (int index = 0; index != 2; ++index)
            check(hotkern_buffer_adopt(queue, on.arrays[index].native().as<hotkern_native>(), HOTKERN_F32, bench::items,
                                       &buffers[index]));
        check(hotkern_source_from_file(file.c_str(), HOTKERN_LANGUAGE_BY_EXTENSION, &source));
        check(hotkern_program_build(context, source, nullptr, &program));
        check(hotkern_program_get_kernel(program, name.c_str(), &kernel));
    }

    static hotkern_argument wrap(const hotkern_buffer *buffer) { return hotkern_writable(buffer); }
    static hotkern_argument wrap(float value) { return hotkern_float(value); }
    static hotkern_argument wrap(int value) { return hotkern_int(value); }
};

template <std::size_t... Index>
void race_launches(Bench &on, const std::string &file, const hk::Kernel &kernel, bench::Samples &samples,
                   std::index_sequence<Index...>) {
    const auto function = kernel.native().as<bench::Bare::Kernel>();
    const std::string suffix = " " + std::to_string(sizeof...(Index));
    const hk::PreparedLaunch prepared =
        kernel.prepare(on.queue, {.global = bench::items, .local = bench::items}, argument<Index>(on.arrays, 0)...);
    const std::vector<hk::Argument> lists[] = {{argument<Index>(on.arrays, 0)...}, {argument<Index>(on.arrays, 1)...}};

    bench::LaunchRace race;
    race.add("bare" + suffix, [&](int call) { on.bare.launch(function, argument<Index>(on.memory, call)...); });
    race.add("typed" + suffix, [&](int call) {
        kernel(on.queue, {.global = bench::items, .local = bench::items}, argument<Index>(on.arrays, call)...);
    });
    const InC c(on, file, kernel.name());
    race.add("c" + suffix, [&](int call) {
        const hotkern_launch launch{sizeof launch, 1, HOTKERN_GLOBAL, {bench::items}, {bench::items}};
        const hotkern_argument list[] = {InC::wrap(argument<Index>(c.buffers, call))...};
        InC::check(hotkern_kernel_launch(c.kernel, c.queue, &launch, list, sizeof...(Index)));
    });
    race.add("list" + suffix, [&](int call) {
        kernel.launch(on.queue, {.global = bench::items, .local = bench::items}, lists[call % 2]);
    });
    race.add("prepared" + suffix, [&](int call) {
        prepared.set(2, static_cast<float>(call));
        prepared();
    });
    race.run(samples, [&] { on.bare.finish(); });
}

void race_replay(Bench &on, const hk::Kernel &kernel, bench::Samples &samples) {
    const auto function = kernel.native().as<bench::Bare::Kernel>();
    const hk::Sequence sequence{on.queue};
    for (int call = 0; call < replayed_launches; ++call)
        sequence.add(kernel, {.global = bench::items, .local = bench::items}, on.arrays[call % 2],
                     on.arrays[1 - call % 2], static_cast<float>(call), bench::items);
    for (int round = 0; round < 201; ++round) {
        samples["bare launches"].push_back(bench::seconds_of([&] {
            for (int call = 0; call < replayed_launches; ++call)
                on.bare.launch(function, on.memory[call % 2], on.memory[1 - call % 2], static_cast<float>(call),
                               bench::items);
            on.bare.finish();
        }));
        samples["replay"].push_back(bench::seconds_of([&] {
            sequence.replay();
            on.queue.finish();
        }));
    }
}

} // namespace

int main(int count, char **arguments) {
    return bench::report(count, arguments, [](const std::vector<std::string> &words) {
        Bench on;
        const hk::Program program{on.context, hk::Source::file(words.at(0))};
        const hk::Kernel few = program.kernel("advance");
        const hk::Kernel many = program.kernel("many");

        // A first pass lets the driver and the cache finish their work for these kernels.
        bench::Samples samples;
        for (int pass = 0; pass < 2; ++pass) {
            hk::flush_cache();
            samples.clear();
            race_launches(on, words[0], few, samples, std::make_index_sequence<4>());
            race_launches(on, words[0], many, samples, std::make_index_sequence<32>());
        }
        race_replay(on, few, samples);
        return samples;
    });
}
