#include "support/identity.hpp"

#include "support/clock.hpp"
#include "support/file.hpp"
#include "support/serial.hpp"

#include <atomic>
#include <sys/random.h>
#include <unistd.h>

namespace hotkern::support {

std::uint32_t user_id() {
    return ::geteuid();
}

std::uint32_t group_id() {
    return ::getegid();
}

int own_process_id() {
    return ::getpid();
}

bool process_is_stopped(int id) {
    try {
        const std::optional<File> file = File::open("/proc/" + std::to_string(id) + "/stat");
        // "pid (name) state ...", where the name may hold anything.
        const std::string line = file ? file->read(0, 128) : "";
        const std::size_t state = line.rfind(") ");
        return state != std::string::npos && (line[state + 2] == 'T' || line[state + 2] == 't');
    } catch (const FileError &) {
        return false;
    }
}

std::string unique_token() {
    static std::atomic<std::uint64_t> calls{0};
    std::uint64_t noise = 0;
    // The other parts stand in where a sandbox refuses the call.
    [[maybe_unused]] const auto count = ::getrandom(&noise, sizeof noise, GRND_NONBLOCK);
    Writer parts;
    parts.fixed(noise).fixed(wall_clock_ns()).fixed(::getpid()).fixed(calls++);
    return hash(parts.bytes()).hex().substr(0, 16);
}

} // namespace hotkern::support
