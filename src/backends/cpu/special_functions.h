#pragma once

// Special functions of doubles. None throws or takes long: outside its domain, a function is NaN.

namespace ascus::cpu::special {

double erfinv(double x);
double lgamma(double x);
double polygamma(double n, double x);
double zeta(double s, double q);
double igamma(double a, double x);
double igammac(double a, double x);
double betainc(double a, double b, double x);

/// The modified Bessel functions of order 0 or 1; when `scaled`, without their exponential factor.
double bessel_i(int order, bool scaled, double x);
double bessel_k(int order, bool scaled, double x);

}  // namespace ascus::cpu::special
