#pragma once

#include <cstdint>
#include <functional>
#include <unordered_set>
#include <vector>

#include "core/interpreter.h"
#include "core/source.h"
#include "ops/attention.h"
#include "transforms/recipes.h"

namespace ascus {

/// Reverse mode. While on the stack, a tape records every primitive applied to values that descend
/// from those it watches. It follows them by id and wraps nothing, so eager values stay concrete.
/// The backward pass is made of ops: a tape below this one differentiates it, and a trace compiles it.
class Tape final : public Interpreter {
 public:
  /// A stand-in for `x`, to compute with and to ask for gradients by.
  Tensor watch(const Tensor& x);

  enum class Afterwards : std::uint8_t { Keep, Release };
  /// Is given a source's position and its gradient as soon as that is complete, while the pass goes on.
  using Listener = std::function<void(std::size_t, const Tensor&)>;

  /// The gradient of each source, zeros where none reaches it. An absent cotangent is zero.
  /// `Release` frees saved values as the pass goes, and leaves the tape empty.
  Tensors gradients(Inputs outputs, Inputs cotangents, Inputs sources, Afterwards afterwards,
                    const Listener& listener = nullptr);

  Tensors process(const Primitive& primitive, Inputs inputs) override;
  bool follows(const Tensor& tensor) const override { return followed_.contains(tensor.id()); }

 private:
  using Ids = SmallVector<std::uint64_t, 4>;

  struct Record {
    PrimitivePtr primitive;
    std::function<PrimitivePtr(const Mask&)> backward_pass;  ///< Set for a composite that was split.
    Tensors inputs;
    Tensors outputs;
    Ids input_ids;
    Ids output_ids;
    Saves saves;
    Mask wanted;
    SourceLine source;
  };

  Tensors apply_and_record(const Primitive& primitive, Inputs inputs);
  Tensors saved(Inputs tensors, bool is_read);
  /// With the saved values that `recipes_` stand in for.
  Record restored(Record record);
  static Tensors differentiate(const Record& record, Inputs cotangents);

  /// Forgets what only the other watched tensors would need.
  void narrow_to(Inputs sources);

  /// For each record, the positions of the sources that no earlier one reads.
  std::vector<std::vector<std::size_t>> first_read(Inputs sources) const;

  std::size_t watched_count_ = 0;
  std::vector<Record> records_;
  std::unordered_set<std::uint64_t> followed_;
  Recipes recipes_;
  AttentionPattern attention_;
};

/// The operands whose flag is set.
Tensors flagged(Inputs operands, const Mask& mask);
/// Undoes `flagged`, with absent tensors where the flag is clear.
Tensors spread(Inputs operands, const Mask& mask);
Mask presence(Inputs operands);

/// Runs `function` on a tape of its own, and returns the gradients of the wanted inputs.
/// `cotangents_for` is given the function's results.
Tensors pull_back(const std::function<Tensors(Inputs)>& function, Inputs inputs, const Mask& wanted,
                  const std::function<Tensors(Inputs)>& cotangents_for);

}  // namespace ascus
