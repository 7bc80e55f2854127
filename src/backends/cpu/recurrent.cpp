#include "backends/cpu/composites.h"
#include "backends/cpu/gemm.h"
#include "backends/cpu/kernels.h"
#include "core/strides.h"
#include "core/threads.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/recurrent.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/rows-inl.h"

// One step of one sequence, in a layer `size` wide. ops/recurrent.cpp has the same formulas in ops.

HWY_BEFORE_NAMESPACE();
namespace ascus::cpu::HWY_NAMESPACE {
namespace {

HWY_INLINE Floats complement(Floats x) { return splat(1) - x; }
HWY_INLINE Floats tanh_slope(Floats y) { return hn::NegMulAdd(y, y, splat(1)); }

/// `gates` arrives as sums, and leaves activated.
void lstm_cell(std::int64_t size, float* gates, const float* c_before, float* c, float* h) {
  // Short loops let the processor overlap the long chains of several vectors.
  const auto open = [](float* sums, std::int64_t count) HWY_ATTR {
    for_each_vector(count, [&](std::int64_t i, std::int64_t n)
                               HWY_ATTR { store(Logistic(load(sums + i, n)).value, sums + i, n); });
  };
  open(gates, 2 * size);
  open(gates + 3 * size, size);
  for_each_vector(size, [&](std::int64_t i, std::int64_t n) HWY_ATTR {
    const Floats candidate = tanh(load(gates + 2 * size + i, n));
    store(candidate, gates + 2 * size + i, n);
    store(hn::MulAdd(load(gates + size + i, n), load(c_before + i, n), load(gates + i, n) * candidate), c + i,
          n);
  });
  for_each_vector(size, [&](std::int64_t i, std::int64_t n) HWY_ATTR {
    store(load(gates + 3 * size + i, n) * tanh(load(c + i, n)), h + i, n);
  });
}

/// `of_c` arrives as the gradient of this step's cell state from later on, and leaves as that of the one
/// before.
void lstm_cell_gradient(std::int64_t size, const float* gates, const float* c_before, const float* c,
                        const float* of_h, float* of_c, float* of_sums) {
  for_each_vector(size, [&](std::int64_t i, std::int64_t n) HWY_ATTR {
    const Floats input = load(gates + i, n);
    const Floats forget = load(gates + size + i, n);
    const Floats candidate = load(gates + 2 * size + i, n);
    const Floats output = load(gates + 3 * size + i, n);
    const Floats squashed = tanh(load(c + i, n));
    const Floats passed = load(of_h + i, n) * output;
    const Floats total = hn::MulAdd(passed, tanh_slope(squashed), load(of_c + i, n));
    store(total * candidate * input * complement(input), of_sums + i, n);
    store(total * load(c_before + i, n) * forget * complement(forget), of_sums + size + i, n);
    store(total * input * tanh_slope(candidate), of_sums + 2 * size + i, n);
    store(passed * squashed * complement(output), of_sums + 3 * size + i, n);
    store(total * forget, of_c + i, n);
  });
}

/// The last three quarters of `gates` arrive as the state's share of the sums.
void gru_cell(std::int64_t size, const float* from_inputs, float* gates, const float* h_before, float* h) {
  for_each_vector(2 * size, [&](std::int64_t i, std::int64_t n) HWY_ATTR {
    store(Logistic(load(from_inputs + i, n) + load(gates + size + i, n)).value, gates + size + i, n);
  });
  for_each_vector(size, [&](std::int64_t i, std::int64_t n) HWY_ATTR {
    const Floats update = load(gates + 2 * size + i, n);
    const Floats candidate = tanh(hn::MulAdd(load(gates + size + i, n), load(gates + 3 * size + i, n),
                                             load(from_inputs + 2 * size + i, n)));
    store(candidate, gates + i, n);
    store(hn::MulAdd(complement(update), candidate, update * load(h_before + i, n)), h + i, n);
  });
}

/// `of_h` arrives as the gradient of this step's state, and leaves as what bypasses the gates.
void gru_cell_gradient(std::int64_t size, const float* gates, const float* h_before, float* of_h,
                       float* of_inputs, float* of_state) {
  for_each_vector(size, [&](std::int64_t i, std::int64_t n) HWY_ATTR {
    const Floats candidate = load(gates + i, n);
    const Floats reset = load(gates + size + i, n);
    const Floats update = load(gates + 2 * size + i, n);
    const Floats g = load(of_h + i, n);
    const Floats of_candidate = g * complement(update) * tanh_slope(candidate);
    const Floats of_reset = of_candidate * load(gates + 3 * size + i, n) * reset * complement(reset);
    const Floats of_update = g * (load(h_before + i, n) - candidate) * update * complement(update);
    for (float* const out : {of_inputs, of_state}) {
      store(of_reset, out + i, n);
      store(of_update, out + size + i, n);
    }
    store(of_candidate, of_inputs + 2 * size + i, n);
    store(of_candidate * reset, of_state + 2 * size + i, n);
    store(g * update, of_h + i, n);
  });
}

}  // namespace
}  // namespace ascus::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ascus::cpu {
namespace {

HWY_EXPORT(lstm_cell);
HWY_EXPORT(lstm_cell_gradient);
HWY_EXPORT(gru_cell);
HWY_EXPORT(gru_cell_gradient);

void add_to(float* total, const float* term, std::int64_t size) {
  for (std::int64_t i = 0; i < size; ++i) total[i] += term[i];
}

/// Some sequences of the batch at one time. A sequence's rows are numbered `time * batch + sequence`.
struct Step {
  std::int64_t first;  ///< The first sequence.
  std::int64_t count;
  std::int64_t now;     ///< The row of sequence zero.
  std::int64_t before;  ///< The same for the step before, or negative if there is none.
  std::int64_t size;

  const float* state_before(const float* states, const float* initial, std::int64_t sequence) const {
    return before < 0 ? initial + sequence * size : states + (before + sequence) * size;
  }

  void for_each_sequence(FunctionRef<void(std::int64_t)> visit) const {
    parallel_for(count, grain_for(12 * size), [&](std::int64_t from, std::int64_t to) {
      for (std::int64_t i = from; i < to; ++i) visit(first + i);
    });
  }
};

/// The loop over time, in the order of the sweep or, for its gradient, against it.
class Timeline {
 public:
  Timeline(const Sweep& sweep, Lowering& lowering, std::size_t weight, bool is_gradient)
      : steps_(lowering.inputs[0].type.shape[0]),
        batch_(lowering.inputs[0].type.shape[1]),
        sums_(lowering.inputs[weight].type.shape[0]),
        size_(lowering.inputs[weight].type.shape[1]),
        weight_(weight),
        reverse_(sweep.reverse),
        is_gradient_(is_gradient) {
    require_layout(lowering, contiguous_strides);
  }

  /// Multiplies a step's states by the weight's transpose or, for the gradient, its sums by the weight.
  using Product = FunctionRef<void(const float* left, Target target)>;

  void run(FloatOperands at, FunctionRef<void(const Step&, Product)> body) const {
    const Matrix weight = is_gradient_ ? Matrix{at[weight_], size_} : Matrix{at[weight_], size_}.transposed();
    const std::int64_t k = is_gradient_ ? sums_ : size_;
    const std::int64_t n = is_gradient_ ? size_ : sums_;
    const bool packs = steps_ > 2;
    const FloatBlock memory(packs ? packed_size(k, n) : 0);
    const Panels panels = packs ? pack(weight, k, n, memory.data()) : Panels{};
    // Threads that take whole sequences never wait for each other, but each must read all of the weight.
    const std::int64_t each = batch_ / available_threads();
    const bool is_small = k * n <= 1 << 16;
    const bool splits_batch = is_small || (k * n <= 1 << 18 && each >= kGemmRows) || each >= 8 * kGemmRows;
    parallel_for(batch_, splits_batch ? grain_for(steps_ * k * n / 8) : batch_,
                 [&](std::int64_t first, std::int64_t last) {
                   const auto product = [&](const float* left, Target target) {
                     if (packs && is_small) {
                       multiply({last - first, n, k}, {left, k}, panels, target);
                     } else if (packs) {
                       multiply_packed({last - first, n, k}, {left, k}, panels, target);
                     } else {
                       multiply({last - first, n, k}, {left, k}, weight, target);
                     }
                   };
                   for (std::int64_t i = 0; i < steps_; ++i) {
                     const std::int64_t t = reverse_ != is_gradient_ ? steps_ - 1 - i : i;
                     const std::int64_t before = reverse_ ? t + 1 : t - 1;
                     body({first, last - first, t * batch_, before == steps_ ? -1 : before * batch_, size_},
                          product);
                   }
                 });
  }

  std::int64_t state_size() const { return batch_ * size_; }

 private:
  std::int64_t steps_;
  std::int64_t batch_;
  std::int64_t sums_;
  std::int64_t size_;
  std::size_t weight_;
  bool reverse_;
  bool is_gradient_;
};

}  // namespace

KernelPtr lower(const LstmSweep& composite, Lowering& lowering) {
  enum : std::uint8_t { kFromInputs, kH0, kC0, kWeight, kH, kC, kGates };
  const auto run = [timeline = Timeline(composite, lowering, kWeight, false)](FloatOperands at) {
    timeline.run(at, [&](const Step& step, Timeline::Product product) {
      const std::int64_t size = step.size;
      const Target sums{at[kGates], 4 * size, at[kFromInputs], 4 * size};
      product(step.state_before(at[kH], at[kH0], step.first), sums.from(step.now + step.first, 0));
      step.for_each_sequence([&](std::int64_t i) {
        const std::int64_t row = (step.now + i) * size;
        HWY_DYNAMIC_DISPATCH(lstm_cell)(size, at[kGates] + 4 * row, step.state_before(at[kC], at[kC0], i),
                                        at[kC] + row, at[kH] + row);
      });
    });
  };
  return float_kernel(run, {{kFromInputs, kGates - kH}});
}

KernelPtr lower(const LstmSweepGradient& composite, Lowering& lowering) {
  enum : std::uint8_t { kGates, kC, kC0, kWeight, kOfH, kOfC };
  const auto run = [timeline = Timeline(composite, lowering, kWeight, true),
                    inputs = lowering.inputs.size()](FloatOperands at) {
    float* const of_sums = at[inputs];
    float* const of_h = at[inputs + 1];
    float* const of_c = at[inputs + 2];
    for (float* const carried : {of_h, of_c}) std::fill_n(carried, timeline.state_size(), 0.F);
    timeline.run(at, [&](const Step& step, Timeline::Product product) {
      const std::int64_t size = step.size;
      step.for_each_sequence([&](std::int64_t i) {
        const std::int64_t row = (step.now + i) * size;
        add_to(of_h + i * size, at[kOfH] + row, size);
        if (inputs > kOfC) add_to(of_c + i * size, at[kOfC] + row, size);
        HWY_DYNAMIC_DISPATCH(lstm_cell_gradient)(size, at[kGates] + 4 * row,
                                                 step.state_before(at[kC], at[kC0], i), at[kC] + row,
                                                 of_h + i * size, of_c + i * size, of_sums + 4 * row);
      });
      product(of_sums + (step.now + step.first) * 4 * size, {of_h + step.first * size, size});
    });
  };
  return float_kernel(run, {{kGates, 0}});
}

KernelPtr lower(const GruSweep& composite, Lowering& lowering) {
  enum : std::uint8_t { kFromInputs, kH0, kWeight, kBias, kH, kGates };
  return float_kernel([timeline = Timeline(composite, lowering, kWeight, false)](FloatOperands at) {
    timeline.run(at, [&](const Step& step, Timeline::Product product) {
      const std::int64_t size = step.size;
      const Target sums{at[kGates] + size, 4 * size, at[kBias], 0};
      product(step.state_before(at[kH], at[kH0], step.first), sums.from(step.now + step.first, 0));
      step.for_each_sequence([&](std::int64_t i) {
        const std::int64_t row = (step.now + i) * size;
        HWY_DYNAMIC_DISPATCH(gru_cell)(size, at[kFromInputs] + 3 * row, at[kGates] + 4 * row,
                                       step.state_before(at[kH], at[kH0], i), at[kH] + row);
      });
    });
  });
}

KernelPtr lower(const GruSweepGradient& composite, Lowering& lowering) {
  enum : std::uint8_t { kGates, kBefore, kWeight, kOfH, kOfInputs, kOfState, kOfH0 };
  return float_kernel([timeline = Timeline(composite, lowering, kWeight, true)](FloatOperands at) {
    std::fill_n(at[kOfH0], timeline.state_size(), 0.F);
    timeline.run(at, [&](const Step& step, Timeline::Product product) {
      const std::int64_t size = step.size;
      step.for_each_sequence([&](std::int64_t i) {
        const std::int64_t row = (step.now + i) * size;
        add_to(at[kOfH0] + i * size, at[kOfH] + row, size);
        HWY_DYNAMIC_DISPATCH(gru_cell_gradient)(size, at[kGates] + 4 * row, at[kBefore] + row,
                                                at[kOfH0] + i * size, at[kOfInputs] + 3 * row,
                                                at[kOfState] + 3 * row);
      });
      product(at[kOfState] + (step.now + step.first) * 3 * size,
              Target{at[kOfH0] + step.first * size, size}.accumulating());
    });
  });
}

}  // namespace ascus::cpu
#endif
