#pragma once

#include "common/files.hpp"
#include "common/process.hpp"

#include <chrono>
#include <filesystem>
#include <fstream>
#include <functional>
#include <thread>

namespace hotkern::test {

/// Whether `holds` comes true within a minute.
inline bool eventually(const std::function<bool()> &holds) {
    for (int tries = 0; tries < 3000; ++tries) {
        if (holds())
            return true;
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
    return false;
}

struct ProcessFacts {
    std::string name;
    char state = 'X'; ///< As for a process that is gone
    int parent = 0;

    explicit ProcessFacts(const std::string &id) {
        std::string own_id;
        std::ifstream("/proc/" + id + "/stat") >> own_id >> name >> state >> parent;
    }

    bool has_ended() const { return state == 'X' || state == 'Z'; }
};

/// Those that have ended but are not reaped too.
inline std::vector<int> workers_of(int parent) {
    std::vector<int> workers;
    for (const auto &entry : std::filesystem::directory_iterator("/proc"))
        if (const ProcessFacts process(entry.path().filename());
            process.parent == parent && process.name == "(hotkern-worker)")
            workers.push_back(std::stoi(entry.path().filename()));
    return workers;
}

inline std::vector<std::string> host_command(std::vector<std::string> steps) {
    steps.insert(steps.begin(), sibling_program("background_host"));
    return steps;
}

} // namespace hotkern::test
