#include "runtime/evaluator.h"

#include <mutex>

#include "core/error.h"
#include "core/fork.h"
#include "core/lru_cache.h"
#include "core/observing.h"
#include "core/strides.h"
#include "graph/call.h"
#include "graph/tracer.h"
#include "runtime/compiler.h"
#include "runtime/deferred.h"
#include "runtime/dry_run.h"
#include "runtime/inspection.h"
#include "runtime/prepared.h"
#include "runtime/profiler.h"

namespace ascus {
namespace {

/// How to run one primitive on operands of one signature.
struct Plan {
  Lowering lowering;
  KernelPtr kernel;
  Device* device = active_device();
  bool copies_inputs = false;
  std::optional<Executable> decomposition;
  WorkPtr work;  ///< Null for a compiled function, whose kernels a profile shows one by one.
};

std::shared_ptr<const Plan> make_plan(const Primitive& primitive, Inputs inputs) {
  auto plan = std::make_shared<Plan>();
  Lowering& lowering = plan->lowering;
  for (const Tensor& input : inputs) lowering.inputs.push_back(Operand::of(input));
  if (dynamic_cast<const Call*>(&primitive) == nullptr) plan->work = Work::of(primitive, inputs);
  const auto* const composite = primitive.as_composite();
  if (composite != nullptr && !backend().accepts(*composite, inputs)) {
    const Graph graph = trace([&](Inputs operands) { return composite->decompose(operands); }, inputs);
    plan->decomposition = lower(optimize(graph), lowering.inputs);
    plan->decomposition->is_one_op = plan->work != nullptr;
    return plan;
  }
  for (Type& type : primitive.infer(inputs)) {
    byte_count(type);
    lowering.outputs.push_back({std::move(type), {}});
  }
  plan->kernel = lower_unless_empty(primitive, lowering);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    plan->copies_inputs |= !same_strides(inputs[i].shape(), inputs[i].strides(), lowering.inputs[i].strides);
  }
  return plan;
}

}  // namespace

struct Call::Plans {
  /// The newest comes last.
  std::vector<std::pair<Signature, std::shared_ptr<const Plan>>> entries;
};

namespace {

std::mutex& call_plans_mutex = fork_safe_mutex(LockRank::Outer);

/// A graph's plans hold its constants and kernels, and in the cache of all ops would outlive its network.
std::shared_ptr<const Plan> plan_of_call(const Call& call, const Signature& key, Inputs inputs) {
  constexpr std::size_t kMostPlans = 16;
  std::shared_ptr<const Plan> plan;
  std::shared_ptr<const Plan> forgotten;  // Freeing one may call Python, which must not be under the lock.
  std::unique_lock lock(call_plans_mutex);
  if (!call.plans) call.plans = std::make_shared<Call::Plans>();
  auto& entries = call.plans->entries;
  for (const auto& [known, made] : entries) {
    if (known == key) return made;
  }
  lock.unlock();
  plan = make_plan(call, inputs);
  lock.lock();
  entries.emplace_back(key, plan);
  if (entries.size() > kMostPlans) {
    forgotten = entries.front().second;
    entries.erase(entries.begin());
  }
  return plan;
}

/// The tensor that `evaluate_over` offers for a result.
thread_local const Tensor* offered = nullptr;

bool takes_offer(const Plan& plan, Inputs inputs) {
  if (offered == nullptr || is_on(Observer::Inspector) || is_on(Observer::DryRun) || inputs.empty() ||
      inputs[0].id() != offered->id())
    return false;
  const Operands& outputs = plan.lowering.outputs;
  return plan.kernel && !plan.copies_inputs && outputs.size() == 1 && outputs[0].type == offered->type() &&
         same_strides(offered->shape(), offered->strides(), outputs[0].strides) &&
         plan.kernel->may_overwrite(0, 0);
}

Tensors run(const Plan& plan, Inputs inputs) {
  Tensors copies;
  SmallVector<std::byte*, 8> addresses;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Strides& wanted = plan.lowering.inputs[i].strides;
    const bool copies_it =
        plan.copies_inputs && !same_strides(inputs[i].shape(), inputs[i].strides(), wanted);
    if (copies_it) copies.push_back(with_strides(inputs[i], wanted));
    addresses.push_back((copies_it ? copies.back() : inputs[i]).address_on(plan.device));
  }
  Tensors outputs;
  for (const Operand& output : plan.lowering.outputs) {
    outputs.push_back(takes_offer(plan, inputs) ? inputs[0]
                                                : Tensor::empty(output.type, output.strides, plan.device));
    addresses.push_back(outputs.back().address_on(plan.device));
  }
  if (plan.kernel) {
    const Block scratch(plan.kernel->scratch_bytes(), plan.device);
    const Preparation* const preparation = plan.kernel->preparation();
    const bool is_original =
        preparation != nullptr && addresses[preparation->input] == inputs[preparation->input].bytes();
    Storage* const steady = is_original ? inputs[preparation->input].storage().get() : nullptr;
    if (is_observed() && is_skipped(*plan.work)) [[unlikely]] {
      skip_kernel(*plan.kernel, addresses.data(), steady);
      for (const Tensor& output : outputs) clear_lazily(output.bytes(), output.type());
    } else {
      run_kernel(*plan.kernel, addresses.data(), scratch.data(), steady);
    }
  }
  return outputs;
}

Tensors take_view(const View& view, const Tensor& x) {
  Tensors outputs;
  for (Type& type : view.infer({&x, 1})) {
    std::optional<Placement> placed = view.place(x.shape(), x.strides(), outputs.size());
    if (!placed) return take_view(view, row_major_copy(x));
    outputs.push_back(
        Tensor::over(x.storage(), std::move(type), std::move(placed->strides), x.offset() + placed->offset));
  }
  return outputs;
}

Tensors timed(const WorkPtr& work, Inputs inputs, FunctionRef<Tensors()> operation) {
  Timing timing(work);
  Tensors results = operation();
  for (const Inputs tensors : {inputs, Inputs(results)}) {
    // A number's address may be that of a result that was freed.
    for (const Tensor& x : tensors) timing.touch(x.rank() > 0 ? x.address_on(active_device()) : nullptr);
  }
  return results;
}

Tensors compute(const Primitive& primitive, Inputs inputs) {
  const Composite* const composite = primitive.as_composite();
  if (composite != nullptr && composite->staging() != Composite::Staging::Traced) {
    const auto decompose = [&] { return run_decomposition(*composite, inputs); };
    return is_on(Observer::Profiler) ? timed(Work::of(primitive, inputs), inputs, decompose) : decompose();
  }
  Signature key;
  key.add(backend_epoch());
  key.add(primitive);
  for (const Tensor& input : inputs) {
    // Spelt out, in as few words as will do, because every eager op comes through here.
    key.add(input.rank() * kDTypeCount + static_cast<int>(input.dtype()));
    for (std::int64_t axis = 0; axis < input.rank(); ++axis) {
      key.add(input.shape()[axis].bits());
      key.add(input.strides()[axis]);
    }
  }
  static thread_local LruCache<std::shared_ptr<const Plan>> plans(2048);
  const auto* const call = dynamic_cast<const Call*>(composite);
  const auto plan = call != nullptr ? plan_of_call(*call, key, inputs)
                                    : plans.get(key, [&] { return make_plan(primitive, inputs); });
  const auto launch = [&] {
    return plan->decomposition ? plan->decomposition->run(inputs) : run(*plan, inputs);
  };
  return is_on(Observer::Profiler) ? timed(plan->work, inputs, launch) : launch();
}

}  // namespace

Tensor evaluate_over(const Tensor& target, FunctionRef<Tensor()> operation) {
  target.storage()->prepare_write();
  const std::unique_ptr<const Tensor*, void (*)(const Tensor**)> withdrawal(
      &offered, [](const Tensor** offer) { *offer = nullptr; });
  offered = &target;
  return operation();
}

Tensors evaluate(const Primitive& primitive, Inputs inputs) {
  for (const Tensor& input : inputs) {
    if (!input.is_concrete()) require_concrete(input, primitive.name());
  }
  if (const View* const view = primitive.as_view()) return take_view(*view, inputs[0]);
  if (is_observed() && is_inspected()) [[unlikely]] {
    return inspect(primitive, inputs, [&] { return compute(primitive, inputs); });
  }
  return compute(primitive, inputs);
}

}  // namespace ascus
