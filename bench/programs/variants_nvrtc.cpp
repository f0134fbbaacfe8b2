// Usage: variants_nvrtc THREADS TOOLKIT_INCLUDE_FOLDER FILE INSTANCE...
#include "bare_cuda.hpp"

#include <atomic>
#include <future>

int main(int count, char **arguments) {
    return bench::report(count, arguments, [](const std::vector<std::string> &words) {
        const bench::Bare bare;
        const std::string toolkit = "-I" + words.at(1);
        const std::string cccl = toolkit + "/cccl";
        const std::string text = bench::read_file(words.at(2));
        std::atomic<std::size_t> next = 3;
        const auto compile_some = [&] {
            bench::check(cuCtxSetCurrent(bare.context));
            for (std::size_t index = next++; index < words.size(); index = next++)
                bench::Bare::load(bare.cubin_of(text, {toolkit.c_str(), cccl.c_str()}, words[index].c_str()));
        };
        const double seconds = bench::seconds_of([&] {
            std::vector<std::future<void>> threads(std::stoul(words[0]));
            for (std::future<void> &thread : threads)
                thread = std::async(std::launch::async, compile_some);
            for (std::future<void> &thread : threads)
                thread.get();
        });
        return bench::Samples{{"all", {seconds}}};
    });
}
