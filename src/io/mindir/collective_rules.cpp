#include <algorithm>

#include "core/error.h"
#include "io/mindir/operators.h"
#include "parallel/collectives.h"

// What one rank's share of a divided network says to the others. The first operand and result are a token,
// which keeps these in order in the file.

namespace ascus::io::mindir {
namespace {

using In = const Operands&;

Group ranks_from(In in, std::string_view name, std::int32_t least = 0) {
  const std::int32_t size = transport() ? transport()->size() : 1;
  Group ranks;
  for (const std::int64_t rank : in.attribute(name).integers()) {
    if (rank < least || rank >= size)
      throw ValueError("the model is of a job with a rank {}, but this one has {} rank(s)", rank, size);
    ranks.push_back(static_cast<std::int32_t>(rank));
  }
  return ranks;
}

Occasion occasion_from(In in) {
  const bool is_collective = in.attribute("is_collective").flag();
  return {in.attribute("task").string(), ranks_from(in, "group"),
          is_collective ? Occasion::Kind::Collective : Occasion::Kind::Message,
          in.attribute("tag").integer()};
}

Fold fold_from(In in) {
  const auto* const found = std::ranges::find(kFoldNames, in.attribute("fold").string());
  if (found == kFoldNames.end()) throw ValueError("there is no fold '{}'", in.attribute("fold").string());
  return static_cast<Fold>(found - kFoldNames.begin());
}

Item gathered(In in) { return Items{in.tensor(0), all_gather(in.tensor(1), occasion_from(in))}; }

Item reduced(In in) {
  return Items{in.tensor(0), all_reduce(in.tensor(1), occasion_from(in), fold_from(in))};
}

Item scattered(In in) {
  const Tensor x = in.tensor(1);
  const Occasion occasion = occasion_from(in);
  if (x.rank() == 0 || x.dim(0) != std::ssize(occasion.group))
    throw ValueError("{} has no entry for each of {} ranks", x.type(), occasion.group.size());
  return Items{in.tensor(0), reduce_scatter(x, occasion, fold_from(in))};
}

Item exchanged(In in) {
  Tensors outgoing;
  for (std::size_t i = 1; i < in.size(); ++i) outgoing.push_back(in.tensor(i));
  Types incoming;
  for (const Item& type : in.attribute("incoming").items()) {
    if (type.items().size() != 2) throw TypeError("expected a dtype and a shape");
    incoming.push_back({dtype_from(type.items()[0]), type.items()[1].sizes()});
    check_addressable(incoming.back());
  }
  Group destinations = ranks_from(in, "destinations", kNobody);
  Group sources = ranks_from(in, "sources", kNobody);
  if (destinations.size() != outgoing.size() || sources.size() != incoming.size())
    throw ValueError("a tensor has no peer");
  Tensors results{in.tensor(0)};
  results.append(exchange(occasion_from(in), outgoing, std::move(destinations), std::move(incoming),
                          std::move(sources)));
  return results.size() == 1 ? Item(results[0]) : Item::tuple(results);
}

}  // namespace

Rules collective_rules() {
  return {{"all_gather", gathered},
          {"all_reduce", reduced},
          {"reduce_scatter", scattered},
          {"exchange", exchanged}};
}

}  // namespace ascus::io::mindir
