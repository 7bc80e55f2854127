#include "runtime/inspection.h"

#include "core/backend.h"
#include "core/observing.h"
#include "core/strides.h"
#include "graph/call.h"
#include "graph/printer.h"

namespace ascus {
namespace {

thread_local bool is_hidden = false;

Inspector& inspector() {
  static auto* const chosen = new Inspector();
  return *chosen;
}

struct Hiding {
  Hiding() { is_hidden = true; }
  Hiding(const Hiding&) = delete;
  Hiding& operator=(const Hiding&) = delete;
  ~Hiding() { is_hidden = false; }
};

bool holds_ops(const Primitive& primitive) {
  const Composite* const composite = primitive.as_composite();
  if (composite == nullptr || composite->staging() == Composite::Staging::Traced) return false;
  return dynamic_cast<const HasRegions*>(&primitive) != nullptr || primitive.name() == "pullback";
}

}  // namespace

void set_inspector(Inspector chosen) { inspector() = std::move(chosen); }

bool is_inspected() { return is_on(Observer::Inspector) && !is_hidden; }

Tensors inspect(const Primitive& primitive, Inputs inputs, FunctionRef<Tensors()> evaluate) {
  if (holds_ops(primitive)) return evaluate();
  const auto* const call = dynamic_cast<const Call*>(&primitive);
  Tensors results = call != nullptr ? call->decompose(inputs) : Tensors();
  const Hiding hiding;
  if (call != nullptr) {
    // A graph's results share memory with nothing.
    for (Tensor& result : results) result = row_major_copy(result);
    return results;
  }
  try {
    results = evaluate();
  } catch (const std::exception&) {
    inspector()(primitive, inputs, {});
    throw;
  }
  inspector()(primitive, inputs, results);
  return results;
}

}  // namespace ascus
