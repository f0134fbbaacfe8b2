#include "console.hpp"

#include <hotkern/error.hpp>

#include <fmt/core.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <mutex>
#include <string>

namespace hotkern::cli {

namespace {

// Both are trivially destructible, since the library may still log while the process exits.
std::mutex console_mutex;
bool status_is_shown = false;

void clear_status() {
    if (status_is_shown)
        std::fputs("\r\033[K", stderr);
    status_is_shown = false;
}

void write_result(std::string_view bytes, const char *ending) {
    const std::lock_guard lock(console_mutex);
    clear_status();
    if (!bytes.empty())
        std::fwrite(bytes.data(), 1, bytes.size(), stdout);
    std::fputs(ending, stdout);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
        throw Error(fmt::format("cannot write to standard output: {}", std::strerror(errno)));
}

} // namespace

void print_line(std::string_view line) {
    write_result(line, "\n");
}

void print_bytes(std::string_view bytes) {
    write_result(bytes, "");
}

void print_message(std::string_view message) {
    const std::string line = fmt::format("hotkern: {}{}", message, message.ends_with('\n') ? "" : "\n");
    const std::lock_guard lock(console_mutex);
    clear_status();
    std::fwrite(line.data(), 1, line.size(), stderr);
}

void show_status(std::string_view status) {
    const std::lock_guard lock(console_mutex);
    clear_status();
    if (status.empty())
        return;
    // Wrapping is turned off meanwhile: a wrapped line could not be replaced.
    std::fputs(fmt::format("\033[?7l{}\033[?7h", status).c_str(), stderr);
    status_is_shown = true;
}

} // namespace hotkern::cli
