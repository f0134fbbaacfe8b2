#pragma once

#include "common/devices.hpp"
#include "common/messages.hpp"
#include "job.hpp"

namespace hotkern::test {

/// Every device, and "sm_90", which needs NVRTC alone.
std::vector<std::string> build_targets();

/// Those of them that take CUDA.
std::vector<std::string> cuda_targets();

testing::Matcher<const Outcome &> misses_with(int value);
testing::Matcher<const Outcome &> hits_with(int value);
testing::Matcher<const Outcome &> bypasses_with(int value);
testing::Matcher<const Outcome &> fails_with(const testing::Matcher<const std::string &> &message);

/// One line: a kernel that gives the constant `expression`.
std::string value_kernel(Language language, const std::string &expression = "VALUE");

std::vector<std::string> entries_under(const std::string &folder);

/// A project in a folder of its own, with an empty cache.
class BuildTest : public testing::TestWithParam<std::string> {
protected:
    void SetUp() override;
    void TearDown() override;

    std::string kernel(const std::string &expression = "VALUE") const { return value_kernel(language, expression); }

    /// Writes the job's file: `head`, and then the kernel.
    void write_main(const std::string &head, const std::string &expression = "VALUE") const;

    /// Writes a header that defines VALUE, and returns its path.
    std::string write_value(const std::string &name, int value) const;

    /// Runs the job in a new process. Also runs it in this one, which remembers its earlier builds and has a cache
    /// folder of its own, and expects the same.
    Outcome run_twice() const;

    /// Builds a string in this process, with the job's cache folder.
    Outcome build(const std::string &text, BuildOptions options = {}) const;

    bool is_pocl() const;

    const Scratch scratch;
    const std::string target = GetParam();
    const Language language = language_of(target);
    Job job{target, scratch.path("project/main.src"), {.cache_folder = scratch.path("cache")}};
};

} // namespace hotkern::test

#define HOTKERN_TEST_ON_EVERY_TARGET(Suite)                                                                            \
    INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(::hotkern::test::build_targets()),                             \
                             ::hotkern::test::device_test_name)
