#include "ops/variable.h"

#include "core/backend.h"
#include "core/error.h"
#include "core/interpreter.h"
#include "core/strides.h"
#include "ops/batching.h"
#include "ops/creation.h"
#include "ops/elementwise.h"
#include "ops/gather.h"
#include "ops/view.h"

namespace ascus {
namespace {

/// Reading a view walks its chain of bases, so `x = x[1:]` in a loop must not lengthen it for ever.
/// A deeper view still shares storage, but starts a chain of its own.
constexpr int kDeepestView = 200;

using Event = void (Variable::Observer::*)(Variable&);

/// Outer traces hear first, since an inner one builds on what they put in the variable.
/// Returns whether anyone was listening.
bool notify(Interpreter* interpreter, Event event, Variable& variable) {
  if (interpreter == nullptr) return false;
  const bool heard_below = notify(interpreter->below(), event, variable);
  auto* const observer = dynamic_cast<Variable::Observer*>(interpreter);
  if (observer != nullptr) (observer->*event)(variable);
  return heard_below || observer != nullptr;
}

/// `base` with the elements of its view replaced. The view of a tensor of positions says which they are.
Tensor with_view_replaced(const Tensor& base, const Variable::Derivation& derive, const Tensor& value) {
  const Tensor positions = derive(reshape(iota(base.size()), base.shape()));
  return reshape(scatter(reshape(base, {base.size()}), positions, value, ScatterMode::Replace, 0),
                 base.shape());
}

/// (old value, new value) of a Parameter. It is a leaf whatever is written to it: the gradient of a later
/// read is the Parameter's own, and none reaches what the new value was computed from.
struct Overwrite final : Composite {
  std::string_view name() const override { return "overwrite"; }
  Staging staging() const override { return Staging::Inline; }
  Types infer(Inputs inputs) const override { return {inputs[1].type()}; }
  Tensors decompose(Inputs inputs) const override { return {copy(inputs[1])}; }
  Saves saves() const override { return Saves::Nothing; }
  Tensors vjp(const Backward& backward) const override { return {backward.cotangent(), {}}; }
  Tensors batch(const Batch& batch) const override { return ascus::bind(*this, all_mapped(batch)); }
};

Tensor overwritten(const Tensor& old, const Tensor& value) {
  return is_followed(old) ? apply<Overwrite>({old, stop_gradient(value)}) : copy(stop_gradient(value));
}

}  // namespace

struct Variable::Link {
  VariablePtr base;
  Derivation derive;
  std::uint64_t source_id;  ///< Of the base's value from which ours was derived.
  std::uint32_t base_replacements;
  int depth;
};

VariablePtr Variable::view_of(const VariablePtr& base, Derivation derive) {
  const Tensor source = base->read();
  auto view = std::make_shared<Variable>(derive(source));
  const int depth = base->link_ ? base->link_->depth + 1 : 1;
  if (view->value_.storage() != source.storage()) return view;
  if (depth <= kDeepestView) {
    view->link_ =
        std::make_shared<Link>(Link{base, std::move(derive), source.id(), base->replacements_, depth});
  } else {
    Variable& root = base->root();
    view->lost_root_ = root.lost_root_.expired() ? root.weak_from_this() : root.lost_root_;
  }
  return view;
}

Variable::Link* Variable::live_link() {
  if (link_ && link_->base_replacements != link_->base->replacements_) link_.reset();
  return link_.get();
}

Variable& Variable::root() {
  Variable* variable = this;
  while (const Link* const link = variable->live_link()) variable = link->base.get();
  return *variable;
}

const Tensor& Variable::read() {
  if (Link* const link = live_link()) {
    if (const Tensor source = link->base->read(); source.id() != link->source_id || !is_live(value_)) {
      value_ = link->derive(source);
      link->source_id = source.id();
    }
  } else {
    notify(Interpreter::top(), &Observer::before_read, *this);
  }
  return value_;
}

void Variable::write(const Tensor& value) {
  const Tensor fitted = broadcast_to(cast(value, type().dtype), type().shape);
  if (!live_link()) notify(Interpreter::top(), &Observer::before_write, *this);
  const Tensor target = read();
  const Link* const link = live_link();
  if (is_followed(target) || is_followed(fitted)) {
    if (link != nullptr) {
      link->base->write(with_view_replaced(link->base->read(), link->derive, fitted));
    } else if (!lost_root_.expired()) {
      throw RuntimeError(
          "a view that is more than {} views from its base cannot be written under a gradient or a trace; "
          "write to a copy of it",
          kDeepestView);
    } else {
      value_ = is_state_ ? overwritten(target, fitted) : copy(fitted);
    }
    return;
  }
  require_concrete(fitted, "assign");
  if (target.is_concrete() && !repeats_elements(target.shape(), target.strides())) {
    copy_into(target, fitted);
  } else {
    // A broadcast has too few elements to hold the new ones, and a placeholder has none.
    link_.reset();
    value_ = copy(fitted);
  }
}

void Variable::replace(Tensor value) {
  link_.reset();
  lost_root_.reset();
  const bool is_traced = notify(Interpreter::top(), &Observer::before_write, *this);
  if (is_traced && is_state_ && value.type() != type()) {
    throw ValueError("a compiled function cannot change a Parameter of type {} to {}", type(), value.type());
  }
  ++replacements_;
  value_ = std::move(value);
}

void Variable::rebind(Tensor value) { value_ = std::move(value); }

}  // namespace ascus
