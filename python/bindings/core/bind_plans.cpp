#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "bindings.h"
#include "core/interpreter.h"
#include "parallel/marks.h"
#include "parallel/plan.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace ascus::python {
namespace {

/// Python has a cut as (size, stride).
using PlainCuts = std::vector<std::pair<std::int32_t, std::int32_t>>;
using PlainLayout = std::vector<PlainCuts>;

Cuts cuts_from(const PlainCuts& plain) {
  Cuts cuts;
  for (const auto& [size, stride] : plain) {
    if (size < 1 || stride < 1)
      throw ValueError("a cut cannot have the size {} and the stride {}", size, stride);
    cuts.push_back({size, stride});
  }
  return cuts;
}

PlainCuts plain(const Cuts& cuts) {
  PlainCuts pairs;
  for (const Cut cut : cuts) pairs.emplace_back(cut.size, cut.stride);
  return pairs;
}

void bind_layouts(nb::module_& module) {
  nb::class_<Layout>(module, "Layout")
      .def(
          "__init__",
          [](Layout* self, const PlainLayout& axes) {
            Layout layout;
            for (const PlainCuts& cuts : axes) layout.axes.push_back(cuts_from(cuts));
            new (self) Layout(std::move(layout));
          },
          "axes"_a)
      .def_prop_ro("axes",
                   [](const Layout& layout) {
                     PlainLayout axes;
                     for (const Cuts& cuts : layout.axes) axes.push_back(plain(cuts));
                     return axes;
                   })
      .def("check", &check_layout, "shape"_a, "rank_count"_a, "owner"_a)
      .def(
          "slice_of",
          [](const Layout& layout, const Shape& whole, std::int32_t rank) {
            const Box box = layout.slice_of(whole, rank);
            return nb::typed<nb::tuple, Shape, Shape>(nb::make_tuple(box.starts, box.sizes));
          },
          "whole"_a, "rank"_a, "Where the slice of a rank starts, and its shape.");
  nb::class_<Residence>(module, "Residence")
      .def(
          "__init__",
          [](Residence* self, const Layout& layout, std::int64_t axis, const PlainCuts& further,
             std::int16_t stage) { new (self) Residence{layout, {axis, cuts_from(further)}, stage}; },
          "layout"_a, "further_axis"_a, "further"_a, "stage"_a)
      .def_ro("layout", &Residence::layout)
      .def_ro("stage", &Residence::stage)
      .def_prop_ro("further_axis", [](const Residence& residence) { return residence.further.axis; })
      .def_prop_ro("further", [](const Residence& residence) { return plain(residence.further.cuts); });
  module.def(
      "gather_whole",
      [](const Tensor& part, const Shape& whole, const Layout& layout, std::int32_t first_rank,
         std::int32_t rank) {
        return Mover(first_rank, rank).move({part, whole, layout}, Layout::whole(part.rank()));
      },
      "part"_a, "whole"_a, "layout"_a, "first_rank"_a, "rank"_a);
  module.def(
      "generate_slice",
      [](const nb::callable& generate, const Tensor& key, const Layout& layout, std::int32_t rank_count,
         std::int32_t rank) {
        return generate_slice([&](const Tensor& x) { return nb::cast<Tensor>(generate(x)); }, key, layout,
                              rank_count, rank);
      },
      "generate"_a, "key"_a, "layout"_a, "rank_count"_a, "rank"_a);
}

void bind_marks(nb::module_& module) {
  nb::class_<Strategy>(module, "Strategy")
      .def(nb::new_([](const std::string& owner) { return std::make_shared<Strategy>(Strategy{owner, {}}); }),
           "owner"_a);
  module.def(
      "wished",
      [](const Tensor& x, const std::shared_ptr<Strategy>& strategy,
         const std::optional<std::vector<std::int64_t>>& counts, const std::optional<Layout>& layout,
         bool is_binding, std::int32_t rank_count) {
        Wish wish{.layout = layout, .is_binding = is_binding};
        if (counts) wish.counts = Ints(counts->begin(), counts->end());
        return wished(x, strategy, std::move(wish), rank_count);
      },
      "x"_a, "strategy"_a, "counts"_a.none(), "layout"_a.none(), "is_binding"_a, "rank_count"_a);
  module.def("mark_samples", [](const Tensor& x) { return apply<Samples>({x}); }, "x"_a);
  module.def(
      "mark_gradient",
      [](const Tensor& gradient, const Tensor& weight) { return apply<GradientOf>({gradient, weight}); },
      "gradient"_a, "weight"_a);
  module.def(
      "set_phase",
      [](std::int16_t stage, std::int16_t micro_batch, std::int16_t leg) {
        current_phase() = {stage, micro_batch, leg};
      },
      "stage"_a, "micro_batch"_a, "leg"_a);
}

void bind_settings(nb::module_& module) {
  nb::class_<StateSettings>(module, "StateSettings")
      .def(nb::init<>())
      .def(nb::init<bool, std::optional<Layout>, std::optional<Residence>, bool, bool, bool>(),
           "is_parameter"_a, "layout"_a.none(), "residence"_a.none(), "may_shard_optimizer"_a,
           "is_gathered_again"_a, "is_fused"_a);
  nb::enum_<Search>(module, "Search")
      .value("wishes", Search::Wishes)
      .value("propagation", Search::Propagation)
      .value("everything", Search::Everything);
  nb::enum_<Timetable>(module, "Timetable")
      .value("all_forward_first", Timetable::AllForwardFirst)
      .value("one_forward_one_backward", Timetable::OneForwardOneBackward);
  nb::class_<PlanSettings>(module, "PlanSettings")
      .def(nb::init<>())
      .def_rw("stage_count", &PlanSettings::stage_count)
      .def_rw("stage_size", &PlanSettings::stage_size)
      .def_rw("rank", &PlanSettings::rank)
      .def_rw("search", &PlanSettings::search)
      .def_rw("schedule", &PlanSettings::schedule)
      .def_rw("arguments", &PlanSettings::arguments)
      .def_rw("state", &PlanSettings::state)
      .def_rw("optimizer_level", &PlanSettings::optimizer_level)
      .def_rw("optimizer_parts", &PlanSettings::optimizer_parts)
      .def_rw("smallest_sharded_bytes", &PlanSettings::smallest_sharded_bytes)
      .def_rw("memory_bytes", &PlanSettings::memory_bytes)
      .def_rw("bucket_bytes", &PlanSettings::bucket_bytes)
      .def_rw("choices", &PlanSettings::choices);
}

Plan plan_for(const CapturedFunction& whole, PlanSettings settings,
              const std::optional<nb::callable>& on_local_gradient) {
  if (on_local_gradient) {
    settings.on_local_gradient = [&](std::size_t position, const Tensor& term) {
      (*on_local_gradient)(position, term);
    };
  }
  return make_plan(whole, settings);
}

}  // namespace

void bind_plans(nb::module_& module) {
  bind_layouts(module);
  bind_marks(module);
  bind_settings(module);
  nb::class_<Transfer>(module, "Transfer")
      .def_ro("kind", &Transfer::kind)
      .def_ro("rank_count", &Transfer::rank_count)
      .def_ro("bytes", &Transfer::bytes)
      .def_prop_ro("whole", [](const Transfer& transfer) { return to_string(transfer.whole); })
      .def_prop_ro("source", [](const Transfer& transfer) {
        return transfer.source.file != nullptr ? text("{}:{}", transfer.source.file, transfer.source.line)
                                               : "";
      });
  nb::class_<Plan>(module, "Plan")
      .def_ro("function", &Plan::function)
      .def_ro("residences", &Plan::residences)
      .def_ro("choices", &Plan::choices)
      .def_ro("transfers", &Plan::transfers)
      .def_ro("flops", &Plan::flops)
      .def_prop_ro("turns", [](const Plan& plan) {
        std::vector<std::tuple<bool, int, int>> turns;
        turns.reserve(plan.turns.size());
        for (const Turn& turn : plan.turns)
          turns.emplace_back(turn.phase.is_backward, turn.phase.micro_batch, turn.phase.leg);
        return turns;
      });
  module.def("make_plan", plan_for, "whole"_a, "settings"_a, "on_local_gradient"_a.none());
  module.def(
      "state_of",
      [](const CapturedFunction& function) {
        nb::list variables;
        for (const VariablePtr& variable : function.state()) variables.append(variable);
        return nb::typed<nb::list, Tensor>(variables);
      },
      "function"_a);
}

}  // namespace ascus::python
