// Usage: start_opencl|start_cuda cold|warm FILE...
// A cold run compiles each file, and afterwards saves the binary beside it. A warm run reads and loads that.
#include "bare.hpp"

int main(int count, char **arguments) {
    return bench::report(count, arguments, [](const std::vector<std::string> &words) {
        bench::Bare bare;
        const auto y = bare.zeros();
        const auto x = bare.zeros();
        bare.first_of(y);
        const bool is_cold = words.at(0) == "cold";
        bench::Bare::Module module = nullptr;
        const auto start = [&](const std::string &file, const std::string &text) {
            module = is_cold ? bare.compile(text) : bare.load(bench::read_file(file + ".binary"));
            bare.launch(bare.kernel(module, "advance"), y, x, 2.0F, bench::items);
            return bare.first_of(y);
        };
        return bench::time_starts({words.begin() + 1, words.end()}, start, [&](const std::string &file) {
            if (is_cold)
                std::ofstream(file + ".binary", std::ios::binary) << bare.binary(module);
        });
    });
}
