#pragma once

// What the kernel of an `ops.Custom(func_type="aot")` gets as `extra`. Needs C++17, and no library.
// docs/custom-operators.md describes the functions that receive it.

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming): kernels written for MindSpore use these names.

/// Marks a library as built with this header, and with which layout of the classes below.
extern "C" [[gnu::used, gnu::visibility("default")]] inline int ascus_aot_version() { return 1; }

/// The dtypes, as `NameInferType` takes and returns them.
enum TypeId : std::uint8_t {
  kNumberTypeBool,
  kNumberTypeInt8,
  kNumberTypeInt16,
  kNumberTypeInt32,
  kNumberTypeInt64,
  kNumberTypeUInt8,
  kNumberTypeUInt16,
  kNumberTypeUInt32,
  kNumberTypeUInt64,
  kNumberTypeFloat16,
  kNumberTypeBFloat16,
  kNumberTypeFloat32,
  kNumberTypeFloat64,
  kNumberTypeComplex64,
  kNumberTypeComplex128,
};

/// The base of whatever `NameInit` prepares for the kernel.
class AotKernelData {
 public:
  virtual ~AotKernelData() = default;
};

class AotExtra {
 public:
  template <class T>
  using Rows = std::vector<std::vector<T>>;
  using Value = std::variant<bool, std::int64_t, double, std::string, std::vector<std::int64_t>,
                             std::vector<double>, Rows<std::int64_t>, Rows<double>>;
  using Values = std::map<std::string, Value>;

  explicit AotExtra(Values attributes) : attributes_(std::move(attributes)) {}

  /// An attribute of the operator: a number, a string, or a vector (of vectors) of numbers.
  template <class T>
  T Attr(const std::string& name) const {
    const auto found = attributes_.find(name);
    if (found == attributes_.end()) throw std::runtime_error("the operator has no attribute '" + name + "'");
    T result{};
    if (!std::visit([&](const auto& value) { return read(value, result); }, found->second)) {
      throw std::runtime_error("the attribute '" + name + "' does not have the type that was asked for");
    }
    return result;
  }

  /// Asks for scratch buffers of these sizes in bytes. Their addresses follow the outputs' in `params`.
  void SetWorkSpace(const std::vector<std::size_t>& sizes) { workspace_ = sizes; }
  const std::vector<std::size_t>& WorkSpace() const { return workspace_; }

  /// Takes ownership of `data`, which was made with `new`.
  void SetKernelData(AotKernelData* data) {
    if (data != data_.get()) data_.reset(data);
  }
  AotKernelData* KernelData() const { return data_.get(); }

 private:
  template <class From, class To>
  static bool read(const From& from, To& to) {
    constexpr bool kIsExact =
        std::is_same_v<From, To> || (std::is_integral_v<From> && std::is_integral_v<To>);
    if constexpr (kIsExact || (std::is_arithmetic_v<From> && std::is_floating_point_v<To>)) {
      to = static_cast<To>(from);
      return true;
    } else {
      return false;
    }
  }

  template <class From, class To>
  static bool read(const std::vector<From>& from, std::vector<To>& to) {
    for (const From& item : from) {
      if (!read(item, to.emplace_back())) return false;
    }
    return true;
  }

  Values attributes_;
  std::vector<std::size_t> workspace_;
  std::unique_ptr<AotKernelData> data_;
};

// NOLINTEND(readability-identifier-naming)
