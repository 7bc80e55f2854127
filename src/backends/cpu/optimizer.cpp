#include "backends/cpu/optimizer.h"

#include "backends/cpu/balance.h"
#include "backends/cpu/composites.h"
#include "backends/cpu/kernels.h"
#include "core/strides.h"
#include "core/threads.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/optimizer.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ascus::cpu::HWY_NAMESPACE {
namespace {

void momentum_run(bool nesterov, float* const* at, std::int64_t size) {
  const Floats rate = splat(*at[3]);
  const Floats friction = splat(*at[4]);
  const std::array<const float*, 3> in{at[0], at[1], at[2]};
  const std::array out{at[5], at[6]};
  for_each_vector(size, [&](std::int64_t i, std::int64_t n) HWY_ATTR {
    const Floats g = load(in[2] + i, n);
    const Floats v = friction * load(in[1] + i, n) + g;
    store(load(in[0] + i, n) - rate * (nesterov ? g + friction * v : v), out[0] + i, n);
    store(v, out[1] + i, n);
  });
}

void adam_run(AdamSettings settings, float* const* at, std::int64_t size) {
  const auto constant = [](double value) HWY_ATTR { return splat(static_cast<float>(value)); };
  const Floats rate = splat(*at[4]);
  const std::array<const float*, 4> in{at[0], at[1], at[2], at[3]};
  const std::array out{at[5], at[6], at[7]};
  for_each_vector(size, [&](std::int64_t i, std::int64_t n) HWY_ATTR {
    const Floats g = load(in[3] + i, n);
    const Floats news = constant(1 - settings.beta1) * g;
    const Floats m = constant(settings.beta1) * load(in[1] + i, n) + news;
    const Floats v = constant(settings.beta2) * load(in[2] + i, n) + constant(1 - settings.beta2) * (g * g);
    const Floats step = rate * (settings.nesterov ? constant(settings.beta1) * m + news : m);
    store(load(in[0] + i, n) - step / (hn::Sqrt(v) + constant(settings.epsilon)), out[0] + i, n);
    store(m, out[1] + i, n);
    store(v, out[2] + i, n);
  });
}

}  // namespace
}  // namespace ascus::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ascus::cpu {

HWY_EXPORT(momentum_run);
HWY_EXPORT(adam_run);

namespace {

using Step = JointUpdate::Step;

/// One row of a sparse gradient: the weight's row that it belongs to, and its own place in the list.
using Pick = std::pair<std::int64_t, std::int64_t>;

/// One step of a launch, whose elements are numbered through all its weights.
struct Job {
  /// Updates the weight's elements `range`. `gradient` points at the first one's.
  void run(FloatOperands operands, Range range, float* gradient) const {
    std::array<float*, Step::kOperands + 3> at{};
    for (std::size_t i = 0; i < Step::kOperands; ++i) at[i] = operands[input + i];
    for (std::size_t i = 0; i < step.result_count; ++i) {
      at[i] += range.first;
      at[Step::kOperands + i] = operands[output + i] + range.first;
    }
    at[step.result_count] = gradient;
    if (adam != nullptr) {
      HWY_DYNAMIC_DISPATCH(adam_run)(adam->settings, at.data(), range.size());
    } else {
      HWY_DYNAMIC_DISPATCH(momentum_run)(momentum->nesterov, at.data(), range.size());
    }
  }

  /// The dense gradient exists for one piece at a time, in the first-level cache.
  void run_sparse(FloatOperands operands, Range range, std::span<const Pick> sorted) const {
    constexpr std::int64_t kPiece = 2048;
    std::array<float, kPiece> dense{};
    const float* const rows = operands[input + step.result_count];
    for (std::int64_t first = range.first; first < range.last; first += kPiece) {
      const std::int64_t last = std::min(first + kPiece, range.last);
      const auto begin = std::ranges::lower_bound(sorted, first / width, {}, &Pick::first);
      auto pick = begin;
      for (; pick != sorted.end() && pick->first * width < last; ++pick) {
        const std::int64_t start = pick->first * width;
        for (std::int64_t i = std::max(start, first); i < std::min(start + width, last); ++i)
          dense[i - first] += rows[pick->second * width + i - start];
      }
      run(operands, {first, last}, dense.data());
      if (pick != begin) dense.fill(0);
    }
  }

  Step step;
  const AdamUpdate* adam;
  const MomentumUpdate* momentum;
  std::size_t input;  ///< Where its operands start among the kernel's.
  std::size_t output;
  Range elements;
  std::int64_t width = 0;  ///< Of a sparse gradient's rows.
  Range picks{};           ///< Its share of the launch's.
};

class Updates final : public Kernel {
 public:
  Updates(const std::vector<Step>& steps, Lowering& lowering) : input_count_(lowering.inputs.size()) {
    for (std::size_t input = 0, output = 0; const Step& step : steps) {
      Operand* const inputs = lowering.inputs.begin() + input;
      Operand* const outputs = lowering.outputs.begin() + output;
      Lowering own{{inputs, inputs + step.input_count()}, {outputs, outputs + step.result_count}};
      step.is_row_sparse ? require_layout(own, contiguous_strides) : require_common_layout(own);
      std::ranges::copy(own.inputs, inputs);
      std::ranges::copy(own.outputs, outputs);
      add(step, own.inputs, input, input_count_ + output);
      input += step.input_count();
      output += step.result_count;
    }
  }

  std::int64_t scratch_bytes() const override { return pick_count_ * std::int64_t{sizeof(Pick)}; }

  bool may_overwrite(std::size_t input, std::size_t output) const override {
    const Job& job = *std::prev(std::ranges::upper_bound(jobs_, input_count_ + output, {}, &Job::output));
    return input == job.input + (input_count_ + output - job.output);
  }

  void run(std::byte* const* operands, std::byte* scratch) const override {
    const auto picks_of = [&](const Job& job) {
      return std::span(elements<Pick>(scratch) + job.picks.first, job.picks.size());
    };
    for (const Job& job : jobs_) {
      if (!job.step.is_row_sparse) continue;
      const std::int64_t* const indices = elements<std::int64_t>(operands[job.input + Step::kOperands]);
      for (std::int64_t i = 0; i < job.picks.size(); ++i) picks_of(job)[i] = {indices[i], i};
      std::ranges::sort(picks_of(job));
    }
    const FloatOperands floats{operands};
    balanced_for(size_, grain_for(2), [&](std::int64_t first, std::int64_t last) {
      auto job = std::ranges::upper_bound(jobs_, first, {}, [](const Job& j) { return j.elements.last; });
      for (; job != jobs_.end() && job->elements.first < last; ++job) {
        const Range own{std::max(first, job->elements.first) - job->elements.first,
                        std::min(last, job->elements.last) - job->elements.first};
        if (job->step.is_row_sparse) {
          job->run_sparse(floats, own, picks_of(*job));
        } else {
          job->run(floats, own, floats[job->input + job->step.result_count] + own.first);
        }
      }
    });
  }

 private:
  void add(const Step& step, const Operands& own, std::size_t input, std::size_t output) {
    const Shape& shape = own[0].type.shape;
    const std::int64_t size = element_count(shape);
    Job job{step,
            dynamic_cast<const AdamUpdate*>(step.rule.get()),
            dynamic_cast<const MomentumUpdate*>(step.rule.get()),
            input,
            output,
            {size_, size_ + size}};
    if (step.is_row_sparse) {
      job.width = size / shape[0];
      job.picks = {pick_count_, pick_count_ + element_count(own.back().type.shape)};
    }
    size_ += size;
    pick_count_ += job.picks.size();
    jobs_.push_back(std::move(job));
  }

  std::vector<Job> jobs_;
  std::size_t input_count_;
  std::int64_t size_ = 0;
  std::int64_t pick_count_ = 0;
};

KernelPtr lower_alone(const Composite& rule, Lowering& lowering) {
  return std::make_shared<Updates>(std::vector{Step(rule, lowering.outputs.size())}, lowering);
}

}  // namespace

KernelPtr lower(const JointUpdate& composite, Lowering& lowering) {
  return std::make_shared<Updates>(composite.steps, lowering);
}
KernelPtr lower(const MomentumUpdate& composite, Lowering& lowering) {
  return lower_alone(composite, lowering);
}
KernelPtr lower(const AdamUpdate& composite, Lowering& lowering) { return lower_alone(composite, lowering); }

}  // namespace ascus::cpu
#endif
