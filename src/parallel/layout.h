#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/transport.h"
#include "ops/view.h"

namespace ascus {

/// An axis of the mesh in which ranks are arranged. Cutting something along it makes `size` parts.
struct Cut {
  std::int32_t size = 1;
  std::int32_t stride = 1;

  std::int32_t part_of(std::int32_t rank) const { return rank / stride % size; }
  bool operator==(const Cut&) const = default;
};
/// Each divides the parts that those before it made.
using Cuts = SmallVector<Cut, 2>;

std::int64_t part_count(const Cuts& cuts);
std::int64_t part_of(const Cuts& cuts, std::int32_t rank);
/// The ranks that differ from `rank` only in these cuts, in the order of their parts.
Group ranks_along(const Cuts& cuts, std::int32_t rank);

/// How a tensor lies on the ranks. Along cuts that it does not mention, they hold copies.
struct Layout {
  std::vector<Cuts> axes;
  /// Along these, the ranks hold terms that have yet to be added up.
  Cuts partial;

  static Layout whole(std::int64_t rank) { return {std::vector<Cuts>(rank)}; }
  /// Those of all axes.
  Cuts cuts() const;
  bool uses(Cut cut) const { return partial.contains(cut) || cuts().contains(cut); }
  Shape slice_shape(Shape whole) const;
  Box slice_of(const Shape& whole, std::int32_t rank) const;
  /// Whether each rank can take its slice of `finer` from what it has.
  bool contains(const Layout& finer) const;
  bool operator==(const Layout&) const = default;
};

/// Throws ValueError, in the name of `owner`, unless the layout fits a tensor of this shape on so many ranks.
void check_layout(const Layout& layout, const Shape& shape, std::int32_t rank_count, std::string_view owner);

/// Cuts of prime sizes, from the widest stride down, that tell all ranks apart. As far as they can, they make
/// up each of `wanted`.
Cuts make_mesh(std::int32_t rank_count, const Cuts& wanted);
/// The same layout, in the mesh's cuts where they make up its own.
Layout refined(Layout layout, const Cuts& mesh);

}  // namespace ascus
