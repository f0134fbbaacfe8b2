// A host program on the default device. It takes steps from its arguments, and prints a line for some of them.
#include "sources.hpp"
#include "watching.hpp"

#include <hotkern/async.hpp>
#include <hotkern/cache.hpp>
#include <hotkern/cache_folder.hpp>
#include <hotkern/log.hpp>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <sys/resource.h>
#include <thread>
#include <unistd.h>

using namespace hotkern;

namespace {

/// Reports each signal whose handler or flags differ, at any time, from what they are now. PoCL needs SIGFPE.
void watch_signals() {
    struct sigaction own {};
    own.sa_handler = [](int) {};
    for (const int number : {SIGINT, SIGTERM, SIGUSR1})
        ::sigaction(number, &own, nullptr);
    std::vector<struct sigaction> before(SIGSYS + 1);
    for (int number = 1; number <= SIGSYS; ++number)
        ::sigaction(number, nullptr, &before[number]);
    std::thread([before]() mutable {
        for (;; ::usleep(2000)) {
            for (int number = 1; number <= SIGSYS; ++number) {
                struct sigaction now {};
                ::sigaction(number, nullptr, &now);
                if (number != SIGFPE &&
                    (now.sa_handler != before[number].sa_handler || now.sa_flags != before[number].sa_flags))
                    std::fprintf(stderr, "signal %d was changed\n", number);
                before[number] = now;
            }
        }
    }).detach();
}

/// Mounting a small disk takes privileges. With this limit, writes fail just the same.
void fill_disk() {
    std::signal(SIGXFSZ, SIG_IGN);
    const rlimit limit{1024, 1024};
    ::setrlimit(RLIMIT_FSIZE, &limit);
}

int take_steps(int count, char **arguments) {
    const Context context;
    const Queue queue{context};
    const Language language = context.device().can_run(Language::cuda) ? Language::cuda : Language::opencl;
    Program program;
    std::string head;
    BuildOptions options;
    for (int index = 1; index < count; ++index) {
        const std::string step = arguments[index];
        const auto number = [&] { return std::atoi(arguments[++index]); };
        if (step == "build" || step == "async") {
            const Source source = test::giving(language, number(), head);
            program = step == "build" ? Program(context, source, options) : build_async(context, source, options).get();
            std::puts(to_string(program.report().cache));
        } else if (step == "among") {
            for (int others = number(); others > 0; --others)
                head += "kernel void idle" + std::to_string(others) + "(global int *out) { *out = 0; }\n";
        } else if (step == "with-header") {
            head = "#include \"own.h\"\n";
            options.headers = {{"own.h", "typedef int own;\n"}};
        } else if (step == "compile-cuda") {
            if (!status_of(Api::cuda).compiler.empty())
                compile(test::giving(Language::cuda, 1), {.target = "sm_80", .cache_mode = CacheMode::off});
        } else if (step == "delete-driver-folder") {
            std::filesystem::remove_all(std::getenv("POCL_CACHE_DIR"));
        } else if (step == "fill-disk") {
            fill_disk();
        } else if (step == "launch") {
            std::printf("%d\n", test::value_given_by(program, queue, number()));
        } else if (step == "has-code-for") {
            const std::string variant = "/" + std::to_string(number()) + "-1-1-goffs0";
            std::puts(program.artifact().binary().find(variant) != std::string_view::npos ? "yes" : "no");
        } else if (step == "endless") {
            build_async(context, test::endless(language));
        } else if (step == "build-endless") {
            program = Program(context, test::endless(language, head), options);
        } else if (step == "await-worker") {
            test::eventually([] { return !test::workers_of(::getpid()).empty(); });
        } else if (step == "terminate") {
            std::raise(SIGTERM);
        } else if (step == "vanish") {
            ::_exit(0);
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
    return 0;
}

} // namespace

int main(int count, char **arguments) {
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
    if (std::getenv("WATCH_SIGNALS") != nullptr)
        watch_signals();
    try {
        return take_steps(count, arguments);
    } catch (const Error &error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}
