#include "backends/cpu/alignment.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "backends/cpu/kernels.h"
#include "core/strides.h"
#include "core/threads.h"

namespace ascus::cpu {
namespace {

struct Lattice {
  std::int64_t steps;
  std::int64_t states;
  std::int64_t reach;
};

template <class T>
T log_add(T a, T b) {
  if (a < b) std::swap(a, b);
  // Most moves are forbidden, and add nothing.
  if (std::isinf(b)) return a;
  return a + std::log1p(std::exp(b - a));
}

/// `sums` holds the starts on entry.
template <class T, bool IsLogarithmic>
void sweep_forwards(const Lattice& lattice, const T* moves, T* sums) {
  const auto [steps, states, reach] = lattice;
  for (std::int64_t t = 1; t < steps; ++t) {
    for (std::int64_t s = 0, node = t * states; s < states; ++s, ++node) {
      T total = sums[node];
      for (std::int64_t k = 0; k < std::min(reach, s + 1); ++k) {
        const T move = moves[node * reach + k];
        const T origin = sums[node - states - k];
        total = IsLogarithmic ? log_add(total, move + origin) : total + move * origin;
      }
      sums[node] = total;
    }
  }
}

template <class T>
void sweep_backwards(const Lattice& lattice, const T* moves, T* sums) {
  const auto [steps, states, reach] = lattice;
  for (std::int64_t t = steps - 1; t > 0; --t) {
    for (std::int64_t s = 0, node = t * states; s < states; ++s, ++node) {
      for (std::int64_t k = 0; k < std::min(reach, s + 1); ++k)
        sums[node - states - k] += moves[node * reach + k] * sums[node];
    }
  }
}

template <class T>
KernelPtr path_sums(PathSums::Form form, const Type& moves) {
  const auto rank = moves.rank();
  const Lattice lattice{moves.shape[rank - 3], moves.shape[rank - 2], moves.shape[rank - 1]};
  const std::int64_t count = element_count(moves.shape.slice(0, rank - 3));
  auto* sweep = sweep_backwards<T>;
  if (form == PathSums::Form::Linear) sweep = sweep_forwards<T, false>;
  if (form == PathSums::Form::Logarithmic) sweep = sweep_forwards<T, true>;
  return make_kernel([=](std::byte* const* operands, std::byte* /*scratch*/) {
    const std::int64_t nodes = lattice.steps * lattice.states;
    parallel_for(count, grain_for(nodes * lattice.reach), [&](std::int64_t first, std::int64_t last) {
      for (std::int64_t i = first; i < last; ++i) {
        T* const sums = elements<T>(operands[2]) + i * nodes;
        std::copy_n(elements<T>(operands[0]) + i * nodes, nodes, sums);
        sweep(lattice, elements<T>(operands[1]) + i * nodes * lattice.reach, sums);
      }
    });
  });
}

template <class T>
std::int64_t levenshtein(const T* a, std::int64_t a_length, const T* b, std::int64_t b_length) {
  std::vector<std::int64_t> row(b_length + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::int64_t i = 0; i < a_length; ++i) {
    std::int64_t diagonal = row[0]++;
    for (std::int64_t j = 0; j < b_length; ++j) {
      const std::int64_t replacing = diagonal + (a[i] == b[j] ? 0 : 1);
      diagonal = row[j + 1];
      row[j + 1] = std::min({replacing, row[j] + 1, diagonal + 1});
    }
  }
  return row.back();
}

template <class T>
KernelPtr edit_distances(std::int64_t count, std::int64_t m, std::int64_t n) {
  return make_kernel([=](std::byte* const* operands, std::byte* /*scratch*/) {
    parallel_for(count, grain_for(m * n), [&](std::int64_t first, std::int64_t last) {
      for (std::int64_t i = first; i < last; ++i) {
        const auto length = [&](std::byte* lengths, std::int64_t most) {
          return std::clamp<std::int64_t>(elements<std::int64_t>(lengths)[i], 0, most);
        };
        elements<std::int64_t>(operands[4])[i] =
            levenshtein(elements<T>(operands[0]) + i * m, length(operands[2], m),
                        elements<T>(operands[1]) + i * n, length(operands[3], n));
      }
    });
  });
}

}  // namespace

KernelPtr lower(const PathSums& primitive, Lowering& lowering) {
  require_layout(lowering, contiguous_strides);
  const Type& moves = lowering.inputs[1].type;
  return (moves.dtype == DType::Float32 ? path_sums<float> : path_sums<double>)(primitive.form, moves);
}

KernelPtr lower(const EditDistance& /*primitive*/, Lowering& lowering) {
  require_layout(lowering, contiguous_strides);
  const Type& a = lowering.inputs[0].type;
  auto* const make = a.dtype == DType::Int64 ? edit_distances<std::int64_t> : edit_distances<double>;
  return make(element_count(lowering.outputs[0].type.shape), a.shape.back(),
              lowering.inputs[1].type.shape.back());
}

}  // namespace ascus::cpu
