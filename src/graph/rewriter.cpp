#include "graph/rewriter.h"

#include "core/debug.h"
#include "core/error.h"
#include "core/signature.h"
#include "graph/whole_graph.h"
#include "ops/attention.h"

namespace ascus {
namespace {

/// Rules that keep feeding each other stop here. Sound rules never come close.
constexpr int kDeepestRewrite = 64;

class Rewriter final : public Tracer {
 public:
  explicit Rewriter(const Rewrite& how) : how_(how) {}

  void enter(Phase phase) { phase_ = phase; }

  Tensors process(const Primitive& primitive, Inputs inputs) override {
    Tensors outputs = replacement(primitive, inputs);
    // A tape may be running above, inside a decomposition, and a replacement can be an existing tensor.
    for (Tensor& output : outputs) output = output.renamed();
    if (outputs.empty()) outputs = Tracer::process(primitive, inputs);
    if (depth_ == 0 && how_.keeps) attention_.observe(primitive, inputs, outputs);
    return outputs;
  }

 private:
  Tensors replacement(const Primitive& primitive, Inputs inputs) {
    const Scope scope(*this);
    if (attention_.ends_with(primitive, inputs)) return {attention_.replace(primitive, inputs)};
    if (Tensors expanded = how_.expand != nullptr ? how_.expand(primitive, inputs) : Tensors();
        !expanded.empty())
      return expanded;
    if (const auto* const composite = primitive.as_composite()) {
      if (composite->staging() == Composite::Staging::Deferred) return {};
      if (how_.keeps && !how_.keeps(*composite, inputs)) return composite->decompose(inputs);
    }
    if (depth_ >= kDeepestRewrite) return {};
    const Match match(*this, primitive, inputs);
    for (const Rule& rule : how_.rules) {
      ++depth_;
      const Tensor result = rule.apply(match);
      --depth_;
      if (!result) continue;
      if (debug_options().rules) debug_print(text("rewrite {}: {}", rule.name, result.type()));
      if (primitive.infer(inputs) != Types{result.type()})
        internal_error(text("rule {} changed a type", rule.name));
      return {result};
    }
    return {};
  }

  SourceLine source_line() const override {
    SourceLine source = current_source();
    source.phase = phase_;
    return source;
  }

  std::int32_t record(Node node) override {
    Signature key;
    key.add(*node.primitive);
    for (const Value input : node.inputs) key.add(input.key());
    const auto [entry, is_new] = recorded_.try_emplace(std::move(key));
    if (is_new) entry->second = Tracer::record(std::move(node));
    return entry->second;
  }

  const Rewrite& how_;
  std::unordered_map<Signature, std::int32_t, Signature::Hash> recorded_;
  AttentionPattern attention_;
  Phase phase_;
  int depth_ = 0;
};

}  // namespace

Graph rewrite(const Graph& graph, const Rewrite& how) {
  Rewriter rewriter(how);
  const Interpreter::Suspend suspend;
  const Interpreter::Scope scope(rewriter);
  Tensors inputs;
  for (const Value input : graph.inputs) inputs.push_back(rewriter.add_input(graph.type(input)));
  return rewriter.finish(replay(graph, inputs, [&](const Node& node) { rewriter.enter(node.source.phase); }));
}

}  // namespace ascus
