#include "data/vision/cutters.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "data/random.h"

namespace ascus::data {
namespace {

using std::int64_t;

Region whole(Extent image) { return {0, 0, image.height, image.width}; }

Region padded(Extent image, const Padding& padding) {
  const auto [left, top, right, bottom] = padding;
  return {-top, -left, top + image.height + bottom, left + image.width + right};
}

Region anywhere_in(const Region& room, Extent size) {
  const int64_t top = room.top + row_random().integer(0, room.height - size.height);
  const int64_t left = room.left + row_random().integer(0, room.width - size.width);
  return {top, left, size.height, size.width};
}

Region largest_central(Extent image, Interval ratio) {
  const auto height = static_cast<double>(image.height);
  const auto width = static_cast<double>(image.width);
  const auto side = [](double length) { return std::max<int64_t>(std::llround(length), 1); };
  Extent size = image;
  if (width / height < ratio[0]) size.height = side(width / ratio[0]);
  if (width / height > ratio[1]) size.width = side(height * ratio[1]);
  return {(image.height - size.height + 1) / 2, (image.width - size.width + 1) / 2, size.height, size.width};
}

}  // namespace

Cutter resizer(const std::vector<int64_t>& sides, std::optional<Interpolation> interpolation) {
  return {[=](Extent image) {
    const int64_t shorter = std::max<int64_t>(std::min(image.height, image.width), 1);
    const Extent size = sides.size() == 2
                            ? Extent{sides[0], sides[1]}
                            : Extent{image.height * sides[0] / shorter, image.width * sides[0] / shorter};
    if (interpolation) return Cut{whole(image), size, *interpolation};
    const int64_t drawn = row_random().integer(0, static_cast<int64_t>(Interpolation::Area));
    return Cut{whole(image), size, static_cast<Interpolation>(drawn)};
  }};
}

Cutter cropper(Region region, Extent size, Interpolation interpolation) {
  return {[=](Extent image) {
    if (!region.lies_in(image)) {
      throw ValueError("a region of {}x{} at top {} and left {} exceeds the image, which is {}x{}",
                       region.height, region.width, region.top, region.left, image.height, image.width);
    }
    return Cut{region, size, interpolation};
  }};
}

Cutter centre_cropper(Extent size) {
  return {[=](Extent image) {
    // So much padding means that the image is not laid out as the caller thinks, such as CHW.
    if (size.height >= 4 * image.height || size.width >= 4 * image.width) {
      throw ValueError("the padding for a size of {}x{} would be 3 times the image or more, which is {}x{}",
                       size.height, size.width, image.height, image.width);
    }
    const auto start = [](int64_t spare) { return spare >= 0 ? spare / 2 : (spare - 1) / 2; };
    return Cut{{start(image.height - size.height), start(image.width - size.width), size.height, size.width}};
  }};
}

Cutter random_cropper(Extent size, Padding padding, bool pads_if_needed, Outside outside) {
  return {[=](Extent image) {
    Region room = padded(image, padding);
    const int64_t too_high = std::max<int64_t>(size.height - room.height, 0);
    const int64_t too_wide = std::max<int64_t>(size.width - room.width, 0);
    if (too_high + too_wide > 0 && !pads_if_needed) {
      throw ValueError(
          "the crop size {}x{} is larger than the image, which is {}x{} with its padding. Set "
          "pad_if_needed to pad it further",
          size.height, size.width, room.height, room.width);
    }
    room = {room.top - too_high, room.left - too_wide, room.height + 2 * too_high, room.width + 2 * too_wide};
    return Cut{.region = anywhere_in(room, size), .outside = outside};
  }};
}

Cutter random_resized_cropper(Extent size, Interval share, Interval ratio, Interpolation interpolation,
                              int64_t attempts) {
  // No image is worth more; the limit keeps a huge count from hanging on one that nothing fits.
  attempts = std::min<int64_t>(attempts, 100'000);
  return {[=](Extent image) {
    Random& random = row_random();
    for (int64_t attempt = 0; attempt < attempts; ++attempt) {
      const double area =
          static_cast<double>(image.height * image.width) * random.uniform(share[0], share[1]);
      const double aspect = std::exp(random.uniform(std::log(ratio[0]), std::log(ratio[1])));
      const double height = std::round(std::sqrt(area / aspect));
      const double width = std::round(std::sqrt(area * aspect));
      if (height >= 1 && width >= 1 && height <= static_cast<double>(image.height) &&
          width <= static_cast<double>(image.width)) {
        const Extent drawn{static_cast<int64_t>(height), static_cast<int64_t>(width)};
        return Cut{anywhere_in(whole(image), drawn), size, interpolation};
      }
    }
    return Cut{largest_central(image, ratio), size, interpolation};
  }};
}

Cutter padder(Padding padding, Outside outside) {
  return {[=](Extent image) { return Cut{.region = padded(image, padding), .outside = outside}; }};
}

Cutter padder_to_size(Extent size, std::optional<Extent> offset, Outside outside) {
  return {[=](Extent image) {
    const Extent spare{size.height - image.height, size.width - image.width};
    const auto [top, left] = offset.value_or(Extent{spare.height / 2, spare.width / 2});
    if (spare.height < std::max<int64_t>(top, 0) || spare.width < std::max<int64_t>(left, 0)) {
      throw ValueError("an image of {}x{}{} does not fit in the size {}x{}", image.height, image.width,
                       offset ? text(" at the offset ({}, {})", top, left) : "", size.height, size.width);
    }
    return Cut{.region = {-top, -left, size.height, size.width}, .outside = outside};
  }};
}

Cutter flipper(Mirror mirror, double probability) {
  return {[=](Extent image) {
    return Cut{.region = whole(image), .mirror = row_random().chance(probability) ? mirror : Mirror::No};
  }};
}

}  // namespace ascus::data
