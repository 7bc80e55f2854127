#pragma once

#include "core/tensor.h"

// Elementwise functions that run as library routines, in double precision. Operands broadcast and are
// promoted. Outside its domain, a function is NaN.

namespace ascus {

Tensor erfc(const Tensor& x);
Tensor erfinv(const Tensor& x);
Tensor lgamma(const Tensor& x);
/// The derivative of `lgamma` of order `n + 1`.
Tensor polygamma(const Tensor& n, const Tensor& x);
/// Hurwitz's: the sum of (q + k)^-s over k = 0, 1, ...
Tensor zeta(const Tensor& s, const Tensor& q);
/// The incomplete gamma and beta functions, regularized.
Tensor igamma(const Tensor& a, const Tensor& x);
Tensor igammac(const Tensor& a, const Tensor& x);
Tensor betainc(const Tensor& a, const Tensor& b, const Tensor& x);

/// An `e` divides out the exponential growth or decay.
Tensor bessel_i0(const Tensor& x);
Tensor bessel_i1(const Tensor& x);
Tensor bessel_i0e(const Tensor& x);
Tensor bessel_i1e(const Tensor& x);
Tensor bessel_j0(const Tensor& x);
Tensor bessel_j1(const Tensor& x);
Tensor bessel_k0(const Tensor& x);
Tensor bessel_k1(const Tensor& x);
Tensor bessel_k0e(const Tensor& x);
Tensor bessel_k1e(const Tensor& x);
Tensor bessel_y0(const Tensor& x);
Tensor bessel_y1(const Tensor& x);

/// These two take Float32 or Float64.
Tensor nextafter(const Tensor& from, const Tensor& towards);
Tensor make_complex(const Tensor& real_part, const Tensor& imaginary_part);

// The rest take integers.
Tensor gcd(const Tensor& a, const Tensor& b);
Tensor lcm(const Tensor& a, const Tensor& b);
/// A count that is negative, or past the width, shifts every bit out.
Tensor left_shift(const Tensor& x, const Tensor& count);
Tensor right_shift(const Tensor& x, const Tensor& count);
/// Gives UInt8.
Tensor population_count(const Tensor& x);

}  // namespace ascus
