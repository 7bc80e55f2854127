#include "data/vision/mix.h"

#include <cmath>
#include <cstring>
#include <numeric>
#include <utility>

#include "core/error.h"
#include "data/random.h"
#include "data/vision/erase.h"
#include "data/vision/image.h"

namespace ascus::data {
namespace {

using std::int64_t;

/// What one sample is mixed with, and how much of itself it keeps.
struct Blend {
  int64_t partner;
  double share;
};
using Blends = std::vector<Blend>;

/// The logarithm of a draw from Gamma(alpha), which itself underflows for a small alpha. This is Marsaglia
/// and Tsang's method for alpha + 1, and their correction back to alpha.
double log_gamma_draw(double alpha) {
  Random& random = row_random();
  const double scale = alpha + 2.0 / 3;
  while (true) {
    const double normal = random.normal();
    const double cube = std::pow(1 + normal / std::sqrt(9 * scale), 3);
    if (cube > 0 && std::log(random.uniform()) < normal * normal / 2 + scale * (1 - cube + std::log(cube))) {
      return std::log(scale * cube) + std::log(1 - random.uniform()) / alpha;
    }
  }
}

double beta_draw(double alpha) {
  const double own = log_gamma_draw(alpha);
  return 1 / (1 + std::exp(log_gamma_draw(alpha) - own));
}

Blends shuffled_blends(int64_t count, double share) {
  Blends blends;
  for (int64_t i = 0; i < count; ++i) {
    blends.push_back({i, share});
    std::swap(blends[i], blends[row_random().integer(0, i)]);
  }
  return blends;
}

template <class T>
Tensor blended(const Tensor& batch, const Tensor& others, const Blends& blends) {
  constexpr DType kType = std::is_same_v<T, float> ? DType::Float32 : DType::Float64;
  const Tensor own = cast(batch, kType);
  const Tensor partners = others.id() == batch.id() ? own : cast(others, kType);
  Tensor result = Tensor::empty(own.type());
  const int64_t size = own.size() / own.dim(0);
  for (int64_t sample = 0; sample < std::ssize(blends); ++sample) {
    const T* first = own.data<T>() + sample * size;
    const T* second = partners.data<T>() + blends[sample].partner * size;
    const auto rest = static_cast<T>(1 - blends[sample].share);
    T* to = result.data<T>() + sample * size;
    // In this form, a blend of equal values is exactly that value, which matters when it is truncated.
    for (int64_t i = 0; i < size; ++i) to[i] = first[i] + rest * (second[i] - first[i]);
  }
  return result;
}

/// The number of samples.
int64_t checked_batch(const Tensor& images, const Tensor& labels) {
  check_image(images);
  if (images.rank() != 4) {
    throw ValueError("expected a batch of images, with 4 axes, but got {}. Put it after batch()",
                     images.type());
  }
  if (holds_strings(labels.dtype()) || is_complex(labels.dtype()) || labels.rank() < 2 ||
      labels.dim(0) != images.dim(0)) {
    throw ValueError(
        "expected a one-hot label for each of the {} images, but got {}. Put OneHot before batch()",
        images.dim(0), labels.type());
  }
  return images.dim(0);
}

int64_t checked_batch(const Row& row) {
  if (row.size() != 2) throw ValueError("expected two columns, images and labels, but got {}", row.size());
  return checked_batch(row[0], row[1]);
}

}  // namespace

Row mixed_up(const Row& row, double alpha) {
  const Blends blends = shuffled_blends(checked_batch(row), beta_draw(alpha));
  const Tensor& images = row[0];
  const auto blend = images.dtype() == DType::Float64 ? blended<double> : blended<float>;
  return {cast(blend(images, images, blends), images.dtype()), blended<float>(row[1], row[1], blends)};
}

Row cut_mixed(const Row& row, double alpha, double probability, bool channels_last) {
  Blends blends = shuffled_blends(checked_batch(row), 1);
  const Tensor& images = row[0];
  const Planes planes(images.shape().slice(1, 4), channels_last);
  const Tensor result = Tensor::copy_of(images.bytes(), images.type());
  const int64_t item = itemsize(images.dtype());
  const int64_t size = images.size() / images.dim(0);
  Random& random = row_random();
  for (int64_t sample = 0; sample < std::ssize(blends); ++sample) {
    if (!random.chance(probability)) continue;
    const double side = std::sqrt(1 - beta_draw(alpha));
    const auto half_height = static_cast<int64_t>(side * static_cast<double>(planes.height)) / 2;
    const auto half_width = static_cast<int64_t>(side * static_cast<double>(planes.width)) / 2;
    const int64_t y = random.integer(0, planes.height);
    const int64_t x = random.integer(0, planes.width);
    const Patch patch = planes.clipped({y - half_height, x - half_width, 2 * half_height, 2 * half_width});
    for (int64_t plane = 0; plane < planes.count; ++plane) {
      for (int64_t line = 0; line < patch.height; ++line) {
        const int64_t start = planes.start_of(patch, plane, line);
        std::memcpy(result.bytes() + (sample * size + start) * item,
                    images.bytes() + (blends[sample].partner * size + start) * item,
                    patch.width * planes.depth * item);
      }
    }
    blends[sample].share = 1 - static_cast<double>(patch.height * patch.width) /
                                   static_cast<double>(planes.height * planes.width);
  }
  return {result, blended<float>(row[1], row[1], blends)};
}

Row mixed_pairwise(const Row& row, double alpha, int64_t shares) {
  const bool is_alone = row.size() != 4;
  const int64_t count = is_alone ? checked_batch(row) : checked_batch(row[0], row[1]);
  if (shares != 1 && shares != count) {
    throw ValueError("batch_size is {}, but the batch is {}. Use batch(drop_remainder=True)", shares,
                     row[0].type());
  }
  Blends blends;
  for (int64_t i = 0; i < count; ++i) {
    blends.push_back({is_alone ? (i + 1) % count : i, i < shares ? beta_draw(alpha) : blends.front().share});
  }
  Row result;
  for (const int column : {0, 1}) {
    const Tensor& others = row[is_alone ? column : column + 2];
    if (others.shape() != row[column].shape()) {
      throw ValueError("cannot mix {} with the batch before it, {}", row[column].type(), others.type());
    }
    result.push_back(blended<double>(row[column], others, blends));
  }
  return result;
}

}  // namespace ascus::data
