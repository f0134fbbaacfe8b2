// Usage: peer_boost cold|warm|launch FILE...
#include "measure.hpp"

#define CL_TARGET_OPENCL_VERSION 120
#define BOOST_COMPUTE_USE_OFFLINE_CACHE
#include <boost/compute/core.hpp>

namespace compute = boost::compute;

int main(int count, char **arguments) {
    return bench::report(count, arguments, [](const std::vector<std::string> &words) {
        const compute::device device = compute::system::platforms().at(0).devices().at(0);
        const compute::context context(device);
        compute::command_queue queue(context, device);
        float host[bench::items] = {};
        const compute::buffer buffers[] = {compute::buffer(context, sizeof host),
                                           compute::buffer(context, sizeof host)};
        for (const compute::buffer &buffer : buffers)
            queue.enqueue_write_buffer(buffer, 0, sizeof host, host);
        queue.enqueue_read_buffer(buffers[0], 0, sizeof(float), host);

        std::vector<compute::kernel> kernels;
        const auto launch = [&](int call) {
            kernels.back().set_args(buffers[call % 2], buffers[1 - call % 2], static_cast<float>(call),
                                    bench::items + call);
            queue.enqueue_1d_range_kernel(kernels.back(), 0, bench::items, bench::items);
        };
        bench::Samples samples =
            bench::time_starts({words.begin() + 1, words.end()}, [&](const std::string &, const std::string &text) {
                kernels.emplace_back(compute::program::build_with_source(text, context), "advance");
                launch(0);
                queue.enqueue_read_buffer(buffers[0], 0, sizeof(float), host);
                return host[0];
            });
        if (words[0] == "launch") {
            bench::LaunchRace race;
            race.add("launch", launch);
            race.run(samples, [&] { queue.finish(); });
        }
        return samples;
    });
}
