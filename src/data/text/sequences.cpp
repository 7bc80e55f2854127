#include "data/text/sequences.h"

#include "core/error.h"
#include "data/text/strings.h"

namespace ascus::data {
namespace {

void require_rank(const Tensor& column, std::int64_t highest) {
  if (column.rank() < 1 || column.rank() > highest) {
    throw ValueError("expected a sequence{}, but got {}", highest > 1 ? " or a batch of them" : "",
                     column.type());
  }
}

/// A copy of the elements of `column` that lie at `strides`.
Tensor gathered(const Tensor& column, const Shape& shape, const Strides& strides) {
  if (element_count(shape) == 0) return Tensor::empty({column.dtype(), shape});
  return Tensor::over(column.storage(), {column.dtype(), shape}, strides, column.offset()).packed();
}

Tensor shortened(const Tensor& column, std::int64_t length) {
  if (std::int64_t{column.dim(-1)} <= length) return column;
  Shape shape = column.shape();
  shape.back() = length;
  return gathered(column, shape, column.strides());
}

}  // namespace

Transform ngram(const std::vector<std::int64_t>& sizes, const Padding& left, const Padding& right,
                const std::string& separator) {
  return on_one_column("Ngram", [=](const Tensor& column) {
    const auto tokens = strings_of(column);
    require_rank(column, 1);
    Words grams;
    for (const std::int64_t size : sizes) {
      // No n-gram is padding alone.
      const std::int64_t before = std::min(left.second, size - 1);
      const std::int64_t end = std::ssize(tokens) + std::min(right.second, size - 1);
      if (before + end < size) grams.emplace_back();
      for (std::int64_t start = -before; start + size <= end; ++start) {
        std::string& gram = grams.emplace_back();
        for (std::int64_t i = start; i < start + size; ++i) {
          if (i > start) gram += separator;
          const std::string& padding = i < 0 ? left.first : right.first;
          gram += i >= 0 && i < std::ssize(tokens) ? tokens[i] : padding;
        }
      }
    }
    return string_vector(std::move(grams));
  });
}

Transform sliding_window(std::int64_t width) {
  return on_one_column("SlidingWindow", [=](const Tensor& column) {
    require_rank(column, 1);
    const std::int64_t windows = std::int64_t{column.size()} - width + 1;
    return windows > 0 ? gathered(column, {windows, width}, {1, 1}) : Tensor::empty({column.dtype(), {0}});
  });
}

Transform truncate_sequence(std::int64_t length) {
  return on_one_column("Truncate", [=](const Tensor& column) {
    require_rank(column, 2);
    return shortened(column, length);
  });
}

Transform truncate_pair(std::int64_t length) {
  return {[length](const Row& row) {
    if (row.size() != 2)
      throw RuntimeError("TruncateSequencePair: expected two columns, but got {}", row.size());
    if (row[0].rank() != 1 || row[1].rank() != 1) {
      throw RuntimeError("TruncateSequencePair: expected two sequences, but got {} and {}", row[0].type(),
                         row[1].type());
    }
    const std::int64_t second = std::min<std::int64_t>(
        row[1].size(), std::max<std::int64_t>(length / 2, length - std::int64_t{row[0].size()}));
    return Row{shortened(row[0], length - second), shortened(row[1], second)};
  }};
}

Transform add_token(const std::string& token, bool at_start) {
  return on_one_column("AddToken", [=](const Tensor& column) {
    const auto tokens = strings_of(column);
    require_rank(column, 2);
    const std::int64_t length = column.dim(-1);
    const std::int64_t sequences = column.rank() == 2 ? std::int64_t{column.dim(0)} : 1;
    Shape shape = column.shape();
    shape.back() = length + 1;
    Tensor result = Tensor::empty({column.dtype(), shape});
    for (std::int64_t i = 0; i < sequences; ++i) {
      std::string* sequence = result.data<std::string>() + i * (length + 1);
      std::ranges::copy(tokens.subspan(i * length, length), at_start ? sequence + 1 : sequence);
      sequence[at_start ? 0 : length] = token;
    }
    return result;
  });
}

}  // namespace ascus::data
