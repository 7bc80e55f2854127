#include "transforms/tape.h"

#include <unordered_map>

#include "core/error.h"
#include "ops/batching.h"
#include "ops/creation.h"
#include "ops/elementwise.h"
#include "ops/host_call.h"
#include "ops/view_family.h"
#include "transforms/gradient_sum.h"

namespace ascus {
namespace {

/// The derivative of a composite that has none of its own: (inputs, present cotangents) to wanted
/// gradients. Being a composite too, it is fused when run eagerly and differentiates again. It repeats
/// the forward pass, but in a graph CSE finds that already done.
class Pullback final : public Composite {
 public:
  Pullback(std::shared_ptr<const Composite> forward, Mask wanted, Mask present)
      : forward_(std::move(forward)), wanted_(std::move(wanted)), present_(std::move(present)) {}

  std::string_view name() const override { return "pullback"; }

  Attributes attributes() const override {
    Attributes all{{"of", std::string(forward_->name())},
                   {"wanted", Ints(wanted_.begin(), wanted_.end())},
                   {"present", Ints(present_.begin(), present_.end())}};
    all.append(forward_->attributes());
    return all;
  }

  Staging staging() const override {
    const bool waits = forward_->staging() == Staging::Deferred || forward_->has_opaque_derivative();
    return waits ? Staging::Deferred : Staging::Traced;
  }
  PrimitivePtr resized(const Sizes& sizes) const override {
    const auto forward = std::static_pointer_cast<const Composite>(forward_->resized(sizes));
    return forward ? std::make_shared<Pullback>(forward, wanted_, present_) : nullptr;
  }
  /// A deferred composite that has a derivative takes mapped axes in front of its operands, so this one does
  /// too.
  Tensors batch(const Batch& batch) const override {
    return has_deferred_root() ? ascus::bind(*this, all_mapped(batch)) : Tensors();
  }

  Types infer(Inputs inputs) const override {
    Types types;
    for (const Tensor& input : flagged(inputs.first(wanted_.size()), wanted_)) types.push_back(input.type());
    return types;
  }

  Tensors decompose(Inputs inputs) const override {
    return pull_back(
        [&](Inputs operands) {
          const Repeating repeating;
          return forward_->decompose(operands);
        },
        inputs.first(wanted_.size()), wanted_,
        [&](Inputs /*results*/) { return spread(inputs.subspan(wanted_.size()), present_); });
  }

 private:
  bool has_deferred_root() const {
    const auto* const inner = dynamic_cast<const Pullback*>(forward_.get());
    return inner != nullptr ? inner->has_deferred_root() : forward_->staging() == Staging::Deferred;
  }

  std::shared_ptr<const Composite> forward_;
  Mask wanted_;
  Mask present_;
};

/// Puts this thread's phase back.
struct PhaseKeeper {
  PhaseKeeper() = default;
  PhaseKeeper(const PhaseKeeper&) = delete;
  PhaseKeeper& operator=(const PhaseKeeper&) = delete;
  ~PhaseKeeper() { phase = before; }

  Phase& phase = current_phase();
  Phase before = phase;
};

bool reads_operands(Saves saves) { return saves == Saves::Operands || saves == Saves::Both; }
bool reads_results(Saves saves) { return saves == Saves::Results || saves == Saves::Both; }

}  // namespace

Tensor Tape::watch(const Tensor& x) {
  Tensor stand_in = identity(x);
  ++watched_count_;
  followed_.insert(stand_in.id());
  return stand_in;
}

Tensors Tape::process(const Primitive& primitive, Inputs inputs) {
  if (is_gradient_paused()) return ascus::bind(primitive, inputs);
  // Once the backward pass has been traced, it is too late to give attention its own derivative.
  if (attention_.ends_with(primitive, inputs)) {
    const Scope scope(*this);
    return {attention_.replace(primitive, inputs)};
  }
  Tensors outputs = apply_and_record(primitive, inputs);
  attention_.observe(primitive, inputs, outputs);
  return outputs;
}

Tensors Tape::apply_and_record(const Primitive& primitive, Inputs inputs) {
  Mask wanted;
  for (const Tensor& input : inputs) wanted.push_back(follows(input));
  if (!wanted.contains(true) || !primitive.is_differentiable()) return ascus::bind(primitive, inputs);

  const SourceLine source = current_source();
  const Crediting credit(source);
  const auto* const composite = primitive.as_composite();
  std::optional<Composite::Passes> passes =
      composite != nullptr ? composite->split(inputs, wanted) : std::nullopt;
  Tensors outputs = ascus::bind(passes ? *passes->forward : primitive, inputs);
  const Saves saves = passes ? Saves::Both : primitive.saves();
  if (outputs.size() == 1) recipes_.note(primitive, inputs, outputs[0], reads_operands(saves));
  Record record{.primitive = primitive.shared_from_this(),
                .inputs = saved(inputs, reads_operands(saves)),
                .outputs = saved(outputs, reads_results(saves)),
                .saves = saves,
                .wanted = std::move(wanted),
                .source = source};
  if (passes) {
    record.backward_pass = std::move(passes->backward);
    outputs.resize(passes->output_count);
  }
  for (const Tensor& input : inputs) record.input_ids.push_back(input.id());
  for (const Tensor& output : outputs) {
    record.output_ids.push_back(output.id());
    if (output.dtype() != DType::Bool) followed_.insert(output.id());
  }
  records_.push_back(std::move(record));
  return outputs;
}

Tensors Tape::saved(Inputs tensors, bool is_read) {
  Tensors kept;
  for (const Tensor& tensor : tensors)
    kept.push_back(is_read ? recipes_.save(tensor) : Tensor::placeholder(tensor.type()));
  return kept;
}

Tape::Record Tape::restored(Record record) {
  const auto restore = [this](Tensors& tensors, const Ids& ids) {
    for (std::size_t i = 0; i < ids.size(); ++i) tensors[i] = recipes_.restore(tensors[i], ids[i]);
  };
  if (reads_operands(record.saves)) restore(record.inputs, record.input_ids);
  if (reads_results(record.saves)) restore(record.outputs, record.output_ids);
  return record;
}

Tensors Tape::differentiate(const Record& record, Inputs cotangents) {
  Tensors operands;
  PrimitivePtr backward_pass;
  if (record.backward_pass) {
    backward_pass = record.backward_pass(presence(cotangents));
    operands = record.inputs;
    operands.append(record.outputs);
  } else {
    Tensors gradients = record.primitive->vjp({record.inputs, record.outputs, cotangents, record.wanted});
    if (!gradients.empty()) return gradients;
    const auto composite = std::dynamic_pointer_cast<const Composite>(record.primitive);
    ensure(composite != nullptr, "a primitive returned no gradients");
    backward_pass = std::make_shared<Pullback>(composite, record.wanted, presence(cotangents));
    operands = record.inputs;
  }
  operands.append(flagged(cotangents, presence(cotangents)));
  return spread(ascus::bind(*backward_pass, operands), record.wanted);
}

void Tape::narrow_to(Inputs sources) {
  followed_.clear();
  for (const Tensor& source : sources) followed_.insert(source.id());
  for (Record& record : records_) {
    Mask wanted;
    for (const std::uint64_t id : record.input_ids) wanted.push_back(followed_.contains(id));
    if (wanted.contains(true)) followed_.insert(record.output_ids.begin(), record.output_ids.end());
    // A composite that was split has its backward pass already.
    if (!record.backward_pass) record.wanted = std::move(wanted);
  }
}

std::vector<std::vector<std::size_t>> Tape::first_read(Inputs sources) const {
  std::unordered_map<std::uint64_t, std::size_t> unread;
  for (std::size_t i = 0; i < sources.size(); ++i) unread[sources[i].id()] = i;
  std::vector<std::vector<std::size_t>> read(records_.size());
  for (std::size_t position = 0; position < records_.size(); ++position) {
    for (const std::uint64_t id : records_[position].input_ids) {
      if (const auto entry = unread.extract(id)) read[position].push_back(entry.mapped());
    }
  }
  return read;
}

Tensors Tape::gradients(Inputs outputs, Inputs cotangents, Inputs sources, Afterwards afterwards,
                        const Listener& listener) {
  const PhaseKeeper keeper;
  const std::vector<std::vector<std::size_t>> completed =
      listener ? first_read(sources) : std::vector<std::vector<std::size_t>>();
  std::unordered_map<std::uint64_t, GradientSum> pending;
  if (afterwards == Afterwards::Release && sources.size() < watched_count_) narrow_to(sources);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (!cotangents[i]) continue;
    if (cotangents[i].shape() != outputs[i].shape()) {
      throw ValueError("the gradient given for the output {} must have its shape, but is {}",
                       outputs[i].type(), cotangents[i].type());
    }
    if (follows(outputs[i])) pending[outputs[i].id()].add(cast(cotangents[i], outputs[i].dtype()));
  }

  for (std::size_t position = records_.size(); position-- > 0;) {
    const Record& record = records_[position];
    SourceLine backward = record.source;
    backward.direction = Direction::Backward;
    const Crediting credit(backward);
    if (backward.phase.stage != Phase::kNone || backward.phase.micro_batch != Phase::kNone) {
      keeper.phase = backward.phase;
      keeper.phase.is_backward = true;
    }
    Tensors arrived;
    for (const std::uint64_t id : record.output_ids) {
      auto entry = pending.extract(id);
      arrived.push_back(entry ? entry.mapped().total() : Tensor());
    }
    const auto* const slice = dynamic_cast<const Slice*>(record.primitive.get());
    const auto* const gather = dynamic_cast<const Gather*>(record.primitive.get());
    if (slice != nullptr && arrived[0]) {
      pending[record.input_ids[0]].add(record.inputs[0].type(), slice->box, arrived[0]);
    } else if (gather != nullptr && gather->indexing.batch_dims == 0 && arrived[0] && record.wanted[0]) {
      pending[record.input_ids[0]].add(record.inputs[0].type(), gather->indexing,
                                       recipes_.restore(record.inputs[1], record.input_ids[1]), arrived[0]);
    } else if (presence(arrived).contains(true) && record.wanted.contains(true)) {
      const Tensors gradients =
          recipes_.empty() ? differentiate(record, arrived) : differentiate(restored(record), arrived);
      for (std::size_t i = 0; i < gradients.size(); ++i) {
        if (!gradients[i] || !record.wanted[i]) continue;
        ensure(gradients[i].type() == record.inputs[i].type(), "a gradient does not have its operand's type");
        pending[record.input_ids[i]].add(gradients[i]);
      }
    }
    for (std::size_t i = 0; listener && i < completed[position].size(); ++i) {
      const std::size_t source = completed[position][i];
      if (const auto found = pending.find(sources[source].id()); found != pending.end())
        listener(source, found->second.total());
    }
    for (const std::uint64_t id : record.output_ids) recipes_.pass(id, afterwards == Afterwards::Release);
    if (afterwards == Afterwards::Release) records_.pop_back();
    keeper.phase = keeper.before;
  }

  Tensors result;
  for (const Tensor& source : sources) {
    const auto found = pending.find(source.id());
    result.push_back(found != pending.end() ? found->second.total() : zeros_like(source));
  }
  return result;
}

Tensors flagged(Inputs operands, const Mask& mask) {
  Tensors kept;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (mask[i]) kept.push_back(operands[i]);
  }
  return kept;
}

Tensors spread(Inputs operands, const Mask& mask) {
  Tensors all;
  std::size_t next = 0;
  for (const bool flag : mask) all.push_back(flag ? operands[next++] : Tensor());
  return all;
}

Mask presence(Inputs operands) {
  Mask present;
  for (const Tensor& operand : operands) present.push_back(static_cast<bool>(operand));
  return present;
}

Tensors pull_back(const std::function<Tensors(Inputs)>& function, Inputs inputs, const Mask& wanted,
                  const std::function<Tensors(Inputs)>& cotangents_for) {
  Tape tape;
  Tensors operands(inputs.begin(), inputs.end());
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (wanted[i]) operands[i] = tape.watch(operands[i]);
  }
  Tensors results;
  {
    const Interpreter::Scope scope(tape);
    results = function(operands);
  }
  return tape.gradients(results, cotangents_for(results), flagged(operands, wanted),
                        Tape::Afterwards::Release);
}

}  // namespace ascus
