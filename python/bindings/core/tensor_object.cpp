#include "tensor_object.h"

#include <structmember.h>

#include <array>
#include <cstddef>
#include <vector>

#include "common/errors.h"
#include "conversions.h"
#include "core/error.h"
#include "core/interpreter.h"
#include "guarded.h"
#include "sizes.h"
#include "slots.h"

namespace ascus::python {
namespace {

struct TensorObject {
  PyObject header;
  PyObject* dict;
  PyObject* weak_references;
  PyObject* fill;
  VariablePtr variable;  ///< Never null. Holds a placeholder while `fill` is pending.
};

PyTypeObject* base_type = nullptr;
/// Guarded by the GIL.
std::vector<TensorCensus*> censuses;

TensorObject& fields(PyObject* tensor) { return *reinterpret_cast<TensorObject*>(tensor); }

/// `ascus.Tensor` is written in Python on top of this module, so it is looked up at the first result.
PyTypeObject* result_type() {
  static PyObject* type = nullptr;
  if (type == nullptr) [[unlikely]] {
    const Reference module = checked(PyImport_ImportModule("ascus._tensor"));
    type = checked(PyObject_GetAttrString(module.get(), "Tensor")).release();
  }
  return reinterpret_cast<PyTypeObject*>(type);
}

PyObject* allocate(PyTypeObject* type, VariablePtr variable) {
  PyObject* tensor = checked(type->tp_alloc(type, 0)).release();
  std::construct_at(&fields(tensor).variable, std::move(variable));
  for (TensorCensus* census : censuses) {
    if (census->thread == PyThreadState_Get()) census->alive.insert(tensor);
  }
  return tensor;
}

void run_fill(TensorObject& self) {
  const Reference fill(Py_NewRef(self.fill));
  const Interpreter::Suspend suspend;
  const Reference result = checked(PyObject_CallNoArgs(fill.get()));
  // Another thread may have filled or assigned the tensor meanwhile.
  if (self.fill != fill.get()) return;
  if (!is_tensor(result.get()) || result.get() == &self.header ||
      type_of(result.get()) != self.variable->type()) {
    throw ValueError("the initializer of a {} did not give a new tensor of that type", self.variable->type());
  }
  self.variable->rebind(variable_of(result.get())->read());
  Py_CLEAR(self.fill);
}

PyObject* create(PyTypeObject* type, PyObject* /*args*/, PyObject* /*keywords*/) {
  return guarded([&] { return allocate(type, std::make_shared<Variable>(Tensor::placeholder({}))); });
}

int traverse(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  Py_VISIT(fields(self).dict);
  Py_VISIT(fields(self).fill);
  return 0;
}

int clear(PyObject* self) {
  Py_CLEAR(fields(self).dict);
  Py_CLEAR(fields(self).fill);
  return 0;
}

void destroy(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  PyObject_GC_UnTrack(self);
  for (TensorCensus* census : censuses) census->alive.erase(self);
  if (fields(self).weak_references != nullptr) PyObject_ClearWeakRefs(self);
  clear(self);
  std::destroy_at(&fields(self).variable);
  type->tp_free(self);
  Py_DECREF(type);
}

Py_ssize_t length(PyObject* self) {
  return guarded([&]() -> Py_ssize_t {
    const Type& type = type_of(self);
    if (type.shape.empty()) throw TypeError("len: a tensor of rank 0 has no length");
    if (type.shape[0] < 0) throw ValueError("len: the first size of {} is dynamic", type);
    return type.shape[0];
  });
}

PyObject* get_shape(PyObject* self, void* /*closure*/) {
  return guarded([&] { return wrap(type_of(self).shape); });
}
PyObject* get_dtype(PyObject* self, void* /*closure*/) { return wrap(type_of(self).dtype); }
PyObject* get_rank(PyObject* self, void* /*closure*/) { return PyLong_FromLongLong(type_of(self).rank()); }
PyObject* get_size(PyObject* self, void* /*closure*/) {
  const Shape& shape = type_of(self).shape;
  return guarded(
      [&] { return wrap(shape.contains(-1) || shape.contains(-2) ? Dim(-1) : element_count(shape)); });
}

}  // namespace

TensorCensus::TensorCensus() { censuses.push_back(this); }
TensorCensus::~TensorCensus() { std::erase(censuses, this); }

PyObject* create_tensor_type() {
  static std::array<PyGetSetDef, 6> properties{{
      {"shape", get_shape, nullptr, "The size of each axis."},
      {"dtype", get_dtype, nullptr, "The type of the elements."},
      {"ndim", get_rank, nullptr, "The number of axes."},
      {"size", get_size, nullptr, "The number of elements; -1 if the shape is dynamic."},
      {"__dict__", PyObject_GenericGetDict, PyObject_GenericSetDict},
  }};
  static std::array<PyMemberDef, 3> offsets{{
      {"__dictoffset__", T_PYSSIZET, offsetof(TensorObject, dict), READONLY},
      {"__weaklistoffset__", T_PYSSIZET, offsetof(TensorObject, weak_references), READONLY},
  }};
  Slots slots{slot(Py_tp_new, create),
              slot(Py_tp_dealloc, destroy),
              slot(Py_tp_traverse, traverse),
              slot(Py_tp_clear, clear),
              slot(Py_tp_hash, PyBaseObject_Type.tp_hash),
              slot(Py_mp_length, length),
              slot(Py_tp_getset, properties.data()),
              slot(Py_tp_members, offsets.data())};
  for (const Slots& more : {operator_slots(), scalar_slots(), indexing_slots()}) {
    slots.insert(slots.end(), more.begin(), more.end());
  }
  slots.emplace_back();
  PyType_Spec spec{"ascus._core.TensorBase", sizeof(TensorObject), 0,
                   Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC, slots.data()};
  PyObject* type = checked(PyType_FromSpec(&spec)).release();
  base_type = reinterpret_cast<PyTypeObject*>(type);
  return Py_NewRef(type);
}

bool is_tensor(PyObject* object) {
  return Py_TYPE(object)->tp_base == base_type || PyObject_TypeCheck(object, base_type) != 0;
}

bool stands_for_number(PyObject* tensor) {
  return Py_TYPE(tensor) != result_type() && PyObject_HasAttrString(tensor, "_stands_for_number") != 0;
}

const VariablePtr& variable_of(PyObject* tensor) {
  TensorObject& self = fields(tensor);
  if (self.fill != nullptr) [[unlikely]] {
    run_fill(self);
  }
  return self.variable;
}

const VariablePtr& unfilled_variable_of(PyObject* tensor) { return fields(tensor).variable; }

PyObject* wrap(Tensor value) {
  if (!value) return Py_NewRef(Py_None);
  return wrap(std::make_shared<Variable>(std::move(value)));
}

PyObject* wrap(VariablePtr variable) { return allocate(result_type(), std::move(variable)); }

void reset(PyObject* tensor, VariablePtr variable, PyObject* fill) {
  TensorObject& self = fields(tensor);
  self.variable = std::move(variable);
  Py_XSETREF(self.fill, Py_XNewRef(fill));
}

PyObject* pending_fill(PyObject* tensor) { return fields(tensor).fill; }

}  // namespace ascus::python
