#include <array>

#include "backends/cpu/balance.h"
#include "backends/cpu/kernels.h"
#include "backends/cpu/tile_kernel.h"
#include "core/page_heap.h"
#include "core/strides.h"
#include "core/threads.h"

namespace ascus::cpu {
namespace {

/// Where a stage's operand is: in one of the node's operands, or else in the thread's own memory.
struct Place {
  std::optional<std::size_t> operand;
  std::int64_t offset = 0;
  std::int64_t row_bytes = 0;  ///< How far it moves for each row by which the band does.
};

/// The stages, for bands of one height.
class BandProgram {
 public:
  BandProgram(const Banded& banded, const Lowering& operands, const Axes& order, std::int64_t rows) {
    std::vector<std::vector<std::pair<Operand, std::int64_t>>> results;
    for (const Banded::Stage& stage : banded.stages) {
      Fused kernel = *stage.kernel;
      kernel.domain[banded.axis] = rows + stage.halo;
      Lowering band;
      std::vector<Place> places;
      const auto add_outside = [&](Operands& group, std::size_t index, Operand operand) {
        const std::int64_t stride =
            broadcast_strides(operand.type.shape, operand.strides, kernel.domain)[banded.axis];
        const std::int64_t row_bytes = stride * itemsize(operand.type.dtype);
        const std::int64_t axis =
            operand.type.rank() - std::ssize(kernel.domain) + static_cast<std::int64_t>(banded.axis);
        if (axis >= 0 && operand.type.shape[axis] != 1) operand.type.shape[axis] = kernel.domain[banded.axis];
        group.push_back(std::move(operand));
        places.push_back({index, stage.lead * row_bytes, row_bytes});
      };
      for (const Banded::Read& read : stage.reads) {
        if (!read.stage) {
          add_outside(band.inputs, read.index, operands.inputs[read.index]);
          continue;
        }
        const auto& [source, offset] = results[*read.stage][read.index];
        std::int64_t start = (stage.lead - banded.stages[*read.stage].lead) * source.strides[banded.axis];
        for (std::size_t axis = 0; axis < read.starts.size(); ++axis)
          start += read.starts[axis] * source.strides[axis];
        band.inputs.push_back({{source.type.dtype, kernel.domain}, source.strides});
        places.push_back({std::nullopt, offset + start * itemsize(source.type.dtype)});
      }
      results.emplace_back();
      for (std::size_t i = 0; i < kernel.outputs.size(); ++i) {
        Type& type = kernel.outputs[i].type;
        type.shape = kernel.domain;
        if (&stage == &banded.stages.back()) {
          add_outside(band.outputs, operands.inputs.size() + i, operands.outputs[i]);
          continue;
        }
        band.outputs.push_back({type, dense_strides(type.shape, order)});
        results.back().emplace_back(band.outputs.back(), bytes_);
        places.push_back({std::nullopt, bytes_});
        bytes_ += staggered(byte_count(type));
      }
      stages_.push_back({TileKernel(kernel, band, order), std::move(places)});
    }
  }

  std::int64_t bytes() const { return bytes_; }

  void run(std::byte* const* operands, std::int64_t row, std::byte* memory) const {
    for (const auto& [kernel, places] : stages_) {
      SmallVector<std::byte*, 32> addresses;
      for (const Place& place : places) {
        addresses.push_back((place.operand ? operands[*place.operand] : memory) + place.offset +
                            row * place.row_bytes);
      }
      kernel.run(addresses.data(), nullptr);
    }
  }

 private:
  struct Stage {
    TileKernel kernel;
    std::vector<Place> places;
  };

  std::vector<Stage> stages_;
  std::int64_t bytes_ = 0;
};

}  // namespace

KernelPtr lower(const Banded& primitive, Lowering& lowering) {
  const Axes order = vote_on_order(primitive.stages.back().kernel->domain, lowering);
  for (Operand& output : lowering.outputs) output.strides = dense_strides(output.type.shape, order);
  const std::int64_t rows = lowering.outputs[0].type.shape[primitive.axis];
  const std::int64_t height = primitive.band_rows;
  const std::int64_t bands = ceil_div(rows, height);
  return make_kernel([bands, height, whole = BandProgram(primitive, lowering, order, height),
                      final = BandProgram(primitive, lowering, order, rows - (bands - 1) * height)](
                         std::byte* const* operands, std::byte* /*scratch*/) {
    with_claims(bands, 1, [&](Claims& claims) {
      const Block memory(whole.bytes());
      claims.for_each(
          [&](std::int64_t i) { (i + 1 < bands ? whole : final).run(operands, i * height, memory.data()); });
    });
  });
}

}  // namespace ascus::cpu
