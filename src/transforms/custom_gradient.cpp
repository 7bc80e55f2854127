#include "transforms/custom_gradient.h"

#include "core/error.h"
#include "ops/batching.h"
#include "ops/creation.h"
#include "ops/elementwise.h"
#include "transforms/mapper.h"

namespace ascus {
namespace {

using RulePtr = std::shared_ptr<const GradientRule>;

class MappedRule final : public GradientRule {
 public:
  explicit MappedRule(RulePtr of_item) : of_item_(std::move(of_item)) {}
  bool is_opaque() const override { return of_item_->is_opaque(); }
  RulePtr resized(const Sizes& sizes) const override {
    return std::make_shared<MappedRule>(of_item_->resized(sizes));
  }

  Tensors operator()(const Backward& backward) const override {
    Tensors all(backward.inputs.begin(), backward.inputs.end());
    all.append(backward.outputs);
    all.append(backward.cotangents);
    const std::size_t inputs = backward.inputs.size();
    const std::size_t outputs = backward.outputs.size();
    return map_over_first_axis(all, [&](Inputs items) {
      return (*of_item_)(
          {items.first(inputs), items.subspan(inputs, outputs), items.last(outputs), backward.wanted});
    });
  }

 private:
  RulePtr of_item_;
};

/// (operands..., results...) to the results.
class CustomVjp final : public Composite {
 public:
  CustomVjp(std::size_t operand_count, RulePtr rule)
      : operand_count_(operand_count), rule_(std::move(rule)) {}

  std::string_view name() const override { return "custom_vjp"; }
  Attributes attributes() const override { return {{"serial", serial_}}; }
  Staging staging() const override { return Staging::Inline; }
  Saves saves() const override { return Saves::Both; }
  bool has_opaque_derivative() const override { return rule_->is_opaque(); }
  PrimitivePtr resized(const Sizes& sizes) const override {
    return std::make_shared<CustomVjp>(operand_count_, rule_->resized(sizes));
  }
  Tensors decompose(Inputs inputs) const override {
    return {inputs.begin() + std::ssize(inputs.first(operand_count_)), inputs.end()};
  }
  Tensors batch(const Batch& batch) const override {
    return ascus::bind(*std::make_shared<CustomVjp>(operand_count_, std::make_shared<MappedRule>(rule_)),
                       all_mapped(batch));
  }

  Tensors vjp(const Backward& backward) const override {
    const Tensors cotangents = cotangents_of(backward);
    const Inputs operands = backward.inputs.first(operand_count_);
    const Mask wanted = backward.wanted.slice(0, operand_count_);
    Tensors gradients = (*rule_)({operands, backward.outputs, cotangents, wanted});
    ensure(gradients.size() == operand_count_, "a custom derivative gave the wrong number of gradients");
    for (std::size_t i = 0; i < gradients.size(); ++i) {
      if (!gradients[i] || !wanted[i]) continue;
      if (gradients[i].shape() != operands[i].shape()) {
        throw ValueError("a custom gradient must have the shape of its input {}, but is {}",
                         operands[i].type(), gradients[i].type());
      }
      gradients[i] = cast(gradients[i], operands[i].dtype());
    }
    gradients.resize(backward.inputs.size());
    return gradients;
  }

 private:
  std::size_t operand_count_;
  RulePtr rule_;
  std::int64_t serial_ = static_cast<std::int64_t>(next_serial());
};

}  // namespace

Tensors with_gradient(Inputs operands, Inputs results, RulePtr rule) {
  if (results.empty()) return {};
  Tensors inputs(operands.begin(), operands.end());
  inputs.append(results);
  return ascus::bind(*std::make_shared<CustomVjp>(operands.size(), std::move(rule)), inputs);
}

}  // namespace ascus
