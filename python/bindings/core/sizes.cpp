#include "sizes.h"

#include "bindings.h"
#include "common/errors.h"
#include "core/dimensions.h"
#include "core/interpreter.h"
#include "ops/elementwise.h"
#include "ops/view.h"

namespace ascus::python {
namespace {

namespace nb = nanobind;
using namespace nb::literals;

/// A size that outlives its trace is the number that it was then.
struct Expression {
  Dim size;
  std::int64_t example;
};

/// `ascus._size.Size`, once a size has been symbolic.
PyObject* size_type = nullptr;

}  // namespace

bool is_symbolic_size(PyObject* object) { return reinterpret_cast<PyObject*>(Py_TYPE(object)) == size_type; }

bool is_traced_integer(PyObject* object) {
  if (PyLong_CheckExact(object) || !is_tensor(object)) return false;
  const Tensor& x = variable_of(object)->read();
  return !x.is_concrete() && x.dtype() <= DType::UInt64 && x.size() == 1;
}

Dim to_dim(PyObject* object) {
  if (is_traced_integer(object))
    return size_from(cast(reshape(variable_of(object)->read(), {}), DType::Int64), "size");
  if (!is_symbolic_size(object)) return to_integer(object);
  const auto expression = nb::cast<Expression>(nb::handle(object).attr("_expression"));
  return Dimensions::is_usable(expression.size) ? expression.size : Dim(expression.example);
}

PyObject* wrap(Dim size) {
  if (!size.is_symbolic()) return checked(PyLong_FromLongLong(size)).release();
  if (size_type == nullptr)
    size_type = nb::object(nb::module_::import_("ascus._size").attr("Size")).release().ptr();
  return nb::handle(size_type)(Expression{size, Dimensions::example_of(size)}).release().ptr();
}

void bind_sizes(nb::module_& module) {
  nb::class_<Expression>(module, "SizeExpression").def_ro("example", &Expression::example);
  nb::enum_<Dim::Op>(module, "SizeOp")
      .value("Add", Dim::Op::Add)
      .value("Subtract", Dim::Op::Subtract)
      .value("Multiply", Dim::Op::Multiply)
      .value("Divide", Dim::Op::Divide)
      .value("Remainder", Dim::Op::Remainder)
      .value("Equal", Dim::Op::Equal)
      .value("Less", Dim::Op::Less);
  module.def(
      "combine_sizes", [](Dim::Op op, Dim a, Dim b) { return Dim::apply(op, a, b); }, "op"_a, "a"_a, "b"_a);
  module.def("as_size", [](nb::handle integer) { return to_dim(integer.ptr()); }, "integer"_a);
  module.def("specialize", [](Dim size) { return std::int64_t{size}; }, "size"_a);
}

}  // namespace ascus::python
