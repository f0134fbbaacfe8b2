#include "fixture.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <numeric>

namespace hotkern::test {
namespace {

using testing::ElementsAre;
using Complex = std::complex<float>;

struct Inner {
    std::int8_t tag;
    Complex wave; // at an offset where no vector could be
};
HOTKERN_STRUCT(Inner, tag, wave);

struct Record {
    bool flag;
    Half small;
    int hidden;
    double local; // a keyword of OpenCL C
    Vec<float, 3> place;
    Inner inner;
    short grid[2][3];
};
HOTKERN_STRUCT(Record, local, flag, small, place, inner, grid);

class TracedLanguage : public TraceTest {};
HOTKERN_TEST_ON_EVERY_DEVICE(TracedLanguage);

TEST_P(TracedLanguage, HalvesAreStoredAndComputedAsFloats) {
    const std::vector<double> numbers{0, 1.5, -2.25, 0.1, 65504, 1e-7, 2049, 1 + 1.0 / 2048 + 1e-12};
    Array<double> wide = on_device(numbers);
    Array<Half> halves{queue, numbers.size()}, scaled{queue, numbers.size()};
    run(hk::kernel([](auto rounded, auto product, auto x, auto factor) {
            const auto i = hk::global_id();
            auto own = hk::per_thread<Half>(1);
            rounded[i] = x[i];
            own[0] = rounded[i];
            product[i] = own[0] * factor + Half(1.0);
        }),
        {}, halves, scaled, wide, Half(0.3));
    const std::vector<Half> rounded = halves.to_host(queue), products = scaled.to_host(queue);
    for (std::size_t i = 0; i != numbers.size(); ++i) {
        EXPECT_EQ(rounded[i].bits, Half(numbers[i]).bits) << numbers[i];
        EXPECT_EQ(products[i].bits, Half(Half(numbers[i]) * Half(0.3) + 1.0f).bits) << numbers[i];
    }
}

TEST_P(TracedLanguage, ComplexNumbersFollowTheHost) {
    const auto formulas = [](auto z, auto w, auto put) {
        using std::abs, std::arg, std::conj, std::cos, std::exp, std::log, std::norm, std::pow, std::sin, std::sqrt;
        put(z + w), put(z - 2.0f), put(2.0f - z), put(z * w), put(3.0f * z), put(z / w), put(1.0f / z), put(-z / 4.0f);
        put(z * 1e25f / (w * 1e25f)), put(conj(z)), put(exp(z)), put(log(z)), put(sqrt(z)), put(sqrt(w)), put(sin(z));
        put(cos(z)), put(pow(z, w)), put(pow(z, 3)), put(abs(z)), put(arg(z)), put(norm(z)), put(z == w), put(z != w);
    };
    const Complex z{-1.5f, 0.75f}, w{0.5f, -2};
    std::vector<Complex> expected;
    formulas(z, w, [&](auto value) { expected.emplace_back(value); });
    Array<Complex> out{queue, expected.size()};
    run(hk::task([&](auto results, auto a, auto b) {
            int next = 0;
            formulas(a, b, [&](const Expr &value) { results[next++] = value; });
        }),
        {}, out, z, w);
    const std::vector<Complex> got = out.to_host(queue);
    for (std::size_t i = 0; i != got.size(); ++i)
        EXPECT_LE(std::abs(got[i] - expected[i]), 1e-5 * std::abs(expected[i])) << i << ": " << got[i];
}

TEST_P(TracedLanguage, ComplexZeroHasPowers) {
    Array<Complex> out{queue, 4};
    run(hk::task([](auto results, auto zero, auto w, auto n) {
            results[0] = hk::pow(zero, 0);
            results[1] = hk::pow(zero, n);
            results[2] = hk::pow(zero, zero);
            results[3] = hk::pow(zero, w);
        }),
        {}, out, Complex{}, Complex{2.5f, 0}, 0);
    EXPECT_THAT(out.to_host(queue), testing::ElementsAre(Complex{1}, Complex{1}, Complex{1}, Complex{}));
}

TEST_P(TracedLanguage, VectorsWorkLaneByLane) {
    using Bytes = Vec<std::uint8_t, 4>;
    using Doubles = Vec<double, 3>;
    using Ints = Vec<int, 8>;
    Array<Bytes> bytes = on_device<Bytes>({{1, 2, 200, 255}});
    Array<Doubles> doubles = on_device<Doubles>({{1, 4, 9}, {}});
    Array<int> ints = counting(17);
    run(hk::task([](auto b, auto d, auto n, auto shift, auto eight) {
            b[0] = b[0] * 2 + Bytes{0, 0, 0, 3};
            hk::Var v = hk::sqrt(d[0]) + shift;
            v["y"] = -v[1];
            d[1] = hk::max(v, 0);
            d[0][2] = hk::dot(v, v) + (v == +v) + 10 * (v != +v);
            const ArrayRef rows = n.template as<Ints>();
            rows[0] = rows[1] - eight + rows.size();
        }),
        {}, bytes, doubles, ints, Doubles{1, 1, 2}, Ints{0, 1, 2, 3, 4, 5, 6, 100});
    EXPECT_THAT(bytes.to_host(queue), ElementsAre(Bytes{2, 4, 144, 1}));
    EXPECT_THAT(doubles.to_host(queue), ElementsAre(Doubles{1, 4, 39}, Doubles{2, 0, 5}));
    EXPECT_THAT(ints.slice(5, 9).to_host(queue), ElementsAre(10, 10, -83, 8));
}

TEST_P(TracedLanguage, StructsHaveTheHostsLayout) {
    const Record given{true, Half(1.5), 77, 2.5, {1, 2, 3}, {-3, {4, 5}}, {{1, 2, 3}, {4, 5, 6}}};
    Array<Record> records = on_device<Record>({given, {}, {}});
    run(hk::task([&](auto all, auto passed, auto row) {
            hk::Var copy = all[0];
            copy["flag"] = !copy["flag"];
            copy["small"] *= 2;
            copy["place"]["z"] += passed["local"];
            copy["inner"]["wave"] *= passed["inner"]["wave"];
            copy["grid"][row][2] = passed["grid"][row][0] + passed["inner"]["tag"];
            all[1] = copy;
            all[2] = given;
            all[2]["inner"] = hk::make<Inner>({9, Complex{1, -1}});
            hk::atomic_add(all[0]["local"], 1);
        }),
        {}, records, given, 1);
    const std::vector<Record> got = records.to_host(queue);
    EXPECT_EQ(got[0].local, 3.5);
    EXPECT_FALSE(got[1].flag);
    EXPECT_EQ(got[1].small, 3.0f);
    EXPECT_EQ(got[1].hidden, 77);
    EXPECT_EQ(got[1].place, (Vec<float, 3>{1, 2, 5.5}));
    EXPECT_EQ(got[1].inner.wave, Complex(-9, 40));
    EXPECT_THAT(got[1].grid[1], ElementsAre(4, 5, 1));
    EXPECT_THAT(got[2].grid[1], ElementsAre(4, 5, 6));
    EXPECT_EQ(got[2].inner.tag, 9);
    EXPECT_EQ(got[2].inner.wave, Complex(1, -1));
}

// The name is found by the argument's type: the host's function for a number, and hotkern's for a traced one.
// clang-format off
#define HOTKERN_TEST_REAL_FUNCTIONS(F1, F2) \
    F1(sqrt) F1(cbrt) F1(exp) F1(exp2) F1(exp10) F1(expm1) F1(log) F1(log2) F1(log10) F1(log1p) \
    F1(sin) F1(cos) F1(tan) F1(asin) F1(acos) F1(atan) F1(sinh) F1(cosh) F1(tanh) F1(asinh) F1(atanh) \
    F1(erf) F1(erfc) F1(tgamma) F1(lgamma) F1(floor) F1(ceil) F1(trunc) F1(round) F1(rint) F1(fabs) \
    F2(pow) F2(atan2) F2(hypot) F2(fmod) F2(fmin) F2(fmax) F2(fdim) F2(copysign) F2(nextafter) F2(remainder)
// clang-format on
#define HOTKERN_TEST_HOST_1(name) {#name, ::name(0.625)},
#define HOTKERN_TEST_HOST_2(name) {#name, ::name(0.625, -1.5)},
#define HOTKERN_TEST_DEVICE_1(name) hk::name(x),
#define HOTKERN_TEST_DEVICE_2(name) hk::name(x, y),

TEST_P(TracedLanguage, MathFollowsTheHost) {
    const std::vector<std::pair<const char *, double>> expected{
        HOTKERN_TEST_REAL_FUNCTIONS(HOTKERN_TEST_HOST_1, HOTKERN_TEST_HOST_2){"rsqrt", 1 / std::sqrt(0.625)},
        {"sinpi", std::sin(M_PI * 0.625)},
        {"cospi", std::cos(M_PI * 0.625)},
        {"acosh", std::acosh(1.5)},
        {"fma", -0.3125},
        {"clamp", -1},
        {"tests", 15}};
    const auto fill = [](ArrayRef out, const Expr &x, const Expr &y) {
        const auto tests =
            hk::isnan(hk::sqrt(y)) + 2 * hk::isinf(x / (y - y)) + 4 * hk::isfinite(x) + 8 * hk::signbit(y);
        int next = 0;
        for (const Expr &value :
             {HOTKERN_TEST_REAL_FUNCTIONS(HOTKERN_TEST_DEVICE_1, HOTKERN_TEST_DEVICE_2) hk::rsqrt(x), hk::sinpi(x),
              hk::cospi(x), hk::acosh(-y), hk::fma(x, y, x), hk::clamp(y, -1, 1), tests})
            out[next++] = value;
    };
    Array<float> floats{queue, expected.size()};
    Array<double> doubles{queue, expected.size()};
    run(hk::task([&](auto narrow, auto wide, auto x, auto y) {
            fill(narrow, x, y);
            fill(wide, hk::cast<double>(x), hk::cast<double>(y));
        }),
        {}, floats, doubles, 0.625f, -1.5f);
    const std::vector<float> narrow = floats.to_host(queue);
    const std::vector<double> wide = doubles.to_host(queue);
    for (std::size_t i = 0; i != expected.size(); ++i) {
        EXPECT_NEAR(narrow[i], expected[i].second, 1e-5) << expected[i].first;
        EXPECT_NEAR(wide[i], expected[i].second, 1e-13) << expected[i].first;
    }
}

TEST_P(TracedLanguage, IntegersHaveBitFunctionsAndPowers) {
    Array<std::int64_t> out = zeros<std::int64_t>(13);
    run(hk::task([](auto a, auto byte, auto word, auto wide) {
            int next = 0;
            for (const Expr &value :
                 {hk::popcount(byte), hk::clz(byte + 6), hk::clz(hk::cast<std::uint8_t>(word)), hk::clz(wide),
                  hk::popcount(-wide), hk::mul_hi(word, 1 << 30), hk::mul_hi(wide, wide),
                  hk::mul_hi(hk::cast<unsigned>(byte), 2U), hk::pow(byte, word - 17), hk::pow(word, 3),
                  hk::pow(byte + 2, byte), hk::abs(byte), hk::bit_cast<int>(hk::bit_cast<float>(word))})
                a[next++] = value;
        }),
        {}, out, std::int8_t{-3}, 20, std::int64_t{1} << 40);
    EXPECT_THAT(out.to_host(queue), ElementsAre(7, 30, 3, 23, 24, 5, 1 << 16, 1, -27, 8000, -1, 3, 20));
}

TEST_P(TracedLanguage, AtomicsTakeEveryWidth) {
    const auto contend = [](ArrayRef cells) {
        const auto i = hk::global_id() + 1;
        const auto own = hk::shared(cells.type(), 1);
        hk::if_(hk::local_id() == 0, [&] { own[0] = 0; });
        hk::barrier();
        hk::atomic_add(own[0], i);
        hk::barrier();
        hk::if_(hk::local_id() == 0, [&] { hk::atomic_add(cells[0], own[0]); });
        hk::atomic_sub(cells[1], 2);
        hk::atomic_min(cells[2], i + 6);
        hk::atomic_max(cells[3], i);
        hk::atomic_add(cells[5], hk::atomic_exchange(cells[4], 1));
        hk::if_(hk::atomic_compare_exchange(cells[6], 1000, i + 1000) == 1000, [&] { hk::atomic_add(cells[7], 1); });
        if (cells.type().scalar < Scalar::f16)
            hk::atomic_or(cells[8], 1 << (i % 3)), hk::atomic_and(cells[9], ~8), hk::atomic_xor(cells[10], i);
    };
    const auto all = hk::kernel([&](auto... arrays) { (contend(arrays), ...); });
    const auto check = [&]<class... T>(T...) {
        const std::tuple arrays{on_device(std::vector<T>(11, 1000))...};
        auto writable = arrays;
        std::apply([&](auto &...each) { run(all, {.global = 256, .local = 32}, each...); }, writable);
        const auto check_one = [&](const auto &array) {
            const auto typed = array.to_host(queue);
            const std::vector<double> got(typed.begin(), typed.end());
            const bool is_integer = array.type().scalar < Scalar::f16;
            EXPECT_THAT(got,
                        ElementsAre(1000 + 128 * 257, 488, 7, 1000, 1, 2255, testing::Gt(1000), 1001,
                                    is_integer ? 1007 : 1000, is_integer ? 992 : 1000, is_integer ? 1000 ^ 256 : 1000))
                << to_string(array.type());
        };
        std::apply([&](const auto &...each) { (check_one(each), ...); }, arrays);
    };
    check(0, 0U, std::int64_t{}, std::uint64_t{}, 0.0f, 0.0);
}

TEST_P(TracedLanguage, NamedFunctionsTakeArraysAndReturnEarly) {
    const auto find = hk::function("find", [](auto in, auto wanted) {
        for (auto i : hk::range(in.size() - 1, -1, -1))
            hk::if_(in[i] == wanted, [&] { hk::return_(i); });
        return -1;
    });
    const auto put = hk::function("put", [&](auto out, int row, auto in, auto change) {
        out(row, hk::global_id()) = change(find(in, hk::global_id()));
    });
    const auto traced = hk::kernel([&](auto out, auto x) {
        auto own = hk::per_thread<int>(3);
        for (int i = 0; i != 3; ++i)
            own[i] = 2 - i;
        put(out, hk::constant(0), x, [](auto v) { return v; });
        put(out, hk::constant(1), own, [](auto v) { return v * 10; });
        out(2, hk::global_id()) = find(x, 1) + find(x, hk::global_id() + 2);
    });
    Array<int> out{queue, Shape{3, 4}};
    const Array<int> x = on_device<int>({9, 1, 9, 3, 9, 1}).view({Slice{.begin = 1, .step = 2}});
    run(traced, {}, out, x);
    EXPECT_THAT(out.to_host(queue), ElementsAre(-1, 2, -1, 1, 20, 10, 0, -10, 1, 3, 1, 1));
    EXPECT_THAT(traced.source(out, x), testing::AllOf(mentions("find_function(", "find_function_0("),
                                                      testing::Not(testing::HasSubstr("find_function_1"))));
}

TEST_P(TracedLanguage, DynamicLocalArraysDoNotOverlap) {
    Array<double> out = zeros<double>(4);
    run(hk::kernel([](auto a, auto bytes, auto reals) {
            const auto i = hk::local_id();
            bytes[i + 13] = i;
            reals[i] = 0.5 * i;
            hk::barrier();
            a[i] = bytes[16 - i] + reals[3 - i] + 100 * bytes.size();
        }),
        {.local = 4}, out, hk::local<std::int8_t>(17), hk::local<double>(4));
    EXPECT_THAT(out.to_host(queue), ElementsAre(1704.5, 1703, 1701.5, 1700));
}

TEST_P(TracedLanguage, NativeCodeAndPrintfRun) {
    Array<int> out = zeros(2);
    const auto traced = hk::task([](auto a, auto wide) {
        a[0] = hk::native<int>({.opencl = "twice($0) + $0",
                                .cuda = "twice($0) + $0",
                                .opencl_preamble = "int twice(int x) {\n    return 2 * x;\n}",
                                .cuda_preamble = "__device__ int twice(int x) { return 2 * x; }"},
                               {a[1] + 7});
        hk::native({"$0[1] = $1", "$0[1] = $1"}, {a, -4});
        hk::printf("\"%d\" %5.2f%% %d %x?\n", a[0], a[1] * 0.5f, wide, 255U);
    });
    traced.compile(context, out, std::uint64_t{});
    testing::internal::CaptureStdout();
    run(traced, {}, out, UINT64_MAX);
    queue.finish();
    EXPECT_EQ(testing::internal::GetCapturedStdout(), "\"21\" -2.00% 18446744073709551615 ff?\n");
    EXPECT_THAT(out.to_host(queue), ElementsAre(21, -4));
}

TEST_P(TracedLanguage, TheCompilersErrorHasTheHostsLine) {
    const int line = __LINE__ + 3;
    const auto broken = hk::task([](auto a) {
        a[0] = 1;
        a[1] = hk::native<int>({"not_there + 1", "not_there + 1"});
    });
    try {
        broken.compile(context, ArrayOf<int>{});
        FAIL() << "it was built";
    } catch (const TraceError &error) {
        EXPECT_EQ(error.line(), line);
        EXPECT_THAT(error.what(), mentions(place(line), "not_there"));
    }
}

/// For a function that starts on the line of this call.
template <class Function>
void expect_error_here(const Function &function, const char *words, int line = __builtin_LINE()) {
    EXPECT_THAT(trace_error_of(function), mentions(place(line), words));
}

TEST(TracedErrors, SayWhatWhereAndWhatToDo) {
    expect_error_here([](auto a) { a[a[0]] = 1; }, "must be an integer, not float");
    expect_error_here([](auto a) { a(0, 0) = 1; }, "has rank 1");
    expect_error_here([](auto a) { a[0] = a.shape(1); }, "no axis 1");
    expect_error_here([](auto a) { a[0] = a[1] & 1; }, "needs integers");
    expect_error_here([](auto a) { a[0] = a[1]["mass"]; }, "no member mass");
    expect_error_here([](auto a) { hk::Var(0) += a[0]; }, "lose its fraction");
    expect_error_here([](auto a) { hk::printf("%d", a[0]); }, "not print float");
    expect_error_here([](auto) { hk::shared<int>(4)[4] = 0; }, "size is 4");
    EXPECT_THAT(trace_error_of([](auto) { hk::printf("%d %d", 1); }), mentions("more than the 1 values"));
    EXPECT_THAT(trace_error_of([](auto) { hk::printf("%s", 1); }), mentions("takes the conversions"));
    EXPECT_THAT(trace_error_of([](auto) { hk::global_id(3); }), mentions("no dimension 3"));
    EXPECT_THAT(trace_error_of([](auto) { hk::range(0, 4, 0).begin(); }), mentions("step cannot be zero"));
    EXPECT_THAT(trace_error_of([](auto) { hk::atomic_add(hk::Var(0), 1); }), mentions("needs an element"));
    EXPECT_THAT(trace_error_of([](auto) { hk::native({.cuda = "__trap()"}); }), mentions("no text for OpenCL"));
    EXPECT_THAT(trace_error_of([](auto a) {
                    hk::function("partly", [](auto x) { hk::if_(x > 0, [&] { hk::return_(x); }); })(a[0]);
                }),
                mentions("partly returns a value on some paths only"));
}

void nest(const ArrayRef &a, int depth) {
    hk::if_(a[0] > depth, [&] { depth == 0 ? a[0] = 0 : nest(a, depth - 1); });
}

TEST(TracedErrors, NameTheLimits) {
    EXPECT_THAT(trace_error_of([](auto a) { nest(a, 1000); }), mentions("nest", 200));
    EXPECT_THAT(trace_error_of([](auto) {
                    for (;;)
                        hk::barrier();
                }),
                mentions("a million nodes"));
}

TEST(TracedText, ALongChainIsCutIntoShortLines) {
    const std::string text = text_of([](auto a) {
        std::vector<Expr> chain{a[0]};
        for (int link = 0; link != 20'000; ++link)
            chain.push_back(chain.back() * 3 + 1);
        a[0] = chain.back();
    });
    EXPECT_LT(text.size() / static_cast<std::size_t>(std::count(text.begin(), text.end(), '\n')), 200);
}

} // namespace
} // namespace hotkern::test
