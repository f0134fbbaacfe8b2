#pragma once

#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <string>
#include <thread>

namespace hotkern::cli {

/// Shows on standard error that builds are going on, while it lives: on a terminal as one line that updates, elsewhere
/// as a line now and then. Quick builds show nothing.
class Progress {
public:
    explicit Progress(std::size_t total);
    Progress(const Progress &) = delete;
    Progress &operator=(const Progress &) = delete;
    ~Progress();

    /// The next build is being waited for, so all before it are done.
    void next(std::string name);

private:
    void report_until_stopped();

    const std::size_t total_;
    std::mutex mutex_;
    std::condition_variable stop_;
    bool is_stopped_ = false;
    std::size_t position_ = 0;
    std::string name_;
    std::thread thread_;
};

} // namespace hotkern::cli
