#include "io/events.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <protozero/pbf_writer.hpp>
#include <span>
#include <stdexcept>
#include <vector>

#include "io/bytes.h"
#include "io/crc32c.h"

namespace ascus::io {
namespace {

using protozero::pbf_writer;

template <class Fill>
std::string summary_of(std::string_view tag, const Fill& fill) {
  std::string summary;
  pbf_writer writer(summary);
  {
    pbf_writer value(writer, 1);
    value.add_string(1, tag.data(), tag.size());
    fill(value);
  }
  return summary;
}

template <class T>
std::span<const T> elements_of(const Tensor& packed, DType dtype) {
  if (packed.dtype() != dtype) throw std::invalid_argument("a summary got elements of the wrong dtype");
  return {packed.data<T>(), static_cast<std::size_t>(packed.size())};
}

std::int64_t bucket_count(std::int64_t values) {
  if (values <= 10) return values <= 5 ? 2 : 3;
  return values <= 880 ? (values / 10) + 1 : 90;
}

struct Buckets {
  double left;
  double width;
  std::vector<std::int64_t> counts;
};

Buckets buckets_of(std::span<const double> finite) {
  auto [low, high] = std::ranges::minmax(finite);
  if (low == high) {
    low -= 0.5;
    high += 0.5;
  }
  std::vector<std::int64_t> counts(bucket_count(std::ssize(finite)));
  const auto buckets = static_cast<double>(counts.size());
  // Divided first, since the range itself may be too large for a double.
  const double width = (high / buckets) - (low / buckets);
  for (const double value : finite) {
    const double position = width > 0 ? (value - low) / width : 0;
    ++counts[static_cast<std::size_t>(std::min(position, buckets - 1))];
  }
  return {low, width, std::move(counts)};
}

void add_histogram(pbf_writer& histogram, std::span<const double> all, std::span<const double> finite) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  histogram.add_int64(2, std::ranges::count_if(all, [](double x) { return std::isnan(x); }));
  histogram.add_int64(3, std::ranges::count(all, kInfinity));
  histogram.add_int64(4, std::ranges::count(all, -kInfinity));
  histogram.add_int64(8, std::ssize(all));
  if (finite.empty()) return;
  histogram.add_double(5, std::ranges::max(finite));
  histogram.add_double(6, std::ranges::min(finite));
  histogram.add_double(7, std::reduce(finite.begin(), finite.end()));
  const auto [left, width, counts] = buckets_of(finite);
  for (std::size_t i = 0; i < counts.size(); ++i) {
    pbf_writer bucket(histogram, 1);
    bucket.add_double(1, left + (width * static_cast<double>(i)));
    bucket.add_double(2, width);
    bucket.add_int64(3, counts[i]);
  }
}

void add_tensorboard_histogram(pbf_writer& histogram, std::span<const double> finite) {
  histogram.add_double(3, static_cast<double>(finite.size()));
  if (finite.empty()) return;
  histogram.add_double(1, std::ranges::min(finite));
  histogram.add_double(2, std::ranges::max(finite));
  histogram.add_double(4, std::reduce(finite.begin(), finite.end()));
  histogram.add_double(5, std::inner_product(finite.begin(), finite.end(), finite.begin(), 0.0));
  const auto [left, width, counts] = buckets_of(finite);
  std::vector<double> limits(counts.size());
  for (std::size_t i = 0; i < limits.size(); ++i) limits[i] = left + (width * static_cast<double>(i + 1));
  histogram.add_packed_double(6, limits.begin(), limits.end());
  histogram.add_packed_double(7, counts.begin(), counts.end());
}

}  // namespace

std::string scalar_summary(std::string_view tag, float value) {
  return summary_of(tag, [&](pbf_writer& writer) { writer.add_float(3, value); });
}

std::string image_summary(std::string_view tag, std::int32_t height, std::int32_t width,
                          std::string_view png) {
  return summary_of(tag, [&](pbf_writer& writer) {
    pbf_writer image(writer, 4);
    image.add_int32(1, height);
    image.add_int32(2, width);
    image.add_int32(3, 3);
    image.add_bytes(4, png.data(), png.size());
  });
}

std::string tensor_summary(std::string_view tag, std::int32_t dtype, const Tensor& floats) {
  const Tensor packed = floats.packed();
  const auto elements = elements_of<float>(packed, DType::Float32);
  return summary_of(tag, [&](pbf_writer& writer) {
    pbf_writer tensor(writer, 8);
    for (const Dim size : packed.shape()) tensor.add_int64(1, size);
    tensor.add_enum(2, dtype);
    tensor.add_packed_float(3, elements.begin(), elements.end());
  });
}

std::string histogram_summary(std::string_view tag, const Tensor& doubles, bool is_for_tensorboard) {
  const Tensor packed = doubles.packed();
  const auto all = elements_of<double>(packed, DType::Float64);
  std::vector<double> finite;
  std::ranges::copy_if(all, std::back_inserter(finite), [](double x) { return std::isfinite(x); });
  return summary_of(tag, [&](pbf_writer& writer) {
    pbf_writer histogram(writer, is_for_tensorboard ? 5 : 9);
    is_for_tensorboard ? add_tensorboard_histogram(histogram, finite) : add_histogram(histogram, all, finite);
  });
}

std::string framed(std::string_view event) {
  std::string record;
  append_little_endian(record, event.size(), 8);
  append_little_endian(record, masked_crc32c(record), 4);
  record += event;
  append_little_endian(record, masked_crc32c(event), 4);
  return record;
}

}  // namespace ascus::io
