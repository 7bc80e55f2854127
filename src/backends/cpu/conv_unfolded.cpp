#include "backends/cpu/balance.h"
#include "backends/cpu/composites.h"
#include "backends/cpu/conv.h"
#include "backends/cpu/gemm.h"
#include "backends/cpu/gemm_lookahead.h"
#include "backends/cpu/kernels.h"
#include "backends/cpu/unfolder.h"
#include "backends/cpu/window_products.h"
#include "core/strides.h"
#include "core/threads.h"

// Convolutions as products with the unfolded input, of which only a cache's worth ever exists at once.

namespace ascus::cpu {
namespace {

using Role = Conv::Role;

/// The floats of unfolded rows, and of the other image's, that a thread works on at once.
constexpr std::int64_t kBlockFloats = 24 << 10;
/// Fewer rows than this do not pay for bringing the weights into cache.
constexpr std::int64_t kFewestRows = 8 * kGemmRows;

/// Converts a weight between row-major and the order of unfolded rows. Null where the two are the same.
KernelPtr reorderer(const ConvProblem& problem, bool unfolds) {
  if (problem.channels == 1 || problem.windows.taps() == 1) return nullptr;
  const Type type{DType::Float32, {problem.filters, problem.channels, problem.windows.taps()}};
  const Operand row_major{type, contiguous_strides(type.shape)};
  const Operand unfolded{type, channels_last_strides(type.shape)};
  return unfolds ? copier(row_major, unfolded) : copier(unfolded, row_major);
}

/// Packs the weight as the right operand of the forward product or, transposed, of the input gradient's.
class WeightPacker final : public Kernel {
 public:
  explicit WeightPacker(const ConvProblem& problem)
      : reorderer_(reorderer(problem, true)),
        is_forward_(problem.role == Role::Output),
        depth_(is_forward_ ? problem.channels * problem.windows.taps() : problem.filters),
        columns_(problem.weight_size() / depth_) {}

  std::int64_t packed_bytes() const { return packed_size(depth_, columns_) * std::int64_t{sizeof(float)}; }

  void run(std::byte* const* operands, std::byte* /*scratch*/) const override {
    const FloatBlock reordered(reorderer_ ? depth_ * columns_ : 0);
    const std::array addresses{operands[0], reinterpret_cast<std::byte*>(reordered.data())};
    if (reorderer_) reorderer_->run(addresses.data(), nullptr);
    const float* const weight = elements<float>(addresses[reorderer_ ? 1 : 0]);
    const Matrix matrix = is_forward_ ? Matrix{weight, 1, depth_} : Matrix{weight, columns_};
    const std::int64_t width = panel_width();
    parallel_for(
        ceil_div(columns_, width), grain_for(depth_ * width), [&](std::int64_t first, std::int64_t last) {
          pack(matrix.from(0, first * width), depth_, std::min(columns_, last * width) - first * width,
               elements<float>(operands[1]) + first * width * depth_);
        });
  }

 private:
  KernelPtr reorderer_;
  bool is_forward_;
  std::int64_t depth_;
  std::int64_t columns_;
};

/// A product with packed weights of any size, in pieces of them that stay in cache while the rows pass.
void multiply_in_pieces(GemmSize size, Matrix a, Panels b, Target c) {
  constexpr std::int64_t kPieceFloats = 16 << 10;
  const std::int64_t width = panel_width();
  const std::int64_t depth = ceil_div(size.k, ceil_div(size.k, 320));
  const std::int64_t panels = ceil_div(kPieceFloats, depth * width);
  for (std::int64_t panel = 0; panel * width < size.n; panel += panels) {
    for (std::int64_t p = 0; p < size.k; p += depth) {
      multiply({size.m, std::min(panels * width, size.n - panel * width), std::min(depth, size.k - p)},
               a.from(0, p), Panels{b.data + panel * b.next + p * b.down, b.down, b.next},
               c.from(0, panel * width).accumulating(p > 0));
    }
  }
}

/// The same for so few rows that the weights are likely to come from memory, which they do in order.
void multiply_by_cold_weights(GemmSize size, Matrix a, Panels b, Target c) {
  const std::int64_t width = panel_width();
  const std::int64_t depth = ceil_div(size.k, ceil_div(size.k, 128));
  Lookahead nothing;
  for (std::int64_t column = 0; column < size.n; column += width) {
    for (std::int64_t p = 0; p < size.k; p += depth) {
      const GemmSize piece{size.m, std::min(width, size.n - column), std::min(depth, size.k - p)};
      const Panels weights = b.from(p, column);
      const std::span next(weights.data + piece.k * width, depth * width);
      multiply_looking_ahead(piece, a.from(0, p), weights, c.from(0, column).accumulating(p > 0),
                             {{}, next, nothing});
    }
  }
}

/// What the three passes have in common.
class Unfolded : public Kernel {
 public:
  explicit Unfolded(const ConvProblem& problem) : problem_(problem), unfolder_(problem) {}

 protected:
  /// Calls `visit(first, last, buffer)` on equal blocks of these rows.
  template <class Visit>
  void for_each_block(std::int64_t first, std::int64_t last, std::int64_t fewest_rows,
                      const Visit& visit) const {
    const std::int64_t most = std::max(fewest_rows, kBlockFloats / (unfolder_.pitch() + problem_.filters));
    const std::int64_t rows = round_up(ceil_div(last - first, ceil_div(last - first, most)), kGemmRows);
    const FloatBlock buffer(unfolder_.is_identity() ? 0 : rows * unfolder_.pitch());
    for (std::int64_t row = first; row < last; row += rows)
      visit(row, std::min(last, row + rows), buffer.data());
  }

  /// The rows that are worth waking a thread for.
  std::int64_t grain() const { return grain_for(unfolder_.columns() * (problem_.filters + 16) / 16); }

  ConvProblem problem_;
  Unfolder unfolder_;
};

/// (input, packed weight) to output.
class Forward final : public Unfolded {
 public:
  explicit Forward(const ConvProblem& problem) : Unfolded(problem) {
    if (WindowProducts::suits(problem)) in_place_.emplace(problem);
  }

  void run(std::byte* const* operands, std::byte* /*scratch*/) const override {
    const std::int64_t depth = unfolder_.columns();
    const Finisher finish(problem_, operands);
    // Where rows are too few to go round, threads take some of the filters each.
    const std::int64_t rows = problem_.output_pixels();
    const std::int64_t height =
        round_up(ceil_div(rows, std::max<std::int64_t>(rows / kFewestRows, 1)), kGemmRows);
    const std::int64_t down = ceil_div(rows, height);
    const std::int64_t panels = ceil_div(problem_.filters, panel_width());
    const std::int64_t breadth =
        ceil_div(panels, ceil_div(std::int64_t{4} * available_threads(), down)) * panel_width();
    const std::int64_t across = ceil_div(problem_.filters, breadth);
    balanced_for(across * down, ceil_div(grain() * across, height),
                 [&](std::int64_t start, std::int64_t end) {
                   for (std::int64_t group = start / down; group * down < end; ++group) {
                     const std::int64_t column = group * breadth;
                     const std::int64_t columns = std::min(breadth, problem_.filters - column);
                     const Panels weight = packed_at(elements<float>(operands[1]) + column * depth, depth);
                     const auto row_at = [&](std::int64_t unit) {
                       return std::clamp<std::int64_t>((unit - group * down) * height, 0, rows);
                     };
                     const Finisher part = finish.part(start, column, columns);
                     compute(elements<float>(operands[0]), weight,
                             {row_at(start), column, row_at(end) - row_at(start), columns}, part);
                   }
                 });
    finish.conclude();
  }

 private:
  void compute(const float* input, Panels weight, const Region& region, const Finisher& finish) const {
    const bool is_cold = problem_.output_pixels() <= 1024 && problem_.weight_size() >= kBlockFloats;
    for_each_block(region.row, region.row + region.rows, is_cold ? 2 * kFewestRows : kFewestRows,
                   [&](std::int64_t first, std::int64_t last, float* buffer) {
                     const GemmSize size{last - first, region.columns, unfolder_.columns()};
                     const Target output = Target{finish.result, problem_.filters}.from(first, region.column);
                     if (in_place_) {
                       in_place_->multiply(input, weight, first, last, finish.result);
                     } else {
                       (is_cold ? multiply_by_cold_weights : multiply_in_pieces)(
                           size, unfolder_.unfold(input, first, last, buffer), weight, output);
                     }
                     finish({first, region.column, size.m, size.n});
                   });
  }

  std::optional<WindowProducts> in_place_;
};

/// (packed weight, output gradient) to input gradient.
class InputGradient final : public Unfolded {
 public:
  using Unfolded::Unfolded;

  void run(std::byte* const* operands, std::byte* /*scratch*/) const override {
    const std::int64_t depth = problem_.filters;
    const Matrix gradient{elements<float>(operands[1]), depth};
    auto* const result = elements<float>(operands[2]);
    const Panels weight = packed_at(elements<float>(operands[0]), depth);
    const std::int64_t pixels = problem_.windows.output_pixels();
    const std::int64_t image_size = problem_.windows.input_pixels() * problem_.channels;
    balanced_for(problem_.images, ceil_div(std::max(grain(), kFewestRows), pixels),
                 [&](std::int64_t first_image, std::int64_t last_image) {
                   std::int64_t cleared = first_image;
                   for_each_block(first_image * pixels, last_image * pixels, kFewestRows,
                                  [&](std::int64_t first, std::int64_t last, float* buffer) {
                                    multiply_in_pieces({last - first, unfolder_.columns(), depth},
                                                       gradient.from(first, 0), weight,
                                                       {buffer, unfolder_.pitch()});
                                    for (; cleared * pixels < last; ++cleared)
                                      std::fill_n(result + cleared * image_size, image_size, 0.0F);
                                    unfolder_.fold(buffer, first, last, result);
                                  });
                 });
  }
};

/// (input, output gradient) to weight gradient.
class WeightGradient final : public Unfolded {
 public:
  explicit WeightGradient(const ConvProblem& problem)
      : Unfolded(problem), reorderer_(reorderer(problem, false)) {}

  std::int64_t scratch_bytes() const override {
    return reorderer_ ? problem_.weight_size() * std::int64_t{sizeof(float)} : 0;
  }

  void run(std::byte* const* operands, std::byte* scratch) const override {
    const std::int64_t rows = problem_.output_pixels();
    const std::int64_t filters = problem_.filters;
    const std::int64_t columns = unfolder_.columns();
    // Threads take rows if each gets enough to pay for a result of its own, or if the result is too small to
    // share.
    const std::int64_t threads = available_threads();
    const std::int64_t least = std::max(grain(), std::min(filters, columns) / 2);
    const bool shares_result = rows < least * threads && problem_.weight_size() >= threads * 4096;
    const std::int64_t parts =
        shares_result ? 1
                      : parts_for(rows, least, std::max<std::int64_t>(least, 384), problem_.weight_size());
    const std::array addresses{reorderer_ ? scratch : operands[2], operands[2]};
    sum_in_parts(
        rows, parts, problem_.weight_size(), elements<float>(addresses[0]),
        // NOLINTNEXTLINE(readability-non-const-parameter): it is written through a Target.
        [&](std::int64_t start, std::int64_t end, float* sums) {
          // A large result takes long products to pay for reading it again.
          const std::int64_t fewest = problem_.weight_size() > kBlockFloats ? 384 : 128;
          for_each_block(start, end, fewest, [&](std::int64_t first, std::int64_t last, float* buffer) {
            const Matrix windows = unfolder_.unfold(elements<float>(operands[0]), first, last, buffer);
            const Matrix gradient{elements<float>(operands[1]) + first * filters, 1, filters};
            const Target target = Target{sums, columns}.accumulating(first > start);
            if (filters <= 16 && !unfolder_.is_identity()) {
              multiply({filters, columns, last - first}, gradient,
                       Panels{windows.data, windows.down, panel_width()}, target);
            } else {
              multiply({filters, columns, last - first}, gradient, windows, target);
            }
          });
        });
    if (reorderer_) reorderer_->run(addresses.data(), nullptr);
  }

 private:
  KernelPtr reorderer_;
};

}  // namespace

KernelPtr unfolded_convolution(const ConvProblem& problem) {
  if (problem.role == Role::Weight) return std::make_shared<WeightGradient>(problem);
  const bool is_forward = problem.role == Role::Output;
  const auto packer = std::make_shared<WeightPacker>(problem);
  return with_preparation(problem, {.input = is_forward ? 1U : 0U,
                                    .format = weight_format("unfolded", problem),
                                    .bytes = packer->packed_bytes(),
                                    .producer = packer,
                                    .consumer = is_forward ? KernelPtr(std::make_shared<Forward>(problem))
                                                           : std::make_shared<InputGradient>(problem)});
}

}  // namespace ascus::cpu
