#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

// What the core asks of the module that holds hiredis and libsodium. Both come from one build.

namespace hotkern::cache {

struct RedisReply {
    enum class Kind {
        nothing,
        text,
        number,
        refusal,   ///< The server's error is in `text`.
        timed_out, ///< The connection is of no further use,
        lost,      ///< nor is it after this one, whose cause is in `text`.
    };
    Kind kind = Kind::nothing;
    std::string text{};
    long long number = 0;
};

/// For one thread at a time.
class RedisConnection {
public:
    virtual ~RedisConnection() = default;

    /// Takes at most the time-out, plus a second for each megabyte that is moved. A failure to connect shows here.
    virtual RedisReply call(const std::vector<std::string_view> &command) = 0;
};

class RedisModule {
public:
    static constexpr std::size_t signature_size = 32;

    virtual std::unique_ptr<RedisConnection> connect(const std::string &host, int port, double timeout) const = 0;

    /// HMAC-SHA-256
    virtual std::string sign(std::string_view secret, std::string_view message) const = 0;
    virtual bool is_signed(std::string_view secret, std::string_view message, std::string_view signature) const = 0;

protected:
    ~RedisModule() = default;
};

/// The module's one symbol, a `const RedisModule *()`. Its number changes whenever this header does.
constexpr const char *redis_module_symbol = "hotkern_redis_module_1";

} // namespace hotkern::cache
