#pragma once

#include "cache/redis/module.hpp"

#include <hotkern/cache_settings.hpp>

#include <compare>
#include <optional>

namespace hotkern::cache {

struct RedisAddress {
    std::string host;
    int port = 6379;
    int database = 0;
    std::string user;
    std::string password;

    auto operator<=>(const RedisAddress &) const = default; // NOLINT(modernize-use-nullptr)

    /// Without user and password.
    std::string shown() const;
};

/// `password` serves where the text has none. A lone word before the @ is then the user; otherwise it is the password,
/// as for redis-cli. Throws Error, which does not quote the text: it may hold a password.
RedisAddress parse_redis_address(std::string_view text, const std::string &password = {});

/// Talks to one server. The process has one connection to it, made at first use. After a failure it warns and leaves
/// the server alone for some minutes. Safe to share among threads, and to use after a fork.
class RedisClient {
public:
    explicit RedisClient(const CacheSettings &settings);

    enum class Effect { reads, writes };

    /// Empty if the server cannot be reached or refuses. A server that refuses or holds up writes is still read from.
    /// A refusal that starts with `expected_refusal` is no failure, and is returned.
    std::optional<RedisReply> call(Effect effect, const std::vector<std::string_view> &command,
                                   std::string_view expected_refusal = {}) const;

    /// False while the server is left alone after a failure.
    bool may_write() const;

    const RedisAddress &address() const { return address_; }

private:
    RedisAddress address_;
    double timeout_;
};

/// Loads it from beside the library, once. Throws Error.
const RedisModule &redis_module();

} // namespace hotkern::cache
