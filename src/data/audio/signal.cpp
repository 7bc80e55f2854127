#include "data/audio/signal.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "core/error.h"

namespace ascus::data::audio {
namespace {

constexpr int64_t kMostValues = int64_t{1} << 29;

struct Expected {
  int64_t rank;
  bool has_pairs;
  std::string_view axes;
};

constexpr std::array<Expected, 5> kLayouts{{{1, false, "time"},
                                            {2, false, "channel, time"},
                                            {2, false, "freq, time"},
                                            {1, true, "complex=2"},
                                            {3, true, "freq, time, complex=2"}}};

Signal as_signal(const Tensor& tensor, Layout layout) {
  if (holds_strings(tensor.dtype()) || is_complex(tensor.dtype())) {
    throw TypeError("expected real numbers, but got {}", tensor.type());
  }
  const Expected& expected = kLayouts.at(static_cast<std::size_t>(layout));
  if (tensor.rank() < expected.rank || (expected.has_pairs && int64_t{tensor.dim(-1)} != 2)) {
    throw ValueError("expected the shape <..., {}>, but got {}", expected.axes, tensor.type());
  }
  if (int64_t{tensor.size()} == 0) throw ValueError("the input, {}, is empty", tensor.type());
  Signal signal(Sizes(tensor.shape().begin(), tensor.shape().end()));
  if (tensor.dtype() == DType::Float32) {
    std::copy_n(tensor.data<float>(), signal.values.size(), signal.values.begin());
  } else {
    std::copy_n(cast(tensor, DType::Float64).data<double>(), signal.values.size(), signal.values.begin());
  }
  return signal;
}

DType result_type(DType input, Yield yield) {
  if ((yield == Yield::SameFloat || yield == Yield::Float32OfFloat) && !is_floating(input)) {
    throw TypeError("expected floating-point samples, but got {}", input);
  }
  if (yield == Yield::Same || yield == Yield::SameFloat) return input;
  if (yield == Yield::Int32) return DType::Int32;
  return yield == Yield::Float && input == DType::Float64 ? input : DType::Float32;
}

int64_t product(std::span<const int64_t> sizes) {
  double count = 1;
  for (const int64_t size : sizes) count *= static_cast<double>(size);
  return as_size(count);
}

}  // namespace

int64_t as_size(double amount) {
  if (!(amount >= 0 && amount <= static_cast<double>(kMostValues))) {
    throw ValueError("these arguments call for an array of {:.0f} values; the limit is {}", amount,
                     kMostValues);
  }
  return static_cast<int64_t>(amount);
}

Signal::Signal(Sizes sizes) : shape(std::move(sizes)), values(product(shape)) {}

Sizes Signal::with_tail(int64_t count, const Sizes& tail) const {
  Sizes result(shape.begin(), shape.end() - count);
  for (const int64_t size : tail) result.push_back(size);
  return result;
}

int64_t Signal::blocks(int64_t rank) const { return product(std::span(shape).first(shape.size() - rank)); }

std::span<double> Signal::block(int64_t index, int64_t rank) {
  const int64_t size = product(std::span(shape).last(rank));
  return std::span(values).subspan(index * size, size);
}

std::span<Complex> Signal::complex_block(int64_t index) {
  const std::span<double> pairs = block(index, 3);
  return {reinterpret_cast<Complex*>(pairs.data()), pairs.size() / 2};
}

Tensor as_tensor(const Signal& signal, DType dtype) {
  Shape shape;
  for (const int64_t size : signal.shape) shape.push_back(size);
  const bool is_single = dtype == DType::Float32;
  const Tensor result = Tensor::empty({is_single ? dtype : DType::Float64, shape});
  if (is_single) {
    std::ranges::copy(signal.values, result.data<float>());
  } else {
    std::ranges::copy(signal.values, result.data<double>());
  }
  return cast(result, dtype);
}

Transform chained(const std::string& name, Layout layout, Yield yield, std::vector<Stage> stages) {
  return on_one_column(name, [=, stages = std::move(stages)](const Tensor& input) {
    Signal signal = as_signal(input, layout);
    const DType dtype = result_type(input.dtype(), yield);
    for (const Stage& stage : stages) {
      if (signal.values.empty()) throw ValueError("these arguments leave nothing of {}", input.type());
      signal = stage.run(std::move(signal));
    }
    return as_tensor(signal, dtype);
  });
}

Transform forked(const std::string& name, Layout layout, const std::vector<Stage>& branches) {
  std::vector<Transform> transforms;
  transforms.reserve(branches.size());
  for (const Stage& branch : branches) transforms.push_back(chained(name, layout, Yield::Float, {branch}));
  return {[transforms = std::move(transforms)](const Row& row) {
    Row results;
    for (const Transform& transform : transforms) results.push_back(transform.apply(row)[0]);
    return results;
  }};
}

Samples padded(std::span<const double> line, int64_t margin, Border border) {
  const int64_t size = std::ssize(line);
  Samples result(as_size(static_cast<double>(size + 2 * margin)));
  std::ranges::copy(line, result.begin() + margin);
  if (border == Border::Constant) return result;
  for (int64_t i = 0; i < margin; ++i) {
    result[margin - 1 - i] = line[folded(-1 - i, size, border)];
    result[margin + size + i] = line[folded(size + i, size, border)];
  }
  return result;
}

}  // namespace ascus::data::audio
