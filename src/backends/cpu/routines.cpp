#include "backends/cpu/routines.h"

#include <bit>
#include <cmath>
#include <complex>
#include <numeric>
#include <utility>

#include "backends/cpu/kernels.h"
#include "backends/cpu/special_functions.h"
#include "core/error.h"
#include "core/strides.h"
#include "core/threads.h"

namespace ascus::cpu {
namespace {

using Complex = std::complex<double>;

/// A function of the operands' elements, which lie side by side.
template <class T>
using Function = T (*)(const T* x);

Function<double> real_function(Routine routine, DType dtype) {
  using X = const double*;
  // clang-format off
  switch (routine) {
    case Routine::Log2: return [](X x) { return std::log2(*x); };
    case Routine::Log10: return [](X x) { return std::log10(*x); };
    case Routine::Erfc: return [](X x) { return std::erfc(*x); };
    case Routine::Erfinv: return [](X x) { return special::erfinv(*x); };
    case Routine::Lgamma: return [](X x) { return special::lgamma(*x); };
    case Routine::Polygamma: return [](X x) { return special::polygamma(x[0], x[1]); };
    case Routine::Zeta: return [](X x) { return special::zeta(x[0], x[1]); };
    case Routine::Igamma: return [](X x) { return special::igamma(x[0], x[1]); };
    case Routine::Igammac: return [](X x) { return special::igammac(x[0], x[1]); };
    case Routine::Betainc: return [](X x) { return special::betainc(x[0], x[1], x[2]); };
    case Routine::BesselI0: return [](X x) { return special::bessel_i(0, false, *x); };
    case Routine::BesselI1: return [](X x) { return special::bessel_i(1, false, *x); };
    case Routine::BesselI0e: return [](X x) { return special::bessel_i(0, true, *x); };
    case Routine::BesselI1e: return [](X x) { return special::bessel_i(1, true, *x); };
    case Routine::BesselK0: return [](X x) { return special::bessel_k(0, false, *x); };
    case Routine::BesselK1: return [](X x) { return special::bessel_k(1, false, *x); };
    case Routine::BesselK0e: return [](X x) { return special::bessel_k(0, true, *x); };
    case Routine::BesselK1e: return [](X x) { return special::bessel_k(1, true, *x); };
    case Routine::BesselJ0: return [](X x) { return ::j0(*x); };
    case Routine::BesselJ1: return [](X x) { return ::j1(*x); };
    case Routine::BesselY0: return [](X x) { return ::y0(*x); };
    case Routine::BesselY1: return [](X x) { return ::y1(*x); };
    case Routine::NextAfter:
      if (dtype == DType::Float64) return [](X x) { return std::nextafter(x[0], x[1]); };
      return [](X x) -> double { return std::nextafter(static_cast<float>(x[0]), static_cast<float>(x[1])); };
    default: return nullptr;
  }
  // clang-format on
}

Function<Complex> complex_function(Routine routine) {
  using X = const Complex*;
  // clang-format off
  switch (routine) {
    case Routine::Asin: return [](X x) { return std::asin(*x); };
    case Routine::Acos: return [](X x) { return std::acos(*x); };
    case Routine::Atan: return [](X x) { return std::atan(*x); };
    case Routine::Sinh: return [](X x) { return std::sinh(*x); };
    case Routine::Cosh: return [](X x) { return std::cosh(*x); };
    case Routine::Asinh: return [](X x) { return std::asinh(*x); };
    case Routine::Acosh: return [](X x) { return std::acosh(*x); };
    case Routine::Atanh: return [](X x) { return std::atanh(*x); };
    case Routine::JoinRealParts: return [](X x) { return Complex(x[0].real(), x[1].real()); };
    default: return nullptr;
  }
  // clang-format on
}

/// Unsigned, since the lowest integer has no opposite, and so that products wrap.
template <class T>
std::uint64_t magnitude(T x) {
  return std::cmp_less(x, 0) ? std::uint64_t{0} - static_cast<std::uint64_t>(x)
                             : static_cast<std::uint64_t>(x);
}

/// In two steps, since one of the whole width is undefined.
template <class T>
T shifted_right(const T* x) {
  const auto count = static_cast<std::uint64_t>(x[1]);
  return count < 64 ? x[0] >> count : x[0] >> 63 >> 1;
}

template <class T>
Function<T> integer_function(Routine routine) {
  using X = const T*;
  using Bits = std::uint64_t;
  // clang-format off
  switch (routine) {
    case Routine::Gcd: return [](X x) { return static_cast<T>(std::gcd(magnitude(x[0]), magnitude(x[1]))); };
    case Routine::Lcm:
      return [](X x) {
        const Bits shared = std::gcd(magnitude(x[0]), magnitude(x[1]));
        return static_cast<T>(shared == 0 ? 0 : magnitude(x[0]) / shared * magnitude(x[1]));
      };
    case Routine::LeftShift:
      return [](X x) { return static_cast<T>(static_cast<Bits>(x[1]) < 64 ? static_cast<Bits>(x[0]) << x[1] : 0); };
    case Routine::RightShift: return shifted_right<T>;
    case Routine::PopulationCount: return [](X x) { return static_cast<T>(std::popcount(static_cast<Bits>(*x))); };
    default: return nullptr;
  }
  // clang-format on
}

template <class Stored, class T>
KernelPtr looping(Function<T> function, const Lowering& lowering) {
  if (function == nullptr) internal_error("a routine was called on another kind of number than its own");
  const std::size_t arity = lowering.inputs.size();
  const std::int64_t size = element_count(lowering.outputs[0].type.shape);
  return make_kernel([=](std::byte* const* operands, std::byte* /*scratch*/) {
    parallel_for(size, grain_for(16), [&](std::int64_t first, std::int64_t last) {
      std::array<T, 3> arguments{};
      for (std::int64_t i = first; i < last; ++i) {
        for (std::size_t k = 0; k < arity; ++k) arguments[k] = elements<Stored>(operands[k])[i];
        elements<Stored>(operands[arity])[i] = static_cast<Stored>(function(arguments.data()));
      }
    });
  });
}

}  // namespace

KernelPtr lower(const RoutineCall& primitive, Lowering& lowering) {
  require_layout(lowering, contiguous_strides);
  const Routine routine = primitive.routine;
  switch (const DType dtype = lowering.outputs[0].type.dtype) {
    case DType::Float32:
      return looping<float>(real_function(routine, dtype), lowering);
    case DType::Float64:
      return looping<double>(real_function(routine, dtype), lowering);
    case DType::Int64:
      return looping<std::int64_t>(integer_function<std::int64_t>(routine), lowering);
    case DType::UInt64:
      return looping<std::uint64_t>(integer_function<std::uint64_t>(routine), lowering);
    default:
      return looping<Complex>(complex_function(routine), lowering);
  }
}

}  // namespace ascus::cpu
