#include "parallel/stages.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

namespace ascus {
namespace {

using Stages = std::vector<std::int16_t>;

/// Gives ops their stages, given those of the variables. One that the user did not place goes to its largest
/// operand.
void flow_forward(const Problem& problem, Stages& stages) {
  for (std::int32_t node = 0; node < problem.node_count(); ++node) {
    const Node& source = problem.graph.nodes[node];
    if (!source.primitive) continue;
    std::pair<std::int64_t, std::int16_t> largest(-1, Phase::kNone);
    for (const Value input : source.inputs) {
      if (stages[input.node] != Phase::kNone)
        largest = std::max(largest, {element_count(problem.graph.type(input).shape), stages[input.node]});
    }
    const std::optional<std::int32_t> weight = problem.weight_of(node);
    const std::int16_t given = weight ? stages[*weight] : source.source.phase.stage;
    stages[node] = given != Phase::kNone && largest.second != Phase::kNone ? given : largest.second;
  }
}

/// One micro-batch's way through the pipeline and back.
struct Progress {
  std::int32_t done = 0;
  std::int32_t free_at = 0;
};

}  // namespace

Stages assign_stages(const Problem& problem) {
  Stages stages(problem.sites.size(), Phase::kNone);
  const PlanSettings& settings = problem.settings;
  if (settings.stage_count == 1) return stages;
  std::vector<std::int32_t> homeless;
  for (const Value input : problem.graph.inputs) {
    const std::int32_t position = problem.sites[input.node].state;
    if (position < 0) continue;
    if (const std::optional<Residence>& residence = settings.state[position].residence) {
      stages[input.node] = residence->stage;
    } else if (settings.state[position].is_parameter && element_count(problem.graph.type(input).shape) > 1) {
      for (const std::int32_t reader : problem.readers[input.node]) {
        if (stages[input.node] == Phase::kNone)
          stages[input.node] = problem.graph.nodes[reader].source.phase.stage;
      }
      if (stages[input.node] == Phase::kNone) homeless.push_back(input.node);
    }
  }
  flow_forward(problem, stages);
  // The optimizer's state goes to where its new value is made.
  for (const std::int32_t input : homeless) {
    for (const Value fresh : problem.sites[input].operands) stages[input] = stages[fresh.node];
  }
  flow_forward(problem, stages);
  return stages;
}

std::vector<Turn> plan_turns(const Stages& stages, std::int16_t micro_batch_count, bool has_backward,
                             const PlanSettings& settings) {
  const auto legs = static_cast<std::int32_t>(stages.size());
  const std::int32_t way = has_backward ? 2 * legs : legs;
  const bool alternates = has_backward && settings.schedule == Timetable::OneForwardOneBackward;
  std::vector<Progress> progress(micro_batch_count);
  std::vector<std::int32_t> open(settings.stage_count);  // Forward turns whose backward one is still to come.
  std::vector<Turn> turns;
  bool is_stuck = false;
  for (std::int32_t time = 0; std::ssize(turns) < std::int64_t{way} * micro_batch_count; ++time) {
    const std::size_t before = turns.size();
    for (std::int16_t stage = 0; stage < static_cast<std::int16_t>(settings.stage_count); ++stage) {
      // Enough to keep it busy until the first gradient comes back.
      const auto most_open = stages.end() - std::ranges::find(stages, stage);
      std::optional<std::pair<std::tuple<bool, std::int32_t, std::int32_t>, Phase>> best;
      for (std::int16_t micro = 0; micro < micro_batch_count; ++micro) {
        const auto [done, free_at] = progress[micro];
        const bool is_backward = done >= legs;
        const auto leg = static_cast<std::int16_t>(is_backward ? way - 1 - done : done);
        if (done == way || free_at > time || stages[leg] != stage) continue;
        if (alternates && !is_backward && open[stage] >= most_open && !is_stuck) continue;
        // Where a stage has several legs, micro-batches take them in convoys of one for each stage.
        const std::tuple rank(is_backward != alternates, micro / settings.stage_count, done);
        if (!best || rank < best->first) best = {rank, {stage, micro, leg, is_backward}};
      }
      if (!best) continue;
      const Phase& phase = best->second;
      turns.push_back({phase, time});
      progress[phase.micro_batch] = {progress[phase.micro_batch].done + 1, time + 1};
      open[stage] += phase.is_backward ? -1 : 1;
    }
    is_stuck = turns.size() == before;
  }
  return turns;
}

Order order_nodes(const Problem& problem) {
  Stages stages(1, 0);
  std::int16_t micro_batch_count = 0;
  bool has_backward = false;
  for (const Node& node : problem.graph.nodes) {
    const Phase& phase = node.source.phase;
    if (phase.micro_batch == Phase::kNone) continue;
    micro_batch_count = std::max(micro_batch_count, static_cast<std::int16_t>(phase.micro_batch + 1));
    has_backward |= phase.is_backward;
    if (phase.leg >= std::ssize(stages)) stages.resize(phase.leg + 1, 0);
    if (phase.stage != Phase::kNone) stages[phase.leg] = phase.stage;
  }
  Order order{.nodes = std::vector<std::int32_t>(problem.sites.size()),
              .turns = plan_turns(stages, micro_batch_count, has_backward, problem.settings)};
  std::map<std::tuple<std::int16_t, std::int16_t, bool>, std::int32_t> times;
  const auto key_of = [](const Phase& phase) {
    return std::tuple(phase.micro_batch, phase.leg, phase.is_backward);
  };
  for (const Turn& turn : order.turns) times[key_of(turn.phase)] = turn.time;

  // A node comes at its turn, or else as soon as it can. A gradient's mark comes straight after the gradient.
  std::vector<std::pair<std::int32_t, std::int32_t>> places(problem.sites.size());
  for (std::int32_t node = 0; node < problem.node_count(); ++node) {
    const Node& source = problem.graph.nodes[node];
    const auto turn = times.find(key_of(source.source.phase));
    places[node] = {turn != times.end() ? turn->second : 0, problem.weight_of(node) ? 0 : node};
    for (const Value input : source.inputs) {
      const auto [time, position] = places[input.node];
      places[node] = {std::max(places[node].first, time), std::max(places[node].second, position)};
    }
  }
  std::iota(order.nodes.begin(), order.nodes.end(), 0);
  std::ranges::sort(order.nodes, {}, [&](std::int32_t node) { return std::pair(places[node], node); });
  return order;
}

}  // namespace ascus
