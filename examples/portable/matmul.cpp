// A tiled matrix product: one portable source, templated on the element type and the tile's size.

#include "verdict.hpp"

#include <hotkern/hotkern.hpp>

#include <cmath>
#include <vector>

namespace hk = hotkern;

template <class T>
bool multiply(const hk::Queue &queue, int tile) {
    const int rows = 37, inner = 45, columns = 21; // no tile divides these
    std::vector<T> host_a(rows * inner), host_b(inner * columns);
    for (std::size_t i = 0; i < host_a.size(); ++i)
        host_a[i] = static_cast<T>(i * 7 % 11) / 2;
    for (std::size_t i = 0; i < host_b.size(); ++i)
        host_b[i] = static_cast<T>(i * 5 % 13) - 6;

    const hk::Program program{
        queue.context(), hk::Source::file("matmul.hk"), {.values = {{"T", hk::type_of<T>()}, {"tile", tile}}}};
    hk::Array<T> a{queue, host_a}, b{queue, host_b}, c{queue, rows * columns};
    program.kernel("matmul")(queue, {.at_least = {columns, rows}, .local = {tile, tile}}, c, a, b, rows, inner,
                             columns);
    const std::vector<T> result = c.to_host(queue);

    double error = 0;
    for (int row = 0; row < rows; ++row)
        for (int column = 0; column < columns; ++column) {
            T sum = 0;
            for (int k = 0; k < inner; ++k)
                sum += host_a[row * inner + k] * host_b[k * columns + column];
            error += std::abs(result[row * columns + column] - sum);
        }
    return verdict("matmul of " + to_string(hk::type_of<T>()) + ", tile " + std::to_string(tile), program, error, 0);
}

int main() try {
    const hk::Queue queue{hk::Context{}};
    return multiply<float>(queue, 16) && multiply<int>(queue, 8) ? 0 : 1;
} catch (const hk::Error &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
