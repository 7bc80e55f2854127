#include "data/vision/warp.h"

#include <cmath>
#include <numbers>
#include <opencv2/imgproc.hpp>

#include "data/vision/image.h"

namespace ascus::data {
namespace {

double radians(double degrees) { return degrees * std::numbers::pi / 180; }

Tensor warped(const Tensor& image, const cv::Matx23d& matrix, cv::Size size, Interpolation interpolation,
              const Fill& fill) {
  return map_frames(image, size.height, size.width, [&](const cv::Mat& from, cv::Mat& to) {
    cv::warpAffine(from, to, matrix, size, static_cast<int>(interpolation), cv::BORDER_CONSTANT,
                   cv::Scalar(fill[0], fill[1], fill[2]));
  });
}

}  // namespace

Tensor affine(const Tensor& image, const Motion& motion, Interpolation interpolation, const Fill& fill) {
  const cv::Size size = as_mat(image).size();
  const double angle = radians(motion.degrees);
  const cv::Matx22d turn(std::cos(angle), -std::sin(angle), std::sin(angle), std::cos(angle));
  const cv::Matx22d linear = motion.scale * turn * cv::Matx22d(1, -std::tan(radians(motion.shear_x)), 0, 1) *
                             cv::Matx22d(1, 0, -std::tan(radians(motion.shear_y)), 1);
  const cv::Vec2d centre((size.width - 1) / 2.0, (size.height - 1) / 2.0);
  const cv::Vec2d shift = centre + cv::Vec2d(motion.shift_x, motion.shift_y) - linear * centre;
  return warped(image, {linear(0, 0), linear(0, 1), shift[0], linear(1, 0), linear(1, 1), shift[1]}, size,
                interpolation, fill);
}

Tensor rotate(const Tensor& image, double degrees, Interpolation interpolation, const Fill& fill, bool expand,
              const std::optional<Point>& centre) {
  cv::Size size = as_mat(image).size();
  const Point pivot = centre.value_or(Point{(size.width - 1) / 2.0, (size.height - 1) / 2.0});
  cv::Matx23d matrix = cv::getRotationMatrix2D_(cv::Point2d(pivot[0], pivot[1]), degrees, 1);
  if (expand) {
    const cv::Rect2f box = cv::RotatedRect({}, size, static_cast<float>(degrees)).boundingRect2f();
    matrix(0, 2) += (box.width - size.width) / 2.0;
    matrix(1, 2) += (box.height - size.height) / 2.0;
    size = box.size();
  }
  return warped(image, matrix, size, interpolation, fill);
}

}  // namespace ascus::data
