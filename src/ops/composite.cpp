#include "ops/composite.h"

#include "core/error.h"
#include "core/interpreter.h"

namespace ascus {
namespace {

class NamedComposite final : public Composite {
 public:
  NamedComposite(std::string_view name, Attributes attributes, Decomposition decomposition,
                 BetterDerivative derivative)
      : name_(name),
        attributes_(std::move(attributes)),
        decomposition_(std::move(decomposition)),
        derivative_(std::move(derivative)) {}

  std::string_view name() const override { return name_; }
  Attributes attributes() const override { return attributes_; }
  Tensors decompose(Inputs inputs) const override { return decomposition_(inputs); }
  Saves saves() const override { return derivative_ ? Saves::Both : Saves::Operands; }
  Tensors vjp(const Backward& backward) const override {
    return derivative_ ? derivative_(backward) : Tensors();
  }

 private:
  std::string_view name_;
  Attributes attributes_;
  Decomposition decomposition_;
  BetterDerivative derivative_;
};

}  // namespace

Tensors composite(std::string_view name, Attributes attributes, Inputs inputs, Decomposition decomposition,
                  BetterDerivative derivative) {
  return ascus::bind(*std::make_shared<NamedComposite>(name, std::move(attributes), std::move(decomposition),
                                                       std::move(derivative)),
                     inputs);
}

void require_floating(const Tensor& x, std::string_view op) {
  if (!is_floating(x.dtype())) throw TypeError("{}: needs a floating tensor, but got {}", op, x.type());
}

}  // namespace ascus
