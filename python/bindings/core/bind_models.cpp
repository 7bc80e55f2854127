#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings.h"
#include "common/errors.h"
#include "common/files.h"
#include "common/gil.h"
#include "exiting.h"
#include "io/mindir/builder.h"
#include "io/mindir/reader.h"
#include "io/mindir/runner.h"
#include "io/mindir/writer.h"
#include "io/models/quantizer.h"
#include "io/onnx/writer.h"
#include "ops/elementwise.h"
#include "ops/quantized.h"

namespace ascus::python {
namespace {

namespace nb = nanobind;
namespace mindir = io::mindir;
using namespace nb::literals;
using io::Item;
using io::Items;
using io::Program;
using mindir::Machine;
using mindir::Model;
using Names = std::vector<std::string>;

/// A file's names need not be UTF-8.
nb::str to_text(const std::string& bytes) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(bytes.data(), std::ssize(bytes), "backslashreplace"));
}

Item to_item(nb::handle object, int depth = 0) {
  if (object.is_none()) return {};
  if (is_tensor(object.ptr())) return to_tensor(object.ptr());
  if (nb::isinstance<nb::bool_>(object)) return nb::cast<bool>(object);
  if (nb::isinstance<nb::float_>(object)) return nb::cast<double>(object);
  if (nb::isinstance<nb::str>(object)) return nb::cast<std::string>(object);
  if (is_dtype(object.ptr())) return to_dtype(object.ptr());
  if (is_dim(object.ptr()) && !PySequence_Check(object.ptr())) return to_dim(object.ptr());
  if (!nb::isinstance<nb::tuple>(object) && !nb::isinstance<nb::list>(object))
    throw TypeError("a model takes and gives tensors, numbers and tuples, but got {}",
                    nb::inst_name(object).c_str());
  if (depth == kDeepestNesting) throw ValueError("a model's tuples are nested more than {} deep", depth);
  Items items;
  for (const nb::handle part : object) items.push_back(to_item(part, depth + 1));
  return items;
}

nb::object to_python(const Item& item) {
  if (const auto* const x = item.as<Tensor>()) return nb::cast(*x);
  if (const auto* const weight = item.as<VariablePtr>()) return nb::cast(*weight);
  if (const auto* const truth = item.as<bool>()) return nb::cast(*truth);
  if (const auto* const size = item.as<Dim>()) return nb::cast(*size);
  if (const auto* const real = item.as<double>()) return nb::cast(*real);
  if (const auto* const word = item.as<std::string>()) return to_text(*word);
  if (const auto* const dtype = item.as<DType>()) return nb::cast(*dtype);
  if (item.as<Items>() == nullptr) return nb::none();
  nb::list parts;
  for (const Item& part : item.items()) parts.append(to_python(part));
  return nb::tuple(parts);
}

Item apply_in_python(const mindir::Node& node, std::span<const Item> inputs) {
  const nb::dict attributes;
  for (const auto& [name, value] : node.attributes) attributes[to_text(name)] = to_python(value);
  const nb::object apply = nb::module_::import_("ascus._export.operators").attr("apply");
  return to_item(call_python(apply, to_text(node.op), to_python(Items(inputs.begin(), inputs.end())),
                             attributes, node.is_functional));
}

io::Encryption encryption_of(const nb::bytes& key, const std::string& mode) {
  return {std::string(key.c_str(), key.size()), mode};
}

nb::list weights_of(const Machine& machine) {
  nb::list weights;
  for (const io::Weight& weight : machine.model().weights)
    weights.append(
        nb::make_tuple(to_text(Model::key_of(weight)), weight.value.dtype(), weight.value.shape()));
  return weights;
}

nb::list inputs_of(const Machine& machine) {
  nb::list inputs;
  for (const auto& [name, type, encoded] : machine.model().functions[0].arguments) {
    const nb::str key = to_text(name.substr(name.find(':') + 1));
    inputs.append(type ? nb::make_tuple(key, type->dtype, type->shape)
                       : nb::make_tuple(key, nb::none(), nb::none()));
  }
  return inputs;
}

nb::list operators_of(const Machine& machine) {
  nb::list operators;
  for (const mindir::Function& function : machine.model().functions) {
    if (const auto* const note = function.shortcut.as<Items>(); note != nullptr && !note->empty()) {
      operators.append(to_python(note->front()));
      continue;
    }
    for (const mindir::Node& node : function.nodes) {
      if (!node.op.empty() && node.op != "Constant") operators.append(to_text(node.op));
    }
  }
  return operators;
}

std::shared_ptr<Machine> amended(const Machine& machine, const std::optional<nb::sequence>& weights,
                                 const std::map<std::string, std::string>& user_info) {
  Model model = machine.model();
  model.user_info = user_info;
  for (std::size_t i = 0; weights && i < model.weights.size(); ++i)
    model.weights[i].value = to_tensor(nb::object((*weights)[i]).ptr());
  return linked(std::move(model), "");
}

void bind_mindir(nb::module_& module) {
  nb::class_<Machine>(module, "Mindir")
      .def_static(
          "read",
          [](nb::handle path, const nb::bytes& key, const std::string& mode) {
            const std::string file = to_path(path.ptr());
            return linked(mindir::read(file, encryption_of(key, mode), check_signals), file);
          },
          "path"_a, "key"_a, "mode"_a)
      .def_static(
          "decode",
          [](const nb::bytes& bytes, const std::string& name) {
            io::InputFile file = io::InputFile::in_memory(name, {bytes.c_str(), bytes.size()});
            return linked(mindir::read(file, std::nullopt, {}), name);
          },
          "data"_a, "name"_a)
      .def(
          "write",
          [](const Machine& machine, nb::handle path, const nb::bytes& key, const std::string& mode,
             std::int64_t most) {
            const io::WriteOptions options{.encryption = encryption_of(key, mode), .poll = check_signals};
            const std::string written = mindir::write(to_path(path.ptr()), machine.model(), options, most);
            return nb::bytes(written.data(), written.size());
          },
          "path"_a, "key"_a, "mode"_a, "most_inline_bytes"_a)
      .def("encode",
           [](const Machine& machine) {
             const std::string bytes = mindir::encode(machine.model());
             return nb::bytes(bytes.data(), bytes.size());
           })
      .def("amended", amended, "weights"_a.none(), "user_info"_a)
      .def("weights", weights_of,
           nb::sig("def weights(self) -> list[tuple[str, typing.Any, tuple[int, ...]]]"))
      .def(
          "weight",
          [](const Machine& machine, std::size_t index) {
            return copy(machine.model().weights.at(index).value);
          },
          "index"_a)
      .def("inputs", inputs_of, nb::sig("def inputs(self) -> list[tuple[str, typing.Any, typing.Any]]"))
      .def("operators", operators_of, nb::sig("def operators(self) -> list[str]"))
      .def("producer",
           [](const Machine& machine) {
             return std::pair(to_text(machine.model().producer), to_text(machine.model().version));
           })
      .def(
          "user_info",
          [](const Machine& machine) {
            const nb::dict info;
            for (const auto& [key, value] : machine.model().user_info) info[to_text(key)] = to_text(value);
            return info;
          },
          nb::sig("def user_info(self) -> dict[str, str]"));

  nb::class_<mindir::Runner>(module, "MindirRunner")
      .def(
          "__init__",
          [](mindir::Runner* self, const std::shared_ptr<Machine>& machine, const nb::sequence& weights) {
            std::vector<VariablePtr> variables;
            for (const nb::handle weight : weights) variables.push_back(nb::cast<VariablePtr>(weight));
            new (self) mindir::Runner(machine, std::move(variables), apply_in_python);
          },
          "model"_a, "weights"_a)
      .def(
          "run",
          [](mindir::Runner& runner, const nb::tuple& arguments) {
            return to_python(runner.run(to_item(arguments).items(),
                                        [](FunctionRef<void()> launch) { compute_without_gil(launch); }));
          },
          "arguments"_a, nb::sig("def run(self, arguments: tuple[typing.Any, ...]) -> typing.Any"))
      .def("program", &mindir::Runner::program);
  module.def(
      "example_sizes",
      [](std::int64_t axis) {
        Ints sizes;
        for (int attempt = 0; attempt < mindir::kExampleAttempts; ++attempt)
          sizes.push_back(mindir::example_size(axis, attempt));
        return sizes;
      },
      "axis"_a);
}

Program program_of(const CapturedFunction& function, const nb::sequence& parameters, nb::handle nesting,
                   const Tensors& fixed) {
  std::map<const Variable*, std::string> known;
  for (const nb::handle pair : parameters)
    known.emplace(&nb::cast<VariablePtr>(pair[1])->root(), nb::cast<std::string>(pair[0]));
  Names names;
  for (const VariablePtr& variable : function.state()) names.push_back(known[variable.get()]);
  return Program::from(function, names, to_item(nesting), fixed);
}

void bind_programs(nb::module_& module) {
  nb::class_<Program>(module, "Program")
      .def(
          "__init__",
          [](Program* self, const CapturedFunction& function, const nb::sequence& parameters,
             nb::handle nesting,
             const Tensors& fixed) { new (self) Program(program_of(function, parameters, nesting, fixed)); },
          "function"_a, "parameters"_a, "nesting"_a.none(), "fixed"_a)
      .def(
          "to_mindir",
          [](const Program& program, const Names& input_names, const std::string& version) {
            return linked(mindir::build(program, input_names, version), "");
          },
          "input_names"_a, "version"_a)
      .def(
          "write_onnx",
          [](const Program& program, nb::handle path, const Names& inputs, const Names& outputs,
             const Names& axes, bool stores_weights, bool lists_weights, std::int64_t most,
             const std::string& version) {
            io::onnx::write(to_path(path.ptr()), program,
                            {inputs, outputs, axes, stores_weights, lists_weights, most, version},
                            check_signals);
          },
          "path"_a, "input_names"_a, "output_names"_a, "axis_names"_a, "stores_weights"_a, "lists_weights"_a,
          "most_inline_bytes"_a, "version"_a);

  nb::class_<io::Quantizer>(module, "Quantizer")
      .def(nb::init<Program, int>(), "program"_a, "weight_bits"_a)
      .def(
          "calibrate", [](io::Quantizer& quantizer, const Tensors& batch) { quantizer.calibrate(batch); },
          "batch"_a)
      .def(
          "assume_arguments_within",
          [](io::Quantizer& quantizer, double low, double high) {
            quantizer.assume_arguments_within({low, high});
          },
          "low"_a, "high"_a)
      .def("quantized", &io::Quantizer::quantized);
  module.def("dtype_of_id", [](std::int64_t id) { return mindir::dtype_from(id); }, "id"_a);
  module.def(
      "most_inline_bytes", [] { return std::pair(mindir::kMostInlineBytes, io::onnx::kMostInlineBytes); },
      "For MindIR, and for ONNX.");
  module.def("fake_quantize", fake_quantize, "x"_a, "scale"_a, "zero"_a, "low"_a, "high"_a);
}

}  // namespace

void bind_models(nb::module_& module) {
  nb::register_exception_translator(translate_file_error);
  bind_programs(module);
  bind_mindir(module);
}

}  // namespace ascus::python
