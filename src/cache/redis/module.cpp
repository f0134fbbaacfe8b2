#include "cache/redis/module.hpp"
#include "cache/entry.hpp"
#include "support/clock.hpp"
#include "support/socket.hpp"

#include <hotkern/export.hpp>

#include <algorithm>
#include <hiredis/hiredis.h>
#include <sodium.h>
#include <sys/time.h>

namespace hotkern::cache {

namespace {

using Kind = RedisReply::Kind;

constexpr double slowest_bytes_per_second = 1e6;

class HiredisConnection : public RedisConnection {
public:
    HiredisConnection(const std::string &host, int port, double timeout) : timeout_(timeout) {
        const auto microseconds = static_cast<long>(std::clamp(timeout, 1e-3, 1e6) * 1e6);
        context_.reset(redisConnectWithTimeout(host.c_str(), port, {microseconds / 1000000, microseconds % 1000000}));
        if (context_ && context_->err == 0)
            support::close_on_exec(context_->fd);
    }

    RedisReply call(const std::vector<std::string_view> &command) override {
        if (!context_ || context_->err != 0)
            return lost();
        std::vector<const char *> words;
        std::vector<std::size_t> sizes;
        for (const std::string_view word : command) {
            words.push_back(word.data());
            sizes.push_back(word.size());
        }
        char *formatted = nullptr;
        const auto size =
            redisFormatCommandArgv(&formatted, static_cast<int>(words.size()), words.data(), sizes.data());
        const std::unique_ptr<char, void (*)(char *)> owner(formatted, redisFreeCommand);
        if (size < 0)
            return {Kind::lost, "out of memory"};
        return exchange({formatted, static_cast<std::size_t>(size)});
    }

private:
    // hiredis's own writing raises SIGPIPE, and its time-out starts anew with every byte.
    RedisReply exchange(std::string_view request) {
        const double start = support::steady_seconds();
        std::size_t sent = 0;
        const auto seconds_left = [&] {
            const auto moved = static_cast<double>(sent + context_->reader->len);
            return std::min(timeout_, start + timeout_ + moved / slowest_bytes_per_second - support::steady_seconds());
        };
        while (sent < request.size()) {
            const std::optional<std::size_t> count =
                support::send_some(context_->fd, request.substr(sent), seconds_left());
            if (!count)
                return {Kind::lost, "the connection was closed"};
            if (*count == 0)
                return {Kind::timed_out};
            sent += *count;
        }
        void *reply = nullptr;
        while (reply == nullptr) {
            // With no time left, what has arrived is still read: this process may have been the one that stalled.
            if (!support::wait_to_read(context_->fd, seconds_left()))
                return {Kind::timed_out};
            if (redisBufferRead(context_.get()) != REDIS_OK ||
                redisGetReplyFromReader(context_.get(), &reply) != REDIS_OK)
                return lost();
            if (context_->reader->len > max_entry_size + 1024)
                return {Kind::lost, "its answer is past the limit of 1 GiB"};
        }
        const std::unique_ptr<void, void (*)(void *)> owner(reply, freeReplyObject);
        return converted(*static_cast<redisReply *>(reply));
    }

    static RedisReply converted(const redisReply &reply) {
        switch (reply.type) {
        case REDIS_REPLY_STRING:
        case REDIS_REPLY_STATUS:
            return {Kind::text, std::string(reply.str, reply.len)};
        case REDIS_REPLY_ERROR:
            return {Kind::refusal, std::string(reply.str, reply.len)};
        case REDIS_REPLY_INTEGER:
            return {Kind::number, {}, reply.integer};
        default:
            return {};
        }
    }

    RedisReply lost() const { return {Kind::lost, context_ ? context_->errstr : "out of memory"}; }

    double timeout_;
    std::unique_ptr<redisContext, void (*)(redisContext *)> context_{nullptr, redisFree};
};

class HiredisModule final : public RedisModule {
public:
    std::unique_ptr<RedisConnection> connect(const std::string &host, int port, double timeout) const override {
        return std::make_unique<HiredisConnection>(host, port, timeout);
    }

    std::string sign(std::string_view secret, std::string_view message) const override {
        static_assert(signature_size == crypto_auth_hmacsha256_BYTES);
        std::string signature(signature_size, '\0');
        crypto_auth_hmacsha256_state state;
        crypto_auth_hmacsha256_init(&state, reinterpret_cast<const unsigned char *>(secret.data()), secret.size());
        crypto_auth_hmacsha256_update(&state, reinterpret_cast<const unsigned char *>(message.data()), message.size());
        crypto_auth_hmacsha256_final(&state, reinterpret_cast<unsigned char *>(signature.data()));
        return signature;
    }

    bool is_signed(std::string_view secret, std::string_view message, std::string_view signature) const override {
        return signature.size() == signature_size &&
               sodium_memcmp(sign(secret, message).data(), signature.data(), signature_size) == 0;
    }
};

} // namespace

extern "C" HOTKERN_API const RedisModule *hotkern_redis_module_1() {
    static constexpr HiredisModule module;
    return sodium_init() >= 0 ? &module : nullptr;
}

} // namespace hotkern::cache
