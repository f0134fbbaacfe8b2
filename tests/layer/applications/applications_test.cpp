// Other people's programs, unchanged and as they are installed, give through the layer what they give without it.

#include "layer/fixture.hpp"

#include <filesystem>

namespace hotkern::test {
namespace {

using testing::HasSubstr;

/// Returns what the program printed.
std::string expect_same_with_layer(const std::vector<std::string> &command, int programs) {
    const Scratch folder;
    // PyOpenCL has a cache of its own for some drivers.
    const Variables variables{{"HOTKERN_CACHE_DIR", folder.path("cache")}, {"PYOPENCL_NO_CACHE", "1"}};
    const Finished expected = run(command, variables);
    EXPECT_EQ(expected.status, 0) << expected.err;
    for (const char *outcome : {"misses", "hits"}) {
        const Layered layered(
            run(std::vector<std::string>{sibling_program("hotkern"), "exec", "--json", "--"} + command, variables));
        EXPECT_EQ(layered.status, 0) << layered.err;
        EXPECT_EQ(layered.out, expected.out) << outcome;
        EXPECT_GE(layered.summary[outcome], programs) << layered.summary;
        EXPECT_EQ(layered.summary["left_to_driver"], 0) << layered.summary;
    }
    return expected.out;
}

bool has_package(const std::string &name) {
    return std::filesystem::exists(HOTKERN_PYTHON) && run({HOTKERN_PYTHON, "-c", "import " + name}).status == 0;
}

TEST(Applications, CLBlastsOwnTests) {
    for (const char *program : {"/usr/bin/clblast_test_xswap", "/usr/bin/clblast_test_xasum"}) {
        if (!std::filesystem::exists(program))
            GTEST_SKIP() << "clblast-tests is not installed";
        EXPECT_THAT(expect_same_with_layer({program, "-q"}, 2), HasSubstr("100.0%"));
    }
}

TEST(Applications, PyOpenCLWithALoaderOfItsOwn) {
    if (!has_package("pyopencl"))
        GTEST_SKIP() << "PyOpenCL is not installed";
    EXPECT_THAT(expect_same_with_layer({HOTKERN_PYTHON, HOTKERN_BENCH_PROGRAMS "/pyopencl_arrays.py"}, 3),
                HasSubstr("12.0"));
}

TEST(Applications, AnOpenMMSimulation) {
    if (!has_package("openmm"))
        GTEST_SKIP() << "OpenMM is not installed";
    EXPECT_THAT(expect_same_with_layer({HOTKERN_PYTHON, HOTKERN_BENCH_PROGRAMS "/openmm_ions.py"}, 5),
                HasSubstr("-424.4 448.3"));
}

} // namespace
} // namespace hotkern::test
