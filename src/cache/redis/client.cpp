#include "cache/redis/client.hpp"

#include "support/background.hpp"
#include "support/clock.hpp"
#include "support/file.hpp"
#include "support/library.hpp"
#include "support/log.hpp"
#include "support/per_process.hpp"
#include "support/system/private_files.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <future>
#include <map>
#include <mutex>

namespace hotkern::cache {

namespace {

using ReplyKind = RedisReply::Kind;

constexpr double rest_seconds = 300;

[[noreturn]] void throw_bad_address(const char *what) {
    throw Error(fmt::format("HOTKERN_REMOTE {}; it takes redis://[[user]:password@]host[:port][/db]", what));
}

int parse_address_number(std::string_view digits, int base, int least, int most, const char *otherwise) {
    int number = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number, base);
    if (error != std::errc() || end != digits.data() + digits.size() || number < least || number > most)
        throw_bad_address(otherwise);
    return number;
}

std::string percent_decoded(std::string_view text) {
    std::string plain;
    for (std::size_t at = 0; at < text.size(); ++at) {
        if (text[at] != '%') {
            plain += text[at];
            continue;
        }
        const std::string_view digits = at + 2 < text.size() ? text.substr(at + 1, 2) : "";
        plain += static_cast<char>(parse_address_number(digits, 16, 0, 255, "has a % without two hex digits"));
        at += 2;
    }
    return plain;
}

/// The process's state for one server.
struct RedisSession {
    std::mutex mutex;
    std::unique_ptr<RedisConnection> connection;
    double no_calls_until = 0;
    double no_writes_until = 0;
    double slow_seconds = 0; ///< Spent on slow answers in a row.
};

struct RedisSessions {
    std::mutex mutex;
    std::map<RedisAddress, RedisSession> by_address;
};

RedisSession &session_for(const RedisAddress &address) {
    auto &sessions = support::per_process<RedisSessions>();
    const std::lock_guard guard(sessions.mutex);
    return sessions.by_address[address];
}

bool is_failure(const RedisReply &reply) {
    return reply.kind == ReplyKind::refusal || reply.kind == ReplyKind::timed_out || reply.kind == ReplyKind::lost;
}

/// A server may quote the command that it refuses, password and all, so only known answers are passed on.
std::string why_login_failed(const std::string &refusal) {
    for (const std::string_view harmless : {"ERR max number of clients", "DENIED", "LOADING", "BUSY"})
        if (refusal.starts_with(harmless))
            return refusal;
    return "it refused the user or the password";
}

RedisReply log_in(RedisConnection &connection, const RedisAddress &address) {
    RedisReply reply;
    if (!address.user.empty())
        reply = connection.call({"AUTH", address.user, address.password});
    else if (!address.password.empty())
        reply = connection.call({"AUTH", address.password});
    if (reply.kind == ReplyKind::refusal)
        return {ReplyKind::lost, why_login_failed(reply.text)};
    if (!is_failure(reply) && address.database != 0)
        reply = connection.call({"SELECT", std::to_string(address.database)});
    if (reply.kind == ReplyKind::refusal)
        reply.kind = ReplyKind::lost;
    return reply;
}

/// Null past the time-out. A name's look-up has no time-out of its own, so it is left to a thread that can be
/// abandoned.
std::unique_ptr<RedisConnection> connect_in_time(const RedisAddress &address, double timeout) {
    const auto connect = [&module = redis_module(), address, timeout] {
        return module.connect(address.host, address.port, timeout);
    };
    if (address.host.find_first_not_of("0123456789.") == std::string::npos || support::contains(address.host, ":"))
        return connect();
    const auto task = std::make_shared<std::packaged_task<std::unique_ptr<RedisConnection>()>>(connect);
    std::future<std::unique_ptr<RedisConnection>> connection = task->get_future();
    if (!support::start_background_thread([task] { (*task)(); }))
        return connect();
    const std::chrono::duration<double> limit(std::clamp(timeout, 1e-3, 1e6));
    return connection.wait_for(limit) == std::future_status::ready ? connection.get() : nullptr;
}

RedisReply call_connected(RedisSession &session, const RedisAddress &address, double timeout,
                          const std::vector<std::string_view> &command) {
    // Servers close idle connections, so losing an old one is not yet a failure.
    if (session.connection)
        if (RedisReply reply = session.connection->call(command); reply.kind != ReplyKind::lost)
            return reply;
    try {
        session.connection = connect_in_time(address, timeout);
    } catch (const Error &error) {
        return {ReplyKind::lost, error.what()};
    }
    if (!session.connection)
        return {ReplyKind::timed_out};
    const RedisReply reply = log_in(*session.connection, address);
    return is_failure(reply) ? reply : session.connection->call(command);
}

/// A server that answers just within the time-out, again and again, costs more than one that is dead.
bool has_been_slow(RedisSession &session, double seconds, std::size_t bytes, double timeout) {
    const double excess = seconds - static_cast<double>(bytes) / 1e6;
    session.slow_seconds = excess > timeout / 4 ? session.slow_seconds + std::min(excess, timeout / 2) : 0;
    return session.slow_seconds > timeout;
}

} // namespace

std::string RedisAddress::shown() const {
    return fmt::format("{}:{}/{}", support::contains(host, ":") ? "[" + host + "]" : host, port, database);
}

RedisAddress parse_redis_address(std::string_view text, const std::string &password) {
    text = support::trim(text);
    if (text.starts_with("rediss://") || text.starts_with("valkeys://"))
        throw_bad_address("asks for TLS, which hotkern does not speak");
    if (!text.starts_with("redis://") && !text.starts_with("valkey://"))
        throw_bad_address("does not begin with redis://");
    text.remove_prefix(text.find("//") + 2);

    RedisAddress address;
    if (const std::size_t at = text.rfind('@'); at != std::string_view::npos) {
        const std::string_view login = text.substr(0, at);
        const std::size_t colon = login.find(':');
        if (colon != std::string_view::npos) {
            address.user = percent_decoded(login.substr(0, colon));
            address.password = percent_decoded(login.substr(colon + 1));
        } else
            (password.empty() ? address.password : address.user) = percent_decoded(login);
        text.remove_prefix(at + 1);
    }
    if (const std::size_t slash = text.find('/'); slash != std::string_view::npos) {
        if (slash + 1 < text.size())
            address.database = parse_address_number(text.substr(slash + 1), 10, 0, 1 << 30, "has a bad database");
        text = text.substr(0, slash);
    }
    if (const std::size_t colon = text.rfind(':'); colon != std::string_view::npos && !text.ends_with(']')) {
        address.port = parse_address_number(text.substr(colon + 1), 10, 1, 65535, "has a bad port");
        text = text.substr(0, colon);
    }
    if (text.starts_with('[') && text.ends_with(']'))
        text = text.substr(1, text.size() - 2);
    if (text.empty() || text.find_first_of("?# []") != std::string_view::npos)
        throw_bad_address("has no valid host");
    address.host = text;
    if (address.password.empty())
        address.password = password;
    return address;
}

const RedisModule &redis_module() {
    static const RedisModule *const module = [] {
        const std::string path = support::private_file("redis.so");
        if (!support::file_status(path))
            throw Error(fmt::format("{} is missing; it is built where hiredis and libsodium are installed", path));
        const auto entry =
            reinterpret_cast<const RedisModule *(*)()>(support::Library(path).symbol(redis_module_symbol));
        const RedisModule *loaded = entry != nullptr ? entry() : nullptr;
        if (loaded == nullptr)
            throw Error(fmt::format("{} is not this version of hotkern's module", path));
        return loaded;
    }();
    return *module;
}

RedisClient::RedisClient(const CacheSettings &settings)
    : address_(parse_redis_address(settings.remote, settings.remote_password)),
      timeout_(settings.remote_timeout_seconds) {}

bool RedisClient::may_write() const {
    RedisSession &session = session_for(address_);
    const std::lock_guard guard(session.mutex);
    return support::steady_seconds() >= std::max(session.no_calls_until, session.no_writes_until);
}

std::optional<RedisReply> RedisClient::call(Effect effect, const std::vector<std::string_view> &command,
                                            std::string_view expected_refusal) const {
    RedisSession &session = session_for(address_);
    std::unique_lock guard(session.mutex);
    const double start = support::steady_seconds();
    if (start < session.no_calls_until || (effect == Effect::writes && start < session.no_writes_until))
        return std::nullopt;
    RedisReply reply = call_connected(session, address_, timeout_, command);
    const double end = support::steady_seconds();

    std::size_t bytes = reply.text.size();
    for (const std::string_view word : command)
        bytes += word.size();
    if (!is_failure(reply) && !has_been_slow(session, end - start, bytes, timeout_))
        return reply;
    const bool is_refusal = reply.kind == ReplyKind::refusal;
    if (is_refusal && !expected_refusal.empty() && reply.text.starts_with(expected_refusal))
        return reply;
    // Someone else's value under one of our names spoils that name alone, and the next store replaces it.
    if (is_refusal && reply.text.starts_with("WRONGTYPE"))
        return RedisReply{};

    // A server holds up writes during a failover or CLIENT PAUSE WRITE, and goes on answering reads.
    const bool still_readable = effect == Effect::writes && (is_refusal || reply.kind == ReplyKind::timed_out);
    (still_readable ? session.no_writes_until : session.no_calls_until) = end + rest_seconds;
    session.slow_seconds = 0;
    if (!still_readable || !is_refusal)
        session.connection.reset();
    guard.unlock();

    const std::string cause = is_refusal || reply.kind == ReplyKind::lost
                                  ? reply.text.substr(0, 200)
                                  : fmt::format("it is too slow for HOTKERN_REMOTE_TIMEOUT, {:g} s", timeout_);
    const char *outcome = !still_readable ? "Builds go on without it"
                          : reply.text.starts_with("OOM")
                              ? "It is full, and is only read. Give it the policy allkeys-lru or more memory"
                              : "It is only read; set HOTKERN_REMOTE_READ_ONLY=1 if that is meant";
    support::warn_once(fmt::format("remote {} {}", address_.shown(), still_readable),
                       fmt::format("cannot {} the remote store {} (HOTKERN_REMOTE): {}. {}",
                                   still_readable ? "write to" : "use", address_.shown(),
                                   cause.substr(0, cause.find_last_not_of('.') + 1), outcome));
    return std::nullopt;
}

} // namespace hotkern::cache
