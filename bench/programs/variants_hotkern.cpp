// Usage: variants_hotkern FILE VARIANT...
// Builds and loads each variant as a program of its own. A variant is an instance of a kernel template, or a kernel's
// name and its defines, as in "sum THREADS=64 ELEMENT=float".
#include "measure.hpp"

#include <hotkern/async.hpp>

#include <sstream>

namespace hk = hotkern;

namespace {

struct Variant {
    std::string kernel;
    hk::BuildOptions options;

    explicit Variant(const std::string &text) : kernel(text) {
        if (text.find('=') == std::string::npos) {
            options.instances = {text};
            return;
        }
        std::istringstream words(text);
        words >> kernel;
        for (std::string word; words >> word;)
            options.defines.emplace_back(word.substr(0, word.find('=')), word.substr(word.find('=') + 1));
    }
};

} // namespace

int main(int count, char **arguments) {
    return bench::report(count, arguments, [](const std::vector<std::string> &words) {
        const hk::Context context{"cuda"};
        const std::vector<Variant> variants(words.begin() + 1, words.end());
        std::vector<hk::Kernel> kernels;
        const double seconds = bench::seconds_of([&] {
            std::vector<std::future<hk::Program>> builds;
            builds.reserve(variants.size());
            for (const Variant &variant : variants)
                builds.push_back(hk::build_async(context, hk::Source::file(words[0]), variant.options));
            for (std::size_t index = 0; index < variants.size(); ++index) {
                const hk::Program program = builds[index].get();
                bench::require(program.report().cache == hk::CacheResult::miss, "the build was not cold");
                kernels.push_back(program.kernel(variants[index].kernel));
            }
        });
        return bench::Samples{{"all", {seconds}}};
    });
}
