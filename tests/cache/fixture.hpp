#pragma once

#include "cache/programs/expected.hpp"
#include "common/process.hpp"

#include <hotkern/cache.hpp>
#include <hotkern/cache_folder.hpp>
#include <hotkern/log.hpp>

#include <gmock/gmock.h>

#include <chrono>
#include <list>
#include <mutex>
#include <thread>

namespace hotkern::test {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

inline std::size_t occurrences(std::string_view text, std::string_view part) {
    std::size_t count = 0;
    for (std::size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1))
        ++count;
    return count;
}

template <class Condition>
bool eventually(Condition condition) {
    for (int round = 0; round < 6000 && !condition(); ++round)
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
    return condition();
}

template <class Action>
std::string error_of(Action action) {
    try {
        action();
    } catch (const Error &error) {
        return error.what();
    }
    return "no error";
}

/// A cache folder of the test's own, for this process and for the `cache_client` processes that it starts.
class CacheFixture : public testing::Test {
protected:
    using Words = std::vector<std::string>;

    CacheFixture() {
        settings.folder = folder;
        restart();
        log_before_ = set_log_function([this](LogLevel, std::string_view message) {
            const std::lock_guard guard(log_mutex_);
            logged.emplace_back(message);
        });
    }

    ~CacheFixture() override { set_log_function(log_before_); }

    /// Applies `settings`, and forgets what is in memory as a new process would.
    void restart() {
        settings.wait_seconds += 1e-6;
        set_cache_settings(settings);
    }

    static CachedBytes get(const std::string &name, std::size_t size = 1000, const GetOrBuildOptions &options = {}) {
        CachedBytes result = get_or_build(
            CacheKey("thing").add("name", name), [&] { return expected_bytes(name, size); }, options);
        EXPECT_TRUE(result.bytes == expected_bytes(name, size)) << "wrong bytes for " << name;
        return result;
    }

    static bool hits(const std::string &name, std::size_t size = 1000) {
        return get(name, size).cache == CacheResult::hit;
    }

    Process &start(Words words, Variables variables = {}) {
        words.insert(words.begin(), sibling_program("cache_client"));
        return start_program(words, std::move(variables));
    }

    /// It gets none of the cache settings that the test itself was started with.
    Process &start_program(const Words &words, Variables variables) {
        variables.emplace("HOTKERN_CACHE_DIR", folder);
        for (char **entry = environ; *entry != nullptr; ++entry)
            if (const std::string text = *entry; text.starts_with("HOTKERN_") && !text.starts_with("HOTKERN_NVRTC="))
                variables.emplace(text.substr(0, text.find('=')), std::nullopt);
        return processes_.emplace_back(words, variables);
    }

    /// Its build goes on until `release`.
    Process &start_building(Words words, const Variables &variables = {}) {
        words.push_back("--hold=" + scratch.path("released"));
        Process &process = start(words, variables);
        EXPECT_TRUE(eventually([&] { return process.out() == "building\n"; }));
        return process;
    }

    void release() const { scratch.write("released", ""); }

    static Finished finish(Process &process) {
        Finished finished = process.wait();
        EXPECT_EQ(finished.status, 0) << finished.err;
        return finished;
    }

    Finished client(const Words &words, const Variables &variables = {}) { return finish(start(words, variables)); }

    Words files_ending(std::string_view ending) const {
        Words files = files_under(folder);
        std::erase_if(files, [&](const std::string &file) { return !file.ends_with(ending); });
        return files;
    }

    std::string entry_path(const std::string &key) const { return folder + "/v1/" + key[0] + "/" + key + ".entry"; }

    Scratch scratch;
    std::string folder = scratch.path("cache");
    CacheSettings settings;
    Words logged;

private:
    std::list<Process> processes_;
    std::mutex log_mutex_;
    LogFunction log_before_;
};

} // namespace hotkern::test
