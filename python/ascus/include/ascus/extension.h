#pragma once

// A checked way to write the kernels of `ops.CustomOpBuilder` and `ops.Custom`. Needs C++17, and no library.

#include <string_view>

#include "../custom_aot_extra.h"

namespace ascus::extension {

/// The name that kernels know the dtype of `T` by.
template <class T>
std::string dtype_of() {
  static_assert(std::is_arithmetic_v<T>, "read other dtypes through `address`");
  if (std::is_same_v<T, bool>) return "bool";
  const char* const integer = std::is_signed_v<T> ? "int" : "uint";
  return (std::is_floating_point_v<T> ? "float" : integer) + std::to_string(8 * sizeof(T));
}

/// One row-major input, output or scratch buffer.
struct Array {
  void* address;
  std::vector<std::int64_t> shape;
  std::string_view dtype;

  std::int64_t size() const {
    std::int64_t count = 1;
    for (const std::int64_t length : shape) count *= length;
    return count;
  }

  /// The elements. Throws unless they are of type `T`.
  template <class T>
  T* data() const {
    if (dtype != dtype_of<T>())
      throw std::runtime_error("needs " + dtype_of<T>() + ", but got " + std::string(dtype));
    return static_cast<T*>(address);
  }
};

/// The inputs, then the outputs, then the scratch buffers.
using Arrays = std::vector<Array>;

inline Arrays arrays_of(int count, void** params, const int* ndims, std::int64_t** shapes,
                        const char** dtypes) {
  Arrays arrays;
  arrays.reserve(count);
  for (int i = 0; i < count; ++i) arrays.push_back({params[i], {shapes[i], shapes[i] + ndims[i]}, dtypes[i]});
  return arrays;
}

}  // namespace ascus::extension

/// Exports `void function(const Arrays&, AotExtra&)` as the kernel `name`. What it throws reaches Python.
#define ASCUS_KERNEL(name, function)                                                             \
  extern "C" [[gnu::visibility("default")]] int name(int count, void** params, int* ndims,       \
                                                     std::int64_t** shapes, const char** dtypes, \
                                                     void* /*stream*/, void* extra) {            \
    function(ascus::extension::arrays_of(count, params, ndims, shapes, dtypes),                  \
             *static_cast<AotExtra*>(extra));                                                    \
    return 0;                                                                                    \
  }
