#include "support/socket.hpp"

#include "support/clock.hpp"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

namespace hotkern::support {

namespace {

bool wait_for_socket(int socket, short events, double seconds) {
    const double deadline = steady_seconds() + seconds;
    pollfd watched{socket, events, 0};
    const auto milliseconds_left = [&] {
        return static_cast<int>(std::ceil(std::clamp(deadline - steady_seconds(), 0.0, 1e6) * 1e3));
    };
    int ready = 0;
    do
        ready = ::poll(&watched, 1, milliseconds_left());
    while (ready < 0 && errno == EINTR);
    return ready > 0;
}

} // namespace

void close_on_exec(int descriptor) {
    ::fcntl(descriptor, F_SETFD, FD_CLOEXEC);
}

bool wait_to_read(int socket, double seconds) {
    return wait_for_socket(socket, POLLIN, seconds);
}

std::optional<std::size_t> send_some(int socket, std::string_view bytes, double seconds) {
    if (!wait_for_socket(socket, POLLOUT, seconds))
        return 0;
    const ssize_t count = ::send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    return count >= 0 ? std::optional<std::size_t>(count) : std::nullopt;
}

} // namespace hotkern::support
