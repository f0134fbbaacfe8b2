#pragma once

// Complex arithmetic, over any type of real number that has the operators. Tracing runs these formulas on the nodes of
// a trace, and the built-in modules on pieces of text.
//
// The modules have a quotient, an exponential and a power of their own, which round differently. Released bundles hold
// the text of both forms, so neither can give way to the other.

namespace hotkern::dialect {

template <class Real>
struct Complex {
    Real re;
    Real im;
};

template <class Real>
Complex<Real> product(const Complex<Real> &a, const Complex<Real> &b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

/// A real factor is never made complex: its zero would turn an infinity into a NaN.
template <class Real>
Complex<Real> product(const Complex<Real> &a, const Real &b) {
    return {a.re * b, a.im * b};
}

template <class Real>
Complex<Real> quotient(const Complex<Real> &a, const Real &b) {
    return {a.re / b, a.im / b};
}

template <class Real>
Complex<Real> conjugate(const Complex<Real> &z) {
    return {z.re, -z.im};
}

/// The squared magnitude.
template <class Real>
Real norm(const Complex<Real> &z) {
    return z.re * z.re + z.im * z.im;
}

} // namespace hotkern::dialect
