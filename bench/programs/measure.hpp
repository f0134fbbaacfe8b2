#pragma once

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

// What the measuring programs share. Each prints one JSON object, of named lists of numbers, for bench/run.py.

namespace bench {

using Samples = std::map<std::string, std::vector<double>>;

inline double now() {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

template <class Work>
double seconds_of(const Work &work) {
    const double start = now();
    work();
    return now() - start;
}

inline void require(bool holds, const std::string &problem) {
    if (!holds)
        throw std::runtime_error(problem);
}

inline std::string read_file(const std::string &path) {
    std::FILE *file = std::fopen(path.c_str(), "rb");
    require(file != nullptr, "cannot read " + path);
    std::fseek(file, 0, SEEK_END);
    std::string bytes(static_cast<std::size_t>(std::ftell(file)), '\0');
    std::rewind(file);
    bytes.resize(std::fread(bytes.data(), 1, bytes.size(), file));
    std::fclose(file);
    return bytes;
}

inline double peak_memory_bytes() {
    std::ifstream status("/proc/self/status");
    std::string word;
    double kilobytes = 0;
    while (status >> word && word != "VmHWM:") {
    }
    status >> kilobytes;
    return kilobytes * 1024;
}

/// The body of `main`.
inline int report(int count, char **arguments,
                  const std::function<Samples(const std::vector<std::string> &)> &measure) {
    try {
        Samples samples = measure({arguments + 1, arguments + count});
        samples["peak_bytes"] = {peak_memory_bytes()};
        samples["finished"] = {now()};
        const char *before_name = "{";
        for (const auto &[name, values] : samples) {
            std::printf("%s\"%s\": [", before_name, name.c_str());
            for (const double &value : values)
                std::printf("%s%.15g", &value == values.data() ? "" : ", ", value);
            before_name = "], ";
        }
        std::puts("]}");
        return 0;
    } catch (const std::exception &error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}

/// Work-items of every small kernel: one group.
constexpr int items = 64;

/// Times `start(file, text)` for each file. It builds the text, runs its kernel `advance(y, x, 2.0f, items)` over zeros
/// in x, and returns y[0], which the text sets to its file's number. `afterwards(file)` is not timed.
template <class Start>
Samples time_starts(const std::vector<std::string> &files, Start start,
                    const std::function<void(const std::string &)> &afterwards = {}) {
    Samples samples;
    for (std::size_t index = 0; index < files.size(); ++index) {
        const std::string text = read_file(files[index]);
        float result = -1;
        const double seconds = seconds_of([&] { result = start(files[index], text); });
        require(result == static_cast<float>(index + 1), files[index] + " gave a wrong result");
        samples["start"].push_back(seconds);
        if (afterwards)
            afterwards(files[index]);
    }
    return samples;
}

/// Host seconds for each call of each way to launch, in batches that take turns. `launch(i)` is a batch's call i.
class LaunchRace {
public:
    template <class Launch>
    void add(const std::string &name, Launch launch) {
        batches_.emplace_back(name, [launch]() mutable {
            for (int call = 0; call < batch_size; ++call)
                launch(call);
        });
    }

    template <class Finish>
    void run(Samples &samples, const Finish &finish) {
        for (std::size_t round = 0; round < warm_up_rounds + rounds; ++round)
            for (std::size_t turn = 0; turn < batches_.size(); ++turn) {
                const auto &[name, batch] = batches_[(round + turn) % batches_.size()];
                const double seconds = seconds_of(batch);
                finish();
                if (round >= warm_up_rounds)
                    samples[name].push_back(seconds / batch_size);
            }
    }

private:
    static constexpr int batch_size = 500;
    static constexpr std::size_t warm_up_rounds = 3;
    static constexpr std::size_t rounds = 101;
    std::vector<std::pair<std::string, std::function<void()>>> batches_;
};

} // namespace bench
