// A complex FFT, whose stage is put together from a module of its own and two ready ones.

#include "verdict.hpp"

#include <hotkern/functions.hpp>
#include <hotkern/hotkern.hpp>

#include <cmath>
#include <complex>
#include <numbers>
#include <utility>
#include <vector>

namespace hk = hotkern;

hk::Module butterfly(const hk::Type &complex) {
    return hk::Module{R"(
FUNCTION void ${prefix}(${C} *a, ${C} *b, ${C.scalar} angle) {
    const ${C} turned = ${mul}(*b, ${polar_unit}(angle));
    *b = *a - turned;
    *a = *a + turned;
})",
                      {.name = "butterfly",
                       .values = {{"C", complex},
                                  {"mul", hk::functions::mul({&complex, &complex})},
                                  {"polar_unit", hk::functions::polar_unit(hk::type_of(complex.scalar))}}}};
}

template <class Real>
bool transform(const hk::Queue &queue, double allowed) {
    using Complex = std::complex<Real>;
    const unsigned length = 256;
    std::vector<Complex> signal(length);
    for (unsigned i = 0; i < length; ++i)
        signal[i] = Complex(std::polar(1.0 + i % 3, 0.01 * i * i));

    const hk::Type &type = hk::type_of<Complex>();
    const hk::Program program{
        queue.context(), hk::Source::file("fft.hk"), {.values = {{"C", type}, {"butterfly", butterfly(type)}}}};
    const hk::Kernel stage = program.kernel("stage");
    hk::Array<Complex> in{queue, signal}, out{queue, length};
    for (unsigned span = 1; span < length; span *= 2) {
        stage(queue, {.global = length / 2}, out, in, span);
        std::swap(in, out);
    }
    const std::vector<Complex> spectrum = in.to_host(queue);

    double error = 0;
    for (unsigned k = 0; k < length; ++k) {
        std::complex<double> sum;
        for (unsigned i = 0; i < length; ++i)
            sum += std::complex<double>(signal[i]) * std::polar(1.0, -2 * std::numbers::pi * (i * k % length) / length);
        error += std::abs(sum - std::complex<double>(spectrum[k])) / length;
    }
    return verdict("FFT of " + to_string(type), program, error, allowed);
}

int main() try {
    const hk::Queue queue{hk::Context{}};
    const bool has_double = queue.device().info().has_double;
    return transform<float>(queue, 1e-4) && (!has_double || transform<double>(queue, 1e-12)) ? 0 : 1;
} catch (const hk::Error &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
