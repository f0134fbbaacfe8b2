// Usage: start_hotkern cold|warm FILE...
#include "measure.hpp"

#include <hotkern/hotkern.hpp>

namespace hk = hotkern;

int main(int count, char **arguments) {
    return bench::report(count, arguments, [](const std::vector<std::string> &words) {
        const hk::Context context;
        const hk::Queue queue{context};
        const std::vector<float> zeros(bench::items);
        hk::Array<float> y{queue, zeros};
        const hk::Array<float> x{queue, zeros};
        const hk::Array<float> first = y.slice(0, 1);
        float result = 0;
        first.read(queue, {&result, 1});

        const hk::Language language = hk::Source::file(words.at(1)).language();
        const hk::CacheResult expected = words[0] == "cold" ? hk::CacheResult::miss : hk::CacheResult::hit;
        std::vector<hk::Program> programs; // the bare program unloads nothing either
        programs.reserve(words.size());
        return bench::time_starts({words.begin() + 1, words.end()}, [&](const std::string &, const std::string &text) {
            const hk::Program &program = programs.emplace_back(context, hk::Source::text(text, language));
            if (program.report().cache != expected)
                throw std::runtime_error("the start was not " + words[0] + ": " + program.report().reason);
            const auto advance = program.kernel<void(float *, const float *, float, int)>("advance");
            advance(queue, {.global = bench::items, .local = bench::items}, y, x, 2.0F, bench::items);
            first.read(queue, {&result, 1});
            return result;
        });
    });
}
