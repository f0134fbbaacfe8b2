// conformance_scenes SCENE DEVICE: plays one scene and prints what happened, for processes_test.cpp to judge.

#include "allocations.hpp"
#include "common/devices.hpp"
#include "kernels.hpp"

#include <hotkern/borrow.hpp>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>
#include <sys/wait.h>
#include <unistd.h>

namespace hotkern::test {
namespace {

const Launch one{.global = 1, .local = 1};

struct Stage {
    Queue queue;
    Program program;
    Array<int> number;

    explicit Stage(const std::string &device)
        : queue(Context(device)), program(build(basic_kernels)), number(queue, std::vector{0}) {}

    Program build(const std::string &text, const BuildOptions &options = {}) const {
        const Language language = language_of(queue.device());
        return {queue.context(), Source::text(respell(text, language), language), options};
    }

    void add_and_print(const char *who, int amount) {
        program.kernel("add")(queue, one, number, amount);
        std::printf("%s %d\n", who, number.to_host(queue)[0]);
    }
};

void print_outcome(const char *what, const std::function<void()> &action) {
    try {
        action();
        std::printf("%s: no error\n", what);
    } catch (const Error &error) {
        std::printf("%s: %s\n", what, error.what());
    }
}

void in_forked_child(const std::function<void()> &work) {
    std::fflush(stdout);
    const pid_t child = ::fork();
    if (child == 0) {
        ::alarm(60);
        work();
        std::fflush(stdout);
#ifdef HOTKERN_SANITIZED
        ::_exit(0); // what the parent's other threads held would count as leaked
#else
        std::exit(0);
#endif
    }
    int status = -1;
    ::waitpid(child, &status, 0);
    std::printf("status %d\n", status);
}

void fork_first(const std::string &device) {
    in_forked_child([&] { Stage(device).add_and_print("child", 1); });
    Stage(device).add_and_print("parent", 2);
}

void fork_after_launch(const std::string &device) {
    auto stage = std::make_unique<Stage>(device);
    stage->add_and_print("parent", 1);
    Kernel add = stage->program.kernel("add");
    PreparedLaunch prepared = add.prepare(stage->queue, one, stage->number, 1);
    Event event = stage->queue.mark();
    in_forked_child([&] {
        print_outcome("launch", [&] { add(stage->queue, one, stage->number, 1); });
        print_outcome("prepared", [&] { prepared(); });
        print_outcome("read", [&] { stage->number.to_host(stage->queue); });
        print_outcome("finish", [&] { stage->queue.finish(); });
        print_outcome("wait", [&] { event.wait(); });
        print_outcome("build", [&] { stage->build(basic_kernels); });
        print_outcome("context", [&] { Stage{device}; });
        add = {}, prepared = {}, event = {}, stage = {};
    });
    stage->add_and_print("parent", 1);
}

void fault(const std::string &device) {
    Stage stage(device);
    stage.program.kernel("set_all")(stage.queue, one, nullptr, 1);
    print_outcome("finish", [&] { stage.queue.finish(); });
}

// Made before `main`, so destroyed after all that hotkern and the drivers register for exit.
struct Survivors {
    std::unique_ptr<Stage> stage;
    Sequence sequence;
    Event event;
    std::shared_ptr<void> pinned;
} survivors;

void outlive_main(const std::string &device) {
    survivors.stage = std::make_unique<Stage>(device);
    Stage &stage = *survivors.stage;
    survivors.pinned = allocate_pinned(stage.queue, 64);
    survivors.sequence = Sequence(stage.queue);
    survivors.sequence.add(stage.program.kernel("set_slowly"), one, stage.number, 1, 2'000'000);
    survivors.sequence.replay();
    stage.add_and_print("main", 1);
    survivors.sequence.replay({.signal = &survivors.event});
}

template <std::size_t... Index>
void launch_many(const Kernel &many, Stage &stage, Array<int> &out, int base, std::index_sequence<Index...>) {
    many(stage.queue, one, out, std::conditional_t<Index % 2 == 0, int, float>(base + Index)...);
}

void allocations(const std::string &device) {
    Stage stage(device);
    const Queue &queue = stage.queue;
    const auto saxpy = stage.program.kernel<void(float *, const float *, float, int)>("saxpy");
    const Kernel many = stage.build(many_arguments_kernel()).kernel("many");
    const Kernel absorb = stage.build(struct_kernels, {.structs = types_of<Body>()}).kernel("absorb");
    Array<float> floats[] = {{queue, 64}, {queue, 64}};
    Array<int> out{queue, 31};
    Array<Body> bodies{queue, 1};
    const std::vector<Argument> list{floats[0], floats[1], 1.0F, 1};
    const PreparedLaunch prepared{saxpy, queue, one, list};
    const Event event = Queue(queue.context()).mark();
    const Sequence sequence{queue};
    sequence.add(prepared);

    const auto print_count = [&](const char *name, const std::function<void(int round)> &work) {
        // What is set up once for a kernel, a thread or a local size is no part of a launch.
        for (int round = 0; round != 2; ++round)
            work(round);
        queue.finish();
        const std::function<void()> rounds = [&] {
            for (int round = 0; round != 100; ++round)
                work(round);
        };
        std::printf("%s %zu\n", name, count_allocations(rounds));
    };
    print_count("typed", [&](int round) {
        saxpy(queue, {.global = 64}, floats[round % 2], floats[1 - round % 2], static_cast<float>(round), round % 64);
    });
    print_count("many", [&](int round) { launch_many(many, stage, out, round, std::make_index_sequence<31>{}); });
    print_count("struct", [&](int round) { absorb(queue, one, bodies, round, Body{}); });
    detail::BorrowedArray borrowed; // as a front end passes other libraries' arrays
    const std::int64_t shape[] = {8, 8};
    print_count("list", [&](int round) {
        saxpy.launch(queue, one, list);
        const detail::ForeignArray foreign{.memory = floats[round % 2].native(),
                                           .type = &type_of<float>(),
                                           .shape = shape,
                                           .is_address = queue.device().info().api == Api::cuda,
                                           .is_vouched_for = true};
        const detail::RawArgument raw[] = {borrowed.point_at(queue, foreign), detail::erase(list[1]),
                                           detail::erase(list[2]), detail::erase(list[3])};
        detail::launch(saxpy, queue, one, raw, std::size(raw));
        borrowed.release([] { return nullptr; });
    });
    print_count("prepared", [&](int round) {
        prepared.set(0, floats[round % 2]);
        prepared.set(2, static_cast<float>(round));
        prepared();
    });
    print_count("waiting", [&](int) { saxpy.launch(queue, {.global = 1, .local = 1, .wait_for = event}, list); });
    print_count("replay", [&](int) { sequence.replay(); });
    print_count("control", [&](int) { Buffer(queue, 4); });
    queue.finish();
}

long resident_kilobytes() {
    long pages = 0;
    long resident = 0;
    std::ifstream("/proc/self/statm") >> pages >> resident;
    return resident * ::sysconf(_SC_PAGESIZE) / 1024;
}

void million_launches(const std::string &device) {
    Stage stage(device);
    const Kernel add = stage.program.kernel("add");
    const auto launch_thousands = [&](int thousands) {
        for (int thousand = 0; thousand != thousands; ++thousand) {
            Event event;
            for (int launch = 0; launch != 1000; ++launch)
                add(stage.queue, {.global = 1, .local = 1, .signal = launch % 10 == 0 ? &event : nullptr}, stage.number,
                    1);
            stage.queue.finish();
        }
        flush_cache();
    };
    launch_thousands(50);
    const long before = resident_kilobytes();
    launch_thousands(1000);
    std::printf("%d %ld\n", stage.number.to_host(stage.queue)[0], resident_kilobytes() - before);
}

} // namespace
} // namespace hotkern::test

int main(int argc, char **argv) {
    using namespace hotkern::test;
    const std::map<std::string, void (*)(const std::string &)> scenes{{"fork-first", fork_first},
                                                                      {"fork-after-launch", fork_after_launch},
                                                                      {"fault", fault},
                                                                      {"outlive-main", outlive_main},
                                                                      {"allocations", allocations},
                                                                      {"million", million_launches}};
    if (argc != 3 || !scenes.contains(argv[1]))
        return 2;
    ::alarm(300);
    scenes.at(argv[1])(argv[2]);
}
