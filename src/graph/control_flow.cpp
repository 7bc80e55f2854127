#include "graph/control_flow.h"

#include "core/error.h"
#include "core/interrupt.h"
#include "graph/call.h"
#include "graph/printer.h"
#include "graph/whole_graph.h"
#include "ops/batching.h"
#include "ops/creation.h"
#include "ops/elementwise.h"
#include "ops/gather.h"
#include "ops/search.h"
#include "transforms/mapper.h"

namespace ascus {
namespace {

using CallPtr = std::shared_ptr<const Call>;

/// The first operand steers, and is a scalar. Under vmap every operand and result has the mapped axes
/// in front, and each region runs on just the items that reach it.
class Control : public Composite, public HasRegions {
 public:
  explicit Control(std::vector<CallPtr> regions) : regions_(std::move(regions)) {}

  Attributes attributes() const final { return {{"serial", serial_}}; }
  Staging staging() const final { return Staging::Deferred; }
  Tensors batch(const Batch& batch) const final { return ascus::bind(*this, all_mapped(batch)); }

  std::vector<const Graph*> regions() const final {
    std::vector<const Graph*> graphs;
    graphs.reserve(regions_.size());
    for (const CallPtr& region : regions_) graphs.push_back(&region->graph());
    return graphs;
  }

  Types infer(Inputs inputs) const final {
    Types types = regions_[0]->infer({});
    for (Type& type : types) type.shape = joined(inputs[0].shape(), type.shape);
    return types;
  }

  Tensors decompose(Inputs inputs) const final {
    const Shape& mapped = inputs[0].shape();
    if (mapped.empty()) return run(inputs);
    Tensors items;
    for (const Tensor& input : inputs) {
      items.push_back(reshape(
          input, prepend(element_count(mapped), input.shape().slice(mapped.size(), input.shape().size()))));
    }
    Tensors results = run_items(items);
    const Types types = infer(inputs);
    for (std::size_t i = 0; i < results.size(); ++i) results[i] = reshape(results[i], types[i].shape);
    return results;
  }

 protected:
  virtual Tensors run(Inputs inputs) const = 0;
  /// With one mapped axis.
  virtual Tensors run_items(Inputs inputs) const = 0;

  const std::vector<CallPtr>& calls() const { return regions_; }

  std::vector<CallPtr> resized_calls(const Sizes& sizes) const {
    std::vector<CallPtr> all;
    all.reserve(regions_.size());
    for (const CallPtr& region : regions_)
      all.push_back(std::make_shared<Call>(resize(region->graph(), sizes)));
    return all;
  }

  /// Runs a region on the items that `chosen` marks, and puts theirs into `results`. Returns whether any
  /// were.
  static bool update_items(const Call& region, const Tensor& chosen, Inputs operands, Tensors& results) {
    const Tensor positions = true_positions(chosen);
    if (positions.size() == 0) return false;
    Tensors picked{positions};
    for (const Tensor& operand : operands) picked.push_back(gather(operand, positions, 0));
    const Tensors updates =
        map_over_first_axis(picked, [&](Inputs items) { return region.decompose(items.subspan(1)); });
    for (std::size_t i = 0; i < updates.size(); ++i)
      results[i] = scatter(results[i], positions, updates[i], ScatterMode::Replace, 0);
    return true;
  }

 private:
  std::vector<CallPtr> regions_;
  std::int64_t serial_ = static_cast<std::int64_t>(next_serial());
};

/// (index, each branch's operands in turn)
class Cond final : public Control {
 public:
  using Control::Control;
  std::string_view name() const override { return "cond"; }
  PrimitivePtr resized(const Sizes& sizes) const override {
    return std::make_shared<Cond>(resized_calls(sizes));
  }

 private:
  std::size_t branch_of(std::int64_t index) const {
    const std::int64_t count = std::ssize(calls());
    if (index < -count || index >= count)
      throw IndexError("index {} is out of range for {} branches", index, count);
    return index < 0 ? index + count : index;
  }

  Inputs operands_of(std::size_t branch, Inputs inputs) const {
    std::size_t first = 1;
    for (std::size_t i = 0; i < branch; ++i) first += calls()[i]->graph().inputs.size();
    return inputs.subspan(first, calls()[branch]->graph().inputs.size());
  }

  Tensors run(Inputs inputs) const override {
    const std::size_t branch = branch_of(*inputs[0].data<std::int64_t>());
    return ascus::bind(*calls()[branch], operands_of(branch, inputs));
  }

  Tensors run_items(Inputs inputs) const override {
    const Tensor indices = inputs[0].packed();
    const Tensor branches = Tensor::empty(indices.type());
    for (std::int64_t i = 0; i < indices.size(); ++i) {
      branches.data<std::int64_t>()[i] =
          static_cast<std::int64_t>(branch_of(indices.data<std::int64_t>()[i]));
    }
    Tensors results;
    for (const Type& type : infer(inputs)) results.push_back(constant(type, false));
    for (std::int64_t branch = 0; branch < std::ssize(calls()); ++branch) {
      update_items(*calls()[branch], equal(branches, Tensor::scalar(branch, DType::Int64)),
                   operands_of(branch, inputs), results);
    }
    return results;
  }
};

/// (carried values, captured ones)
class While final : public Control {
 public:
  using Control::Control;
  std::string_view name() const override { return "while"; }
  PrimitivePtr resized(const Sizes& sizes) const override {
    return std::make_shared<While>(resized_calls(sizes));
  }

 private:
  const Call& body() const { return *calls()[0]; }

  Tensors run(Inputs inputs) const override {
    Tensors state(inputs.begin(), inputs.end());
    while (*state[0].data<bool>()) {
      check_interrupt();
      std::ranges::move(ascus::bind(body(), state), state.begin());
    }
    return state.slice(0, body().graph().outputs.size());
  }

  Tensors run_items(Inputs inputs) const override {
    Tensors state(inputs.begin(), inputs.end());
    while (update_items(body(), Tensor(state[0]), Tensors(state), state)) check_interrupt();
    return state.slice(0, body().graph().outputs.size());
  }
};

}  // namespace

Tensors cond(const Tensor& index, std::vector<Closure> branches) {
  if (index.size() != 1 || is_inexact(index.dtype())) {
    throw TypeError("a branch is chosen by one integer or Bool, but got {}", index.type());
  }
  Tensors operands{cast(reshape(index, {}), DType::Int64)};
  std::vector<CallPtr> calls;
  for (Closure& branch : branches) {
    operands.append(branch.captured);
    calls.push_back(std::make_shared<Call>(std::move(branch.graph)));
    ensure(calls.back()->infer({}) == calls[0]->infer({}), "branches give results of different types");
  }
  if (calls.at(0)->graph().outputs.empty()) return {};
  return ascus::bind(*std::make_shared<Cond>(std::move(calls)), operands);
}

Tensors while_loop(Inputs carried, Closure body) {
  const auto call = std::make_shared<const Call>(std::move(body.graph));
  Types types;
  for (const Tensor& value : carried) types.push_back(value.type());
  ensure(!types.empty() && types[0] == Type{DType::Bool, {}}, "a loop has no condition");
  ensure(call->infer({}) == types, "a loop changes the types of what it carries");
  Tensors operands(carried.begin(), carried.end());
  operands.append(body.captured);
  return ascus::bind(*std::make_shared<While>(std::vector{call}), operands);
}

}  // namespace ascus
