#include "parallel/emitter.h"

#include <algorithm>
#include <list>
#include <set>

#include "core/error.h"
#include "graph/tracer.h"
#include "ops/creation.h"
#include "ops/elementwise.h"
#include "ops/host_call.h"
#include "parallel/bucket.h"
#include "parallel/collectives.h"

namespace ascus {
namespace {

/// Keeps the tags of transfers between stages apart from those that programs choose.
constexpr std::int64_t kStageTags = std::int64_t{1} << 62;

class Emitter final : public Tracer {
 public:
  Emitter(const Problem& problem, const Decisions& decisions)
      : problem_(problem),
        decisions_(decisions),
        stage_(static_cast<std::int16_t>(problem.settings.rank / problem.settings.stage_size)),
        rank_(problem.settings.rank % problem.settings.stage_size),
        mover_(problem.settings.rank - rank_, rank_),
        entries_(problem.graph) {
    find_needs();
  }
  Emitter(const Emitter&) = delete;
  Emitter& operator=(const Emitter&) = delete;
  ~Emitter() override { effects_token()->rebind(outer_token_); }

  RankProgram run(std::size_t token) {
    const Graph& whole = problem_.graph;
    Tensors inputs;
    for (const Value input : whole.inputs) inputs.push_back(add_input(own_type(input)));
    effects_token()->rebind(inputs[token]);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (is_ours(whole.inputs[i].node)) publish(whole.inputs[i], inputs[i]);
    }
    for (const std::int32_t node : decisions_.order.nodes) {
      if (!whole.nodes[node].is_input() && is_ours(node) && is_needed(node)) compute(node);
    }

    Tensors outputs;
    for (std::size_t i = 0; i < problem_.returned.size(); ++i) {
      const Value output = whole.outputs[i];
      const bool is_absent = !problem_.returned[i] && !is_ours(output.node);
      outputs.push_back(is_absent ? constant(own_type(output), false)
                                  : fetch(output, problem_.returned[i].value_or(layout_of(output))));
    }
    Tensor last_token = inputs[token];
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const Value input = whole.inputs[i];
      const Values& fresh = problem_.sites[input.node].operands;
      if (fresh.empty() || !is_ours(input.node)) continue;
      if (i == token) {
        last_token = fetch(fresh[0], layout_of(input));
        continue;
      }
      outputs.push_back(fetch(fresh[0], layout_of(input)));
      program_.updated.push_back(static_cast<std::int32_t>(i));
    }
    outputs.push_back(logical_and(last_token, effects_token()->read()));
    program_.updated.push_back(static_cast<std::int32_t>(token));
    program_.graph = finish(outputs);
    program_.transfers = std::move(mover_.transfers);
    return std::move(program_);
  }

 private:
  /// Gradients that are summed together.
  struct Batch {
    std::vector<std::pair<Value, Mover::Sum>> members;
    std::int64_t bytes = 0;
    std::optional<Bucket> bucket;
  };

  struct Entry {
    std::vector<Shard> versions;  ///< The first is as it was made.
    std::vector<Layout> wanted;   ///< By this stage.
    std::set<std::int16_t> readers;
    Batch* batch = nullptr;
  };

  SourceLine source_line() const override { return mover_.source; }

  bool is_ours(std::int32_t node) const {
    return decisions_.stages[node] == Phase::kNone || decisions_.stages[node] == stage_;
  }

  bool is_needed(std::int32_t node) const {
    for (std::int32_t i = 0; i < std::ssize(problem_.graph.nodes[node].types); ++i) {
      const std::set<std::int16_t>& readers = entries_[{node, i}].readers;
      if (decisions_.stages[node] == Phase::kNone ? readers.contains(stage_) : !readers.empty()) return true;
    }
    return false;
  }

  Layout layout_of(Value value) const {
    Layout layout = problem_.result_layout(value, decisions_.shares[value.node]);
    if (problem_.sites[value.node].division.fold != Fold::Sum) layout.partial.clear();
    return layout;
  }

  Type slice_type(Value value) const {
    const Type& whole = problem_.graph.type(value);
    return {whole.dtype, layout_of(value).slice_shape(whole.shape)};
  }

  Type own_type(Value value) const {
    Type type = slice_type(value);
    if (!is_ours(value.node) && type.rank() > 0) type.shape[0] = 0;
    return type;
  }

  /// Notes which stages read each value, and in which layouts this one does.
  void find_needs() {
    const auto stages_of = [&](std::int16_t stage) {
      std::set<std::int16_t> stages;
      for (std::int32_t each = 0; each < problem_.settings.stage_count; ++each) {
        if (stage == Phase::kNone || each == stage) stages.insert(static_cast<std::int16_t>(each));
      }
      return stages;
    };
    const auto need = [&](Value value, const std::set<std::int16_t>& stages, Layout layout) {
      Entry& entry = entries_[value];
      entry.readers.insert(stages.begin(), stages.end());
      if (stages.contains(stage_) && std::ranges::find(entry.wanted, layout) == entry.wanted.end())
        entry.wanted.push_back(std::move(layout));
    };
    for (std::size_t i = 0; i < problem_.returned.size(); ++i) {
      const Value output = problem_.graph.outputs[i];
      need(output, stages_of(problem_.returned[i] ? Phase::kNone : decisions_.stages[output.node]),
           problem_.returned[i].value_or(layout_of(output)));
    }
    for (const Value input : problem_.graph.inputs) {
      for (const Value fresh : problem_.sites[input.node].operands)
        need(fresh, stages_of(decisions_.stages[input.node]), layout_of(input));
    }
    for (std::int32_t node = problem_.node_count(); node-- > 0;) {
      const Node& source = problem_.graph.nodes[node];
      std::set<std::int16_t> stages;
      for (std::int32_t i = 0; i < std::ssize(source.types); ++i)
        stages.insert(entries_[{node, i}].readers.begin(), entries_[{node, i}].readers.end());
      if (!stages.empty() && decisions_.stages[node] != Phase::kNone) stages = {decisions_.stages[node]};
      for (std::size_t i = 0; i < operand_count(source); ++i)
        need(source.inputs[i], stages, operand_layout(node, i));
    }
  }

  Layout operand_layout(std::int32_t node, std::size_t operand) const {
    if (operand < problem_.sites[node].operands.size())
      return problem_.operand_layout(node, decisions_.shares[node], operand);
    const Node& call = problem_.graph.nodes[node];
    const Value value = call.inputs[operand];
    Value made = value;
    for (const auto* mark = problem_.graph.producer(made).as<Wished>();
         mark != nullptr && mark->wish().is_open(); mark = problem_.graph.producer(made).as<Wished>())
      made = problem_.graph.producer(made).inputs[0];
    Layout layout = layout_of(made);
    const std::vector<std::int32_t>& readers = problem_.readers[value.node];
    for (auto reader = std::ranges::upper_bound(readers, node);
         sight_of(*call.primitive) == Sight::Consumed && reader != readers.end(); ++reader) {
      const Values& read = problem_.sites[*reader].operands;
      if (!read.contains(value)) continue;
      layout = operand_layout(*reader, std::ranges::find(read, value) - read.begin());
      break;
    }
    layout.partial.clear();
    return layout;
  }

  /// A mark reads only its first.
  static std::size_t operand_count(const Node& node) {
    return node.as<Mark>() != nullptr ? 1 : node.inputs.size();
  }

  void compute(std::int32_t node) {
    const Node& source = problem_.graph.nodes[node];
    if (source.constant) {
      publish({node, 0}, source.constant);
      return;
    }
    if (source.source.file != nullptr) mover_.source = source.source;
    if (const std::optional<std::int32_t> weight = problem_.weight_of(node);
        weight && join_batch(node, problem_.sites[*weight].state))
      return;

    const Share& share = decisions_.shares[node];
    const Division& division = problem_.sites[node].division;
    Tensors operands;
    for (std::size_t i = 0; i < operand_count(source); ++i)
      operands.push_back(fetch(source.inputs[i], operand_layout(node, i)));
    Types types;
    for (std::int32_t i = 0; i < std::ssize(source.types); ++i) types.push_back(slice_type({node, i}));
    const auto start_of = [&](const Layout& layout, const Shape& shape) {
      const Shape starts = layout.slice_of(shape, rank_).starts;
      return Ints(starts.begin(), starts.end());
    };
    Slices slices{.inputs = operands,
                  .results = types,
                  .result_start = start_of(layout_of({node, 0}), source.types[0].shape)};
    if (!operands.empty()) {
      slices.whole_operand = problem_.graph.type(source.inputs[0]).shape;
      slices.operand_start = start_of(problem_.operand_layout(node, share, 0), slices.whole_operand);
    }
    const Tensors results = source.primitive->apply_to(slices);
    double flops = division.flops;
    for (const Cuts& cuts : share.factors) flops /= static_cast<double>(part_count(cuts));
    program_.flops += flops;

    for (std::int32_t i = 0; i < std::ssize(results); ++i) {
      if (results[i].type() != types[i])
        internal_error(text("the sharding rule of {} is wrong", source.primitive->name()));
      const Shard made{results[i], source.types[i].shape, problem_.result_layout({node, i}, share)};
      publish({node, i}, division.fold == Fold::Sum ? made.part
                                                    : mover_.move(made, layout_of({node, i}), division.fold));
    }
  }

  static Occasion handover(Value value) {
    return {"a handover between stages", {}, Occasion::Kind::Message, kStageTags | value.key()};
  }
  std::int32_t peer_in(std::int16_t stage) const { return stage * problem_.settings.stage_size + rank_; }

  void publish(Value value, const Tensor& part) {
    Entry& entry = entries_[value];
    entry.versions = {{part, problem_.graph.type(value).shape, layout_of(value)}};
    if (decisions_.stages[value.node] == Phase::kNone) return;
    for (const std::int16_t stage : entry.readers) {
      if (stage != stage_) exchange(handover(value), {&part, 1}, {peer_in(stage)}, {}, {});
    }
  }

  const Shard& as_made(Value value) {
    Entry& entry = entries_[value];
    if (entry.batch != nullptr) finish_batch(*entry.batch);
    if (entry.versions.empty()) {
      const Tensor part =
          exchange(handover(value), {}, {}, {slice_type(value)}, {peer_in(decisions_.stages[value.node])})[0];
      entry.versions = {{part, problem_.graph.type(value).shape, layout_of(value)}};
      mover_.note("receive", entry.versions[0], 2, part.size());
    }
    return entry.versions[0];
  }

  Tensor fetch(Value value, const Layout& layout) {
    const Shard made = as_made(value);
    Entry& entry = entries_[value];
    for (const Shard& version : entry.versions) {
      if (version.layout.contains(layout)) return mover_.move(version, layout);
    }
    if (decisions_.optimizer.is_gathered_again[value.node]) return mover_.move(made, layout);
    // If another reader will need more of it anyway, that is what is fetched.
    const Layout* widest = &layout;
    for (const Layout& other : entry.wanted) widest = other.contains(*widest) ? &other : widest;
    entry.versions.push_back({mover_.move(made, *widest), made.whole, *widest});
    return mover_.move(entry.versions.back(), layout);
  }

  /// Puts a gradient that is still a partial sum into a bucket. False if it needs no sum.
  bool join_batch(std::int32_t node, std::int32_t position) {
    const PlanSettings& settings = problem_.settings;
    const Shard terms = as_made(problem_.graph.nodes[node].inputs[0]);
    if (settings.on_local_gradient) settings.on_local_gradient(position, terms.part);
    const bool is_handed_over =
        decisions_.stages[node] != Phase::kNone && entries_[{node, 0}].readers != std::set{stage_};
    std::optional<Mover::Sum> sum = is_handed_over || !settings.state[position].is_fused
                                        ? std::nullopt
                                        : mover_.next_sum(terms, layout_of({node, 0}));
    if (!sum) return false;
    auto batch = std::ranges::find_if(batches_, [&](const Batch& open) {
      const Mover::Sum& first = open.members[0].second;
      return !open.bucket && first.group == sum->group && first.scatters == sum->scatters &&
             first.terms.part.dtype() == terms.part.dtype();
    });
    if (batch == batches_.end()) batch = batches_.emplace(batch);
    batch->bytes += byte_count(sum->terms.part.type());
    batch->members.emplace_back(Value{node, 0}, std::move(*sum));
    entries_[{node, 0}].batch = &*batch;
    if (batch->bytes >= settings.bucket_bytes) start_batch(*batch);
    return true;
  }

  const Bucket& start_batch(Batch& batch) {
    if (batch.bucket) return *batch.bucket;
    Tensors terms;
    for (const auto& [value, sum] : batch.members) terms.push_back(sum.terms.part);
    const Mover::Sum& first = batch.members[0].second;
    latest_bucket_ = &batch.bucket.emplace(terms, first.group, first.scatters, latest_bucket_);
    return *latest_bucket_;
  }

  void finish_batch(Batch& batch) {
    const Tensors sums = start_batch(batch).finish();
    for (std::size_t i = 0; i < sums.size(); ++i) {
      const auto& [value, sum] = batch.members[i];
      entries_[value].batch = nullptr;
      publish(value, mover_.move({sums[i], sum.terms.whole, sum.terms.layout}, layout_of(value)));
    }
  }

  const Problem& problem_;
  const Decisions& decisions_;
  std::int16_t stage_;
  std::int32_t rank_;
  Mover mover_;
  ValueMap<Entry> entries_;
  std::list<Batch> batches_;
  const Bucket* latest_bucket_ = nullptr;
  RankProgram program_;
  Tensor outer_token_ = effects_token()->peek();
};

}  // namespace

RankProgram emit(const Problem& problem, const Decisions& decisions, std::size_t token) {
  const Interpreter::Suspend suspend;
  Emitter emitter(problem, decisions);
  const Interpreter::Scope scope(emitter);
  return emitter.run(token);
}

}  // namespace ascus
