#include "parallel/mover.h"

#include <algorithm>

#include "ops/assembly.h"
#include "ops/batching.h"
#include "ops/creation.h"
#include "ops/gather.h"
#include "parallel/collectives.h"

namespace ascus {
namespace {

/// Whether the parts along one tell nothing of those along the other.
bool are_independent(Cut a, Cut b) {
  return a.stride % (b.stride * b.size) == 0 || b.stride % (a.stride * a.size) == 0;
}

/// The box `inner` as seen from the start of `outer`, or as much of it as lies inside.
Box within(Box inner, const Box& outer) {
  for (std::size_t axis = 0; axis < inner.sizes.size(); ++axis) {
    const Dim start = std::max(inner.starts[axis], outer.starts[axis]);
    const Dim end = std::min(inner.starts[axis] + inner.sizes[axis], outer.starts[axis] + outer.sizes[axis]);
    inner.starts[axis] = start - outer.starts[axis];
    inner.sizes[axis] = std::max<Dim>(end - start, 0);
  }
  return inner;
}

/// Cuts each axis into its count of parts, and lists all the blocks along a new first axis.
Tensor blocks_of(const Tensor& x, const Ints& counts) {
  Shape parted;
  Shape listed{1};
  Axes outer;
  Axes inner;
  for (std::int64_t axis = 0; axis < x.rank(); ++axis) {
    if (counts[axis] > 1) {
      outer.push_back(std::ssize(parted));
      parted.push_back(counts[axis]);
    }
    inner.push_back(std::ssize(parted));
    parted.push_back(x.dim(axis) / counts[axis]);
    listed[0] *= counts[axis];
    listed.push_back(parted.back());
  }
  outer.append(inner);
  return reshape(transpose(reshape(x, parted), outer), listed);
}

/// Undoes `blocks_of`.
Tensor joined_blocks(const Tensor& blocks, const Ints& counts) {
  Shape parted;
  for (const std::int64_t count : counts) {
    if (count > 1) parted.push_back(count);
  }
  Shape whole = blocks.shape().slice(1, blocks.shape().size());
  Axes order;
  for (std::int64_t axis = 0, outer = 0; axis < std::ssize(counts); ++axis) {
    if (counts[axis] > 1) order.push_back(outer++);
    order.push_back(std::ssize(parted));
    parted.push_back(whole[axis]);
    whole[axis] *= counts[axis];
  }
  return reshape(transpose(reshape(blocks, parted), order), whole);
}

/// Joins pieces that make a grid, and are in row-major order.
Tensor assembled(Inputs pieces, std::span<const Box> boxes, std::int64_t axis) {
  if (pieces.size() == 1) return pieces[0];
  Tensors slabs;
  for (std::size_t first = 0, last = 0; first < pieces.size(); first = last) {
    while (last < pieces.size() && boxes[last].starts[axis] == boxes[first].starts[axis]) ++last;
    slabs.push_back(
        assembled(pieces.subspan(first, last - first), boxes.subspan(first, last - first), axis + 1));
  }
  return slabs.size() == 1 ? slabs[0] : concatenate(slabs, axis);
}

}  // namespace

Group Mover::group_along(const Cuts& cuts) const {
  Group ranks = ranks_along(cuts, rank_);
  for (std::int32_t& rank : ranks) rank += first_rank_;
  return ranks;
}

void Mover::note(std::string kind, const Shard& x, std::int64_t rank_count, std::int64_t elements) {
  transfers.push_back(
      {std::move(kind), {x.part.dtype(), x.whole}, rank_count, elements * itemsize(x.part.dtype()), source});
}

/// Makes the cuts of `to` that take no communication, so that less is left to move.
void Mover::take_free_cuts(Shard& x, const Layout& to) const {
  Layout finer = x.layout;
  for (std::size_t axis = 0; axis < to.axes.size(); ++axis) {
    Cuts& cuts = finer.axes[axis];
    const Cuts& wanted = to.axes[axis];
    while (cuts.size() < wanted.size() && cuts == wanted.slice(0, cuts.size())) {
      Cuts used = finer.cuts();
      used.append(finer.partial);
      if (!std::ranges::all_of(used, [&](Cut cut) { return are_independent(cut, wanted[cuts.size()]); }))
        break;
      cuts.push_back(wanted[cuts.size()]);
    }
  }
  if (finer == x.layout) return;
  x.part = slice(x.part, within(finer.slice_of(x.whole, rank_), x.layout.slice_of(x.whole, rank_)));
  x.layout = std::move(finer);
}

std::optional<Mover::Sum> Mover::next_sum(Shard x, const Layout& to) {
  Cuts due;
  for (const Cut cut : x.layout.partial) {
    if (!to.partial.contains(cut)) due.push_back(cut);
  }
  if (due.empty()) return std::nullopt;
  take_free_cuts(x, to);
  Cuts scattered;
  Ints counts(to.axes.size(), 1);
  for (std::size_t axis = 0; axis < to.axes.size(); ++axis) {
    for (const Cut cut : to.axes[axis]) {
      if (!due.contains(cut) || x.part.shape()[axis] % (counts[axis] * cut.size) != 0) continue;
      scattered.push_back(cut);
      counts[axis] *= cut.size;
      x.layout.axes[axis].push_back(cut);
    }
  }
  const bool scatters = !scattered.empty();
  const Cuts& summed = scatters ? scattered : due;
  for (const Cut cut : summed)
    x.layout.partial.erase_at(std::ranges::find(x.layout.partial, cut) - x.layout.partial.begin());
  const std::int64_t count = part_count(summed);
  note(scatters ? "reduce_scatter" : "all_reduce", x, count,
       (scatters ? 1 : 2) * (count - 1) * x.part.size() / count);
  if (scatters) x.part = blocks_of(x.part, counts);
  return Sum{std::move(x), group_along(summed), scatters};
}

Tensor Mover::move(Shard x, const Layout& to, Fold fold) {
  while (std::optional<Sum> sum = next_sum(x, to)) {
    x = std::move(sum->terms);
    x.part = sum->scatters ? reduce_scatter(x.part, {"a planned sum", sum->group}, fold)
                           : all_reduce(x.part, {"a planned sum", sum->group}, fold);
  }
  take_free_cuts(x, to);
  const Layout target{to.axes, x.layout.partial};
  if (x.layout != target) x.part = target.contains(x.layout) ? gather(x, target) : rearrange(x, target);
  // Of the copies along a cut, the first becomes the only term of a sum.
  const bool is_left_out = std::ranges::any_of(
      to.partial, [&](Cut cut) { return !x.layout.partial.contains(cut) && cut.part_of(rank_) != 0; });
  return is_left_out ? zeros_like(x.part) : x.part;
}

Tensor Mover::gather(const Shard& x, const Layout& to) {
  Cuts undone;
  Ints counts;
  for (std::size_t axis = 0; axis < to.axes.size(); ++axis) {
    const Cuts rest = x.layout.axes[axis].slice(to.axes[axis].size(), x.layout.axes[axis].size());
    undone.append(rest);
    counts.push_back(part_count(rest));
  }
  note("all_gather", x, part_count(undone), (part_count(undone) - 1) * x.part.size());
  return joined_blocks(all_gather(x.part, {"a planned gather", group_along(undone)}), counts);
}

/// Among ranks that together hold the whole once, each sends the others what they need of its slice.
Tensor Mover::rearrange(const Shard& x, const Layout& to) {
  const Box held = x.layout.slice_of(x.whole, rank_);
  const Box needed = to.slice_of(x.whole, rank_);
  const Group group = group_along(x.layout.cuts());
  Tensors outgoing;
  Group destinations;
  Types incoming;
  Group sources;
  std::vector<Box> places;
  std::int64_t received = 0;
  for (const std::int32_t peer : group) {
    const Box theirs = within(to.slice_of(x.whole, peer - first_rank_), held);
    if (element_count(theirs.sizes) > 0) {
      outgoing.push_back(slice(x.part, theirs));
      destinations.push_back(peer);
    }
    Box ours = within(x.layout.slice_of(x.whole, peer - first_rank_), needed);
    if (element_count(ours.sizes) == 0) continue;
    if (peer != first_rank_ + rank_) received += element_count(ours.sizes);
    incoming.push_back({x.part.dtype(), ours.sizes});
    sources.push_back(peer);
    places.push_back(std::move(ours));
  }
  note("all_to_all", x, std::ssize(group), received);
  return assembled(exchange({"a planned exchange", group}, outgoing, destinations, incoming, sources), places,
                   0);
}

}  // namespace ascus
