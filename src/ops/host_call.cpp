#include "ops/host_call.h"

#include "core/backend.h"
#include "core/dimensions.h"
#include "core/error.h"
#include "core/interpreter.h"
#include "ops/batching.h"
#include "ops/check.h"
#include "ops/creation.h"
#include "ops/gather.h"

namespace ascus {
namespace {

thread_local int repetitions = 0;

/// (token, operands...) to (token, results...). The token's shape is that of the mapped axes.
class HostCall final : public Composite {
 public:
  HostCall(std::string label, HostFunction function, Types results, Sight seen)
      : sight(seen), label_(std::move(label)), function_(std::move(function)), results_(std::move(results)) {}

  std::string_view name() const override { return "host_call"; }
  Attributes attributes() const override { return {{"name", label_}, {"serial", serial_}}; }
  Staging staging() const override { return Staging::Deferred; }
  bool is_differentiable() const override { return false; }
  Tensors batch(const Batch& batch) const override { return ascus::bind(*this, all_mapped(batch)); }

  PrimitivePtr resized(const Sizes& sizes) const override {
    Types results;
    for (const Type& type : results_) results.push_back(sizes(type));
    return std::make_shared<HostCall>(label_, function_, std::move(results), sight);
  }

  Types infer(Inputs inputs) const override {
    Types types{inputs[0].type()};
    for (const Type& result : results_)
      types.push_back({result.dtype, joined(inputs[0].shape(), result.shape)});
    return types;
  }

  Tensors decompose(Inputs inputs) const override {
    return inputs[0].rank() == 0 ? call_once(inputs) : call_for_each(inputs);
  }

  const Sight sight;

 private:
  Tensors call_once(Inputs inputs) const {
    Tensors outputs{Tensor::scalar(true, DType::Bool)};
    if (repetitions > 0 && results_.empty()) return outputs;
    const Interpreter::Suspend suspend;
    // The function may keep its operands, and theirs may be memory that a graph is about to reuse.
    Tensors operands;
    for (const Tensor& input : inputs.subspan(1)) operands.push_back(copy_to_host(input));
    const Tensors results = function_(operands);
    if (results.size() != results_.size()) {
      throw ValueError("{}: was declared with {} output(s), but gave {}", label_, results_.size(),
                       results.size());
    }
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (results[i].type() != results_[i]) {
        throw ValueError("{}: output {} was declared as {}, but is {}", label_, i, results_[i],
                         results[i].type());
      }
    }
    outputs.append(results);
    return outputs;
  }

  Tensors call_for_each(Inputs inputs) const {
    Tensors outputs;
    for (const Type& type : infer(inputs)) outputs.push_back(full(type, false));
    for (std::int64_t item = 0; item < inputs[0].dim(0); ++item) {
      const auto item_of = [&](const Tensor& x) { return squeeze(narrow(x, 0, item, 1), {0}); };
      Tensors operands;
      for (const Tensor& input : inputs) operands.push_back(item_of(input));
      const Tensors results = decompose(operands);
      for (std::size_t i = 0; i < results.size(); ++i) copy_into(item_of(outputs[i]), results[i]);
    }
    return outputs;
  }

  std::string label_;
  HostFunction function_;
  Types results_;
  std::int64_t serial_ = static_cast<std::int64_t>(next_serial());
};

}  // namespace

Tensors host_call(std::string name, HostFunction function, Inputs operands, Types results, Effects effects,
                  Sight sight) {
  const bool is_ordered = effects == Effects::Ordered;
  Tensors inputs{is_ordered ? effects_token()->read() : Tensor::scalar(true, DType::Bool)};
  inputs.append(operands);
  const Tensors outputs = ascus::bind(
      *std::make_shared<HostCall>(std::move(name), std::move(function), std::move(results), sight), inputs);
  if (is_ordered) effects_token()->write(outputs[0]);
  return outputs.slice(1, outputs.size());
}

Sight sight_of(const Primitive& primitive) {
  const auto* const call = dynamic_cast<const HostCall*>(&primitive);
  return call != nullptr ? call->sight : Sight::Whole;
}

const VariablePtr& effects_token() {
  thread_local const VariablePtr token = [] {
    auto variable = std::make_shared<Variable>(Tensor::scalar(true, DType::Bool));
    variable->mark_as_state();
    return variable;
  }();
  return token;
}

void require(const Tensor& condition, std::string message) {
  effects_token()->write(checked(Tensor(effects_token()->read()), condition, std::move(message)));
}

Repeating::Repeating() { ++repetitions; }
Repeating::~Repeating() { --repetitions; }

}  // namespace ascus
