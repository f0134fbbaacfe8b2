// A wrong argument is refused before the launch, cold and warm, with the parameter and both types.

#include "fixture.hpp"

namespace hotkern::test {
namespace {

class Refusals : public ConformanceTest {
protected:
    /// The same message must come from a direct call, a run-time list and a prepared launch.
    template <class... Given>
    void expect_refused(const char *name, const testing::Matcher<const std::string &> &message, Given &&...given) {
        const std::vector<Argument> list{Argument(given)...};
        cold_and_warm(argument_kernels, [&](const Program &program) {
            const Kernel kernel = program.kernel(name);
            const auto names_kernel_too = testing::AllOf(mentions(name), message);
            EXPECT_THAT(refusal([&] { kernel(queue, one, given...); }), names_kernel_too);
            EXPECT_THAT(refusal([&] { kernel.launch(queue, one, list); }), names_kernel_too);
            EXPECT_THAT(refusal([&] { kernel.prepare(queue, one, given...); }), names_kernel_too);
            EXPECT_THAT(refusal([&] { kernel(queue, {.global = 0}, given...); }), names_kernel_too);
        });
        EXPECT_THAT(values.to_host(queue), Each(0)) << "a refused launch ran";
    }

    template <class Declaration>
    void expect_declaration_refused(const char *name, const testing::Matcher<const std::string &> &message) {
        cold_and_warm(argument_kernels, [&](const Program &program) {
            EXPECT_THAT(refusal([&] { program.kernel<Declaration>(name); }), testing::AllOf(mentions(name), message));
        });
    }

    Array<float> values{queue, Floats(4)};
};
HOTKERN_TEST_ON_EVERY_DEVICE(Refusals);

TEST_P(Refusals, TooFewOrTooManyArguments) {
    expect_refused("add_at", mentions(3, 2), values, 0);
    expect_refused("add_at", mentions(3, 4), values, 0, 1.0F, 1.0F);
}

TEST_P(Refusals, ADoubleForAFloat) {
    expect_refused("add_at", mentions("amount", "float", "double"), values, 0, 1.0);
}

TEST_P(Refusals, AFloatForAnInteger) {
    expect_refused("add_at", mentions("position", "long", "float"), values, 1.0F, 1.0F);
    expect_refused("add_at", mentions("position", "long"), values, Argument::number(1), 1.0F);
}

TEST_P(Refusals, AnIntegerOutOfRange) {
    Array<std::uint8_t> pixels{queue, 1};
    expect_refused("set_bytes", mentions("level", "uchar", "int", 256), pixels, 256);
    expect_refused("set_bytes", mentions("level", "uchar", "-1"), pixels, -1);
    expect_refused("add_at", mentions("position", "9223372036854775808"), values, std::uint64_t{1} << 63U, 1.0F);
}

TEST_P(Refusals, AnExactScalarOfAnotherWidth) {
    const int position = 0;
    expect_refused("add_at", mentions("position", "long", "int"), values, Argument::exact(type_of<int>(), &position),
                   1.0F);
}

TEST_P(Refusals, ABufferOfAnotherElement) {
    expect_refused("add_at", mentions("values", "float", "double"), Array<double>{queue, 4}, 0, 1.0F);
    expect_refused("add_at", mentions("values", "float", "int"), zeros(4), 0, 1.0F);
    expect_refused("add_at", mentions("values", "float", "half"), AnyArray{queue, type_of<Half>(), 4}, 0, 1.0F);
    expect_refused("add_at", mentions("values", "float", "double"), NativeBuffer<double>{values.native()}, 0, 1.0F);
}

TEST_P(Refusals, AConstBufferForAWrittenOne) {
    expect_refused("add_at", mentions("values", "const", "float"), std::as_const(values), 0, 1.0F);
    expect_refused("add_at", mentions("values", "const"), values.read_only(), 0, 1.0F);
}

TEST_P(Refusals, AnArgumentOfAnotherKind) {
    expect_refused("add_at", mentions("values", "float"), 1.0F, 0, 1.0F);
    expect_refused("add_at", mentions("amount", "float"), values, 0, values);
    expect_refused("add_at", mentions("position", "long"), values, nullptr, 1.0F);
    expect_refused("add_at", mentions("values", "local"), local<float>(4), 0, 1.0F);
}

TEST_P(Refusals, AVectorOfOtherLanes) {
    const Vec<std::uint8_t, 4> colour{};
    expect_refused("vectors", mentions("four", "float4", "int4"), values, Vec<int, 4>{}, 0, Vec<int, 2>{}, colour);
    expect_refused("vectors", mentions("four", "float4", "float2"), values, Vec<float, 2>{}, 0, Vec<int, 2>{}, colour);
    expect_refused("vectors", mentions("two", "int2", "long"), values, Vec<float, 4>{}, 0, 1L, colour);
}

TEST_P(Refusals, AViewWithGaps) {
    expect_refused("add_at", mentions("values", "contiguous"), values.view({Slice{.step = 2}}), 0, 1.0F);
}

TEST_P(Refusals, AnOffsetForAParameterOf32Bits) {
    Array<int> numbers = zeros(2);
    EXPECT_THAT(refusal([&] { basic("set_all")(queue, one, with_offset(numbers)); }), mentions("value", "with_offset"));
}

TEST_P(Refusals, ADeclarationOfIntForA64BitTypedef) {
    expect_declaration_refused<void(float *, int, float)>("add_at", mentions("position", "int", "long"));
}

TEST_P(Refusals, ADeclarationThatDiffersInAnyOtherWay) {
    using std::int64_t;
    expect_declaration_refused<void(float *, int64_t)>("add_at", mentions(3, 2));
    expect_declaration_refused<void(float *, std::uint64_t, float)>("add_at", mentions("position", "ulong"));
    expect_declaration_refused<void(float *, int64_t, double)>("add_at", mentions("amount", "float", "double"));
    expect_declaration_refused<void(double *, int64_t, float)>("add_at", mentions("values", "float", "double"));
    expect_declaration_refused<void(const float *, int64_t, float)>("add_at", mentions("values", "const"));
    expect_declaration_refused<void(float *, int64_t, float *)>("add_at", mentions("amount"));
}

TEST_P(Refusals, AKernelThatIsNotThere) {
    cold_and_warm(argument_kernels, [&](const Program &program) {
        EXPECT_THAT(refusal<Error>([&] { program.kernel("add_it"); }), mentions("add_it", "add_at"));
    });
}

TEST_P(Refusals, AnEmptyHandle) {
    const auto says_empty = mentions("empty");
    EXPECT_THAT(refusal([&] { Kernel{}(queue, one); }), says_empty);
    EXPECT_THAT(refusal([&] { basic("idle")(Queue{}, one); }), says_empty);
    EXPECT_THAT(refusal([&] { basic("set_all")(queue, one, Array<int>{}, 1); }), says_empty);
    EXPECT_THAT(refusal([&] { PreparedLaunch{}(); }), says_empty);
    EXPECT_THAT(refusal([&] { Program{}.kernel("idle"); }), says_empty);
}

} // namespace
} // namespace hotkern::test
