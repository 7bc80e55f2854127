#include "callbacks.h"

#include "bindings.h"
#include "common/gil.h"
#include "core/source.h"

namespace ascus::python {
namespace {

namespace nb = nanobind;

/// Passes each group as a tuple, and takes a sequence of tensors and Nones back.
template <class... Groups>
Tensors invoke(std::int64_t handle, const Groups&... groups) {
  const WithGilAgain gil;
  const Crediting credit = Crediting::for_callback();
  const nb::object function = nb::module_::import_("ascus._callbacks").attr("by_handle")(handle);
  Tensors results;
  for (const nb::handle result : call_python(function, Tensors(groups.begin(), groups.end())...)) {
    results.push_back(result.is_none() ? Tensor() : nb::cast<Tensor>(result));
  }
  return results;
}

class PythonRule final : public GradientRule {
 public:
  PythonRule(std::int64_t handle, nb::object kept) : handle_(handle), kept_(std::move(kept)) {}
  ~PythonRule() override {
    // A thread's plans may outlive the interpreter.
    if (Py_IsInitialized() == 0) kept_.release();
    if (!kept_) return;
    const WithGilAgain gil;
    kept_.reset();
  }

  bool is_opaque() const override { return true; }
  Tensors operator()(const Backward& backward) const override {
    return invoke(handle_, backward.inputs, backward.outputs, backward.cotangents);
  }

 private:
  std::int64_t handle_;
  nb::object kept_;
};

}  // namespace

HostFunction host_function(std::int64_t handle) {
  return [handle](Inputs operands) { return invoke(handle, operands); };
}

std::shared_ptr<const GradientRule> gradient_rule(std::int64_t handle, nb::object kept) {
  return std::make_shared<PythonRule>(handle, kept.is_none() ? nb::object() : std::move(kept));
}

}  // namespace ascus::python
