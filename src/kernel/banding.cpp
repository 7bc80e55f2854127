#include "kernel/banding.h"

#include <unordered_map>

#include "core/error.h"
#include "graph/whole_graph.h"
#include "ops/view_family.h"

namespace ascus {
namespace {

/// What passes between the stages of one band. It leaves room in the second-level cache for their inputs.
constexpr std::int64_t kBandBytes = 192 << 10;
/// Halos are computed twice, so a band is at least this many times as tall.
constexpr std::int64_t kRowsPerHaloRow = 4;

class Bander {
 public:
  explicit Bander(Graph graph)
      : graph_(std::move(graph)), readers_(readers_by_node(graph_)), is_stage_(graph_.nodes.size()) {}

  Graph run() && {
    for (auto node = static_cast<std::int32_t>(graph_.nodes.size()); node-- > 0;) {
      if (!is_stage_[node] && is_pointwise(node)) join(gather_stages(node));
    }
    return eliminate_dead_code(std::move(graph_));
  }

 private:
  bool is_pointwise(std::int32_t node) const {
    const auto* const kernel = graph_.nodes[node].as<Fused>();
    return kernel != nullptr &&
           std::ranges::none_of(kernel->outputs, [](const auto& output) { return output.fold.has_value(); });
  }

  const Shape& domain_of(std::int32_t node) const { return graph_.nodes[node].types[0].shape; }

  /// The slice behind a value that a stage reads, if it is only a shift.
  const Slice* shift_behind(Value value) const {
    const auto* const cut = graph_.producer(value).as<Slice>();
    return cut != nullptr && cut->box.steps == Ints(cut->box.steps.size(), 1) ? cut : nullptr;
  }

  /// `last`, and the kernels whose every reader is among those found. Each comes before those it reads.
  std::vector<std::int32_t> gather_stages(std::int32_t last) {
    std::vector<std::int32_t> stages{last};
    std::unordered_map<std::int32_t, std::int32_t> seen;
    const auto is_final_reader = [&](Value value) { return ++seen[value.node] == readers_[value.node]; };
    for (std::size_t i = 0; i < stages.size(); ++i) {
      for (Value input : graph_.nodes[stages[i]].inputs) {
        if (graph_.type(input).shape != domain_of(stages[i]) || !is_final_reader(input)) continue;
        if (shift_behind(input) != nullptr) {
          input = graph_.producer(input).inputs[0];
          if (!is_final_reader(input)) continue;
        }
        if (!is_pointwise(input.node)) continue;
        stages.push_back(input.node);
        is_stage_[input.node] = true;
      }
    }
    return stages;
  }

  void join(std::vector<std::int32_t> nodes) {
    const Shape& domain = domain_of(nodes[0]);
    const auto* const rows = std::ranges::find_if(domain, [](Dim size) { return size > 1; });
    if (nodes.size() == 1 || rows == domain.end()) return;
    std::ranges::reverse(nodes);
    auto banded = std::make_shared<Banded>();
    banded->axis = rows - domain.begin();
    const Values inputs = link(nodes, *banded);
    measure(*banded);
    if (2 * banded->band_rows > *rows) return;
    graph_.nodes[nodes.back()].primitive = std::move(banded);
    graph_.nodes[nodes.back()].inputs = inputs;
  }

  /// Makes the stages, and returns what they read from outside.
  Values link(const std::vector<std::int32_t>& nodes, Banded& banded) const {
    Values inputs;
    std::unordered_map<std::int32_t, std::size_t> stage_of;
    for (const std::int32_t node : nodes) {
      Banded::Stage stage{std::static_pointer_cast<const Fused>(graph_.nodes[node].primitive)};
      for (const Value input : graph_.nodes[node].inputs) {
        const Slice* const shift = shift_behind(input);
        const Value source = shift != nullptr ? graph_.producer(input).inputs[0] : input;
        if (const auto earlier = stage_of.find(source.node); earlier != stage_of.end()) {
          stage.reads.push_back({static_cast<std::size_t>(source.index), earlier->second,
                                 shift != nullptr ? Ints(shift->box.starts.begin(), shift->box.starts.end())
                                                  : Ints(domain_of(node).size(), 0)});
        } else {
          stage.reads.push_back({inputs.size()});
          inputs.push_back(input);
        }
      }
      stage_of[node] = banded.stages.size();
      banded.stages.push_back(std::move(stage));
    }
    return inputs;
  }

  /// Works out the rows that each stage must do for its readers, and how many make a band.
  static void measure(Banded& banded) {
    std::vector<bool> is_read(banded.stages.size());
    std::int64_t row_bytes = 0;
    std::int64_t widest_halo = 0;
    for (std::size_t i = banded.stages.size(); i-- > 0;) {
      const Banded::Stage& reader = banded.stages[i];
      for (const Banded::Read& read : reader.reads) {
        if (!read.stage) continue;
        Banded::Stage& source = banded.stages[*read.stage];
        std::int64_t first = reader.lead + read.starts[banded.axis];
        std::int64_t last = first + reader.halo;
        if (is_read[*read.stage]) {
          first = std::min(first, source.lead);
          last = std::max(last, source.lead + source.halo);
        }
        is_read[*read.stage] = true;
        source.lead = first;
        source.halo = last - first;
      }
      if (!is_read[i]) continue;
      widest_halo = std::max(widest_halo, reader.halo);
      for (const Fused::Output& output : reader.kernel->outputs)
        row_bytes += byte_count(output.type) / output.type.shape[banded.axis];
    }
    banded.band_rows = std::max({kBandBytes / row_bytes, kRowsPerHaloRow * widest_halo, std::int64_t{1}});
  }

  Graph graph_;
  std::vector<std::int32_t> readers_;
  std::vector<bool> is_stage_;
};

}  // namespace

Attributes Banded::attributes() const {
  Attributes all{{"band_rows", band_rows}};
  for (const Stage& stage : stages) {
    std::string sources;
    for (const Read& read : stage.reads) {
      sources += read.stage ? text("stage{}.{}{} ", *read.stage, read.index, read.starts)
                            : text("in{} ", read.index);
    }
    all.push_back({"reads", std::move(sources)});
    all.append(stage.kernel->attributes());
  }
  return all;
}

Graph band(Graph fused) { return Bander(std::move(fused)).run(); }

}  // namespace ascus
