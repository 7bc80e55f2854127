#include "data/vision/warp.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <opencv2/imgproc.hpp>

#include "data/random.h"
#include "data/vision/image.h"

namespace ascus::data {
namespace {

double radians(double degrees) { return degrees * std::numbers::pi / 180; }

Tensor warped(const Tensor& image, const cv::Matx23d& matrix, cv::Size size, Interpolation interpolation,
              const Fill& fill) {
  return map_frames(image, size.height, size.width, [&](const cv::Mat& from, cv::Mat& to) {
    cv::warpAffine(from, to, matrix, size, opencv_flag(interpolation), cv::BORDER_CONSTANT,
                   cv::Scalar(fill[0], fill[1], fill[2]));
  });
}

/// Applies `linear`, and then the motion's scale, about the pivot; and then its shift.
cv::Matx23d forward_matrix(cv::Matx22d linear, const Motion& motion, Point pivot) {
  linear *= motion.scale;
  const cv::Vec2d centre(pivot[0], pivot[1]);
  const cv::Vec2d shift = centre + cv::Vec2d(motion.shift_x, motion.shift_y) - linear * centre;
  return {linear(0, 0), linear(0, 1), shift[0], linear(1, 0), linear(1, 1), shift[1]};
}

Point centre_of(cv::Size size) { return {(size.width - 1) / 2.0, (size.height - 1) / 2.0}; }

}  // namespace

Motion drawn_motion(const Motion& low, const Motion& high, Extent image) {
  const auto drawn = [&](double Motion::* part) { return row_random().uniform(low.*part, high.*part); };
  return {drawn(&Motion::degrees),
          drawn(&Motion::shift_x) * static_cast<double>(image.width),
          drawn(&Motion::shift_y) * static_cast<double>(image.height),
          drawn(&Motion::scale),
          drawn(&Motion::shear_x),
          drawn(&Motion::shear_y)};
}

std::array<double, 6> pillow_matrix(const Motion& motion, Extent image) {
  const double across = radians(motion.degrees + motion.shear_y);
  const double down = radians(motion.degrees + motion.shear_x);
  const cv::Matx22d linear(std::cos(across), -std::sin(down), std::sin(across), std::cos(down));
  const Point pivot{static_cast<double>(image.width + 1) / 2, static_cast<double>(image.height + 1) / 2};
  std::array<double, 6> result{};
  cv::invertAffineTransform(forward_matrix(linear, motion, pivot), cv::Mat(2, 3, CV_64F, result.data()));
  return result;
}

Tensor affine(const Tensor& image, const Motion& motion, Interpolation interpolation, const Fill& fill) {
  const double angle = radians(motion.degrees);
  const cv::Matx22d linear =
      cv::Matx22d(std::cos(angle), -std::sin(angle), std::sin(angle), std::cos(angle)) *
      cv::Matx22d(1, 0, -std::tan(radians(motion.shear_y)), 1) *
      cv::Matx22d(1, -std::tan(radians(motion.shear_x)), 0, 1);
  const cv::Size size = as_mat(image).size();
  return warped(image, forward_matrix(linear, motion, centre_of(size)), size, interpolation, fill);
}

Tensor rotate(const Tensor& image, double degrees, Interpolation interpolation, const Fill& fill, bool expand,
              const std::optional<Point>& centre) {
  cv::Size size = as_mat(image).size();
  const Point pivot = centre.value_or(centre_of(size));
  cv::Matx23d matrix = cv::getRotationMatrix2D_(cv::Point2d(pivot[0], pivot[1]), degrees, 1);
  if (expand) {
    const cv::Rect2f box = cv::RotatedRect({}, size, static_cast<float>(degrees)).boundingRect2f();
    matrix(0, 2) += (box.width - size.width) / 2.0;
    matrix(1, 2) += (box.height - size.height) / 2.0;
    size = box.size();
  }
  return warped(image, matrix, size, interpolation, fill);
}

std::array<double, 9> perspective_matrix(const Corners& from, const Corners& to) {
  const auto points = [](const Corners& corners) {
    std::array<cv::Point2f, 4> result;
    std::ranges::transform(corners, result.begin(),
                           [](Point point) { return cv::Point2d(point[0], point[1]); });
    return result;
  };
  std::array<double, 9> result{};
  cv::getPerspectiveTransform(points(from).data(), points(to).data())
      .copyTo(cv::Mat(3, 3, CV_64F, result.data()));
  return result;
}

Tensor perspective(const Tensor& image, const Corners& from, const Corners& to, Interpolation interpolation) {
  const cv::Matx33d matrix(perspective_matrix(from, to).data());
  const int flag = interpolation == Interpolation::PillowCubic ? cv::INTER_CUBIC : opencv_flag(interpolation);
  return map_frames(image, [&](const cv::Mat& source, cv::Mat& result) {
    cv::warpPerspective(source, result, matrix, source.size(), flag);
  });
}

}  // namespace ascus::data
