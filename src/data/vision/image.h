#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "core/tensor.h"
#include "data/transform.h"

// An image is row-major: `(height, width)`, or `(..., height, width, channels)`. It is a column of a Row, so
// a function of this folder may write its result over it.

namespace cv {
class Mat;
}  // namespace cv

namespace ascus::data {

/// OpenCV's number for the element type, if it has one.
std::optional<int> opencv_depth(DType dtype);

void check_real(const Tensor& image);
/// Throws unless it is a real image with some pixels.
void check_image(const Tensor& image);
/// As `check_image`, and refuses a batch of images too.
void check_one_image(const Tensor& image);

/// OpenCV counts in `int`.
int as_int(std::int64_t size);

/// An image as a run of frames, one for each index of the axes before its height.
struct Frames {
  std::int64_t count;
  std::int64_t height;
  std::int64_t width;
  std::int64_t channels;

  /// The elements of one frame.
  std::int64_t size() const { return height * width * channels; }
};

/// Throws as `check_image` does.
Frames frames_of(const Tensor& image);

/// An uninitialised image like this one, but for its height and width. An absurd size is an error.
Tensor empty_frames(const Tensor& image, std::int64_t height, std::int64_t width);

/// One frame, sharing the image's memory. Throws if OpenCV has no such type of pixel.
cv::Mat as_mat(const Tensor& image, std::int64_t frame = 0);

/// A copy, of shape `(height, width, channels)`; or `(height, width)`, if it has one channel and no
/// `channel_axis` is wanted.
Tensor from_mat(const cv::Mat& mat, bool channel_axis = true);

/// Fills `to`, which already has its size and type, from `from`.
using FrameFunction = std::function<void(const cv::Mat& from, cv::Mat& to)>;

/// A new image of this height and width, made frame by frame.
Tensor map_frames(const Tensor& image, std::int64_t height, std::int64_t width,
                  const FrameFunction& function);
/// The same, keeping the size.
Tensor map_frames(const Tensor& image, const FrameFunction& function);

/// A transform of any columns. Its errors, and OpenCV's, are RuntimeErrors under `name`.
Transform on_images(std::string name, std::function<Row(Row)> function);
/// As `on_one_column`, and reports OpenCV's errors likewise.
Transform on_one_image(std::string name, std::function<Tensor(const Tensor&)> function);

}  // namespace ascus::data
