// A host program on the default device. It takes steps from its arguments, and prints a line for some of them.
#include "sources.hpp"

#include <hotkern/async.hpp>
#include <hotkern/cache.hpp>
#include <hotkern/cache_folder.hpp>
#include <hotkern/log.hpp>

#include <cstdio>
#include <cstdlib>
#include <thread>
#include <unistd.h>

using namespace hotkern;

int main(int count, char **arguments) {
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
    const Context context;
    const Queue queue{context};
    const Language language = context.device().can_run(Language::cuda) ? Language::cuda : Language::opencl;
    Program program;
    for (int index = 1; index < count; ++index) {
        const std::string step = arguments[index];
        const auto number = [&] { return std::atoi(arguments[++index]); };
        if (step == "build" || step == "async") {
            const Source source = test::giving(language, number());
            program = step == "build" ? Program(context, source) : build_async(context, source).get();
            std::puts(to_string(program.report().cache));
        } else if (step == "launch") {
            std::printf("%d\n", test::value_given_by(program, queue, number()));
        } else if (step == "has-code-for") {
            const std::string variant = "/" + std::to_string(number()) + "-1-1-goffs0";
            std::puts(program.artifact().binary().find(variant) != std::string_view::npos ? "yes" : "no");
        } else if (step == "endless") {
            build_async(context, test::endless(language));
        } else if (step == "preload") {
            preload(context, arguments[++index]).get();
        } else if (step == "hits") {
            const CacheCounters counters = cache_counters();
            std::printf("memory %d disk %d\n", static_cast<int>(counters.memory_hits),
                        static_cast<int>(counters.disk_hits));
        } else if (step == "bundle") {
            Bundle::of_this_run().save(arguments[++index]);
        } else if (step == "export") {
            std::printf("%zu entries\n", CacheFolder().export_bundle().size());
        } else if (step == "clear") {
            CacheFolder().clear();
        } else if (step == "flush-and-vanish") {
            flush_cache();
            ::_exit(0);
        } else if (step == "exit-from-thread") {
            std::thread([] { std::exit(0); }).join();
        } else if (step == "exit-from-log") {
            set_log_function([](LogLevel, std::string_view) { std::exit(3); });
            build_async(context, test::giving(language, 1, "#warning careful\n")).get();
        } else if (step == "stay") {
            std::puts("staying");
            ::sleep(300);
        } else {
            return 2;
        }
    }
}
