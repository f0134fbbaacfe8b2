// What an application sees through the layer, held against the bare driver.

#include "fixture.hpp"

namespace hotkern::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Faithful : public LayerTest {
protected:
    /// Returns how the layer dealt with it.
    std::vector<int> expect_same_value(const std::string &options, const std::string &include) const {
        const std::vector<std::string> scene{
            "build", options, include + "\nkernel void fill(global int *out) { out[get_global_id(0)] = VALUE; }"};
        const Layered through_layer = layered(scene);
        EXPECT_EQ(through_layer.out, bare(scene).out) << options << " " << include;
        return through_layer.counts();
    }
};

INSTANTIATE_TEST_SUITE_P(, Faithful, testing::ValuesIn(one_device_a_platform()), device_test_name);

TEST_P(Faithful, EveryQueryOfAProgramAndItsKernels) {
    const Layered warm = expect_same_as_bare({"queries"});
    EXPECT_THAT(warm.counts(), ElementsAre(3, 0, 0));
    EXPECT_THAT(warm.out, HasSubstr("from binaries: launch 0 wrote 10 ... 11"));
}

TEST_P(Faithful, FailuresCallbacksAndRebuilds) {
    const Layered warm = expect_same_as_bare({"rebuilds"});
    EXPECT_EQ(warm.summary["hits"], 3);
    EXPECT_THAT(warm.out, HasSubstr("second: launch 0 wrote 2 ... 2"));
}

TEST_P(Faithful, ReferenceCountsConcurrentBuildsAndFork) {
    EXPECT_THAT(expect_same_as_bare({"lifetimes"}).counts(), ElementsAre(1, 0, 0));
    EXPECT_THAT(expect_same_as_bare({"threads"}).counts(), ElementsAre(12, 0, 0));
    if (on_pocl()) { // other drivers hang or crash in a child
        EXPECT_THAT(expect_same_as_bare({"forking"}).counts(), ElementsAre(1, 0, 1));
    }
}

TEST_P(Faithful, SeveralDevices) {
    variables["POCL_DEVICES"] = choose_devices(GetParam())[0].info().driver < "4" ? "pthread basic" : "cpu cpu-minimal";
    const Layered warm = expect_same_as_bare({"devices"});
    EXPECT_GE(warm.summary["hits"], 3);
    if (on_pocl()) {
        EXPECT_THAT(warm.out, HasSubstr("devices: 2"));
    }
}

TEST_P(Faithful, CompileThenLink) {
    const Layered warm = expect_same_as_bare({"linking"});
    EXPECT_THAT(warm.counts(), ElementsAre(3, 0, 3));
    EXPECT_THAT(warm.out, HasSubstr("linked: launch 0 wrote 42 ... 42"));
}

TEST_P(Faithful, WarningsInAndBelowAHeader) {
    folder.write("include/value.h", "\n#warning in the header\n");
    const Layered warm = expect_same_as_bare(
        {"show", "-I include", "#include <value.h>\n\n#warning below it\nkernel void fill(global int *out) {}"});
    EXPECT_THAT(warm.counts(), ElementsAre(1, 0, 0));
}

TEST_P(Faithful, HeadersAreFoundWhereTheDriverFindsThem) {
    folder.write("value.h", "#define VALUE 1\n");
    folder.write("include/value.h", "#define VALUE 2\n");
    folder.write("include/nested/outer.h", "#include \"value.h\"\n");
    for (const char *include : {"#include \"value.h\"", "#include <value.h>", "#include \"nested/outer.h\""})
        if (const std::vector<int> counts = expect_same_value("-I include", include);
            on_pocl() || platform == "NVIDIA CUDA") {
            EXPECT_EQ(counts[2], 0) << include;
        }
}

TEST_P(Faithful, WhatCannotBeCachedGoesToTheDriver) {
    folder.write("value.h", "#define VALUE 1\n");
    EXPECT_THAT(expect_same_value("", "#define VALUE sizeof(__DATE__)"), ElementsAre(0, 0, 1));
    EXPECT_THAT(expect_same_value("-include value.h", ""), ElementsAre(0, 0, 1));
    EXPECT_THAT(expect_same_value("-DVALUE=1\n-g\n", ""), ElementsAre(0, 0, 1));
    EXPECT_THAT(expect_same_value("-I 'include'", "#include <value.h>"), ElementsAre(0, 0, 1));
    EXPECT_THAT(expect_same_value("", "#include \"absent.h\""), ElementsAre(0, 0, 1));
}

} // namespace
} // namespace hotkern::test
