// What a compile leaves of the host's signals and of its temporary folder.

#include "stores_fixture.hpp"

#include <csignal>

namespace hotkern::test {
namespace {

using testing::IsEmpty;
using testing::Not;

class Guest : public HostTest {};
HOTKERN_TEST_ON_EVERY_DEVICE(Guest);

TEST_P(Guest, NoSignalHandlerOrFlagChangesAtAnyMoment) {
    Variables variables = new_machine();
    variables["WATCH_SIGNALS"] = "1";
    const Finished host =
        run(host_command({"build", "1", "launch", "1", "compile-cuda", "flush-and-vanish"}), variables);
    EXPECT_EQ(host.out, "miss\n1\n");
    EXPECT_EQ(host.err, "");
}

TEST_P(Guest, TheFolderOfAKilledCompileIsRemovedByTheNext) {
    if (!device.can_run(Language::opencl))
        GTEST_SKIP() << "NVRTC takes headers from memory";
    const std::string temporary = scratch.path("tmp");
    const std::string kept = scratch.write("tmp/hotkern-source/notes.txt", "the user's own");
    Variables variables = new_machine();
    variables["TMPDIR"] = temporary;
    const auto staged = [&] {
        std::vector<std::string> files = files_under(temporary);
        // NVIDIA's OpenCL compiler leaves a file of its own there.
        std::erase_if(files, [&](const std::string &file) { return file == kept || file.ends_with(".d"); });
        return files;
    };

    Process first(host_command({"with-header", "build-endless"}), variables);
    ASSERT_TRUE(eventually([&] { return staged().size() >= 2; }));
    first.signal(SIGSTOP);
    EXPECT_EQ(run(host_command({"with-header", "build", "1", "vanish"}), variables).out, "miss\n");
    EXPECT_THAT(staged(), Not(IsEmpty())) << "a folder that is in use stays";
    first.signal(SIGKILL);
    first.wait();
    EXPECT_EQ(run(host_command({"with-header", "build", "2", "vanish"}), variables).out, "miss\n");
    EXPECT_THAT(staged(), IsEmpty());
    EXPECT_THAT(files_under(temporary), testing::Contains(kept));
}

} // namespace
} // namespace hotkern::test
