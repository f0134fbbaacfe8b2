#include "common/devices.hpp"
#include "common/files.hpp"

#include <hotkern/hotkern.h>

#include <array>
#include <thread>

namespace hotkern::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

template <class Handle>
using Owned = std::unique_ptr<Handle, void (*)(Handle *)>;

/// What `create(arguments..., &handle)` makes.
template <class Handle, class Create, class... Arguments>
Owned<Handle> make(void (*release)(Handle *), Create create, Arguments... arguments) {
    Handle *handle = nullptr;
    if (create(arguments..., &handle) != HOTKERN_OK)
        throw std::runtime_error(hotkern_last_error());
    return {handle, release};
}

/// The message of a call that must end with `expected`.
std::string failure(hotkern_status expected, hotkern_status status) {
    EXPECT_EQ(status, expected);
    return hotkern_last_error();
}

std::string refusal(hotkern_status status) {
    return failure(HOTKERN_ARGUMENT_ERROR, status);
}

#define EXPECT_OK(call) EXPECT_EQ(call, HOTKERN_OK) << hotkern_last_error()

constexpr const char *kernels = R"(#include "pair.h"
KERNEL void every_kind(GLOBAL_MEM float *out, GLOBAL_MEM const float *in, uchar small, float2 lanes, Pair pair,
                LOCAL_MEM_ARG(float) tile) {
    tile[0] = in != 0 ? in[1] : -1;
    out[0] = tile[0], out[1] = small + BIAS, out[2] = lanes.y, out[3] = pair.b + get_global_size(1);
})";

class CInterface : public DeviceTest {
protected:
    Owned<hotkern_program> build(const char *text) const {
        const auto options = make(hotkern_options_release, hotkern_options_create);
        EXPECT_OK(hotkern_options_define(options.get(), "BIAS", "100"));
        EXPECT_OK(hotkern_options_add_header(options.get(), "pair.h", "typedef struct { int a; float b; } Pair;"));
        const auto from = make(hotkern_source_release, hotkern_source_from_text, text, HOTKERN_LANGUAGE_PORTABLE, "c");
        return make(hotkern_program_release, hotkern_program_build, c_context.get(), from.get(), options.get());
    }

    hotkern_status launch(const std::vector<hotkern_argument> &list) const {
        return hotkern_kernel_launch(kernel.get(), c_queue.get(), &sizes, list.data(), list.size());
    }

    std::vector<hotkern_argument> arguments_with(std::size_t index, hotkern_argument changed) const {
        std::vector list{
            hotkern_writable(out.get()),           hotkern_readable(nullptr),          hotkern_int(7),
            hotkern_vector(HOTKERN_F32, 2, lanes), hotkern_struct(&pair, sizeof pair), hotkern_local(HOTKERN_F32, 1)};
        list.at(index) = changed;
        return list;
    }

    std::array<float, 4> result() const {
        std::array<float, 4> values{};
        EXPECT_OK(hotkern_buffer_read(c_queue.get(), out.get(), 0, values.data(), sizeof values));
        return values;
    }

    const Owned<hotkern_context> c_context =
        make(hotkern_context_release, hotkern_context_adopt, static_cast<hotkern_api>(info.api),
             context.native().as<hotkern_native>());
    const Owned<hotkern_queue> c_queue =
        make(hotkern_queue_release, hotkern_queue_adopt, c_context.get(), queue.native().as<hotkern_native>());
    const Owned<hotkern_kernel> kernel =
        make(hotkern_kernel_release, hotkern_program_get_kernel, build(kernels).get(), "every_kind");
    const Owned<hotkern_buffer> out =
        make(hotkern_buffer_release, hotkern_buffer_create, c_queue.get(), HOTKERN_F32, 4);
    hotkern_launch sizes{.size = sizeof sizes, .rank = 2, .sizes = {1, 1}};
    const float lanes[2] = {1, 2};
    const struct {
        int a;
        float b;
    } pair{3, 4};
};
HOTKERN_TEST_ON_EVERY_DEVICE(CInterface);

TEST_P(CInterface, PassesEveryKindOfArgumentOnBorrowedHandles) {
    EXPECT_OK(launch(arguments_with(2, hotkern_uint(9))));
    EXPECT_THAT(result(), ElementsAre(-1, 109, 2, 5));

    const Array<float> own{queue, std::vector{5.0F, 6.0F}};
    const auto native = own.native().as<hotkern_native>();
    EXPECT_OK(launch(arguments_with(1, hotkern_native_buffer(native, HOTKERN_F32))));
    EXPECT_THAT(result(), ElementsAre(6, 107, 2, 5));

    const auto adopted = make(hotkern_buffer_release, hotkern_buffer_adopt, c_queue.get(), native, HOTKERN_BYTES, 8);
    const float eight = 8;
    EXPECT_OK(hotkern_buffer_write(c_queue.get(), adopted.get(), 4, &eight, 4));
    EXPECT_OK(launch(arguments_with(1, hotkern_readable(adopted.get()))));
    EXPECT_OK(hotkern_event_wait(make(hotkern_event_release, hotkern_queue_mark, c_queue.get()).get()));
    EXPECT_EQ(result()[0], 8);
}

TEST_P(CInterface, ChecksALaunchAsCppDoes) {
    const auto integers = make(hotkern_buffer_release, hotkern_buffer_create, c_queue.get(), HOTKERN_I32, 4);
    EXPECT_THAT(refusal(launch(arguments_with(0, hotkern_writable(integers.get())))), HasSubstr("'out' is float *"));
    EXPECT_THAT(refusal(launch(arguments_with(0, hotkern_readable(out.get())))), HasSubstr("'out' is float *"));
    EXPECT_THAT(refusal(launch(arguments_with(2, hotkern_int(256)))), HasSubstr("256"));
    EXPECT_THAT(refusal(launch(arguments_with(2, hotkern_double(1)))), HasSubstr("small"));
    EXPECT_THAT(refusal(launch(arguments_with(4, hotkern_struct(&pair, 4)))), HasSubstr("pair"));
    EXPECT_THAT(refusal(launch(arguments_with(4, hotkern_struct(nullptr, 8)))), HasSubstr("null"));
    EXPECT_THAT(refusal(launch(arguments_with(2, {}))), HasSubstr("0 is no hotkern_argument_kind"));
    for (hotkern_argument argument : {hotkern_int(7), hotkern_readable(nullptr)}) {
        argument.scalar = 99;
        EXPECT_THAT(refusal(launch(arguments_with(1, argument))), HasSubstr("99 is no hotkern_scalar"));
    }
    EXPECT_THAT(refusal(launch(std::vector(100, hotkern_int(1)))), HasSubstr("100"));
    float value = 0;
    EXPECT_THAT(refusal(hotkern_buffer_read(c_queue.get(), out.get(), 16, &value, 4)), HasSubstr("16"));
    sizes.rank = 4;
    EXPECT_THAT(refusal(launch({})), HasSubstr("1, 2 or 3 dimensions"));
}

TEST_P(CInterface, StructsMayBeShorterOrLongerThanThisReleases) {
    hotkern_device_info shorter{.size = offsetof(hotkern_device_info, name), .name = "untouched"};
    EXPECT_OK(hotkern_context_get_device(c_context.get(), 0, &shorter));
    EXPECT_EQ(shorter.id, info.id);
    EXPECT_STREQ(shorter.name, "untouched");
    shorter.size = 0;
    EXPECT_THAT(refusal(hotkern_context_get_device(c_context.get(), 0, &shorter)), HasSubstr("sizeof"));

    struct {
        hotkern_launch known;
        std::size_t later = 0;
    } longer{sizes};
    longer.known.size = sizeof longer;
    const auto list = arguments_with(2, hotkern_int(1));
    EXPECT_OK(hotkern_kernel_launch(kernel.get(), c_queue.get(), &longer.known, list.data(), list.size()));
    longer.later = 1;
    EXPECT_THAT(refusal(hotkern_kernel_launch(kernel.get(), c_queue.get(), &longer.known, list.data(), list.size())),
                HasSubstr("later release"));
}

TEST_P(CInterface, DescribesProgramsAndKernels) {
    const auto again = build(kernels);
    hotkern_build_report report{.size = sizeof report};
    EXPECT_OK(hotkern_program_get_report(again.get(), 0, &report));
    EXPECT_EQ(report.cache, HOTKERN_HIT);

    hotkern_kernel_info about{.size = sizeof about};
    EXPECT_OK(hotkern_kernel_get_info(kernel.get(), 0, &about));
    EXPECT_STREQ(about.name, "every_kind");
    EXPECT_EQ(about.parameter_count, 6);
    hotkern_parameter in{.size = sizeof in};
    EXPECT_OK(hotkern_kernel_get_parameter(kernel.get(), 0, 1, &in));
    EXPECT_STREQ(in.name, "in");
    EXPECT_EQ(std::tuple(in.kind, in.is_const, in.scalar), std::tuple(HOTKERN_PARAMETER_BUFFER, 1, HOTKERN_F32));
    EXPECT_THAT(refusal(hotkern_kernel_get_parameter(kernel.get(), 0, 6, &in)), HasSubstr("no parameter 6"));
}

TEST_P(CInterface, AFailedBuildGivesItsLogAndNoHandle) {
    const auto bad = make(hotkern_source_release, hotkern_source_from_text, "#include \"absent.h\"\n#error broken",
                          HOTKERN_LANGUAGE_PORTABLE, "bad.hk");
    hotkern_program *program = nullptr;
    EXPECT_THAT(failure(HOTKERN_BUILD_ERROR, hotkern_program_build(c_context.get(), bad.get(), nullptr, &program)),
                HasSubstr("bad.hk:1"));
    EXPECT_EQ(program, nullptr);
}

TEST_P(CInterface, LinksSourcesAndChoosesACompiler) {
    const auto text = [](const char *body) {
        return make(hotkern_source_release, hotkern_source_from_text, body, HOTKERN_LANGUAGE_PORTABLE, "part");
    };
    const auto caller = text("LINKED_FUNCTION int one(void);\nKERNEL void k(GLOBAL_MEM int *x) { *x = one(); }");
    const auto options = make(hotkern_options_release, hotkern_options_create);
    EXPECT_OK(hotkern_options_add_link(options.get(), text("LINKED_FUNCTION int one(void) { return 1; }").get()));
    EXPECT_OK(hotkern_options_set_lto(options.get(), 0));
    make(hotkern_program_release, hotkern_program_build, c_context.get(), caller.get(), options.get());

    const auto build_error = [&] {
        hotkern_program *none = nullptr;
        return failure(HOTKERN_BUILD_ERROR, hotkern_program_build(c_context.get(), caller.get(), options.get(), &none));
    };
    const auto junk = make(hotkern_source_release, hotkern_source_from_object, "abc", 3, "junk.o");
    EXPECT_OK(hotkern_options_add_link(options.get(), junk.get()));
    EXPECT_THAT(build_error(), HasSubstr("junk.o"));
    EXPECT_OK(hotkern_options_set_compiler(options.get(), "tcc"));
    EXPECT_THAT(build_error(), HasSubstr("tcc"));
}

TEST(CStatus, NamesTheFaultForEachCallerApart) {
    use_private_cache();
    hotkern_context *context = nullptr;
    EXPECT_THAT(failure(HOTKERN_DEVICE_ERROR, hotkern_context_create("no such device", &context)),
                HasSubstr("no such device"));
    std::thread([] { EXPECT_EQ(refusal(hotkern_queue_finish(nullptr)), "queue is null"); }).join();
    EXPECT_THAT(hotkern_last_error(), HasSubstr("no such device"));
    EXPECT_EQ(hotkern_version(), std::to_string(HOTKERN_VERSION_MAJOR) + "." + std::to_string(HOTKERN_VERSION_MINOR) +
                                     "." + std::to_string(HOTKERN_VERSION_PATCH));
}

TEST(CCache, AConfigurationHasItsOwnFolderModeAndLog) {
    use_private_cache();
    const Scratch scratch;
    const std::string folder = scratch.path("own");
    hotkern_cache_settings settings{sizeof settings, folder.c_str(), "nonsense"};
    const auto key = make(hotkern_cache_key_release, hotkern_cache_key_create, "own thing");
    EXPECT_OK(hotkern_cache_key_add(key.get(), "word", "own", 3));
    const auto options = make(hotkern_options_release, hotkern_options_create);
    const hotkern_build_function build = [](void *, hotkern_bytes *) { return 0; };
    const hotkern_log_function hear = [](void *user, int, const char *text) {
        *static_cast<std::string *>(user) = text;
    };

    std::string heard;
    const auto own = make(hotkern_configuration_release, hotkern_configuration_create, &settings);
    EXPECT_OK(hotkern_configuration_set_log_function(own.get(), hear, &heard));
    EXPECT_OK(hotkern_options_set_configuration(options.get(), own.get()));
    make(hotkern_bytes_release, hotkern_get_or_build, key.get(), build, nullptr, options.get());
    EXPECT_THAT(heard, HasSubstr("HOTKERN_REMOTE"));
    EXPECT_THAT(files_under(folder), testing::Contains(testing::EndsWith(".entry")));

    settings = {.size = sizeof settings, .sets_mode = 1, .mode = HOTKERN_CACHE_REQUIRE};
    const auto strict = make(hotkern_configuration_release, hotkern_configuration_create, &settings);
    EXPECT_OK(hotkern_options_set_configuration(options.get(), strict.get()));
    hotkern_bytes *none = nullptr;
    failure(HOTKERN_BUILD_ERROR, hotkern_get_or_build(key.get(), build, nullptr, options.get(), &none));
    const auto bundle = make(hotkern_bundle_release, hotkern_configuration_bundle_of_this_run, own.get());
    EXPECT_OK(hotkern_configuration_use_bundle(strict.get(), bundle.get()));
    make(hotkern_bytes_release, hotkern_get_or_build, key.get(), build, nullptr, options.get());
}

TEST(CCache, BuildsOnceFollowsHeadersAndTravelsInABundle) {
    use_private_cache();
    const Scratch scratch;
    const auto key = make(hotkern_cache_key_release, hotkern_cache_key_create, "thing");
    scratch.write("a.h", "1");
    EXPECT_OK(hotkern_cache_key_add_source(key.get(), scratch.write("a.c", "#include \"a.h\"\n").c_str(), nullptr));
    int builds = 0;
    const hotkern_build_function count = [](void *user, hotkern_bytes *result) -> int {
        return hotkern_bytes_append(result, std::to_string(++*static_cast<int *>(user)).c_str(), 1);
    };
    const auto get = [&](const hotkern_options *options) {
        const auto bytes = make(hotkern_bytes_release, hotkern_get_or_build, key.get(), count, &builds, options);
        const void *data = nullptr;
        std::size_t size = 0;
        EXPECT_OK(hotkern_bytes_get(bytes.get(), &data, &size, nullptr));
        return std::string(static_cast<const char *>(data), size);
    };

    hotkern_bytes *none = nullptr;
    const hotkern_build_function fail = [](void *, hotkern_bytes *) { return 3; };
    EXPECT_THAT(failure(HOTKERN_BUILD_ERROR, hotkern_get_or_build(key.get(), fail, nullptr, nullptr, &none)),
                HasSubstr("returned 3"));
    EXPECT_EQ(get(nullptr), "1");
    EXPECT_EQ(get(nullptr), "1");
    scratch.write("a.h", "2");
    EXPECT_EQ(get(nullptr), "2");

    const std::string file = scratch.path("run.bundle");
    EXPECT_OK(hotkern_bundle_save(make(hotkern_bundle_release, hotkern_bundle_of_this_run).get(), file.c_str()));
    EXPECT_OK(hotkern_bundle_use(make(hotkern_bundle_release, hotkern_bundle_open, file.c_str()).get()));
    const auto elsewhere = make(hotkern_options_release, hotkern_options_create);
    EXPECT_OK(hotkern_options_set_cache_folder(elsewhere.get(), scratch.path("empty").c_str()));
    EXPECT_OK(hotkern_options_set_cache_mode(elsewhere.get(), HOTKERN_CACHE_REQUIRE));
    EXPECT_EQ(get(elsewhere.get()), "2");
}

} // namespace
} // namespace hotkern::test
