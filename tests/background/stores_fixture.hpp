#pragma once

#include "common/devices.hpp"
#include "watching.hpp"

namespace hotkern::test {

/// Runs hosts that share a cache folder.
class HostTest : public DeviceTest {
protected:
    /// Each host is as if on another machine: the driver's own cache is empty.
    Variables new_machine(const char *workers = "async") {
        ++machines_;
        return {{"HOTKERN_DEVICE", info.id},
                {"HOTKERN_CACHE_DIR", scratch.path("cache")},
                {"HOTKERN_WORKERS", workers},
                {"POCL_CACHE_DIR", driver_folder()}};
    }

    /// Of the latest machine.
    std::string driver_folder() const { return scratch.path("pocl" + std::to_string(machines_)); }

    std::string host(const std::vector<std::string> &steps) {
        const Finished finished = run(host_command(steps), new_machine());
        EXPECT_EQ(finished.status, 0);
        EXPECT_EQ(finished.err, "");
        return finished.out;
    }

    std::string entry() const {
        for (const std::string &path : files_under(scratch.path("cache")))
            if (path.ends_with(".entry"))
                return read_bytes(path);
        return "";
    }

    bool compiles_late() const { return info.platform == "Portable Computing Language"; }

    const Scratch scratch;

private:
    int machines_ = 0;
};

} // namespace hotkern::test
