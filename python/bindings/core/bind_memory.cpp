#include <nanobind/ndarray.h>

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "bindings.h"
#include "casters.h"
#include "common/foreign.h"
#include "core/error.h"
#include "core/interpreter.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace ascus::python {
namespace {

nb::dlpack::dtype dlpack_type(DType dtype) {
  using enum nb::dlpack::dtype_code;
  nb::dlpack::dtype_code code = Float;
  if (dtype == DType::Bool) code = Bool;
  if (is_signed_integer(dtype)) code = Int;
  if (is_unsigned_integer(dtype)) code = UInt;
  if (dtype == DType::BFloat16) code = Bfloat;
  if (is_complex(dtype)) code = Complex;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * itemsize(dtype)), 1};
}

DType dtype_of(nb::dlpack::dtype theirs) {
  for (int code = 0; code < static_cast<int>(DType::String); ++code) {
    if (dlpack_type(static_cast<DType>(code)) == theirs) return static_cast<DType>(code);
  }
  throw TypeError("from_dlpack: no dtype has DLPack's code {} with {} bits and {} lanes", theirs.code,
                  theirs.bits, theirs.lanes);
}

void require_memory(const Tensor& x, std::string_view op) {
  require_concrete(x, op);
  if (x.dtype() == DType::String) throw TypeError("{}: strings do not lie in one block of memory", op);
}

/// An object with `__dlpack__`, which keeps the elements alive and in place.
nb::object lend_by_dlpack(const Tensor& x) {
  require_memory(x, "to_dlpack");
  using Loan = std::shared_ptr<void>;
  const nb::capsule owner(new Loan(x.storage()->lend()),
                          [](void* loan) noexcept { delete static_cast<Loan*>(loan); });
  const Ints sizes = x.shape();
  const std::vector<std::size_t> shape(sizes.begin(), sizes.end());
  nb::ndarray<nb::array_api> array(x.bytes(), shape.size(), shape.data(), owner, x.strides().data(),
                                   dlpack_type(x.dtype()), nb::device::cpu::value);
  return array.cast(nb::rv_policy::reference);
}

template <class Array>
Tensor tensor_over(const Array& array) {
  Type type{dtype_of(array.dtype()), Shape(array.shape_ptr(), array.shape_ptr() + array.ndim())};
  if (array.size() == 0) return Tensor::empty(std::move(type));
  void* const first = const_cast<void*>(static_cast<const void*>(array.data()));
  if (reinterpret_cast<std::uintptr_t>(first) % itemsize(real_type(type.dtype)) != 0) {
    throw ValueError("from_dlpack: the elements of the {} are not aligned in memory", type);
  }
  return over_foreign_memory(first, std::move(type),
                             Strides(array.stride_ptr(), array.stride_ptr() + array.ndim()),
                             std::make_shared<Array>(array));
}

Tensor from_dlpack(nb::handle source) {
  if (nb::ndarray<nb::device::cpu> array; nb::try_cast(source, array, false)) return tensor_over(array);
  if (nb::ndarray<nb::device::cpu, nb::ro> array; nb::try_cast(source, array, false)) {
    const Tensor packed = tensor_over(array).packed();
    return Tensor::copy_of(packed.bytes(), packed.type());
  }
  throw ValueError("from_dlpack: the {} offers no numbers in the CPU's memory. A capsule serves only once.",
                   Py_TYPE(source.ptr())->tp_name);
}

Tensor storage_bytes(const Tensor& x) {
  require_memory(x, "storage");
  return Tensor::over(x.storage(), {DType::UInt8, {x.storage()->bytes()}}, {1});
}

}  // namespace

void bind_memory(nb::module_& module) {
  module.def("lend_by_dlpack", lend_by_dlpack, "x"_a,
             nb::sig("def lend_by_dlpack(x: ascus._tensor.Tensor) -> typing.Any"));
  module.def("from_dlpack", from_dlpack, "source"_a);
  module.def("storage_bytes", storage_bytes, "x"_a, "All the bytes that `x` shares with its views.");
  module.def(
      "storage_offset",
      [](const Tensor& x) {
        require_concrete(x, "storage_offset");
        return x.offset();
      },
      "x"_a);
  module.def(
      "address_of",
      [](const Tensor& x) {
        require_memory(x, "data_ptr");
        // The caller may write there, so the bytes must be the tensor's own, and nothing cached from them.
        x.storage()->prepare_write(nullptr);
        return reinterpret_cast<std::uintptr_t>(x.bytes());
      },
      "x"_a);
}

}  // namespace ascus::python
