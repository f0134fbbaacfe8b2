// Mistakes that must not compile. ../misuse/check.cmake reads the expected messages from this file.

#include <hotkern/trace.hpp>

#include <algorithm>
#include <cmath>
#include <functional>

namespace hk = hotkern;

void right_uses(const hk::ArrayRef &a, const hk::Expr &value, const hk::Queue &queue, hk::Array<float> &x) {
    hk::Var v = value;
    v = v + a[0];
    a[0] = a[1];
    using std::max, std::pow, std::sqrt;
    a[0] = sqrt(value) + pow(v, 2) + max(0.0f, a[1]) + std::sqrt(2) + std::pow(2.0f, 3) + std::abs(hk::Half(1));
    hk::while_([&] { return v < 4 && !a[0]; }, [&] { v += true || v; });
    hk::kernel([](auto y) { y[0] = 1; })(queue, x);
}

// clang-format off
#ifdef ROUND
void wrong_uses(const hk::ArrayRef &a, const hk::Expr &value, const hk::Queue &queue, hk::Array<float> &x) {
    auto i = hk::global_id();
    auto element = a[i];
    hk::Var v = 0;
    float host = 0;
    if (i < 4) {} // error: Use hk::if_
    host = static_cast<float>(value); // error: Convert it with hk::cast
    std::sqrt(value); // error: Write hk::sqrt
    std::pow(2, v); // error: Write hk::pow
    std::max(a[0], 0.0f); // error: Write hk::max
    i = 0; // error: a traced value cannot be assigned
    i += 1; // error: Declare the value as a variable
    element = 1; // error: this is a copy of an element
    element *= 2; // error: Declare the value as a variable
    host += value; // error: a host variable cannot hold a traced value
    hk::if_(value, [=] { v -= 1; }); // error: Capture it by reference
    hk::if_(value, [&] { return value; }); // error: the body of a branch or loop returns nothing
    hk::while_(v < 4, [&] { ++v; }); // error: give it as a lambda
    hk::Var untyped; // error: a variable needs a first value or a type
    hk::shared<float>(value); // error: this size must be known on the host
    hk::kernel([](auto) {})(queue, x, 1); // error: arguments do not fit the kernel's function
    hk::kernel([](auto y) { return y[0]; })(queue, x); // error: a kernel returns nothing
    hk::kernel([](auto) {})(x, x); // error: starts with the hk::Queue or hk::Context
    hk::kernel([](auto) {})(queue, &host); // error: a kernel cannot take a host pointer
    hk::reduce(std::plus{}, 0.0f)(queue, x, x); // error: give a function that makes one value
}
#endif
// clang-format on
