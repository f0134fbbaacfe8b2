// PoCL makes machine code late, and keeps it in a folder that can be deleted or full.

#include "common/messages.hpp"
#include "stores_fixture.hpp"

#include <algorithm>
#include <csignal>

namespace hotkern::test {
namespace {

class LateCode : public HostTest {
protected:
    void SetUp() override {
        HostTest::SetUp();
        if (!compiles_late())
            GTEST_SKIP() << "only PoCL makes machine code late";
    }

    /// How many such files the latest machine's PoCL has: a ".bc" for each program, and a ".so" for each variant.
    std::ptrdiff_t driver_files(const char *extension) const {
        const std::vector<std::string> files = files_under(driver_folder());
        return std::count_if(files.begin(), files.end(), [&](const auto &path) { return path.ends_with(extension); });
    }
};
HOTKERN_TEST_ON_EVERY_DEVICE(LateCode);

TEST_P(LateCode, KernelsThatNeverRanAreNotCompiledAndTheNextRunHits) {
    EXPECT_EQ(host({"with-header", "among", "100", "build", "1", "launch", "8"}), "miss\n1\n");
    EXPECT_EQ(driver_files(".so"), 1);
    EXPECT_EQ(host({"with-header", "among", "100", "build", "1"}), "hit\n");
    EXPECT_EQ(driver_files(".so"), 1) << "the entry brings the code of the launch";
    EXPECT_EQ(driver_files(".bc"), 1) << "PoCL finds the snapshot's files, and so compiles nothing";
    EXPECT_EQ(host({"among", "100", "async", "2", "launch", "8"}), "miss\n2\n");
    EXPECT_EQ(driver_files(".so"), 1) << "a worker does not compile them either";
}

TEST_P(LateCode, AProcessThatIsTerminatedHasStoredWhatItBuilt) {
    EXPECT_EQ(run(host_command({"build", "1", "terminate"}), new_machine()).status, 128 + SIGTERM);
    EXPECT_EQ(entry().find("poclbin"), std::string::npos);
    EXPECT_EQ(host({"build", "1", "launch", "1", "flush-and-vanish"}), "hit\n1\n");
    EXPECT_NE(entry().find("poclbin"), std::string::npos) << "the driver's binary replaces the snapshot";
}

TEST_P(LateCode, AnExitDoesNotWaitForACompilerThatHangs) {
    Process host(host_command({"build", "1"}), new_machine());
    ASSERT_TRUE(eventually([&] {
        for (const int worker : workers_of(host.id()))
            ::kill(worker, SIGSTOP);
        return ProcessFacts(std::to_string(host.id())).has_ended();
    }));
    EXPECT_EQ(host.wait().status, 0);
    EXPECT_NE(entry(), "");
}

TEST_P(LateCode, TheDriversFolderMayBeDeletedBetweenAnySteps) {
    const std::string gone = "delete-driver-folder";
    EXPECT_EQ(host({gone, "build", "1", gone, "launch", "2", gone, "has-code-for", "4", gone}), "miss\n1\nno\n");
    EXPECT_EQ(host({gone, "build", "1", gone, "launch", "2"}), "hit\n1\n");
}

TEST_P(LateCode, AFullDiskIsAnErrorThatNamesTheFolder) {
    EXPECT_EQ(host({"build", "1", "has-code-for", "1"}), "miss\nno\n");
    for (const char *value : {"1", "2"}) {
        const Finished full = run(host_command({"fill-disk", "build", value, "launch", "1"}), new_machine());
        EXPECT_EQ(full.status, 1) << full.err;
        EXPECT_THAT(full.err, mentions(driver_folder(), "POCL_CACHE_DIR"));
    }
}

} // namespace
} // namespace hotkern::test
