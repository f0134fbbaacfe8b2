// Usage: variants_hotkern FILE INSTANCE...
// Builds and loads each instance of a kernel template as a program of its own.
#include "measure.hpp"

#include <hotkern/async.hpp>

namespace hk = hotkern;

int main(int count, char **arguments) {
    return bench::report(count, arguments, [](const std::vector<std::string> &words) {
        const hk::Context context{"cuda"};
        std::vector<hk::Kernel> kernels;
        const double seconds = bench::seconds_of([&] {
            std::vector<std::future<hk::Program>> builds;
            for (std::size_t index = 1; index < words.size(); ++index)
                builds.push_back(hk::build_async(context, hk::Source::file(words[0]), {.instances = {words[index]}}));
            for (std::size_t index = 1; index < words.size(); ++index) {
                const hk::Program program = builds[index - 1].get();
                bench::require(program.report().cache == hk::CacheResult::miss, "the build was not cold");
                kernels.push_back(program.kernel(words[index]));
            }
        });
        return bench::Samples{{"all", {seconds}}};
    });
}
