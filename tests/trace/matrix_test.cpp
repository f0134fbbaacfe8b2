// Small vectors and matrices, against the same arithmetic on the host.

#include "fixture.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

namespace hotkern::test {
namespace {

using testing::ElementsAre;

using Float3 = Vec<float, 3>;
using Mat3 = Mat<float, 3>;

class Matrices : public TraceTest {};
HOTKERN_TEST_ON_EVERY_DEVICE(Matrices);

/// By the sum over all permutations.
double determinant_by_permutations(const float *elements, int order) {
    std::array<int, 4> columns{0, 1, 2, 3};
    double sum = 0;
    do {
        double term = 1;
        for (int i = 0; i != order; ++i) {
            term *= elements[i * order + columns[i]];
            for (int j = 0; j != i; ++j)
                term *= columns[j] > columns[i] ? -1 : 1;
        }
        sum += term;
    } while (std::next_permutation(columns.begin(), columns.begin() + order));
    return sum;
}

TEST_P(Matrices, RandomOnesAgreeWithTheHost) {
    const auto traced = hk::kernel([](ArrayRef products, ArrayRef units, ArrayRef numbers, ArrayRef matrices,
                                      ArrayRef vectors, std::size_t order) {
        const Expr i = hk::global_id();
        const Expr m = hk::load_row(detail::matrix_type(Scalar::f32, order, order), matrices, {i});
        const Expr v = hk::load_row(type_of(Scalar::f32, static_cast<unsigned>(order)), vectors, {i});
        hk::store_row(products, {i}, m * hk::transpose(m) - 2 * hk::outer(v, m * v));
        hk::store_row(units, {i}, hk::inverse(m) * m);
        hk::store_row(numbers, {i}, hk::vec({hk::determinant(m), hk::length(v), hk::dot(hk::normalize(v), v)}));
    });
    std::mt19937 random(17);
    constexpr std::size_t count = 40;
    for (const std::size_t n : {2, 3, 4}) {
        // Small whole numbers make products exact, and a large diagonal makes the matrices regular.
        std::vector<float> m(count * n * n), v(count * n);
        for (std::size_t at = 0; at != m.size(); ++at)
            m[at] = static_cast<float>(random() % 9) - 4 + (at % (n * n) % (n + 1) == 0 ? 17.0F : 0.0F);
        for (float &element : v)
            element = static_cast<float>(random() % 9) - 4;
        std::fill_n(v.begin(), n, 0.0F);
        Array<float> products(queue, Shape{count, n, n}), units(queue, Shape{count, n, n});
        Array<float> numbers(queue, Shape{count, 3});
        run(traced, {}, products, units, numbers, on_device(m).reshape(Shape{count, n, n}),
            on_device(v).reshape(Shape{count, n}), hk::constant(n));
        const auto product = products.to_host(queue), unit = units.to_host(queue), number = numbers.to_host(queue);
        for (std::size_t item = 0; item != count; ++item) {
            const float *const a = &m[item * n * n], *const x = &v[item * n];
            double square = 0;
            for (std::size_t at = 0; at != n * n; ++at) {
                const std::size_t i = at / n, j = at % n;
                float expected = 0;
                for (std::size_t k = 0; k != n; ++k)
                    expected += a[j * n + k] * (a[i * n + k] - 2 * x[i] * x[k]);
                ASSERT_EQ(product[item * n * n + at], expected) << n << " " << item;
                ASSERT_NEAR(unit[item * n * n + at], i == j, 1e-5) << n << " " << item;
                square += i == j ? x[i] * x[i] : 0;
            }
            ASSERT_EQ(number[3 * item], determinant_by_permutations(a, static_cast<int>(n)));
            ASSERT_NEAR(number[3 * item + 1], std::sqrt(square), 1e-5);
            ASSERT_NEAR(number[3 * item + 2], std::sqrt(square), 1e-5);
        }
    }
}

TEST_P(Matrices, AreValuesLikeAnyOther) {
    const auto traced = hk::task([](ArrayRef vectors, ArrayRef matrices, Expr turn, Expr axis, Expr rounds) {
        const auto twice = hk::function("twice", [](auto m) { return m + m; });
        hk::Var power = Mat3::identity();
        for (const auto round : hk::range(rounds)) {
            power *= turn;
            power[2][round % 1 + 2] += 1;
        }
        matrices[0] = hk::select(power == turn, -turn, twice(power));
        matrices[1] = hk::abs(hk::mat({axis, hk::row(turn, 0), hk::column(turn, 0)}) / 2);
        vectors[0] = hk::cross(axis, hk::vec({hk::vec({0.0, 1.0}), 0}));
        vectors[1] = axis * turn;
        vectors[2] = hk::reflect(axis, Float3{0, 0, 1});
        vectors[3] = hk::mix(axis, Float3{3, 2, 1}, 0.5);
        vectors[4] = hk::vec({hk::distance(axis, Float3{4, 6, 3}), hk::cross(hk::vec({1, 2}), hk::vec({3, 4})), 0});
    });
    Array<Float3> vectors = zeros<Float3>(5);
    Array<Mat3> matrices = zeros<Mat3>(2);
    run(traced, {}, vectors, matrices, Mat3{{{0, -1, 0}, {1, 0, 0}, {0, 0, 1}}}, Float3{1, 2, 3}, 2);
    EXPECT_THAT(vectors.to_host(queue),
                ElementsAre(Float3{-3, 0, 1}, Float3{2, -1, 3}, Float3{1, 2, -3}, Float3{2, 2, 2}, Float3{5, -2, 0}));
    EXPECT_THAT(matrices.to_host(queue), ElementsAre(Mat3{{{-2, 0, 0}, {0, -2, 0}, {0, 0, 6}}},
                                                     Mat3{{{0.5, 1, 1.5}, {0, 0.5, 0}, {0, 0.5, 0}}}));
}

TEST_P(Matrices, ARowOfAnotherLengthIsRefused) {
    const auto traced = hk::task([](ArrayRef a) { hk::store_row(a, {0}, -hk::load_row<Float3>(a, {1})); });
    EXPECT_THAT(refusal<ArgumentError>([&] {
                    traced(queue, zeros<float>(8).reshape(Shape{2, 4}));
                }),
                mentions("axis 1 of argument 0", "has 4 elements", "with 3"));
}

TEST(MatricesInText, ShapesThatDoNotFitAreRefused) {
    EXPECT_THAT(trace_error_of([](auto) { Expr(Mat3{}) * Vec<float, 2>{}; }), mentions("matrix product", "float2"));
    EXPECT_THAT(trace_error_of([](auto) { Expr(Mat3{}) + Float3{}; }), mentions("element by element"));
    EXPECT_THAT(trace_error_of([](auto) { hk::inverse(Mat<float, 2, 3>{}); }), mentions("square", "2 by 3"));
    EXPECT_THAT(trace_error_of([](auto a) { hk::length(a[0]); }), mentions("length does not take float"));
    EXPECT_THAT(trace_error_of([](auto) { hk::vec({Float3{}, 1, 2}); }), mentions("lanes, not 5"));
    EXPECT_THAT(trace_error_of([](auto) { hk::load_row<Float3>(hk::shared<float>(4)); }), mentions("must have 3"));
}

} // namespace
} // namespace hotkern::test
