#pragma once

#include <hotkern/error.hpp>
#include <hotkern/log.hpp>

#include <gmock/gmock.h>

#include <functional>
#include <mutex>
#include <string>
#include <vector>

namespace hotkern::test {

/// The message of the `Expected` that `action` throws. The test fails if it throws nothing or something else.
template <class Expected = ArgumentError>
std::string refusal(const std::function<void()> &action) {
    try {
        action();
        ADD_FAILURE() << "nothing was thrown";
    } catch (const Expected &error) {
        return error.what();
    } catch (const std::exception &error) {
        ADD_FAILURE() << "an exception of another class was thrown: " << error.what();
    }
    return {};
}

/// Matches a text that holds each of the words and numbers.
template <class... Parts>
testing::Matcher<const std::string &> mentions(const Parts &...parts) {
    const auto holds = [](const auto &part) -> testing::Matcher<const std::string &> {
        if constexpr (std::is_integral_v<std::remove_reference_t<decltype(part)>>)
            return testing::ContainsRegex("(^|[^0-9])" + std::to_string(part) + "($|[^0-9])");
        else
            return testing::HasSubstr(std::string(part));
    };
    return testing::AllOfArray({holds(parts)...});
}

/// Collects what hotkern logs while it lives.
class CapturedLog {
public:
    explicit CapturedLog(LogLevel level = LogLevel::warn) {
        earlier_ = set_log_function([this](LogLevel, std::string_view message) {
            const std::lock_guard guard(mutex_);
            lines_.emplace_back(message);
        });
        set_log_level(level);
    }

    ~CapturedLog() {
        set_log_level(LogLevel::warn);
        set_log_function(earlier_);
    }

    std::vector<std::string> lines() const {
        const std::lock_guard guard(mutex_);
        return lines_;
    }

private:
    mutable std::mutex mutex_;
    std::vector<std::string> lines_;
    LogFunction earlier_;
};

} // namespace hotkern::test
