#include "common/devices.hpp"
#include "common/messages.hpp"

#include <array>

namespace hotkern::test {

namespace {

using testing::ElementsAre;

struct Line {
    short slope;
    int start;
};
HOTKERN_STRUCT(Line, slope, start);

constexpr const char *constants_text = R"(
FUNCTION int look_up(CONSTANT_MEM const int *table, int i) { return table[i]; }
KERNEL void apply(GLOBAL_MEM int *out, int extra CONSTANT_ARGS) {
    const int i = get_global_id(0);
    out[i] = look_up(table, i) * lines[0].slope + lines[0].start + extra;
}
KERNEL void count(GLOBAL_MEM int *out) { out[get_global_id(0)] = get_global_id(0); }
)";

BuildOptions with_constants(std::string target = {}) {
    return {.target = std::move(target),
            .constants = {constant_array<int>("table", 3), constant_array<Line>("lines", 1)}};
}

class Constants : public DeviceTest {
protected:
    void set_both() const {
        program.set_constant(queue, "table", std::vector{1, 2, 3});
        program.set_constant(queue, "lines", std::array{Line{10, 5}});
    }

    Program program{context, Source::portable(constants_text), with_constants()};
    Array<int> out{queue, 3};
};
HOTKERN_TEST_ON_EVERY_DEVICE(Constants);

TEST_P(Constants, ReachEveryKindOfCall) {
    const auto apply = program.kernel<void(int *, int)>("apply");
    const PreparedLaunch prepared = apply.prepare(queue, {.global = 3}, out, 100);
    const Sequence sequence{queue};
    sequence.add(apply, {.global = 3}, out, 200);
    set_both();

    apply(queue, {.global = 3}, out, 0);
    EXPECT_THAT(out.to_host(queue), ElementsAre(15, 25, 35));
    apply.launch(queue, {.global = 3}, std::vector<Argument>{out, 1});
    EXPECT_THAT(out.to_host(queue), ElementsAre(16, 26, 36));
    prepared();
    EXPECT_THAT(out.to_host(queue), ElementsAre(115, 125, 135));
    sequence.replay();
    EXPECT_THAT(out.to_host(queue), ElementsAre(215, 225, 235));

    program.set_constant(queue, "table", std::vector{7, 8, 9});
    sequence.set(0, 1, 300);
    sequence.replay();
    EXPECT_THAT(out.to_host(queue), ElementsAre(375, 385, 395));
}

TEST_P(Constants, AreNoPartOfTheSignature) {
    EXPECT_EQ(to_string(program.kernel("apply").signature()), "apply(int *out, int extra)");
    for (const Signature &signature : program.artifact().signatures())
        EXPECT_EQ(signature.parameters.size(), signature.name == "apply" ? 2U : 1U);
    EXPECT_THAT(refusal([&] { program.kernel("apply")(queue, {.global = 3}, out); }), mentions("takes 2 arguments"));
}

TEST_P(Constants, AreSetFromTheDeviceInTheQueuesOrder) {
    program.set_constant(queue, "lines", std::array{Line{1, 0}});
    Array<int> numbers{queue, 6};
    program.kernel("count")(queue, {.global = 6}, numbers);
    program.set_constant(queue, "table", numbers.slice(1, 4));
    program.kernel("apply")(queue, {.global = 3}, out, 0);
    Array<int> later{queue, 3};
    Event set;
    program.set_constant(queue, "table", numbers.view({Slice{.step = -2}}), {.signal = &set});
    const Queue other{context};
    program.kernel("apply")(other, {.global = 3, .wait_for = set}, later, 0);
    EXPECT_THAT(later.to_host(other), ElementsAre(5, 3, 1));
    EXPECT_THAT(out.to_host(queue), ElementsAre(1, 2, 3));
}

TEST_P(Constants, MustBeSetBeforeALaunch) {
    program.set_constant(queue, "table", std::vector{1, 2, 3});
    const Kernel apply = program.kernel("apply");
    const Sequence sequence{queue};
    sequence.add(apply, {.global = 3}, out, 0);
    const auto says_so = mentions("'apply'", "'lines' is not set", "set_constant");
    EXPECT_THAT(refusal([&] { apply(queue, {.global = 3}, out, 0); }), says_so);
    EXPECT_THAT(refusal([&] { apply.prepare(queue, {.global = 3}, out, 0)(); }), says_so);
    EXPECT_THAT(refusal([&] { sequence.replay(); }), says_so);
}

TEST_P(Constants, BelongToOneProgramOnOneDevice) {
    set_both();
    const Context twice{std::vector{device, device}};
    const Queue queues[] = {Queue{twice}, Queue{twice, {.device = 1}}};
    const Program second{twice, Source::portable(constants_text), with_constants()};
    for (const Queue &each : queues) {
        Array<int> own{each, 3};
        EXPECT_THAT(refusal([&] { second.kernel("apply")(each, {.global = 3}, own, 0); }),
                    mentions("not set on device " + std::to_string(each.device_index())));
        second.set_constant(each, "table", std::vector(3, static_cast<int>(each.device_index())));
        second.set_constant(each, "lines", std::array{Line{1, 0}});
    }
    for (const Queue &each : queues) {
        Array<int> own{each, 3};
        second.kernel("apply")(each, {.global = 3}, own, 0);
        EXPECT_THAT(own.to_host(each), testing::Each(static_cast<int>(each.device_index())));
    }
    program.kernel("apply")(queue, {.global = 3}, out, 0);
    EXPECT_THAT(out.to_host(queue), ElementsAre(15, 25, 35));
}

TEST_P(Constants, RefuseWrongValues) {
    EXPECT_THAT(refusal([&] { program.set_constant(queue, "tabel", out); }), mentions("'tabel'", "table, lines"));
    EXPECT_THAT(refusal([&] {
                    program.set_constant(queue, "table", std::vector{1, 2});
                }),
                mentions("3 of int", "2 of int"));
    EXPECT_THAT(refusal([&] {
                    program.set_constant(queue, "table", Array<float>{queue, 3});
                }),
                mentions("int", "float"));
}

TEST_P(Constants, RefuseWrongDeclarations) {
    const auto declaring = [&](const std::vector<ConstantArray> &constants) {
        return refusal<BuildError>([&] { Program(context, Source::portable(""), {.constants = constants}); });
    };
    const std::size_t half = info.constant_memory / 2;
    EXPECT_THAT(declaring({constant_array<char>("a", half), constant_array<char>("b", half + 1)}),
                mentions("'b'", 2 * half + 1, info.constant_memory));
    EXPECT_THAT(declaring({constant_array<double>("a", SIZE_MAX / 4)}), mentions(info.constant_memory));
    EXPECT_THAT(declaring({constant_array<int>("a", 1), constant_array<int>("a", 1)}), mentions("twice"));
    EXPECT_THAT(declaring({constant_array<int>("a b", 1)}), mentions("identifier"));
    EXPECT_THAT(declaring({constant_array<int>("a", 0)}), mentions("at least one"));
}

TEST_P(Constants, AreFoundInANativeSource) {
    const Source own = source("__kernel void get(__global int *out, __constant int *table) { *out = table[1]; }",
                              "__constant__ int table[2]; __global__ void get(int *out) { *out = table[1]; }");
    const Program native{context, own, {.constants = {constant_array<int>("table", 2)}}};
    EXPECT_THAT(refusal([&] { native.kernel("get")(queue, {.global = 1}, out); }), mentions("not set"));
    native.set_constant(queue, "table", std::vector{4, 9});
    native.kernel("get")(queue, {.global = 1}, out);
    EXPECT_EQ(out.to_host(queue)[0], 9);

    const auto declaring = [&](const ConstantArray &constant) {
        return refusal<Error>([&] { Program(context, own, {.constants = {constant}}).kernel("get"); });
    };
    EXPECT_THAT(declaring(constant_array<int>("other", 2)), mentions("'other'", "has no"));
    EXPECT_THAT(declaring(constant_array<short>("table", 2)), mentions("'table'", "short"));
}

TEST(ConstantsForCuda, AreVariablesAndLeaveTheSignatureAlone) {
    use_private_cache();
    if (const std::string problem = status_of(Api::cuda).compiler_problem; !problem.empty())
        GTEST_SKIP() << problem;
    BuildOptions options = with_constants("sm_90");
    options.constants.push_back(constant_array<Half>("never_read", 4));
    const Artifact built = compile(Source::portable(constants_text), options);
    EXPECT_EQ(built.log(), "");
    std::vector<std::string> signatures;
    for (const Signature &signature : built.signatures())
        signatures.push_back(to_string(signature));
    EXPECT_THAT(signatures, testing::UnorderedElementsAre("apply(int *out, int extra)", "count(int *out)"));
    EXPECT_NE(built.binary().find(std::string_view("\0table\0", 7)), std::string_view::npos);
}

} // namespace

} // namespace hotkern::test
