#pragma once

// The kernels of docs/tutorial.md.

#include <hotkern/trace.hpp>

#include <complex>

namespace lessons {

namespace hk = hotkern;

inline const auto saxpy = hk::kernel([](auto y, auto x, auto a) {
    auto i = hk::global_id();
    hk::if_(i < y.size(), [&] { y[i] += a * x[i]; });
});

inline const auto transpose = hk::kernel(
    [](auto to, auto from) {
        auto column = hk::global_id(0);
        auto row = hk::global_id(1);
        to(row, column) = from(column, row);
    },
    {.name = "transpose", .parameters = {"to", "from"}});

inline const auto mandelbrot = hk::kernel(
    [](auto image, auto corner, auto pixel, auto limit) {
        auto x = hk::global_id(0);
        auto y = hk::global_id(1);
        auto c = corner + hk::make<std::complex<float>>({x * pixel, y * pixel});
        hk::Var z = c;
        hk::Var steps = 0;
        hk::while_([&] { return steps < limit && hk::norm(z) <= 4; },
                   [&] {
                       z = z * z + c;
                       ++steps;
                   });
        image(y, x) = steps;
    },
    {.name = "mandelbrot"});

inline void multiply_tiles(hk::ArrayRef c, hk::ArrayRef a, hk::ArrayRef b, int tile) {
    auto a_tile = hk::shared(c.type(), tile, tile);
    auto b_tile = hk::shared(c.type(), tile, tile);
    auto x = hk::local_id(0), y = hk::local_id(1);
    auto column = hk::global_id(0), row = hk::global_id(1);
    auto depth = a.shape(1);
    hk::Var sum = hk::cast(c.type(), 0);
    for (auto start : hk::range(0, depth, tile)) {
        a_tile(y, x) = hk::select(row < c.shape(0) && start + x < depth, a(row, start + x), 0);
        b_tile(y, x) = hk::select(start + y < depth && column < c.shape(1), b(start + y, column), 0);
        hk::barrier();
        for (int k = 0; k != tile; ++k)
            sum += a_tile(y, k) * b_tile(k, x);
        hk::barrier();
    }
    hk::if_(row < c.shape(0) && column < c.shape(1), [&] { c(row, column) = sum; });
}

inline const auto matrix_product =
    hk::kernel(multiply_tiles, {.name = "product"}).with_sizes([](auto &c, auto &, auto &, int tile) {
        return hk::Launch{.at_least = {c.shape()[1], c.shape()[0]}, .local = {tile, tile}};
    });

inline const auto histogram = hk::kernel(
    [](auto bins, auto bytes) {
        auto own = hk::shared<unsigned>(256);
        own[hk::local_id()] = 0;
        hk::barrier();
        for (auto i : hk::range(hk::global_id(), bytes.size(), hk::global_size()))
            hk::atomic_add(own[bytes[i]], 1);
        hk::barrier();
        hk::atomic_add(bins[hk::local_id()], own[hk::local_id()]);
    },
    {.name = "histogram", .global = 1024 * 256, .local = 256});

struct alignas(16) Body {
    float x, y, z, mass;
};
HOTKERN_STRUCT(Body, x, y, z, mass);

using Float3 = hk::Vec<float, 3>;

inline const auto pull = hk::function("pull", [](auto self, auto other) {
    auto way = hk::make<Float3>({other["x"] - self["x"], other["y"] - self["y"], other["z"] - self["z"]});
    auto nearness = hk::rsqrt(hk::dot(way, way) + 0.01);
    return way * (other["mass"] * nearness * nearness * nearness);
});

inline const auto n_body = hk::kernel(
    [](auto accelerations, auto bodies) {
        auto self = bodies[hk::global_id()];
        hk::Var<Float3> sum;
        for (auto j : hk::range(bodies.size()))
            sum += pull(self, bodies[j]);
        accelerations[hk::global_id()] = sum;
    },
    {.name = "n_body"});

} // namespace lessons
