#include "progress.hpp"

#include "console.hpp"
#include "system.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

namespace hotkern::cli {

Progress::Progress(std::size_t total) : total_(total), thread_([this] { report_until_stopped(); }) {}

Progress::~Progress() {
    {
        const std::lock_guard lock(mutex_);
        is_stopped_ = true;
    }
    stop_.notify_one();
    thread_.join();
    show_status({});
}

void Progress::next(std::string name) {
    const std::lock_guard lock(mutex_);
    ++position_;
    name_ = std::move(name);
}

void Progress::report_until_stopped() {
    using namespace std::chrono_literals;
    const bool is_terminal = standard_error_is_terminal();
    const auto start = std::chrono::steady_clock::now();
    std::chrono::milliseconds pause = is_terminal ? 1s : 5s;
    std::unique_lock lock(mutex_);
    while (!stop_.wait_for(lock, pause, [this] { return is_stopped_; })) {
        const std::string count = total_ > 1 ? fmt::format(" ({} of {})", position_, total_) : "";
        const std::string line =
            fmt::format("building {}{}, {} s so far", name_, count, (std::chrono::steady_clock::now() - start) / 1s);
        if (is_terminal)
            show_status(line);
        else
            print_message(line);
        pause = is_terminal ? 200ms : std::min<std::chrono::milliseconds>(2 * pause, 60s);
    }
}

} // namespace hotkern::cli
