#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>

#include "bindings.h"
#include "callbacks.h"
#include "common/gil.h"
#include "core/error.h"
#include "graph/recompute.h"
#include "transforms/mapper.h"
#include "transforms/tape.h"

namespace ascus::python {
namespace {

namespace nb = nanobind;
using namespace nb::literals;

/// A tape, with the variables that hold its stand-ins while it records.
class Recording {
 public:
  Tensor watch(const Tensor& x) { return tape_.watch(x); }

  Tensor watch_in_place(const VariablePtr& variable) {
    const Tensor original = variable->read();
    lent_.push_back({variable, original, tape_.watch(original)});
    return lent_.back().stand_in;
  }

  nb::object record(const nb::callable& function) {
    for (const Lent& lent : lent_) lent.variable->rebind(lent.stand_in);
    nb::object result;
    try {
      const Interpreter::Scope scope(tape_);
      result = call_python(function);
    } catch (...) {
      give_back();
      throw;
    }
    give_back();
    return result;
  }

  Tensors gradients(const Tensors& outputs, const Tensors& cotangents, const Tensors& sources, bool keep,
                    nb::handle listener) {
    if (outputs.size() != cotangents.size()) {
      throw ValueError("there are {} outputs, but {} gradients were given", outputs.size(),
                       cotangents.size());
    }
    const Tape::Listener tell = [&](std::size_t source, const Tensor& gradient) {
      call_python(listener, source, gradient);
    };
    return tape_.gradients(outputs, cotangents, sources,
                           keep ? Tape::Afterwards::Keep : Tape::Afterwards::Release,
                           listener.is_none() ? nullptr : tell);
  }

 private:
  struct Lent {
    VariablePtr variable;
    Tensor original;
    Tensor stand_in;
  };

  /// What was assigned meanwhile goes into the original storage, where its views see it.
  void give_back() {
    for (const auto& [variable, original, stand_in] : std::exchange(lent_, {})) {
      const Tensor last = variable->peek();
      if (last.type() != original.type()) continue;
      variable->rebind(original);
      if (last.id() != stand_in.id()) variable->write(last);
    }
  }

  Tape tape_;
  std::vector<Lent> lent_;
};

nb::object run_mapped(Mapper& mapper, const nb::callable& function) {
  nb::object result;
  mapper.run([&] { result = call_python(function); });
  return result;
}

Tensors call_on_host(std::string name, std::int64_t function, const Tensors& operands,
                     const Tensors& like_results, bool is_ordered, Sight sight) {
  Types results;
  for (const Tensor& result : like_results) results.push_back(result.type());
  return host_call(std::move(name), host_function(function), operands, std::move(results),
                   is_ordered ? Effects::Ordered : Effects::None, sight);
}

struct Memory {
  explicit Memory(const VariablePtr& x) : root(x->root().weak_from_this()), serial(x->root().serial()) {}
  std::weak_ptr<Variable> root;
  std::uint64_t serial;
};

/// What transforms need to know of a tensor as a place, rather than as a value.
void bind_variables(nb::module_& module) {
  module.def(
      "value_of", [](const Tensor& x) { return x; }, "x"_a,
      "The present value of `x` as a tensor of its own: the same to every tape, but not a view.");
  module.def(
      "stamp",
      [](const Tensor& x) { return std::pair(x.id(), x.is_concrete() ? x.storage()->version() : 0); }, "x"_a,
      "Equal for two tensors only if they are one value, not written in between.");
  nb::class_<Memory>(module, "Memory",
                     "What a tensor and its views have in common. It keeps none of them alive.")
      .def(nb::init<VariablePtr>(), "x"_a)
      .def_ro("serial", &Memory::serial)
      .def_prop_ro("is_alive", [](const Memory& memory) { return !memory.root.expired(); });
  module.def("next_serial", &next_serial);
  module.def(
      "exchange",
      [](const VariablePtr& x, const Tensor& value) {
        Tensor old = x->read();
        x->rebind(value);
        return old;
      },
      "x"_a, "value"_a, "Makes `x` hold `value`, with no write, and returns what it held.");
  module.def("is_followed", &is_followed, "x"_a);
}

}  // namespace

void bind_transforms(nb::module_& module) {
  nb::class_<Recording>(module, "Tape")
      .def(nb::init<>())
      .def("watch", &Recording::watch, "x"_a)
      .def("watch_in_place", &Recording::watch_in_place, "variable"_a)
      .def("record", &Recording::record, "function"_a)
      .def("gradients", &Recording::gradients, "outputs"_a, "cotangents"_a, "sources"_a, "keep"_a,
           "listener"_a.none() = nb::none());

  nb::class_<Mapper>(module, "Mapper")
      .def(nb::init<Dim>(), "size"_a)
      .def("item_of", &Mapper::item_of, "batch"_a)
      .def("batch_of", &Mapper::batch_of, "item"_a)
      .def(
          "maps", [](const Mapper& mapper, const Tensor& x) { return mapper.owns(x); }, "x"_a)
      .def_prop_ro("was_value_needed", &Mapper::was_value_needed)
      .def("run", run_mapped, "function"_a);

  module.def(
      "suspended",
      [](const nb::callable& function) {
        const Interpreter::Suspend suspend;
        return call_python(function);
      },
      "function"_a);

  module.def("pause_gradients", [] { return pause_gradients(next_serial()); });
  module.def("resume_gradients", [](std::uint64_t before) { pause_gradients(before); }, "before"_a);
  module.def(
      "recompute",
      [](const nb::callable& body) {
        return recompute([&] { return nb::cast<Tensors>(call_python(body)); });
      },
      "body"_a);
  module.def(
      "with_gradient",
      [](const Tensors& operands, const Tensors& results, std::int64_t rule, nb::object kept) {
        return with_gradient(operands, results, gradient_rule(rule, std::move(kept)));
      },
      "operands"_a, "results"_a, "rule"_a, "kept"_a.none());
  nb::enum_<Sight>(module, "Sight")
      .value("whole", Sight::Whole)
      .value("produced", Sight::Produced)
      .value("consumed", Sight::Consumed);
  module.def("host_call", call_on_host, "name"_a, "function"_a, "operands"_a, "like_results"_a,
             "is_ordered"_a, "sight"_a);
  module.def(
      "effects_token", [] { return Tensor(effects_token()->read()); },
      "Always true, but a trace cannot know that.");
  module.def("require", &require, "condition"_a, "message"_a);
  bind_variables(module);
}

}  // namespace ascus::python
