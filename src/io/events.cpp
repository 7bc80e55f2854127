#include "io/events.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <protozero/pbf_writer.hpp>
#include <span>
#include <stdexcept>
#include <vector>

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

void add_buckets(pbf_writer& histogram, std::span<const double> finite, double low, double high) {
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
  for (std::size_t i = 0; i < counts.size(); ++i) {
    pbf_writer bucket(histogram, 1);
    bucket.add_double(1, low + (width * static_cast<double>(i)));
    bucket.add_double(2, width);
    bucket.add_int64(3, counts[i]);
  }
}

template <class T>
std::string_view bytes_of(const T& number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

std::string framed(std::string_view event) {
  const std::uint64_t length = event.size();
  std::string record;
  for (const std::string_view part : {bytes_of(length), event}) {
    const std::uint32_t checksum = masked_crc32c(part);
    record.append(part).append(bytes_of(checksum));
  }
  return record;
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

std::string histogram_summary(std::string_view tag, const Tensor& doubles) {
  const Tensor packed = doubles.packed();
  const auto all = elements_of<double>(packed, DType::Float64);
  std::vector<double> finite;
  std::ranges::copy_if(all, std::back_inserter(finite), [](double x) { return std::isfinite(x); });
  return summary_of(tag, [&](pbf_writer& writer) {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    pbf_writer histogram(writer, 9);
    histogram.add_int64(2, std::ranges::count_if(all, [](double x) { return std::isnan(x); }));
    histogram.add_int64(3, std::ranges::count(all, kInfinity));
    histogram.add_int64(4, std::ranges::count(all, -kInfinity));
    histogram.add_int64(8, std::ssize(all));
    if (finite.empty()) return;
    const auto [low, high] = std::ranges::minmax(finite);
    histogram.add_double(5, high);
    histogram.add_double(6, low);
    histogram.add_double(7, std::reduce(finite.begin(), finite.end()));
    add_buckets(histogram, finite, low, high);
  });
}

std::string version_record(double wall_time) {
  std::string event;
  pbf_writer writer(event);
  writer.add_double(1, wall_time);
  writer.add_string(3, "MindSpore.Event:1");
  return framed(event);
}

std::string summary_record(double wall_time, std::int64_t step, std::string_view summary) {
  std::string event;
  pbf_writer writer(event);
  writer.add_double(1, wall_time);
  writer.add_int64(2, step);
  writer.add_message(5, summary.data(), summary.size());
  return framed(event);
}

}  // namespace ascus::io
