#pragma once

#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "core/function_ref.h"
#include "graph/tracer.h"
#include "ops/variable.h"

namespace ascus {

/// A graph, and the tensors from outside it that are its last inputs.
struct Closure {
  Graph graph;
  Tensors captured;
};

/// Traces code that may or may not run: a branch, or the body of a loop. Tensors from outside become inputs,
/// and what is written to variables from outside is seen only while the region runs.
class Region final : public Tracer, public Variable::Observer {
 public:
  /// Records what `body` does. It may be called again, to go on from there.
  void run(FunctionRef<void()> body);
  /// The variables from outside that were written, in order.
  std::vector<VariablePtr> written() const;
  /// Its graph takes the inputs that were added, then the captured tensors.
  Closure close(Inputs outputs);

  Value value_of(const Tensor& tensor) override;
  void before_read(Variable& /*variable*/) override {}
  void before_write(Variable& variable) override;

 private:
  struct Write {
    VariablePtr variable;
    Tensor other;  ///< Its value outside while the region runs, and its value inside otherwise.
  };

  void swap_values();
  bool is_differentiated_outside(const Tensor& tensor) const;

  std::vector<Write> writes_;
  std::unordered_set<std::uint64_t> written_serials_;
  Tensors captured_;
  std::unordered_map<std::uint64_t, Value> captured_as_;
};

}  // namespace ascus
