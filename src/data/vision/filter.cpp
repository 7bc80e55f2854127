#include "data/vision/filter.h"

#include <opencv2/imgproc.hpp>

#include "data/vision/image.h"

namespace ascus::data {

Tensor gaussian_blur(const Tensor& image, std::array<int, 2> kernel, std::array<double, 2> deviation) {
  return map_frames(image, [&](const cv::Mat& from, cv::Mat& to) {
    cv::GaussianBlur(from, to, {kernel[0], kernel[1]}, deviation[0], deviation[1]);
  });
}

Tensor sharpened(const Tensor& image, double amount) {
  check_one_image(image);
  const cv::Mat pixels = as_mat(image);
  if (pixels.rows < 3 || pixels.cols < 3) return image;
  // A filter of part of a matrix reads the pixels around that part.
  cv::Mat inside = pixels(cv::Rect(1, 1, pixels.cols - 2, pixels.rows - 2));
  cv::Mat smooth;
  cv::filter2D(inside, smooth, -1, cv::Matx33f(1, 1, 1, 1, 5, 1, 1, 1, 1) * (1.0F / 13));
  cv::addWeighted(inside, amount, smooth, 1 - amount, 0, inside);
  return image;
}

}  // namespace ascus::data
