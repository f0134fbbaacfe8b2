// The lessons of docs/tutorial.md, run on every device and held against the host's results.

#include "kernels.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <numeric>
#include <random>
#include <string>
#include <vector>

namespace {

using namespace lessons;

/// Small whole numbers, whose sums and products are exact in any order.
template <class T>
std::vector<T> some_numbers(std::size_t count, unsigned limit = 8) {
    std::mt19937 random(static_cast<unsigned>(count));
    std::vector<T> numbers(count);
    std::generate(numbers.begin(), numbers.end(), [&] { return static_cast<T>(random() % limit); });
    return numbers;
}

bool a_first_kernel(const hk::Queue &queue) {
    const std::vector<float> host = some_numbers<float>(1009);
    hk::Array<float> x{queue, host}, y{queue, host};
    saxpy(queue, y, x, 2.0f);
    return std::ranges::equal(y.to_host(queue), host, [](float got, float given) { return got == 3 * given; });
}

bool shapes_and_views(const hk::Queue &queue) {
    const std::vector<double> host = some_numbers<double>(50 * 70, 1000);
    const hk::Array<double> matrix{queue, hk::Shape{50, 70}, host};
    hk::Array<double> turned{queue, hk::Shape{35, 49}};
    transpose(queue, turned, matrix.view({hk::Slice{.begin = 1}, hk::Slice{.step = -2}}));
    const std::vector<double> got = turned.to_host(queue);
    for (std::size_t i = 0; i != got.size(); ++i)
        if (got[i] != host[(1 + i % 49) * 70 + 69 - 2 * (i / 49)])
            return false;
    return true;
}

bool variables_and_loops(const hk::Queue &queue) {
    hk::Array<int> image{queue, hk::Shape{64, 96}};
    mandelbrot(queue, image, std::complex{-2.0f, -1.0f}, 1.0f / 32, 40);
    const std::vector<int> got = image.to_host(queue);
    int differences = 0;
    for (int y = 0; y != 64; ++y)
        for (int x = 0; x != 96; ++x) {
            const std::complex<double> c{-2 + x / 32.0, -1 + y / 32.0};
            int steps = 0;
            for (std::complex<double> z = c; steps < 40 && std::norm(z) <= 4; z = z * z + c)
                ++steps;
            differences += got[96 * y + x] != steps;
        }
    return differences <= 6; // on the set's edge, rounding decides
}

bool shared_memory_and_constants(const hk::Queue &queue) {
    const std::vector<float> left = some_numbers<float>(37 * 50), right = some_numbers<float>(50 * 21);
    const hk::Array<float> a{queue, hk::Shape{37, 50}, left}, b{queue, hk::Shape{50, 21}, right};
    hk::Array<float> c{queue, hk::Shape{37, 21}};
    matrix_product(queue, c, a, b, hk::constant(16));
    std::vector<float> expected(c.size());
    for (std::size_t i = 0; i != expected.size(); ++i)
        for (std::size_t k = 0; k != 50; ++k)
            expected[i] += left[i / 21 * 50 + k] * right[k * 21 + i % 21];
    return c.to_host(queue) == expected;
}

bool atomics(const hk::Queue &queue) {
    const std::vector<std::uint8_t> host = some_numbers<std::uint8_t>(500'000, 256);
    const hk::Array<std::uint8_t> bytes{queue, host};
    hk::Array<unsigned> bins{queue, 256};
    bins.fill(queue, 0);
    histogram(queue, bins, bytes);
    std::vector<unsigned> expected(256);
    for (const std::uint8_t byte : host)
        ++expected[byte];
    return bins.to_host(queue) == expected;
}

bool structs_and_functions(const hk::Queue &queue) {
    const std::vector<float> numbers = some_numbers<float>(400, 20);
    std::vector<Body> host;
    for (std::size_t i = 0; i != numbers.size(); i += 4)
        host.push_back({numbers[i], numbers[i + 1], numbers[i + 2], numbers[i + 3]});
    const hk::Array<Body> bodies{queue, host};
    hk::Array<Float3> accelerations{queue, bodies.size()};
    n_body(queue, accelerations, bodies);
    return std::ranges::equal(accelerations.to_host(queue), host, [&](const Float3 &got, const Body &self) {
        double error[] = {got[0], got[1], got[2]};
        for (const Body &other : host) {
            const double way[] = {other.x - self.x, other.y - self.y, other.z - self.z};
            for (int axis = 0; axis != 3; ++axis)
                error[axis] -= way[axis] * other.mass * std::pow(std::inner_product(way, way + 3, way, 0.01), -1.5);
        }
        return std::hypot(error[0], error[1], error[2]) < 1e-3;
    });
}

bool ready_made_kernels(const hk::Queue &queue) {
    const std::vector<int> host = some_numbers<int>(100'000);
    const hk::Array<int> x{queue, host};
    hk::Array<int> y{queue, x.shape()};

    const auto clipped = hk::map([](auto value, auto limit) { return hk::min(value, limit); });
    const auto dot = hk::reduce(std::plus{}, 0, std::multiplies{});
    const auto running_sum = hk::scan(std::plus{}, 0);

    clipped(queue, y, x, 5);
    const int product = dot(queue, x, y);
    running_sum.inclusive(queue, y, y);

    std::vector<int> expected(host.size());
    std::ranges::transform(host, expected.begin(), [](int value) { return std::min(value, 5); });
    const int expected_product = std::inner_product(host.begin(), host.end(), expected.begin(), 0);
    std::partial_sum(expected.begin(), expected.end(), expected.begin());
    return product == expected_product && y.to_host(queue) == expected;
}

bool finding_a_bad_index(const hk::Queue &queue) {
    hk::Array<float> x{queue, std::vector<float>(100)}, y{queue, 100};
    const auto slope = hk::kernel([](auto out, auto in) { out[hk::global_id()] = in[hk::global_id() + 1]; },
                                  {.name = "slope", .checked = true});
    try {
        slope(queue, y, x);
    } catch (const hk::BoundsError &error) {
        return std::string(error.what()).ends_with("index 100 is out of bounds for argument 1, whose size is 100");
    }
    return false;
}

} // namespace

int main() {
    const std::vector<hk::Device> devices = hk::devices();
    if (devices.empty()) {
        std::puts("there is no device");
        return 77;
    }
    int failures = 0;
    for (const hk::Device &device : devices) {
        const hk::Queue queue{hk::Context{device}};
        int number = 0;
        for (const auto lesson : {a_first_kernel, shapes_and_views, variables_and_loops, shared_memory_and_constants,
                                  atomics, structs_and_functions, ready_made_kernels, finding_a_bad_index}) {
            const bool is_right = lesson(queue);
            std::printf("%s, lesson %d: %s\n", device.info().id.c_str(), ++number, is_right ? "right" : "WRONG");
            failures += !is_right;
        }
    }
    return failures == 0 ? 0 : 1;
}
