#include "parallel/collectives.h"

#include <array>
#include <deque>

#include "core/backend.h"
#include "core/dimensions.h"
#include "core/error.h"
#include "ops/batching.h"
#include "ops/creation.h"
#include "ops/elementwise.h"
#include "ops/reduce.h"
#include "parallel/ordered.h"
#include "transforms/tape.h"

namespace ascus {
namespace {

/// Up to here, one round in which every rank gets everything is quicker than two that move less.
constexpr std::int64_t kSmallBytes = 64 << 10;

Attributes attributes_of(const Occasion& occasion) {
  return {{"task", occasion.task},
          {"group", Ints(occasion.group.begin(), occasion.group.end())},
          {"tag", occasion.tag},
          {"is_collective", occasion.is_collective()}};
}

Occasion reversed(Occasion occasion) {
  occasion.task = "the gradient of " + occasion.task;
  // A gradient must not be taken for a message that the program sends back.
  if (!occasion.is_collective()) occasion.tag = ~occasion.tag;
  return occasion;
}

Tensor entry(const Tensor& x, std::int64_t position) { return squeeze(narrow(x, 0, position, 1), {0}); }

class Exchange final : public Ordered {
 public:
  Exchange(Occasion occasion, Group destinations, Types incoming, Group sources)
      : occasion_(std::move(occasion)),
        destinations_(std::move(destinations)),
        incoming_(std::move(incoming)),
        sources_(std::move(sources)) {}

  std::string_view name() const override { return "exchange"; }
  Attributes attributes() const override {
    Attributes all = attributes_of(occasion_);
    all.append(Attributes{{"destinations", Ints(destinations_.begin(), destinations_.end())},
                          {"sources", Ints(sources_.begin(), sources_.end())}});
    return all;
  }
  PrimitivePtr resized(const Sizes& sizes) const override {
    Types types;
    for (const Type& type : incoming_) types.push_back(sizes(type));
    return std::make_shared<Exchange>(occasion_, destinations_, std::move(types), sources_);
  }

 private:
  Types result_types(Inputs /*operands*/) const override { return incoming_; }

  Tensors run(Inputs operands) const override {
    Carrier carrier(occasion_);
    const std::int32_t self = own_rank();
    std::deque<Tensor> kept;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (destinations_[i] == self) {
        kept.push_back(operands[i]);
      } else if (destinations_[i] != kNobody) {
        carrier.send(destinations_[i], operands[i]);
      }
    }
    Tensors results;
    for (std::size_t i = 0; i < incoming_.size(); ++i) {
      if (sources_[i] == kNobody) {
        results.push_back(full(incoming_[i], false));
      } else if (sources_[i] != self) {
        results.push_back(carrier.room_for(incoming_[i]));
        carrier.receive(sources_[i], results.back());
      } else if (!kept.empty() && kept.front().type() == incoming_[i]) {
        results.push_back(kept.front());
        kept.pop_front();
      } else {
        throw ValueError("{}: rank {} expects {} from itself, but sends itself {}", occasion_.task, self,
                         incoming_[i], kept.empty() ? "nothing" : to_string(kept.front().type()));
      }
    }
    if (!kept.empty())
      throw ValueError("{}: rank {} sends to itself, but does not receive", occasion_.task, self);
    carrier.go();
    return results;
  }

  Tensors pull_back(Inputs operands, Inputs cotangents) const override {
    Types types;
    for (const Tensor& operand : operands) types.push_back(operand.type());
    return exchange(reversed(occasion_), cotangents, sources_, std::move(types), destinations_);
  }

  Occasion occasion_;
  Group destinations_;
  Types incoming_;
  Group sources_;
};

/// One node however many ranks there are, which receives straight into its result.
class Collective final : public Ordered {
 public:
  enum class Kind : std::uint8_t { AllGather, ReduceScatter, AllReduce };

  Collective(Kind kind, Occasion occasion, Fold fold)
      : kind_(kind), occasion_(std::move(occasion)), fold_(fold) {}

  std::string_view name() const override {
    constexpr std::array<std::string_view, 3> kNames{"all_gather", "reduce_scatter", "all_reduce"};
    return kNames[static_cast<std::size_t>(kind_)];
  }
  Attributes attributes() const override {
    Attributes all = attributes_of(occasion_);
    all.push_back({"fold", std::string(kFoldNames[static_cast<std::size_t>(fold_)])});
    return all;
  }
  Saves saves() const override { return fold_ == Fold::Sum ? Saves::Nothing : Saves::Operands; }

 private:
  std::int64_t count() const { return std::ssize(occasion_.group); }

  Types result_types(Inputs operands) const override {
    Type type = operands[0].type();
    if (kind_ == Kind::AllGather) type.shape.insert_at(0, count());
    if (kind_ == Kind::ReduceScatter) {
      ensure(type.rank() > 0 && type.shape[0] == count(), "reduce_scatter needs an entry for each rank");
      type.shape.erase_at(0);
    }
    return {type};
  }

  Tensors run(Inputs operands) const override {
    Carrier carrier(occasion_);
    const Tensor x = carrier.packed(operands[0]);
    if (kind_ == Kind::AllGather) {
      const Tensor all = carrier.room_for(result_types(operands)[0]);
      spread(carrier, x, unstack(all, 0));
      return {all};
    }
    if (kind_ == Kind::ReduceScatter) return {fold_own(carrier, unstack(x, 0))};
    if (count() <= 2 || count() * byte_count(x.type()) <= kSmallBytes)
      return {fold_own(carrier, Tensors(count(), x))};
    Shape sizes;
    for (std::int64_t i = 0; i < count(); ++i)
      sizes.push_back(x.size() * (i + 1) / count() - x.size() * i / count());
    const Tensor own = fold_own(carrier, ascus::split(reshape(x, {x.size()}), sizes, 0));
    const Tensor all = carrier.room_for(x.type());
    spread(carrier, carrier.packed(own), ascus::split(reshape(all, {x.size()}), sizes, 0));
    return {all};
  }

  /// Sends each rank its part, and folds those that are for this one.
  Tensor fold_own(Carrier& carrier, const Tensors& parts) const {
    const std::int64_t self = position_in(occasion_.group, occasion_.task);
    Tensors arrived;
    for (std::int64_t i = 0; i < count(); ++i) {
      arrived.push_back(i == self ? parts[self] : carrier.room_for(parts[self].type()));
      if (i == self) continue;
      carrier.send(occasion_.group[i], parts[i]);
      carrier.receive(occasion_.group[i], arrived[i]);
    }
    carrier.go();
    return folded(arrived, fold_);
  }

  void spread(Carrier& carrier, const Tensor& own, const Tensors& rooms) const {
    const std::int64_t self = position_in(occasion_.group, occasion_.task);
    for (std::int64_t i = 0; i < count(); ++i) {
      if (i == self) continue;
      carrier.send(occasion_.group[i], own);
      carrier.receive(occasion_.group[i], rooms[i]);
    }
    carrier.go();
    copy_into(rooms[self], own);
  }

  Tensors pull_back(Inputs operands, Inputs cotangents) const override;

  Kind kind_;
  Occasion occasion_;
  Fold fold_;
};

Tensors Collective::pull_back(Inputs operands, Inputs cotangents) const {
  const Occasion back = reversed(occasion_);
  const Tensor& g = cotangents[0];
  if (kind_ == Kind::AllGather) return {reduce_scatter(g, back)};
  const Tensor total = kind_ == Kind::AllReduce ? all_reduce(g, back) : all_gather(g, back);
  if (fold_ == Fold::Sum) return {total};
  const Tensor all = all_gather(operands[0], back);
  constexpr std::array kReductions{sum, prod, amax, amin};
  const auto reduce = kReductions[static_cast<std::size_t>(fold_)];
  const Tensor of_all =
      ascus::pull_back([&](Inputs in) { return Tensors{reduce(in[0], {0}, false)}; }, {&all, 1}, {true},
                       [&](Inputs /*results*/) { return Tensors{total}; })[0];
  return {entry(of_all, position_in(occasion_.group, occasion_.task))};
}

Tensor collective(Collective::Kind kind, const Tensor& x, Occasion occasion, Fold fold) {
  if (occasion.group == Group{own_rank()}) {
    if (kind == Collective::Kind::AllReduce) return copy(x);
    return copy(kind == Collective::Kind::AllGather ? expand_dims(x, 0) : squeeze(x, {0}));
  }
  constexpr std::array<std::string_view, 4> kFolds{"", " by product", " by maximum", " by minimum"};
  // The parts of tensors that differ could agree.
  occasion.task = text("{}{} of {}", occasion.task, kFolds[static_cast<std::size_t>(fold)], x.type());
  return (*std::make_shared<Collective>(kind, std::move(occasion), fold))({&x, 1})[0];
}

}  // namespace

Tensors exchange(const Occasion& occasion, Inputs outgoing, Group destinations, Types incoming,
                 Group sources) {
  ensure(outgoing.size() == destinations.size() && incoming.size() == sources.size(), "a parcel has no peer");
  return (*std::make_shared<Exchange>(occasion, std::move(destinations), std::move(incoming),
                                      std::move(sources)))(outgoing);
}

Tensor all_gather(const Tensor& x, const Occasion& occasion) {
  return collective(Collective::Kind::AllGather, x, occasion, Fold::Sum);
}

Tensor reduce_scatter(const Tensor& x, const Occasion& occasion, Fold fold) {
  return collective(Collective::Kind::ReduceScatter, x, occasion, fold);
}

Tensor all_reduce(const Tensor& x, const Occasion& occasion, Fold fold) {
  return collective(Collective::Kind::AllReduce, x, occasion, fold);
}

PrimitivePtr summation(Occasion occasion, bool scatters) {
  using enum Collective::Kind;
  return std::make_shared<Collective>(scatters ? ReduceScatter : AllReduce, std::move(occasion), Fold::Sum);
}

Tensor folded(Inputs parts, Fold fold) {
  constexpr std::array kJoins{add, multiply, maximum, minimum};
  const DType dtype = parts[0].dtype();
  Tensor total = cast(parts[0], compute_type(dtype));
  for (const Tensor& part : parts.subspan(1))
    total = kJoins[static_cast<std::size_t>(fold)](total, cast(part, total.dtype()));
  return cast(total, dtype);
}

}  // namespace ascus
