#include "report.hpp"

#include <hotkern/log.hpp>

#include <fmt/core.h>

#include <cstdlib>
#include <fcntl.h>
#include <unistd.h>

namespace hotkern::layer {

namespace {

void append_line(std::string line) {
    const char *path = ::secure_getenv("HOTKERN_LAYER_REPORT");
    const int file = path != nullptr ? ::open(path, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
    if (file < 0)
        return;
    line += '\n';
    [[maybe_unused]] const ssize_t written = ::write(file, line.data(), line.size());
    ::close(file);
}

} // namespace

void report_start() {
    append_line("start");
}

void report_served(const NativeProgram &program, std::size_t devices) {
    for (std::size_t device = 0; device < devices; ++device) {
        const BuildReport &report = program.report(device);
        append_line(report.cache == CacheResult::bypass
                        ? "driver\t" + report.reason
                        : fmt::format("{}\t{}\t{}\t{}", to_string(report.cache), report.key,
                                      program.compile_seconds(device), report.milliseconds / 1000));
    }
}

void report_left_to_driver(std::string_view reason) {
    reason = reason.substr(0, reason.find('\n')); // a compiler's log is the application's to show
    if (reason.ends_with(':'))
        reason.remove_suffix(1);
    log_message(LogLevel::info, fmt::format("left to the driver: {}", reason));
    append_line(fmt::format("driver\t{}", reason));
}

bool is_making_bundle() {
    return ::secure_getenv("HOTKERN_LAYER_BINARIES") != nullptr;
}

} // namespace hotkern::layer
