// Every kind of argument arrives whole.

#include "fixture.hpp"
#include "host.hpp"

#include <complex>
#include <limits>
#include <numeric>

namespace {

/// An application's own array type.
struct Grid {
    hotkern::Array<int> cells;
};

/// One that holds nothing but a driver's handle.
struct BareGrid {
    hotkern::NativeHandle memory;
};

} // namespace

template <>
struct hotkern::ArgumentTraits<Grid> {
    static Array<int> &argument(Grid &grid) { return grid.cells; }
    static const Array<int> &argument(const Grid &grid) { return grid.cells; }
};

template <>
struct hotkern::ArgumentTraits<BareGrid> {
    static NativeBuffer<int> argument(BareGrid &grid) { return {grid.memory}; }
    static NativeBuffer<const int> argument(const BareGrid &grid) { return {grid.memory}; }
};

namespace hotkern::test {
namespace {

class Arguments : public ConformanceTest {
protected:
    void with_kernel(const char *name, const std::function<void(const Kernel &)> &check) const {
        cold_and_warm(argument_kernels, [&](const Program &program) { check(program.kernel(name)); });
    }
};
HOTKERN_TEST_ON_EVERY_DEVICE(Arguments);

template <class T>
constexpr T least = std::numeric_limits<T>::min();
template <class T>
constexpr T most = std::numeric_limits<T>::max();

TEST_P(Arguments, IntegersOfEveryWidthKeepTheirExtremes) {
    with_kernel("integers", [&](const Kernel &integers) {
        Array<std::int64_t> out{queue, 8};
        integers(queue, one, out, least<std::int8_t>, most<std::uint8_t>, least<std::int16_t>, most<std::uint16_t>,
                 least<std::int32_t>, most<std::uint32_t>, least<std::int64_t>, most<std::uint64_t>);
        EXPECT_THAT(out.to_host(queue),
                    ElementsAre(-128, 255, -32768, 65535, least<int>, 4294967295, least<std::int64_t>, -1));
    });
}

TEST_P(Arguments, IntegersConvertWhenTheyAreInRange) {
    with_kernel("integers", [&](const Kernel &integers) {
        Array<std::int64_t> out{queue, 8};
        integers(queue, one, out, -128L, 255, std::int8_t{-3}, 65535ULL, std::size_t{2147483647}, 7, -5, 'a');
        EXPECT_THAT(out.to_host(queue), ElementsAre(-128, 255, -3, 65535, 2147483647, 7, -5, 97));
    });
}

TEST_P(Arguments, AWideIntegerIsCheckedAgainAtEveryLaunch) {
    with_kernel("integers", [&](const Kernel &integers) {
        Array<std::int64_t> out{queue, 8};
        const std::array<std::uint64_t, 8> largest{127, 255, 32767, 65535, 2147483647, 4294967295, most<std::int64_t>,
                                                   7};
        const auto launch = [&](auto... numbers) { integers(queue, one, out, numbers...); };
        for (std::size_t index = 0; index != 7; ++index) {
            std::array<std::uint64_t, 8> numbers = largest;
            std::apply(launch, numbers);
            EXPECT_THAT(out.to_host(queue), testing::ElementsAreArray(largest));
            ++numbers[index];
            EXPECT_THROW(std::apply(launch, numbers), ArgumentError) << index;
        }
        launch(1L, 1L, 1L, 1L, 1L, 1L, 1L, 1L);
        EXPECT_THROW(launch(1L, 1L, 1L, 1L, 1L, 1L, 1L, -1L), ArgumentError);
        launch(-1L, 1L, -2L, 1L, -3L, 1L, -4L, 1L);
        EXPECT_THAT(out.to_host(queue), ElementsAre(-1, 1, -2, 1, -3, 1, -4, 1));
    });
}

TEST_P(Arguments, AnIntFillsAllOfA64BitTypedef) {
    with_kernel("add_at", [&](const Kernel &add_at) {
        Array<float> values{queue, Floats{1, 2, 3}};
        add_at(queue, one, values, 2, 0.5F);
        EXPECT_THAT(values.to_host(queue), ElementsAre(1, 2, 3.5));
    });
}

TEST_P(Arguments, ADoubleKeepsItsDigitsAndAFloatWidens) {
    with_kernel("set_doubles", [&](const Kernel &set_doubles) {
        Array<double> out{queue, 1};
        set_doubles(queue, one, out, 0.1);
        EXPECT_THAT(out.to_host(queue), ElementsAre(0.1));
        set_doubles(queue, one, out, 0.1F);
        EXPECT_THAT(out.to_host(queue), ElementsAre(double{0.1F}));
    });
}

TEST_P(Arguments, ANumberWithoutATypeRounds) {
    with_kernel("add_at", [&](const Kernel &add_at) {
        Array<float> values{queue, Floats{0}};
        add_at(queue, one, values, 0, Argument::number(0.1));
        EXPECT_THAT(values.to_host(queue), ElementsAre(0.1F));
    });
}

TEST_P(Arguments, VectorsArriveAfterAPointerAndAfterAByte) {
    struct alignas(16) CudaStyleFloat4 {
        float x, y, z, w;
    };
    with_kernel("vectors", [&](const Kernel &vectors) {
        Array<float> out{queue, 9};
        vectors(queue, one, out, Vec<float, 4>{1, 2, 3, 4}, 5, Vec<int, 2>{6, 7}, Vec<std::uint8_t, 4>{8, 0, 0, 9});
        EXPECT_THAT(out.to_host(queue), ElementsAre(1, 2, 3, 4, 5, 6, 7, 8, 9));
        vectors(queue, one, out, CudaStyleFloat4{9, 8, 7, 6}, 5, cl_int2{{4, 3}}, cl_uchar4{{2, 0, 0, 1}});
        EXPECT_THAT(out.to_host(queue), ElementsAre(9, 8, 7, 6, 5, 4, 3, 2, 1));
    });
}

TEST_P(Arguments, ComplexNumbersArriveByValueAndInBuffers) {
    using Complex = std::complex<float>;
    using Wide = std::complex<double>;
    with_kernel("multiply", [&](const Kernel &multiply) {
        Array<Complex> numbers{queue, std::vector<Complex>{{1, 2}, {3, -1}}};
        Array<Wide> wide{queue, 2};
        multiply(queue, items(2), numbers, Complex{0, 2}, wide, Wide{0.1, -0.2});
        EXPECT_THAT(numbers.to_host(queue), ElementsAre(Complex{-4, 2}, Complex{2, 6}));
        EXPECT_THAT(wide.to_host(queue), Each(Wide{0.1, -0.2}));
        multiply(queue, items(2), numbers, Argument::number(1, 0), wide, Argument::number(0.3, 4));
        EXPECT_THAT(numbers.to_host(queue), ElementsAre(Complex{-4, 2}, Complex{2, 6}));
        EXPECT_THAT(wide.to_host(queue), Each(Wide{0.3, 4}));
    });
}

TEST_P(Arguments, EveryDeviceReadsABufferOfHalves) {
    with_kernel("widen", [&](const Kernel &widen) {
        Array<float> out{queue, 3};
        const Array<Half> halves{queue, std::vector{Half(1.5), Half(-0.25), Half(65504)}};
        widen(queue, items(3), out, halves);
        EXPECT_THAT(out.to_host(queue), ElementsAre(1.5, -0.25, 65504));
    });
}

TEST_P(Arguments, AHalfByValueArrivesOrIsRefusedByName) {
    Array<float> out{queue, 1};
    const auto launch = [&] { shared_program(half_kernel).kernel("take_half")(queue, one, out, Half(-2.5)); };
    if (info.has_half) {
        launch();
        EXPECT_THAT(out.to_host(queue), ElementsAre(-2.5));
    } else
        EXPECT_THAT(refusal<Error>(launch), mentions("half"));
}

TEST_P(Arguments, AFloat3ArrivesWholeOrIsRefusedWithBothSizes) {
    struct Packed {
        float x, y, z;
    };
    using Padded = Vec<float, 3>;
    with_kernel("shifted_z", [&](const Kernel &shifted_z) {
        Array<float> out{queue, 2};
        const auto check = [&]<class Right, class Wrong>(Right shift, Wrong other_shift) {
            const Array<Right> points{queue, std::vector<Right>{{1, 2, 3}, {4, 5, 6}}};
            shifted_z(queue, items(2), out, points, shift);
            EXPECT_THAT(out.to_host(queue), ElementsAre(33, 36));
            EXPECT_THAT(refusal([&] {
                            shifted_z(queue, one, out, Array<Wrong>{queue, 2}, shift);
                        }),
                        mentions("points", 12, 16));

            // A single value can lose its padding on the way, but cannot gain any.
            const auto with_other_layout = [&] { shifted_z(queue, items(2), out, points, other_shift); };
            if (sizeof(Wrong) > sizeof(Right)) {
                with_other_layout();
                EXPECT_THAT(out.to_host(queue), ElementsAre(63, 66));
            } else
                EXPECT_THAT(refusal(with_other_layout), mentions("shift", 12, 16));
        };
        if (on_cuda())
            check(Packed{10, 20, 30}, Padded{40, 50, 60});
        else
            check(Padded{10, 20, 30}, Packed{40, 50, 60});
    });
}

TEST_P(Arguments, ABufferMayBeNull) {
    with_kernel("first_or", [&](const Kernel &first_or) {
        Array<int> out = zeros(1);
        first_or(queue, one, out, Array<int>{queue, Ints{4}}, 9);
        EXPECT_THAT(out.to_host(queue), ElementsAre(4));
        first_or(queue, one, out, nullptr, 9);
        EXPECT_THAT(out.to_host(queue), ElementsAre(9));
    });
}

TEST_P(Arguments, AVoidPointerTakesAnyArray) {
    with_kernel("first_byte", [&](const Kernel &first_byte) {
        Array<int> out = zeros(1);
        first_byte(queue, one, out, Array<std::uint16_t>{queue, std::vector<std::uint16_t>{0x4242}});
        EXPECT_THAT(out.to_host(queue), ElementsAre(0x42));
    });
}

TEST_P(Arguments, AnUntypedBufferFitsAnyPointer) {
    Buffer bytes{queue, 2 * sizeof(int)};
    basic("set_all")(queue, items(2), bytes, 7);
    EXPECT_THAT(Array<int>(bytes).to_host(queue), ElementsAre(7, 7));
}

TEST_P(Arguments, SubBuffersShareTheirParentsMemory) {
    const std::size_t step = std::max<std::size_t>(info.view_alignment / sizeof(int), 2);
    Array<int> whole = zeros(4 * step);
    basic("set_all")(queue, one, whole.slice(step, step + 1), 1);
    basic("set_all")(queue, one, whole.slice(step, 4 * step).slice(step, 2 * step), 2);
    basic("set_all")(queue, one, whole.buffer().sub_buffer(3 * step * sizeof(int), sizeof(int)), 3);
    Ints expected(4 * step);
    for (const int part : {1, 2, 3})
        expected[part * step] = part;
    EXPECT_EQ(whole.to_host(queue), expected);
}

TEST_P(Arguments, AViewAtAnyOffsetArrivesWithItsOffset) {
    with_kernel("set_from", [&](const Kernel &set_from) {
        Array<int> whole = zeros(5);
        set_from(queue, items(2), with_offset(whole.slice(1, 3)), 7);
        TypedKernel<void(int *, std::int64_t, int)>{set_from}(queue, one, with_offset(whole.slice(1, 5).slice(3, 4)),
                                                              8);
        EXPECT_THAT(whole.to_host(queue), ElementsAre(0, 7, 7, 0, 8));
    });
}

TEST_P(Arguments, ABareViewThatTheDeviceCannotAddressIsRefused) {
    Array<int> whole = zeros(3);
    const auto launch = [&] { basic("set_all")(queue, one, whole.slice(1, 2), 7); };
    if (info.view_alignment <= sizeof(int)) {
        launch();
        EXPECT_THAT(whole.to_host(queue), ElementsAre(0, 7, 0));
    } else
        EXPECT_THAT(refusal(launch), mentions("out", "with_offset", info.view_alignment));
}

TEST_P(Arguments, TraitsPassAnApplicationsOwnArrays) {
    Grid grid{zeros(2)};
    BareGrid bare{grid.cells.native()};
    basic("set_all")(queue, items(2), grid, 3);
    TypedKernel<void(int *, int)>{basic("add")}(queue, items(2), bare, 4);
    basic("scale").prepare(queue, one, grid, 10)();
    EXPECT_THAT(grid.cells.to_host(queue), ElementsAre(70, 7));

    EXPECT_THAT(refusal([&] { basic("add")(queue, one, std::as_const(grid), 1); }), mentions("numbers", "const"));
    EXPECT_THAT(refusal([&] { basic("add")(queue, one, std::as_const(bare), 1); }), mentions("numbers", "const"));
    EXPECT_THAT(refusal([&] { basic("saxpy")(queue, one, bare, nullptr, 1.0F, 0); }), mentions("float", "int"));
}

TEST_P(Arguments, ThirtyTwoArriveInOrder) {
    Array<int> out{queue, 31};
    std::vector<Argument> arguments{out};
    for (int index = 0; index != 31; ++index)
        arguments.push_back(index % 2 == 0 ? Argument(100 + index) : Argument(static_cast<float>(100 + index)));
    shared_program(many_arguments_kernel()).kernel("many").launch(queue, one, arguments);
    Ints expected(31);
    std::iota(expected.begin(), expected.end(), 100);
    EXPECT_EQ(out.to_host(queue), expected);
}

TEST_P(Arguments, ParametersMayFillTheDevicesLimitButNotPassIt) {
    Array<int> out = zeros(1);
    const auto launch_with = [&](std::size_t parameter_bytes) {
        const auto size = static_cast<std::uint32_t>(parameter_bytes - 8);
        const Type &blob = make_struct_type("Blob", size, 1, {{"bytes", &type_of<std::uint8_t>(), 0, {size}}});
        std::vector<std::uint8_t> bytes(size);
        bytes.back() = 42;
        shared_program(blob_kernel(size)).kernel("last_byte")(queue, one, out, Argument::exact(blob, bytes.data()));
    };
    const std::size_t limit = info.max_parameter_bytes;
    launch_with(limit);
    EXPECT_THAT(out.to_host(queue), ElementsAre(42));
    EXPECT_THAT(refusal<Error>([&] { launch_with(limit + 4); }), mentions(limit + 4, limit));
}

TEST_P(Arguments, ImagesAndSamplersArriveAsNativeHandles) {
    if (on_cuda())
        GTEST_SKIP() << "images and samplers are OpenCL's";
    float pixels[] = {0, 1, 0, 0, 0, 2, 0, 0};
    const cl_image_format format{CL_RGBA, CL_FLOAT};
    const cl_image_desc shape{.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 2, .image_height = 1};
    auto *const native = context.native().as<cl_context>();
    cl_mem image = OPENCL(clCreateImage)(native, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, &format, &shape, pixels, {});
    ASSERT_NE(image, nullptr);
    cl_sampler sampler = OPENCL(clCreateSampler)(native, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, {});
    ASSERT_NE(sampler, nullptr);
    cold_and_warm(opencl_only_kernels, [&](const Program &program) {
        const auto sample = program.kernel<void(float *, NativeImage, NativeSampler)>("sample");
        Array<float> out{queue, 3};
        sample(queue, items(3), out, NativeImage{image}, NativeSampler{sampler});
        EXPECT_THAT(out.to_host(queue), ElementsAre(1, 2, 2));
        EXPECT_THAT(refusal([&] { program.kernel("sample")(queue, one, out, out, NativeSampler{sampler}); }),
                    mentions("picture", "image"));
    });
    OPENCL(clReleaseSampler)(sampler);
    OPENCL(clReleaseMemObject)(image);
}

TEST_P(Arguments, LocalAndConstantPointersMayStandAnywhere) {
    if (on_cuda())
        GTEST_SKIP() << "CUDA has no parameters for local memory";
    cold_and_warm(opencl_only_kernels, [&](const Program &program) {
        Array<int> out = zeros(4);
        const Array<int> table{queue, Ints{1, 2, 3, 4}};
        const Kernel kernel = program.kernel("two_locals");
        kernel(queue, {.global = 4, .local = 4}, local<int>(4), out, local(4 * sizeof(float)), table);
        EXPECT_THAT(out.to_host(queue), ElementsAre(104, 103, 102, 101));
        EXPECT_THAT(refusal([&] { kernel(queue, one, local<float>(4), out, local(16), table); }),
                    mentions("first", "int", "float"));
    });
}

TEST_P(Arguments, AnOpaqueOverAlignedParameterArrives) {
    if (!on_cuda())
        GTEST_SKIP() << "such parameters are CUDA's";
    struct alignas(64) Opaque {
        std::uint64_t words[16];
    };
    cold_and_warm(cuda_only_kernels, [&](const Program &program) {
        const Kernel read_opaque = program.kernel("read_opaque");
        Array<std::uint64_t> out{queue, 2};
        Opaque opaque{{100}};
        opaque.words[15] = 200;
        read_opaque(queue, one, 1, opaque, out, true);
        EXPECT_THAT(out.to_host(queue), ElementsAre(101, 201));
        const PreparedLaunch prepared = read_opaque.prepare(queue, one, 2, opaque, out, false);
        opaque = {};
        prepared();
        EXPECT_THAT(out.to_host(queue), ElementsAre(102, 200));
    });
}

} // namespace
} // namespace hotkern::test
