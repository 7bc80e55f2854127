#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "core/function_ref.h"
#include "core/tensor.h"
#include "include/api/types.h"

// What the parts of the C++ library share.

namespace mindspore {

struct MSTensor::Impl {
  std::string name;
  enum DataType type = DataType::kTypeUnknown;
  std::vector<std::int64_t> shape;
  std::shared_ptr<void> data;
  std::vector<std::string> strings;
};

/// Reaches into the public classes.
struct Inside {
  template <class Public>
  static auto& of(Public& object) {
    return object.impl_;
  }
};

/// Runs `body`, and turns what it throws into a Status. A mistake in a value or a type gets `for_bad_input`.
Status guarded(ascus::FunctionRef<void()> body, StatusCode for_bad_input = kLiteParamInvalid);

struct NullArgument : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

/// Throws, for `guarded`, if an argument is null.
template <class T>
T& required(T* pointer, const char* name) {
  if (pointer == nullptr) throw NullArgument(std::string(name) + " is null");
  return *pointer;
}

/// Over the same memory. Throws unless it has elements of a numeric type.
ascus::Tensor to_engine(const MSTensor& tensor);
/// A copy.
MSTensor from_engine(const ascus::Tensor& tensor, std::string name);
/// With no elements.
MSTensor described(const ascus::Type& type, std::string name);
ascus::DType dtype_of(enum DataType type);

}  // namespace mindspore
