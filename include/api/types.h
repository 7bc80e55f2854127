#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "include/api/data_type.h"
#include "include/api/status.h"

namespace mindspore {

/// Only MindIR is read.
enum ModelType : std::uint8_t { kMindIR = 0, kAIR = 1, kOM = 2, kONNX = 3, kMindIR_Lite = 4 };

/// A handle to named, row-major elements on the host. Its copies share all of that.
class MS_API MSTensor {
 public:
  /// Empty, with no type.
  MSTensor();
  explicit MSTensor(std::nullptr_t);
  /// Copies `data`, which may be null. It equals nullptr if `data_len` does not fit the type and the shape.
  MSTensor(const std::string& name, enum DataType type, const std::vector<std::int64_t>& shape,
           const void* data, std::size_t data_len);

  // These give null on a failure, and what they give is freed with DestroyTensorPtr.
  static MSTensor* CreateTensor(const std::string& name, enum DataType type,
                                const std::vector<std::int64_t>& shape, const void* data,
                                std::size_t data_len);
  /// Over `data` itself. With `own_data`, that came from malloc, and is freed with the last handle.
  static MSTensor* CreateRefTensor(const std::string& name, enum DataType type,
                                   const std::vector<std::int64_t>& shape, const void* data,
                                   std::size_t data_len, bool own_data = true);
  /// A file's bytes; with no shape, as a vector.
  static MSTensor* CreateTensorFromFile(const std::string& file,
                                        enum DataType type = DataType::kNumberTypeUInt8,
                                        const std::vector<std::int64_t>& shape = {});
  static MSTensor* StringsToTensor(const std::string& name, const std::vector<std::string>& strings);
  MSTensor* Clone() const;
  static void DestroyTensorPtr(MSTensor* tensor);
  static std::vector<std::string> TensorToStrings(const MSTensor& tensor);

  std::string Name() const;
  enum DataType DataType() const;
  /// A size that a model leaves open is -1.
  const std::vector<std::int64_t>& Shape() const;
  /// -1 while a size is open.
  std::int64_t ElementNum() const;
  std::size_t DataSize() const;
  std::shared_ptr<const void> Data() const;
  /// Allocates zeros if there are no elements yet.
  void* MutableData();

  void SetTensorName(const std::string& name);
  /// These two drop the elements if their size changes.
  void SetShape(const std::vector<std::int64_t>& shape);
  void SetDataType(enum DataType type);
  /// `data` has DataSize() bytes; `own_data` is as in CreateRefTensor.
  void SetData(void* data, bool own_data = true);

  bool operator==(std::nullptr_t) const { return impl_ == nullptr; }
  bool operator!=(std::nullptr_t) const { return impl_ != nullptr; }
  bool operator==(const MSTensor& other) const { return impl_ == other.impl_; }
  bool operator!=(const MSTensor& other) const { return impl_ != other.impl_; }

  struct Impl;

 private:
  friend struct Inside;
  std::shared_ptr<Impl> impl_;
};

/// A key of encryption; none if it is empty.
struct Key {
  Key() = default;
  Key(const char* bytes, std::size_t length) : key(bytes, length) {}

  std::string key;
};

inline constexpr const char* kDecModeAesGcm = "AES-GCM";

struct MSCallBackParam {
  std::string node_name;
  std::string node_type;
  double execute_time = 0;  ///< In milliseconds, afterwards.
};

/// Sees an operator. Returning false ends the call with an error.
using MSKernelCallBack = std::function<bool(const std::vector<MSTensor>& inputs,
                                            const std::vector<MSTensor>& outputs, const MSCallBackParam&)>;

/// The library's release.
MS_API std::string Version();

}  // namespace mindspore
