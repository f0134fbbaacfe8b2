#include "cache/fixture.hpp"

#include <csignal>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>

namespace hotkern::test {
namespace {

/// Listens on a free port of the loopback interface.
struct Listener {
    Listener() {
        sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
        socklen_t size = sizeof address;
        auto *const generic = reinterpret_cast<sockaddr *>(&address);
        EXPECT_EQ(::bind(socket, generic, size) + ::listen(socket, 8) + ::getsockname(socket, generic, &size), 0);
        port = std::to_string(ntohs(address.sin_port));
    }
    ~Listener() { ::close(socket); }

    int socket = ::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    std::string port;
};

class Redis : public CacheFixture {
protected:
    void SetUp() override {
        if (run({"sh", "-c", "command -v redis-server && command -v redis-cli"}).status != 0)
            GTEST_SKIP() << "redis-server is not installed";
        if (!HOTKERN_HAS_REDIS)
            GTEST_SKIP() << "built without hiredis and libsodium";
        server.emplace(Words{"redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""}, Variables{},
                       scratch.root());
        ASSERT_TRUE(eventually([&] { return occurrences(server->out(), "Ready to accept") > 0; })) << server->out();
    }

    std::string redis(Words words) const {
        words.insert(words.begin(), {"redis-cli", "-h", "127.0.0.1", "-p", port});
        return run(words).out;
    }

    /// A machine has a folder of its own.
    Variables machine(Variables variables = {}) {
        variables.emplace("HOTKERN_CACHE_DIR", scratch.path("machine " + std::to_string(++machines)));
        variables.emplace("HOTKERN_REMOTE", "redis://127.0.0.1:" + port);
        variables.emplace("HOTKERN_REMOTE_TIMEOUT", "20s");
        return variables;
    }

    std::string only_entry() const {
        const std::string names = redis({"KEYS", "hotkern:1:entry:*"});
        EXPECT_EQ(occurrences(names, "hotkern"), 1);
        return names.substr(0, names.find('\n'));
    }

    void expect_builds_and_one_warning(const Variables &variables, const char *naming) {
        const Finished finished = client({"a", "b", "c", "d"}, machine(variables));
        EXPECT_EQ(occurrences(finished.out, "miss"), 4);
        EXPECT_EQ(occurrences(finished.err, "\n"), 1) << finished.err;
        EXPECT_THAT(finished.err, HasSubstr(naming));
        EXPECT_THAT(finished.err, Not(HasSubstr("hunter")));
    }

    std::string port = Listener().port;
    std::optional<Process> server;
    int machines = 0;
};

TEST_F(Redis, ARemoteHitIsCopiedDown) {
    EXPECT_EQ(client({"a", "--size=3000000"}, machine()).err, "");
    const Variables second = machine();
    EXPECT_THAT(client({"a", "--size=3000000", "--counters=1"}, second).out, HasSubstr("disk=0 bundle=0 remote=1"));
    server.reset();
    const Finished again = client({"a", "--size=3000000", "--counters=1"}, second);
    EXPECT_THAT(again.out, HasSubstr("disk=1"));
    EXPECT_EQ(again.err, "");
}

TEST_F(Redis, EightMachinesShareOneBuildThatOutlastsALease) {
    start_building({"a"}, machine());
    std::vector<Process *> others(7);
    for (Process *&other : others)
        other = &start({"a"}, machine());
    std::this_thread::sleep_for(std::chrono::milliseconds(4500));
    release();
    for (Process *other : others)
        EXPECT_EQ(finish(*other).out, "hit\n");
    EXPECT_TRUE(eventually([&] { return redis({"KEYS", "hotkern:1:lease:*"}) == "\n"; }));
}

TEST_F(Redis, TheLeaseOfAKilledMachineRunsOut) {
    start_building({"a"}, machine()).signal(SIGKILL);
    const Finished finished = client({"a"}, machine({{"HOTKERN_CACHE_WAIT", "9s"}}));
    EXPECT_THAT(finished.out, HasSubstr("miss"));
    EXPECT_EQ(finished.err, "");
}

TEST_F(Redis, AServerKilledDuringABuildFailsNobody) {
    Process &holder = start_building({"a", "b", "--size=1000000"}, machine());
    Process &waiter = start({"a", "--size=1000000"}, machine());
    ASSERT_TRUE(eventually([&] { return redis({"KEYS", "hotkern:1:wanted:*"}) != "\n"; }));
    server.reset();
    EXPECT_THAT(finish(waiter).out, HasSubstr("miss"));
    release();
    EXPECT_EQ(occurrences(finish(holder).err, "warning"), 1);
}

TEST_F(Redis, AConnectionThatTheServerClosedIsMadeAgain) {
    Process &holder = start_building({"a"}, machine());
    EXPECT_EQ(redis({"CLIENT", "KILL", "TYPE", "normal"}), "1\n");
    release();
    EXPECT_EQ(finish(holder).err, "");
    only_entry();
}

TEST_F(Redis, AServerThatHangsIsAskedOnce) {
    server->signal(SIGSTOP);
    expect_builds_and_one_warning({{"HOTKERN_REMOTE_TIMEOUT", "100ms"}}, "HOTKERN_REMOTE_TIMEOUT");
    server->signal(SIGCONT);
    EXPECT_THAT(redis({"INFO", "stats"}), HasSubstr("total_connections_received:2\r")); // the second asks this
}

TEST_F(Redis, AHostsNameIsLookedUpWithinTheTimeOut) {
    const std::string address = "redis://localhost:" + port;
    EXPECT_EQ(client({"a"}, machine({{"HOTKERN_REMOTE", address}})).err, "");
    only_entry();
    expect_builds_and_one_warning(
        {{"HOTKERN_REMOTE", address}, {"HOTKERN_REMOTE_TIMEOUT", "100ms"}, {"CACHE_FAULT", "slow-names"}},
        "HOTKERN_REMOTE_TIMEOUT");
}

TEST_F(Redis, AServerThatAnswersJustInTimeIsGivenUp) {
    const Listener slow;
    int requests = 0;
    std::thread serving([&] {
        if (pollfd caller{slow.socket, POLLIN, 0}; ::poll(&caller, 1, 30000) != 1)
            return;
        const int connection = ::accept4(slow.socket, nullptr, nullptr, SOCK_CLOEXEC);
        for (char request[4096]; ::read(connection, request, sizeof request) > 0; ++requests) {
            std::this_thread::sleep_for(std::chrono::milliseconds(150));
            ::send(connection, "$-1\r\n", 5, MSG_NOSIGNAL);
        }
        ::close(connection);
    });
    expect_builds_and_one_warning(
        {{"HOTKERN_REMOTE", "redis://127.0.0.1:" + slow.port}, {"HOTKERN_REMOTE_TIMEOUT", "200ms"}}, "too slow");
    serving.join();
    EXPECT_LE(requests, 3);
}

TEST_F(Redis, NoServerOrABadAddressCostsOneWarning) {
    server.reset();
    expect_builds_and_one_warning({{"HOTKERN_REMOTE", "redis://:hunter2@127.0.0.1:" + port}}, "refused");
    expect_builds_and_one_warning({{"HOTKERN_REMOTE", "redis://:hunter2@127.0.0.1:port"}}, "bad port");
}

TEST_F(Redis, PasswordsAndDatabases) {
    redis({"CONFIG", "SET", "requirepass", "hunter@2"});
    expect_builds_and_one_warning({}, "NOAUTH");
    expect_builds_and_one_warning({{"HOTKERN_REMOTE_PASSWORD", "hunter3"}}, "password");
    client({"a"}, machine({{"HOTKERN_REMOTE", "redis://:hunter%402@127.0.0.1:" + port + "/3"}}));
    Variables variables{{"HOTKERN_REMOTE_PASSWORD", "hunter@2"}};
    variables["HOTKERN_REMOTE"] = "redis://127.0.0.1:" + port + "/3";
    EXPECT_EQ(client({"a"}, machine(variables)).out, "hit\n");
    variables["HOTKERN_REMOTE"] = "redis://127.0.0.1:" + port + "/4";
    EXPECT_THAT(client({"a"}, machine(variables)).out, HasSubstr("miss"));
}

TEST_F(Redis, AReaderWritesNothingAndOneThatIsRefusedGoesOnReading) {
    client({"a"}, machine());
    redis({"ACL", "SETUSER", "reader", "on", ">hunter2", "~hotkern:*", "+get"});
    const std::string address = "redis://reader:hunter2@127.0.0.1:" + port;
    for (const std::string declared : {"1", "0"}) {
        const Finished finished =
            client({"b", "a"}, machine({{"HOTKERN_REMOTE", address}, {"HOTKERN_REMOTE_READ_ONLY", declared}}));
        EXPECT_THAT(finished.out, testing::EndsWith("hit\n"));
        EXPECT_EQ(occurrences(finished.err, "HOTKERN_REMOTE_READ_ONLY"), declared == "1" ? 0 : 1) << finished.err;
    }
    only_entry();
}

TEST_F(Redis, EntriesExpireAndAHitPutsThatOff) {
    client({"a"}, machine({{"HOTKERN_REMOTE_EXPIRY", "10m"}}));
    EXPECT_NEAR(std::stoi(redis({"TTL", only_entry()})), 600, 60);
    client({"a"}, machine());
    EXPECT_NEAR(std::stoi(redis({"TTL", only_entry()})), 14 * 86400, 60);
}

TEST_F(Redis, AnEntryWithNoExpiryKeepsNone) {
    client({"a"}, machine({{"HOTKERN_REMOTE_EXPIRY", "0"}}));
    redis({"ACL", "SETUSER", "writer", "on", ">hunter2", "~hotkern:*", "+get", "+set", "+pexpire", "+del"});
    const Variables writer{{"HOTKERN_REMOTE", "redis://writer:hunter2@127.0.0.1:" + port}};
    const Finished hit = client({"a"}, machine(writer));
    EXPECT_EQ(hit.out + hit.err, "hit\n");
    EXPECT_EQ(redis({"TTL", only_entry()}), "-1\n");
    redis({"SETRANGE", only_entry(), "500", "x"});
    EXPECT_THAT(client({"a"}, machine(writer)).out, HasSubstr("damaged"));
    EXPECT_EQ(client({"a"}, machine(writer)).out, "hit\n");
    EXPECT_EQ(redis({"TTL", only_entry()}), "-1\n");
}

TEST_F(Redis, AUserInTheAddressTakesThePasswordFromItsVariable) {
    redis({"ACL", "SETUSER", "builder", "on", ">hunter2", "~*", "+@all"});
    const Variables login{{"HOTKERN_REMOTE", "redis://builder@127.0.0.1:" + port},
                          {"HOTKERN_REMOTE_PASSWORD", "hunter2"}};
    EXPECT_EQ(client({"a"}, machine(login)).err, "");
    only_entry();
}

TEST_F(Redis, AFullServerIsReportedAsFull) {
    redis({"CONFIG", "SET", "maxmemory", "1"});
    expect_builds_and_one_warning({}, "It is full");

    redis({"CONFIG", "SET", "maxmemory", "0"});
    start_building({"holder"}, machine());
    redis({"CONFIG", "SET", "maxclients", "1"});
    expect_builds_and_one_warning({{"HOTKERN_REMOTE_PASSWORD", "hunter2"}}, "max number of clients");
    release();
}

TEST_F(Redis, PausedWritesLeaveReadsOn) {
    client({"a", "b"}, machine());
    redis({"CLIENT", "PAUSE", "600000", "WRITE"});
    const Finished finished = client({"a", "new", "b"}, machine({{"HOTKERN_REMOTE_TIMEOUT", "1s"}}));
    EXPECT_THAT(finished.out, testing::AllOf(testing::StartsWith("hit\n"), testing::EndsWith("hit\n")));
    EXPECT_THAT(finished.err, HasSubstr("cannot write to"));
    EXPECT_EQ(occurrences(finished.err, "\n"), 1) << finished.err;
}

TEST_F(Redis, WithASecretOnlyEntriesSignedWithItAreUsed) {
    const Variables secret{{"HOTKERN_REMOTE_SECRET", "hunter2"}};
    for (const Variables &writer : {Variables{}, Variables{{"HOTKERN_REMOTE_SECRET", "another"}}}) {
        redis({"FLUSHALL"});
        client({"a"}, machine(writer));
        const Finished finished = client({"a"}, machine(secret));
        EXPECT_THAT(finished.out, HasSubstr("miss"));
        EXPECT_THAT(finished.err, HasSubstr("not signed"));
        EXPECT_THAT(finished.err, Not(HasSubstr("hunter")));
        EXPECT_EQ(client({"a"}, machine(secret)).out, "hit\n");
    }
    EXPECT_EQ(client({"a"}, machine()).out, "hit\n");
    redis({"SETRANGE", only_entry(), "500", "changed"});
    EXPECT_THAT(client({"a"}, machine(secret)).err, HasSubstr("not signed"));
}

TEST_F(Redis, ADamagedValueIsReplaced) {
    client({"a"}, machine());
    const std::string name = only_entry();
    for (const Words &damage : {Words{"SET", name, ""}, {"SETRANGE", name, "500", "x"}, {"SET", name, "Sshort"}}) {
        redis(damage);
        EXPECT_THAT(client({"a"}, machine()).out, HasSubstr("damaged"));
        EXPECT_EQ(client({"a"}, machine()).out, "hit\n");
    }
}

TEST_F(Redis, TheModuleIsFoundBesideALibraryThatWasMoved) {
    const std::string bin = sibling_program("");
    const std::string moved = scratch.path("moved");
    const auto copy = [&](const char *what, const char *to) {
        const std::string script = std::string(R"(mkdir -p "$2/$3" && cp -a "$1"/)") + what + R"( "$2/$3")";
        ASSERT_EQ(run({"sh", "-c", script, "sh", bin, moved, to}).status, 0);
    };
    const auto run_moved = [&] {
        return run({moved + "/bin/cache_client", "a"}, machine({{"LD_LIBRARY_PATH", moved + "/lib"}}));
    };
    client({"a"}, machine());
    copy("cache_client", "bin");
    copy("../lib*/libhotkern.so*", "lib");
    EXPECT_THAT(run_moved().err, HasSubstr("moved/lib/hotkern/redis.so is missing"));
    copy("../lib*/hotkern/redis.so", "lib/hotkern");
    EXPECT_EQ(run_moved().out, "hit\n");
}

} // namespace
} // namespace hotkern::test
