#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/tensor.h"
#include "io/file.h"

namespace ascus::io {

/// Protocol Buffers' readers refuse a longer one.
inline constexpr std::int64_t kLongestMessage = (std::int64_t{1} << 31) - 1;

/// A Protocol Buffers message that is being built. Tensors are not copied into it, but written with it.
class Message {
 public:
  Message& number(std::uint32_t field, std::int64_t value);
  Message& single(std::uint32_t field, float value);
  Message& twice(std::uint32_t field, double value);
  Message& string(std::uint32_t field, std::string_view value);
  Message& elements(std::uint32_t field, const Tensor& tensor);
  Message& message(std::uint32_t field, Message inner);
  /// Fields that are already encoded.
  Message& encoded(std::string_view bytes);

  std::int64_t size() const { return size_; }
  void write_to(AtomicFile& file) const;
  std::string bytes() const;

 private:
  struct Part {
    std::string head;
    Tensor tail;
  };

  std::vector<Part> parts_{1};
  std::int64_t size_ = 0;
};

/// Writes a tensor's elements in row-major order.
void write_elements(AtomicFile& file, const Tensor& tensor);

}  // namespace ascus::io
