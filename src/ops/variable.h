#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "core/tensor.h"

namespace ascus {

class Variable;
using VariablePtr = std::shared_ptr<Variable>;

/// What the API calls a tensor: a place that holds a Tensor, and can be written.
///
/// A write goes into the storage, where every view sees it. When an interpreter follows either side
/// (a tape, a trace), it is instead a functional update of the base, and views are derived afresh.
class Variable : public std::enable_shared_from_this<Variable> {
 public:
  using Derivation = std::function<Tensor(const Tensor&)>;

  /// Told of reads and writes before they happen; this is how a trace finds its hidden inputs and outputs.
  class Observer {
   public:
    virtual ~Observer() = default;
    virtual void before_read(Variable& variable) = 0;
    virtual void before_write(Variable& variable) = 0;
  };

  explicit Variable(Tensor value) : value_(std::move(value)) {}

  /// `derive(base)`, where `derive` applies only views. If it copies after all (a reshape of
  /// scattered elements), the result is independent of the base.
  static VariablePtr view_of(const VariablePtr& base, Derivation derive);

  /// The current value. Use it at once: the reference lasts until the next write.
  const Tensor& read();
  const Type& type() const { return value_.type(); }
  /// The value as last read, without telling a trace. For questions about its kind, never for computing.
  const Tensor& peek() const { return value_; }

  /// Overwrites the elements with `value`, broadcast and cast to fit.
  void write(const Tensor& value);

  /// Holds `value` from now on, with any type, leaving old views and NumPy arrays the old elements.
  /// Inside a trace the type must stay, and it is a write.
  void replace(Tensor value);

  /// Swaps the value and nothing else: views follow. Transforms use it to stand in their own
  /// tensor, and to put the old one back.
  void rebind(Tensor value);

  /// A compiled function reads state anew at each call, and writes it back; other variables that it
  /// closes over are constants. Parameters and random keys are state.
  bool is_state() const { return is_state_; }
  void mark_as_state() { is_state_ = true; }

  /// The variable that a write to this one changes: the base of its bases.
  Variable& root();

  /// From `next_serial()`: tells whether the variable is older than a trace.
  std::uint64_t serial() const { return serial_; }

 private:
  struct Link;

  /// The link to the base, unless the base has since been replaced.
  Link* live_link();

  Tensor value_;
  std::shared_ptr<Link> link_;
  /// Of a view too deep to be linked. While that lives, someone could see a functional update go missing.
  std::weak_ptr<Variable> lost_root_;
  std::uint64_t serial_ = next_serial();
  std::uint32_t replacements_ = 0;
  bool is_state_ = false;
};

}  // namespace ascus
