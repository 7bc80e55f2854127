#include "operators.h"

#include <array>
#include <bit>

#include "common/numpy.h"
#include "conversions.h"
#include "core/error.h"
#include "guarded.h"
#include "ops/dot.h"
#include "ops/elementwise.h"
#include "sizes.h"
#include "slots.h"
#include "tensor_object.h"

namespace ascus::python {
namespace {

constexpr std::array<BinaryFunction, 21> kBinaryFunctions{{
    {"add", add},
    {"subtract", subtract},
    {"multiply", multiply},
    {"divide", divide, Scalars::Fraction},
    {"truncate_divide", truncate_divide},
    {"floor_divide", floor_divide},
    {"remainder", remainder},
    {"maximum", maximum},
    {"minimum", minimum},
    {"equal", equal, Scalars::Exact},
    {"not_equal", not_equal, Scalars::Exact},
    {"less", less, Scalars::Exact},
    {"less_equal", less_equal, Scalars::Exact},
    {"greater", greater, Scalars::Exact},
    {"greater_equal", greater_equal, Scalars::Exact},
    {"logical_and", logical_and, Scalars::Exact},
    {"logical_or", logical_or, Scalars::Exact},
    {"logical_xor", logical_xor, Scalars::Exact},
    {"bitwise_and", bitwise_and},
    {"bitwise_or", bitwise_or},
    {"bitwise_xor", bitwise_xor},
}};

consteval std::size_t position_of(std::string_view name) {
  std::size_t position = 0;
  while (kBinaryFunctions.at(position).name != name) ++position;
  return position;
}

/// Whether a narrow integer dtype has no such value.
bool overflows(DType dtype, std::int64_t value) {
  const std::int64_t count = std::int64_t{1} << (8 * itemsize(dtype));
  const std::int64_t lowest = is_signed_integer(dtype) ? -count / 2 : 0;
  return value < lowest || value >= lowest + count;
}

/// Loops use the same few numbers again and again, and making a tensor of one costs as much as a small op.
/// These are only ever operands, which nothing writes. The GIL guards them.
Tensor remembered_scalar(const Number& number, DType dtype) {
  struct Entry {
    std::uint64_t bits = 0;
    std::size_t kind = 0;
    Tensor tensor;
  };
  static auto* const entries = new std::array<Entry, 64>;
  const auto* const real = std::get_if<double>(&number);
  const std::uint64_t bits =
      real != nullptr ? std::bit_cast<std::uint64_t>(*real)
                      : std::visit([](auto whole) { return static_cast<std::uint64_t>(whole); }, number);
  Entry& entry = (*entries)[bits * 0x9E3779B97F4A7C15ULL >> 58];
  if (!entry.tensor || entry.bits != bits || entry.kind != number.index() || entry.tensor.dtype() != dtype) {
    entry = {bits, number.index(), Tensor::scalar(number, dtype)};
  }
  return entry.tensor;
}

Tensor weak_scalar(const Number& number, DType other, const char* op, Scalars scalars) {
  DType dtype = weak_type(other, number, op);
  if (const auto* integer = std::get_if<std::int64_t>(&number); integer != nullptr && is_integer(dtype)) {
    if (scalars == Scalars::Fraction) dtype = DType::Float32;
    if (scalars == Scalars::Exact && itemsize(dtype) < 8 && overflows(dtype, *integer)) dtype = DType::Int64;
  }
  return remembered_scalar(number, dtype);
}

/// The same for a number that is known only when the graph runs.
Tensor weak_scalar(const Tensor& number, DType other, const char* op, Scalars scalars) {
  Number kind = 0.0;
  if (number.dtype() == DType::Bool) kind = false;
  if (is_integer(number.dtype()))
    kind = scalars == Scalars::Exact ? std::numeric_limits<std::int64_t>::max() : 0;
  return cast(number, weak_scalar(kind, other, op, scalars).dtype());
}

[[noreturn]] void refuse(PyObject* left, PyObject* right, const char* op) {
  throw TypeError("{}: cannot combine {} with {}. The operands must be tensors, bools, ints or floats.", op,
                  Py_TYPE(left)->tp_name, Py_TYPE(right)->tp_name);
}

/// Whether an operator is ours to answer or refuse. NumPy, if asked next, would compute off the record.
bool is_ours(PyObject* object) {
  return is_tensor(object) || is_number(object) || is_sequence(object) || is_ndarray(object);
}

template <std::size_t Position>
PyObject* binary(PyObject* left, PyObject* right) {
  return guarded([&] {
    if (!is_ours(left) || !is_ours(right)) return Py_NewRef(Py_NotImplemented);
    return wrap(kBinaryFunctions[Position](left, right));
  });
}

template <Tensor (*Function)(const Tensor&)>
PyObject* unary(PyObject* self) {
  return guarded([&] { return wrap(Function(Tensor(variable_of(self)->read()))); });
}

PyObject* positive(PyObject* self) { return Py_NewRef(self); }

PyObject* raise_to(PyObject* base, PyObject* exponent, PyObject* modulus) {
  return guarded([&] {
    if (!is_ours(base) || !is_ours(exponent) || modulus != Py_None) return Py_NewRef(Py_NotImplemented);
    return wrap(power_of(base, exponent));
  });
}

PyObject* multiply_matrices(PyObject* left, PyObject* right) {
  return guarded([&] {
    if (!is_ours(left) || !is_ours(right)) return Py_NewRef(Py_NotImplemented);
    return wrap(BinaryFunction{"matmul", matmul}(left, right));
  });
}

PyObject* compare(PyObject* self, PyObject* other, int relation) {
  // In the order of Py_LT to Py_GE.
  constexpr std::array kPositions{position_of("less"),    position_of("less_equal"),
                                  position_of("equal"),   position_of("not_equal"),
                                  position_of("greater"), position_of("greater_equal")};
  return guarded([&] {
    if ((relation == Py_EQ || relation == Py_NE) && !is_tensor(other) && !is_number(other)) {
      return PyBool_FromLong(static_cast<long>(relation == Py_NE));
    }
    if (!is_ours(other)) return Py_NewRef(Py_NotImplemented);
    return wrap(kBinaryFunctions[kPositions[relation]](self, other));
  });
}

}  // namespace

std::pair<Tensor, Tensor> to_operands(PyObject* left, PyObject* right, const char* op, Scalars scalars) {
  Tensor a = is_tensor(left) ? variable_of(left)->read() : Tensor();
  Tensor b = is_tensor(right) ? variable_of(right)->read() : Tensor();
  if (!a || !b) {
    if (is_symbolic_size(left)) a = from_data(left);
    if (is_symbolic_size(right)) b = from_data(right);
  }
  if (a && b && !(a.is_concrete() && b.is_concrete())) {
    const auto is_weak = [](PyObject* object) { return !is_tensor(object) || stands_for_number(object); };
    if (is_weak(left) && !is_weak(right)) a = weak_scalar(a, b.dtype(), op, scalars);
    if (is_weak(right) && !is_weak(left)) b = weak_scalar(b, a.dtype(), op, scalars);
  }
  if (!a && !b) {
    if (!is_number(left) || !is_number(right)) refuse(left, right, op);
    return {from_data(left), from_data(right)};
  }
  if (!a || !b) {
    PyObject* other = a ? right : left;
    const DType dtype = (a ? a : b).dtype();
    // As in MindSpore, arithmetic refuses NumPy's scalars on the right, all but float64.
    const bool is_scalar = a && scalars != Scalars::Exact ? is_python_number(other) : is_number(other);
    if (!is_scalar && (scalars == Scalars::Exact || !is_sequence(other))) refuse(left, right, op);
    (a ? b : a) = is_scalar ? weak_scalar(to_number(other), dtype, op, scalars) : from_data(other, dtype);
  }
  return {std::move(a), std::move(b)};
}

std::span<const BinaryFunction> binary_functions() { return kBinaryFunctions; }

Tensor power_of(PyObject* base, PyObject* exponent) {
  if (is_tensor(base) && is_python_number(exponent)) {
    return power(Tensor(variable_of(base)->read()), to_number(exponent));
  }
  return BinaryFunction{"power", power}(base, exponent);
}

Slots operator_slots() {
  return {
      slot(Py_nb_add, binary<position_of("add")>),
      slot(Py_nb_subtract, binary<position_of("subtract")>),
      slot(Py_nb_multiply, binary<position_of("multiply")>),
      slot(Py_nb_true_divide, binary<position_of("divide")>),
      slot(Py_nb_floor_divide, binary<position_of("floor_divide")>),
      slot(Py_nb_remainder, binary<position_of("remainder")>),
      slot(Py_nb_and, binary<position_of("bitwise_and")>),
      slot(Py_nb_or, binary<position_of("bitwise_or")>),
      slot(Py_nb_xor, binary<position_of("bitwise_xor")>),
      slot(Py_nb_power, raise_to),
      slot(Py_nb_matrix_multiply, multiply_matrices),
      slot(Py_nb_negative, unary<negative>),
      slot(Py_nb_positive, positive),
      slot(Py_nb_absolute, unary<abs>),
      // In MindSpore `~` is logical for integers too.
      slot(Py_nb_invert, unary<logical_not>),
      slot(Py_tp_richcompare, compare),
  };
}

}  // namespace ascus::python
