#include <cmath>
#include <numbers>

#include "ops/composite.h"
#include "ops/elementwise.h"
#include "ops/neural.h"

namespace ascus {

Tensor gelu(const Tensor& x, bool approximate) {
  require_floating(x, "gelu");
  return composite("gelu", {{"approximate", approximate}}, {&x, 1}, [approximate](Inputs in) -> Tensors {
    // Hendrycks and Gimpel, "Gaussian Error Linear Units", 2016.
    const Tensor v = widen(in[0]);
    const double slope = std::sqrt(2 / std::numbers::pi);
    const Tensor gate =
        approximate ? tanh(v * (slope + slope * 0.044715 * (v * v))) : erf(v * (1 / std::numbers::sqrt2));
    return {cast(v * (0.5 + 0.5 * gate), in[0].dtype())};
  })[0];
}

}  // namespace ascus
