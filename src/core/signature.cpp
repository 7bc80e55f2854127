#include "core/signature.h"

#include <bit>

namespace ascus {

void Signature::add(const Ints& values) {
  add(static_cast<std::int64_t>(values.size()));
  for (const std::int64_t value : values) add(value);
}

void Signature::add(const Shape& shape) {
  add(static_cast<std::int64_t>(shape.size()));
  for (const Dim size : shape) add(size.bits());
}

void Signature::add(const Type& type) {
  add(static_cast<std::int64_t>(type.dtype));
  add(type.shape);
}

void Signature::add(const Primitive& primitive) {
  // A name is a string literal, so its address identifies it.
  add(std::bit_cast<std::int64_t>(primitive.name().data()));
  for (const Attribute& attribute : primitive.attributes()) {
    std::visit(
        [&]<class T>(const T& value) {
          if constexpr (std::is_same_v<T, Ints> || std::is_same_v<T, Shape>) {
            add(value);
          } else if constexpr (std::is_same_v<T, Dim>) {
            add(value.bits());
          } else if constexpr (std::is_same_v<T, std::string>) {
            add(Ints(value.begin(), value.end()));
          } else if constexpr (std::is_same_v<T, double>) {
            add(std::bit_cast<std::int64_t>(value));
          } else {
            add(static_cast<std::int64_t>(value));
          }
        },
        attribute.value);
  }
}

}  // namespace ascus
