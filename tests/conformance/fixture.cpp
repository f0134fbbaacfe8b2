#include "fixture.hpp"

#include "common/files.hpp"

#include <map>

namespace hotkern::test {

const Queue &distant_queue(const std::string &device_id) {
    static std::map<std::string, Queue> queues;
    Queue &queue = queues[device_id];
    if (!queue)
        queue = Queue(Context(device_id));
    return queue;
}

void ConformanceTest::cold_and_warm(const std::string &text, const std::function<void(const Program &)> &check,
                                    const BuildOptions &options) const {
    static std::map<std::string, Program> programs;
    const std::string name = info.id + text;
    const std::string folder = use_private_cache() + "-" + std::to_string(std::hash<std::string>{}(name));
    const auto check_in = [&](const std::string &cache_folder, CacheResult expected) {
        SCOPED_TRACE(expected == CacheResult::miss ? "cold" : "warm");
        Program &program = programs[cache_folder];
        if (!program) {
            BuildOptions in_folder = options;
            in_folder.cache_folder = cache_folder;
            program = Program(context, source(text), in_folder);
        }
        EXPECT_EQ(program.report().cache, expected) << program.report().reason;
        check(program);
    };
    check_in(folder, CacheResult::miss);

    // A copy of the folder has nothing in memory.
    const std::string copy = folder + "-copy";
    if (!programs.contains(copy)) {
        flush_cache();
        for (const std::string &file : files_under(folder))
            if (file.ends_with(".entry"))
                write_bytes(copy + file.substr(folder.size()), read_bytes(file));
    }
    check_in(copy, CacheResult::hit);
}

Device ConformanceTest::first_twin() const {
    for (const Device &other : devices())
        if (other.info().api == info.api && other.info().name == info.name)
            return other;
    return device;
}

} // namespace hotkern::test
