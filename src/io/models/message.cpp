#include "io/models/message.h"

#include <protozero/pbf_writer.hpp>

#include "io/wire.h"

namespace ascus::io {
namespace {

std::string_view bytes_of(const Tensor& packed) {
  return {packed.data<char>(), static_cast<std::size_t>(byte_count(packed.type()))};
}

}  // namespace

Message& Message::encoded(std::string_view bytes) {
  parts_.back().head += bytes;
  size_ += std::ssize(bytes);
  return *this;
}

Message& Message::number(std::uint32_t field, std::int64_t value) {
  return encoded(varint_field(field, value));
}

Message& Message::single(std::uint32_t field, float value) {
  std::string bytes;
  protozero::pbf_writer(bytes).add_float(field, value);
  return encoded(bytes);
}

Message& Message::twice(std::uint32_t field, double value) {
  std::string bytes;
  protozero::pbf_writer(bytes).add_double(field, value);
  return encoded(bytes);
}

Message& Message::string(std::uint32_t field, std::string_view value) {
  return encoded(bytes_field(field, value));
}

Message& Message::elements(std::uint32_t field, const Tensor& tensor) {
  encoded(bytes_field(field, "", byte_count(tensor.type())));
  size_ += byte_count(tensor.type());
  parts_.back().tail = tensor;
  parts_.emplace_back();
  return *this;
}

Message& Message::message(std::uint32_t field, Message inner) {
  encoded(bytes_field(field, "", inner.size_));
  size_ += inner.size_;
  for (Part& part : inner.parts_) {
    parts_.back().head += part.head;
    parts_.back().tail = std::move(part.tail);
    if (parts_.back().tail) parts_.emplace_back();
  }
  return *this;
}

void Message::write_to(AtomicFile& file) const {
  for (const auto& [head, tail] : parts_) {
    file.write(head);
    if (tail) write_elements(file, tail);
  }
}

std::string Message::bytes() const {
  std::string all;
  all.reserve(size_);
  for (const auto& [head, tail] : parts_) {
    all += head;
    if (tail) all += bytes_of(tail.packed());
  }
  return all;
}

void write_elements(AtomicFile& file, const Tensor& tensor) { file.write(bytes_of(tensor.packed())); }

}  // namespace ascus::io
