#include <numeric>

#include "backends/cpu/balance.h"
#include "backends/cpu/composites.h"
#include "core/strides.h"
#include "core/threads.h"
#include "runtime/compiler.h"

namespace ascus::cpu {
namespace {

/// Sums are kept for each band of blocks, so that they do not depend on which thread took which.
class ChainedKernel final : public Kernel {
 public:
  ChainedKernel(const Chained& chain, const Lowering& lowering)
      : block_rows_(chain.block_rows), blocks_(ceil_div(chain.rows, chain.block_rows)) {
    Operands operands = lowering.inputs;
    operands.append(lowering.outputs);
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const bool is_input = i < chain.inputs.size();
      const Chained::Port& port = is_input ? chain.inputs[i] : chain.outputs[i - chain.inputs.size()];
      row_bytes_.push_back(port.axis ? operands[i].strides[*port.axis] * itemsize(port.type.dtype) : 0);
      if (is_input || port.axis) continue;
      sums_.push_back({i, band_floats_, element_count(port.type.shape)});
      band_floats_ += round_up(sums_.back().size, 16);
    }
    bands_ = sums_.empty() ? blocks_ : std::min(blocks_, std::clamp<std::int64_t>(blocks_ / 8, 24, 256));

    std::vector<std::int32_t> outputs(chain.outputs.size());
    std::iota(outputs.begin(), outputs.end(), static_cast<std::int32_t>(chain.inputs.size()));
    const auto compile = [&](const Graph& body) {
      for (std::size_t i = 0; i < operands.size(); ++i) operands[i].type = body.type(body.inputs[i]);
      return ascus::lower(body, operands, outputs);
    };
    body_ = compile(chain.body);
    last_body_ = compile(chain.last_body);
  }

  std::int64_t scratch_bytes() const override { return bands_ * band_floats_ * std::int64_t{sizeof(float)}; }

  void run(std::byte* const* operands, std::byte* scratch) const override {
    auto* const totals = reinterpret_cast<float*>(scratch);
    with_claims(bands_, 1, [&](Claims& claims) {
      const Block arena(std::max(body_.arena_bytes, last_body_.arena_bytes));
      claims.for_each(
          [&](std::int64_t band) { run_band(operands, band, totals + band * band_floats_, arena.data()); });
    });
    parallel_for(std::ssize(sums_), grain_for(bands_ * band_floats_ / (std::ssize(sums_) + 1)),
                 [&](std::int64_t first, std::int64_t last) {
                   for (std::int64_t i = first; i < last; ++i)
                     add_bands(sums_[i], totals, FloatOperands{operands}[sums_[i].operand]);
                 });
  }

 private:
  struct Sum {
    std::size_t operand;
    std::int64_t offset;  ///< Among a band's totals.
    std::int64_t size;
  };

  void run_band(std::byte* const* operands, std::int64_t band, float* totals, std::byte* arena) const {
    std::fill_n(totals, band_floats_, 0.F);
    SmallVector<std::byte*, 64> regions(row_bytes_.size() + 1, arena);
    SmallVector<std::byte*, 32> addresses;
    for (std::int64_t block = blocks_ * band / bands_; block < blocks_ * (band + 1) / bands_; ++block) {
      for (std::size_t i = 0; i < row_bytes_.size(); ++i)
        regions[i] = operands[i] + block * block_rows_ * row_bytes_[i];
      for (const Sum& sum : sums_) regions[sum.operand] = reinterpret_cast<std::byte*>(totals + sum.offset);
      for (const Executable::Step& step : (block + 1 < blocks_ ? body_ : last_body_).steps) {
        addresses.clear();
        for (const Executable::Address& at : step.operands)
          addresses.push_back(regions[at.region] + at.offset);
        step.kernel->run(addresses.data(), arena + step.scratch_offset);
      }
    }
  }

  void add_bands(const Sum& sum, const float* totals, float* result) const {
    std::copy_n(totals + sum.offset, sum.size, result);
    for (std::int64_t band = 1; band < bands_; ++band) {
      const float* const part = totals + band * band_floats_ + sum.offset;
      for (std::int64_t i = 0; i < sum.size; ++i) result[i] += part[i];
    }
  }

  std::int64_t block_rows_;
  std::int64_t blocks_;
  std::int64_t bands_;
  std::int64_t band_floats_ = 0;
  std::vector<std::int64_t> row_bytes_;  ///< How far each operand moves with a row.
  std::vector<Sum> sums_;
  Executable body_;
  Executable last_body_;
};

}  // namespace

KernelPtr lower(const Chained& primitive, Lowering& lowering) {
  for (std::size_t i = 0; i < primitive.inputs.size(); ++i) {
    Operand& input = lowering.inputs[i];
    // One transposed copy of a weight saves packing it for every block.
    if (primitive.inputs[i].is_read_transposed) input.strides = dense_strides(input.type.shape, {1, 0});
  }
  for (std::size_t i = 0; i < primitive.outputs.size(); ++i) {
    const auto& [type, axis, turned] = primitive.outputs[i];
    Axes order = all_axes(type.shape.size());
    if (axis) std::rotate(order.begin(), order.begin() + *axis, order.begin() + *axis + 1);
    lowering.outputs[i].strides = dense_strides(type.shape, order);
  }
  return std::make_shared<ChainedKernel>(primitive, lowering);
}

}  // namespace ascus::cpu
