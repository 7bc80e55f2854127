#include "parallel/plan.h"

#include <algorithm>

#include "core/error.h"
#include "graph/tracer.h"
#include "graph/whole_graph.h"
#include "ops/elementwise.h"
#include "ops/host_call.h"
#include "parallel/emitter.h"
#include "parallel/search.h"

namespace ascus {
namespace {

Decisions decide(const Problem& problem, const std::vector<Choice>& choices) {
  Decisions decisions{
      .shares = shares_of(problem, choices), .stages = assign_stages(problem), .order = order_nodes(problem)};
  decisions.optimizer = shard_optimizer(problem, decisions.shares);
  return decisions;
}

Residence residence_of(const Problem& problem, const Decisions& decisions, Value input) {
  Residence residence{problem.result_layout(input, decisions.shares[input.node]),
                      decisions.optimizer.added[input.node], decisions.stages[input.node]};
  if (const std::size_t added = residence.further.cuts.size(); added > 0) {
    Cuts& cuts = residence.layout.axes[residence.further.axis];
    cuts.resize(cuts.size() - added);
  }
  return residence;
}

}  // namespace

Plan make_plan(const CapturedFunction& whole, const PlanSettings& settings) {
  const std::vector<VariablePtr>& state = whole.state();
  const auto token = std::ranges::find(state, effects_token());
  ensure(token != state.end() && settings.state.size() == state.size(),
         "a plan was not told of all its state");
  ensure(whole.symbols().dimensions.symbol_count() == 0, "a function with open sizes was to be planned");
  const Problem problem(whole.whole(), whole.written(), settings);
  std::vector<Choice> choices(settings.choices.begin(), settings.choices.end());
  if (choices.empty()) choices = search(problem);
  const Decisions decisions = decide(problem, choices);
  RankProgram program = emit(problem, decisions, settings.arguments.size() + (token - state.begin()));

  Plan plan{.function = std::make_shared<CapturedFunction>(
                std::move(program.graph), state, std::move(program.updated), CapturedFunction::Symbols()),
            .transfers = std::move(program.transfers),
            .flops = program.flops};
  for (const Value input : std::span(problem.graph.inputs).last(state.size()))
    plan.residences.push_back(residence_of(problem, decisions, input));
  for (const Choice choice : choices) plan.choices.push_back(choice.bits);
  std::ranges::copy_if(decisions.order.turns, std::back_inserter(plan.turns), [&](const Turn& turn) {
    return turn.phase.stage == settings.rank / settings.stage_size;
  });
  return plan;
}

Tensor generate_slice(const std::function<Tensor(const Tensor&)>& generate, const Tensor& key,
                      const Layout& layout, std::int32_t rank_count, std::int32_t rank) {
  const Tensors inputs{key, Tensor::scalar(true, DType::Bool)};
  const Graph graph = trace([&](Inputs in) { return Tensors{generate(in[0])}; }, inputs);
  const PlanSettings settings{
      .stage_size = rank_count, .rank = rank, .arguments = {Layout::whole(1), Layout::whole(0)}};
  Problem problem(graph, {}, settings);
  problem.returned = {layout};

  // Each op takes the cuts that its one reader wants of its result. Nothing is ever moved: whatever cannot be
  // cut is computed whole.
  Decisions decisions = decide(problem, std::vector<Choice>(problem.sites.size()));
  for (std::int32_t node = problem.node_count(); node-- > 0;) {
    const PlanSite& site = problem.sites[node];
    const std::vector<std::int32_t>& readers = problem.readers[node];
    const bool is_result = problem.graph.outputs[0].node == node;
    if (site.fixed || site.division.results.size() > 1 || readers.size() != (is_result ? 0 : 1)) continue;
    Layout wanted = layout;
    if (!is_result) {
      const Values& operands = problem.sites[readers[0]].operands;
      wanted = problem.operand_layout(readers[0], decisions.shares[readers[0]],
                                      std::ranges::find(operands, node, &Value::node) - operands.begin());
    }
    for (std::size_t axis = 0; axis < wanted.axes.size(); ++axis) {
      const std::int64_t factor = site.division.results[0][axis];
      if (factor != Division::kWhole && site.sizes[factor] % part_count(wanted.axes[axis]) == 0)
        decisions.shares[node].factors[factor] = wanted.axes[axis];
    }
  }
  const Interpreter::Suspend suspend;
  return copy(replay(emit(problem, decisions, 1).graph, inputs)[0]);
}

}  // namespace ascus
