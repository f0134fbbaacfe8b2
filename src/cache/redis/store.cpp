#include "cache/redis/store.hpp"

#include "cache/redis/client.hpp"
#include "support/clock.hpp"
#include "support/identity.hpp"
#include "support/log.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace hotkern::cache {

namespace {

using Effect = RedisClient::Effect;

constexpr std::string_view lease_milliseconds = "4000";
constexpr std::chrono::seconds renewal_interval{1};
// Redis drops the connection of a client that sends more, unless it is set up otherwise.
constexpr std::size_t largest_remote_entry = (std::size_t{512} << 20U) - 64;

std::string redis_key(const char *kind, const KeyId &id) {
    return fmt::format("hotkern:1:{}:{}", kind, id.combined().hex());
}

/// Runs a function at every interval, on a thread of its own, until it is destroyed.
class Heartbeat {
public:
    template <class Beat>
    explicit Heartbeat(Beat beat)
        : thread_([this, beat] {
              std::unique_lock guard(mutex_);
              while (!changed_.wait_for(guard, renewal_interval, [this] { return stopped_; }))
                  beat();
          }) {}

    ~Heartbeat() {
        {
            const std::lock_guard guard(mutex_);
            stopped_ = true;
        }
        changed_.notify_one();
        thread_.join();
    }

private:
    std::mutex mutex_;
    std::condition_variable changed_;
    bool stopped_ = false;
    std::thread thread_;
};

/// Expires within seconds of its holder's death or suspension.
class RedisLease : public Lease {
public:
    RedisLease(const RedisClient &client, const KeyId &id)
        : client_(client), key_(redis_key("lease", id)), wanted_key_(redis_key("wanted", id)) {}

    ~RedisLease() override {
        if (process_ != support::own_process_id()) {
            [[maybe_unused]] const Heartbeat *threadless = heartbeat_.release();
            return;
        }
        heartbeat_.reset();
        if (taken_ && is_mine())
            client_.call(Effect::writes, {"DEL", key_});
    }

    bool try_take() override {
        const auto reply = client_.call(Effect::writes, {"SET", key_, token_, "NX", "PX", lease_milliseconds});
        if (!reply)
            return true;
        if (reply->kind == RedisReply::Kind::nothing) {
            client_.call(Effect::writes, {"SET", wanted_key_, "1", "PX", "1000"});
            return false;
        }
        taken_ = true;
        try {
            heartbeat_ = std::make_unique<Heartbeat>([this] {
                if (is_mine())
                    client_.call(Effect::writes, {"PEXPIRE", key_, lease_milliseconds});
            });
        } catch (const std::system_error &) {
            // Without a thread the lease runs out early, and at worst another machine builds too.
        }
        return true;
    }

    bool is_awaited() override {
        if (taken_ && !awaited_ && support::steady_seconds() >= next_question_) {
            const auto reply = client_.call(Effect::reads, {"GET", wanted_key_});
            awaited_ = reply && reply->kind == RedisReply::Kind::text;
            next_question_ = support::steady_seconds() + 0.05;
        }
        return awaited_;
    }

private:
    /// Not atomic with what follows it. That can only cost a second build, and needs no scripting on the server.
    bool is_mine() const {
        const auto reply = client_.call(Effect::reads, {"GET", key_});
        return reply && reply->text == token_;
    }

    const RedisClient &client_;
    std::string key_;
    std::string wanted_key_;
    std::string token_ = support::unique_token();
    int process_ = support::own_process_id();
    bool taken_ = false;
    bool awaited_ = false;
    double next_question_ = 0;
    std::unique_ptr<Heartbeat> heartbeat_;
};

class RedisStore : public Store {
public:
    explicit RedisStore(const CacheSettings &settings)
        : client_(settings), secret_(settings.remote_secret),
          writable_(!settings.remote_read_only && settings.mode != CacheMode::read_only) {
        if (settings.remote_expiry_seconds > 0)
            expiry_ms_ = std::to_string(std::llround(std::clamp(settings.remote_expiry_seconds * 1e3, 1.0, 1e13)));
    }

    const char *kind() const override { return "remote"; }

    std::optional<std::string> get(const KeyId &id) override {
        const std::string key = redis_key("entry", id);
        std::optional<RedisReply> reply = client_.call(Effect::reads, {"GET", key});
        if (!reply || reply->kind != RedisReply::Kind::text)
            return std::nullopt;
        std::string value = std::move(reply->text);
        const std::size_t start = std::min(value.size(), value.starts_with('S') ? 1 + RedisModule::signature_size : 1);
        if (!secret_.empty() && !has_our_signature(value, start)) {
            support::warn_once("remote signature",
                               fmt::format("the entry {} on {} is not signed with HOTKERN_REMOTE_SECRET, and is "
                                           "not used. Give every writer the same secret",
                                           id.combined().hex(), client_.address().shown()));
            return std::nullopt;
        }
        if (writable_ && !expiry_ms_.empty())
            put_off_expiry(key);
        value.erase(0, start);
        return value;
    }

    void put(const KeyId &id, std::string_view entry) override {
        if (!writable_)
            return;
        if (entry.size() > largest_remote_entry)
            return support::warn_once("remote size", "an entry is past the remote store's limit of 512 MiB");
        if (!client_.may_write())
            return;
        const std::string key = redis_key("entry", id);
        const std::string value = (secret_.empty() ? "U" : "S" + redis_module().sign(secret_, entry)).append(entry);
        if (expiry_ms_.empty())
            client_.call(Effect::writes, {"SET", key, value});
        else
            put_with_expiry(key, value);
    }

    std::unique_ptr<Lease> lease(const KeyId &id) override {
        return writable_ ? std::make_unique<RedisLease>(client_, id) : nullptr;
    }

private:
    static bool is(const std::optional<RedisReply> &reply, RedisReply::Kind kind) {
        return reply && reply->kind == kind;
    }

    /// An entry with a later expiry, or with none, stays as it is.
    void put_off_expiry(const std::string &key) const {
        if (!is(client_.call(Effect::writes, {"PEXPIRE", key, expiry_ms_, "GT"}, "ERR"), RedisReply::Kind::refusal))
            return;
        // Redis before 7 has no GT.
        const auto left = client_.call(Effect::writes, {"PTTL", key}, "NOPERM");
        if (is(left, RedisReply::Kind::number) && left->number >= 0 && left->number < std::stoll(expiry_ms_))
            client_.call(Effect::writes, {"PEXPIRE", key, expiry_ms_});
    }

    /// An entry that is replaced, as by a fuller one, keeps a later expiry or none.
    void put_with_expiry(const std::string &key, const std::string &value) const {
        if (!is(client_.call(Effect::writes, {"SET", key, value, "NX", "PX", expiry_ms_}), RedisReply::Kind::nothing))
            return;
        // Redis before 6 has no KEEPTTL, and the entry may have gone meanwhile.
        if (is(client_.call(Effect::writes, {"SET", key, value, "XX", "KEEPTTL"}, "ERR"), RedisReply::Kind::text))
            put_off_expiry(key);
        else
            client_.call(Effect::writes, {"SET", key, value, "PX", expiry_ms_});
    }

    bool has_our_signature(std::string_view value, std::size_t start) const {
        return value.starts_with('S') &&
               redis_module().is_signed(secret_, value.substr(start), value.substr(1, start - 1));
    }

    RedisClient client_;
    std::string secret_;
    bool writable_;
    std::string expiry_ms_;
};

} // namespace

std::shared_ptr<Store> redis_store(const CacheSettings &settings) {
    return std::make_shared<RedisStore>(settings);
}

} // namespace hotkern::cache
