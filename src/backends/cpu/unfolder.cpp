#include "backends/cpu/unfolder.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/unfolder.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ascus::cpu::HWY_NAMESPACE {
namespace {

/// With `overruns`, pieces are copied in whole vectors: each piece mends what the one before wrote past its
/// end.
[[gnu::flatten]] void copy_windows(const Unfolder::Rows& rows, const float* input, float* buffer,
                                   bool overruns) {
  const auto [count, pitch, step, pieces] = rows;
  for (const Unfolder::Piece& piece : pieces) {
    const float* from = input + piece.source;
    float* to = buffer + piece.column;
    const std::int64_t size = overruns ? round_up(piece.size, kLanes) : piece.size;
    if (size == kLanes) {
#pragma GCC unroll 2
      for (std::int64_t i = 0; i < count; ++i, from += step, to += pitch) store(load(from), to);
      continue;
    }
    for (std::int64_t i = 0; i < count; ++i, from += step, to += pitch) {
      for_each_vector(size, [&](std::int64_t j, std::int64_t lanes)
                                HWY_ATTR { store(load(from + j, lanes), to + j, lanes); });
    }
  }
}

[[gnu::flatten]] void add_to_windows(const Unfolder::Rows& rows, const float* buffer, float* input) {
  // Neighbouring windows overlap, and a load that straddles recent stores is slow, so those are kept apart.
  for (std::int64_t i = 0; i < rows.count; ++i) {
    for (const Unfolder::Piece& piece : rows.pieces) {
      const float* const from = buffer + i * rows.pitch + piece.column;
      float* const to = input + i * rows.step + piece.source;
      const auto sum = [&](std::int64_t j) HWY_ATTR { return hn::Add(load(to + j), load(from + j)); };
      const std::int64_t last = piece.size - kLanes;
      if (last < 0) {
        for (std::int64_t j = 0; j < piece.size; ++j) to[j] += from[j];
        continue;
      }
      const Floats tail = sum(last);
      for (std::int64_t j = 0; j < last; j += kLanes) store(sum(j), to + j);
      store(tail, to + last);
    }
  }
}

}  // namespace
}  // namespace ascus::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ascus::cpu {

HWY_EXPORT(copy_windows);
HWY_EXPORT(add_to_windows);

Unfolder::Unfolder(const ConvProblem& problem)
    : runs_(problem.windows, Runs::Direction::Forward),
      channels_(problem.channels),
      taps_(problem.windows.taps()),
      pitch_(round_up(columns() + vector_width() - 1, kAlignment / sizeof(float))),
      input_size_(problem.images * problem.windows.input_pixels() * channels_),
      is_identity_(problem.windows.is_pointwise()) {}

template <class Visit>
void Unfolder::for_each_run(std::int64_t first, std::int64_t last, const Visit& visit) const {
  const std::int64_t step = runs_.source_step() * channels_;
  SmallVector<Piece, 16> pieces;
  runs_.for_each(first / runs_.line_pixels(), ceil_div(last, runs_.line_pixels()), [&](const Run& run) {
    const std::int64_t start = std::max(run.target, first);
    const std::int64_t end = std::min(run.target + run.count, last);
    if (start >= end) return;
    pieces.clear();
    for (std::int64_t i = 0, count = 1; i < std::ssize(run.taps); i += count) {
      const Tap tap = run.taps[i];
      const auto continues = [&](const Tap& next) {
        return next.index == tap.index + count && next.source == tap.source + count;
      };
      for (count = 1; i + count < std::ssize(run.taps) && continues(run.taps[i + count]);) ++count;
      pieces.push_back(
          {tap.index * channels_, tap.source * channels_ + (start - run.target) * step, count * channels_});
    }
    visit(start, Rows{end - start, pitch_, step, pieces}, std::ssize(run.taps) == taps_);
  });
}

Matrix Unfolder::unfold(const float* input, std::int64_t first, std::int64_t last, float* buffer) const {
  if (is_identity_) return {input + first * channels_, channels_};
  const std::int64_t readable = input_size_ - vector_width();
  for_each_run(first, last, [&](std::int64_t row, const Rows& rows, bool is_whole) {
    float* const to = buffer + (row - first) * pitch_;
    if (!is_whole) std::fill_n(to, rows.count * pitch_, 0.0F);
    const bool overruns =
        is_whole &&
        rows.pieces.back().source + rows.pieces.back().size + (rows.count - 1) * rows.step <= readable;
    HWY_DYNAMIC_DISPATCH(copy_windows)(rows, input, to, overruns);
  });
  return {buffer, pitch_};
}

void Unfolder::fold(const float* buffer, std::int64_t first, std::int64_t last, float* input) const {
  for_each_run(first, last, [&](std::int64_t row, const Rows& rows, bool /*is_whole*/) {
    HWY_DYNAMIC_DISPATCH(add_to_windows)(rows, buffer + (row - first) * pitch_, input);
  });
}

}  // namespace ascus::cpu
#endif
