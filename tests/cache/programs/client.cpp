// Asks the cache, set up by the environment, for each NAME, and prints how it went: "hit", or "miss: <reason>".
// A build prints "building" first. Exits with 3 on wrong bytes and with 1 on an error.
//
//   cache_client [--OPTION=VALUE]... NAME...
//
//   --user=ID        become that user, and the group --group=ID
//   --hold=FILE      a build goes on until FILE exists
//   --build-ms=N     a build takes that long
//   --child=fork     a build forks a child that lives until --child-until=FILE exists; or --child=spawn
//   --size=N         of each result
//   --bundle=FILE    save what was used
//   --counters=1     print the counters at the end

#include "expected.hpp"

#include <hotkern/bundle.hpp>
#include <hotkern/cache.hpp>

#include <cstdio>
#include <cstdlib>
#include <grp.h>
#include <map>
#include <spawn.h>
#include <unistd.h>

namespace {

namespace hk = hotkern;

std::map<std::string, std::string> flags;

int number(const char *flag, int otherwise = 0) {
    return flags.contains(flag) ? std::stoi(flags[flag]) : otherwise;
}

void say(const std::string &line) {
    std::puts(line.c_str());
    std::fflush(stdout);
}

void wait_for_file(const std::string &path) {
    for (int round = 0; round < 6000 && ::access(path.c_str(), F_OK) != 0; ++round)
        ::usleep(5000);
}

void start_child() {
    if (flags["child"] == "fork" && ::fork() == 0) {
        wait_for_file(flags["child-until"]);
        ::_exit(0);
    }
    if (flags["child"] == "spawn") {
        std::string hold = "--only-hold=" + flags["child-until"];
        char *const words[] = {hold.data(), hold.data(), nullptr};
        if (pid_t child = 0; ::posix_spawn(&child, "/proc/self/exe", nullptr, nullptr, words, environ) != 0)
            throw hk::Error("cannot spawn");
    }
}

bool ask_for(const std::string &name) {
    const std::string expected = hk::test::expected_bytes(name, number("size", 1000));
    const hk::CachedBytes result = hk::get_or_build(hk::CacheKey("thing").add("name", name), [&] {
        start_child();
        say("building");
        if (flags.contains("hold"))
            wait_for_file(flags["hold"]);
        ::usleep(number("build-ms") * 1000);
        return std::string(expected);
    });
    say(result.cache == hk::CacheResult::hit    ? "hit"
        : result.cache == hk::CacheResult::miss ? "miss: " + result.reason
                                                : "bypass: " + result.reason);
    return result.bytes == expected;
}

void print_counters() {
    const hk::CacheCounters counters = hk::cache_counters();
    say("disk=" + std::to_string(counters.disk_hits) + " bundle=" + std::to_string(counters.bundle_hits) +
        " remote=" + std::to_string(counters.remote_hits) + " waits=" + std::to_string(counters.waits));
}

} // namespace

int main(int count, char **words) try {
    std::vector<std::string> names;
    for (const std::string &word : std::vector<std::string>(words + 1, words + count)) {
        if (const std::size_t equals = word.find('='); word.starts_with("--"))
            flags[word.substr(2, equals - 2)] = word.substr(equals + 1);
        else
            names.push_back(word);
    }
    if (flags.contains("only-hold"))
        wait_for_file(flags["only-hold"]);
    if (flags.contains("user") && (::setgroups(0, nullptr) != 0 || ::setgid(number("group", number("user"))) != 0 ||
                                   ::setuid(number("user")) != 0))
        throw hk::Error("cannot change the user");
    for (const std::string &name : names)
        if (!ask_for(name))
            return 3;
    if (flags.contains("bundle"))
        hk::Bundle::of_this_run().save(flags["bundle"]);
    if (flags.contains("counters"))
        print_counters();
    // A leak checker cannot inspect a process that has changed its user.
    if (flags.contains("user"))
        std::_Exit(0);
    return 0;
} catch (const hk::Error &error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
}
