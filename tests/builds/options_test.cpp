// Some options act when a binary is built again, so every way to a program must pass them on.

#include "fixture.hpp"

#include <hotkern/async.hpp>

namespace hotkern::test {
namespace {

class Options : public DeviceTest {};
HOTKERN_TEST_ON_EVERY_DEVICE(Options);

TEST_P(Options, ActInAWorkersBuildAndInEveryHit) {
    const Scratch scratch;
    const bool is_opencl = device.can_run(Language::opencl);
    const Source source = Source::portable("KERNEL void square(GLOBAL_MEM float *x, float a) { x[0] = a * a; }");
    BuildOptions options{.options = {is_opencl ? "-cl-denorms-are-zero" : "--ftz=true"}, .cache_mode = CacheMode::off};
    const auto tiny_square = [&](const Program &program, CacheResult expected) {
        EXPECT_EQ(program.report().cache, expected);
        Array<float> x{queue, 1};
        program.kernel("square")(queue, {.global = 1}, x, 1e-20F);
        return x.to_host(queue)[0];
    };
    EXPECT_EQ(tiny_square(Program(context, source, options), CacheResult::bypass), 0);

    options.cache_mode = CacheMode::on;
    options.cache_folder = scratch.path("cache");
    EXPECT_EQ(tiny_square(build_async(context, source, options).get(), CacheResult::miss), 0);
    EXPECT_EQ(tiny_square(Program(context, source, options), CacheResult::hit), 0);
    flush_cache();
}

} // namespace
} // namespace hotkern::test
