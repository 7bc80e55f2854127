#include "io/checkpoint_writer.h"

#include <sys/stat.h>

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "io/wire.h"

namespace ascus::io {

CheckpointWriter::CheckpointWriter(std::string path, Options options, WriteOptions writing)
    : file_(std::move(path), std::move(writing)), slice_bytes_(options.slice_bytes) {
  if (options.checksum) checksum_.emplace();
}

void CheckpointWriter::write(std::string_view name, const CheckpointValue& value) {
  if (const auto* tensor = std::get_if<Tensor>(&value)) {
    write_tensor(name, *tensor);
  } else {
    write_text(name, std::get<std::u32string>(value));
  }
}

void CheckpointWriter::finish() {
  if (checksum_) file_.write(checksum_->trailer());
  file_.commit(S_IRUSR);
}

void CheckpointWriter::write_tensor(std::string_view name, const Tensor& tensor) {
  if (tensor.dtype() == DType::String) {
    throw TypeError("a checkpoint cannot hold '{}', a tensor of strings; save each as a str", name);
  }
  const Tensor packed = tensor.packed();
  const std::string_view content(packed.data<char>(), byte_count(packed.type()));
  write_slices(name, to_string(packed.dtype()), packed.shape(), content, itemsize(packed.dtype()));
}

void CheckpointWriter::write_text(std::string_view name, std::u32string text) {
  if (text.ends_with(U'\0')) {
    throw ValueError("a checkpoint cannot hold '{}': its text ends in NUL, which is read as padding", name);
  }
  if (text.empty()) text.push_back(U'\0');
  const std::string_view content(reinterpret_cast<const char*>(text.data()), text.size() * sizeof(char32_t));
  write_slices(name, ckpt::kTextType, {0}, content, sizeof(char32_t));
}

void CheckpointWriter::write_slices(std::string_view name, std::string_view type, const Shape& dims,
                                    std::string_view content, std::int64_t item_bytes) {
  std::string description;
  for (const Dim size : dims) description += varint_field(ckpt::kDimsField, size);
  description += bytes_field(ckpt::kTypeField, type);

  const std::int64_t slice_bytes = std::max<std::int64_t>(slice_bytes_ / item_bytes, 1) * item_bytes;
  // An empty tensor still gets its record.
  for (std::size_t start = 0; start == 0 || start < content.size(); start += slice_bytes) {
    const std::string_view slice = content.substr(start, slice_bytes);
    const std::int64_t size = std::ssize(slice);
    const std::string value = description + bytes_field(ckpt::kContentField, "", size);
    const std::string record =
        bytes_field(ckpt::kNameField, name) + bytes_field(ckpt::kValueField, value, size);
    append(bytes_field(ckpt::kRecordField, record, size));
    append(slice);
  }
}

void CheckpointWriter::append(std::string_view bytes) {
  // By blocks, so that the checksum does not hold up the file's polls.
  for (std::size_t start = 0; start < bytes.size(); start += kBytesBetweenPolls) {
    const std::string_view block = bytes.substr(start, kBytesBetweenPolls);
    if (checksum_) checksum_->add(block);
    file_.write(block);
  }
}

}  // namespace ascus::io
