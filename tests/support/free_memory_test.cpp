#include "support/system/free_memory.hpp"

#include "common/files.hpp"

#include <gtest/gtest.h>

#include <unistd.h>

namespace hotkern::test {
namespace {

class FreeMemory : public testing::Test {
protected:
    FreeMemory() { root.write("proc/meminfo", "MemTotal:  9000 kB\nMemFree:  10 kB\nMemAvailable:    8000 kB\n"); }

    std::uint64_t free_bytes() const { return support::free_memory(root.path("")); }

    const Scratch root;
};

TEST_F(FreeMemory, IsWhatThisMachineHas) {
    EXPECT_GT(support::free_memory(), 0U);
    EXPECT_LT(support::free_memory(), static_cast<std::uint64_t>(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE)));
}

TEST_F(FreeMemory, IsTheLeastThatAnyAncestorOfTheCgroupLeaves) {
    root.write("proc/self/cgroup", "0::/job/step\n");
    root.write("sys/fs/cgroup/job/step/memory.max", "max\n");
    EXPECT_EQ(free_bytes(), 8000U * 1024);

    root.write("sys/fs/cgroup/job/memory.max", "5000\n");
    root.write("sys/fs/cgroup/job/memory.current", "4000\n");
    root.write("sys/fs/cgroup/job/memory.stat", "anon 1000\nactive_file 500\ninactive_file 2500\n");
    EXPECT_EQ(free_bytes(), 3500U) << "files that nobody uses give way";

    root.write("sys/fs/cgroup/job/memory.current", "9000\n");
    EXPECT_EQ(free_bytes(), 0U);
}

TEST_F(FreeMemory, KnowsAContainerOfTheFirstVersion) {
    root.write("proc/self/cgroup", "5:cpu,cpuacct:/docker/1f\n4:memory:/docker/1f\n0::/\n");
    root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "7000\n");
    root.write("sys/fs/cgroup/memory/memory.usage_in_bytes", "3000\n");
    root.write("sys/fs/cgroup/memory/memory.stat", "inactive_file 1\ntotal_inactive_file 1000\n");
    EXPECT_EQ(free_bytes(), 5000U);
}

} // namespace
} // namespace hotkern::test
