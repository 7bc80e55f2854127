#include "io/checkpoint_reader.h"

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

#include "core/error.h"
#include "io/identify.h"
#include "io/safetensors.h"
#include "io/wire.h"

namespace ascus::io {
namespace {

constexpr std::int64_t kLongestTypeName = 32;
constexpr char32_t kLastCodePoint = 0x10FFFF;
/// The type given to a record that holds a map parameter; the file itself names none.
constexpr std::string_view kMapType = "MapParameter";

void parse_value(InputFile& file, Extent message, CheckpointEntry& record) {
  const auto add_dim = [&](std::uint64_t size) {
    if (record.dims.size() == kLargestRank) throw_damaged(message.offset, "a tensor has too many axes");
    record.dims.push_back(static_cast<Dim>(size));
  };
  for (FieldReader fields(file, message); !fields.done();) {
    const Field field = fields.next();
    if (field.number == ckpt::kDimsField && field.varint) add_dim(*field.varint);
    if (!field.bytes) continue;
    if (field.number == ckpt::kDimsField) {
      for (FieldReader packed(file, *field.bytes); !packed.done();) add_dim(packed.next_varint());
    } else if (field.number == ckpt::kTypeField) {
      record.type = file.view({field.bytes->offset, std::min(field.bytes->size, kLongestTypeName)});
    } else if (field.number == ckpt::kContentField) {
      record.slices = {*field.bytes};
    }
  }
}

/// Tells a real map parameter, which has keys, values and statuses, from damage that resembles one.
bool is_map(InputFile& file, Extent message) {
  int parts = 0;
  for (FieldReader fields(file, message); !fields.done();) {
    if (const Field field = fields.next(); field.number == ckpt::kMapPartField && field.bytes) ++parts;
  }
  return parts == 3;
}

CheckpointEntry parse_record(InputFile& file, Extent message) {
  CheckpointEntry record;
  bool has_name = false;
  for (FieldReader fields(file, message); !fields.done();) {
    const Field field = fields.next();
    if (!field.bytes) continue;
    if (field.number == ckpt::kNameField) {
      record.name = file.view(*field.bytes);
      has_name = true;
    } else if (field.number == ckpt::kValueField) {
      parse_value(file, *field.bytes, record);
    } else if (field.number == ckpt::kMapField && is_map(file, *field.bytes)) {
      record.type = kMapType;
      record.slices = {*field.bytes};
    }
  }
  if (!has_name || record.slices.empty())
    throw_damaged(message.offset, "a record lacks its name or contents");
  return record;
}

std::int64_t stored_bytes(const CheckpointEntry& entry) {
  std::int64_t bytes = 0;
  for (const Extent& slice : entry.slices) bytes += slice.size;
  return bytes;
}

/// Nothing for sizes that are negative or overflow.
std::optional<std::int64_t> claimed_bytes(const Type& type) {
  try {
    return byte_count(type);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

CheckpointReader::CheckpointReader(std::string path, Poll poll, const Encryption& encryption)
    : file_(std::move(path), std::move(poll), encryption) {
  const bool is_safetensors = safetensors::begins(file_.view({0, kHeadBytes}));
  try {
    if (is_safetensors) {
      entries_ = safetensors::list_entries(file_, stated_checksum_);
      has_checksum_ = !stated_checksum_.empty();
    } else {
      list_entries();
    }
  } catch (const Malformed& fault) {
    if (is_safetensors) reject(fault.what());
    // CBC cannot tell a wrong key, except that one in some hundreds passes for right padding.
    if (encryption && !encryption.is_authenticated()) reject(text("{}; or the key is wrong", fault.what()));
    if (const auto kind = identify(file_.view({0, kHeadBytes})))
      throw ValueError("cannot read '{}' as a checkpoint: it is {}", file_.path(), *kind);
    if (!file_.view({0, 1}).starts_with(bytes_field(ckpt::kRecordField, "").front())) {
      throw ValueError("cannot read '{}' as a checkpoint: it does not begin as one does", file_.path());
    }
    reject(fault.what());
  }
}

void CheckpointReader::list_entries() {
  for (FieldReader fields(file_); !fields.done() && !has_checksum_;) {
    if (is_trailer(fields.rest())) {
      has_checksum_ = true;
    } else if (const Field field = fields.next(); field.number == ckpt::kRecordField && field.bytes) {
      add(parse_record(file_, *field.bytes));
    }
  }
  // A short foreign file can pass for nothing but unknown fields.
  if (entries_.empty() && file_.size() > 0 && !has_checksum_) throw_damaged(0, "it has no records");
}

// It is looked for only between records, because a tensor's last bytes may spell the marker too.
bool CheckpointReader::is_trailer(Extent rest) {
  if (rest.size > ckpt::kTrailerBytes) return false;
  if (!ckpt::kTrailerMarker.starts_with(file_.view({rest.offset, std::ssize(ckpt::kTrailerMarker)})))
    return false;
  if (rest.size < ckpt::kTrailerBytes) throw Malformed("truncated: it ends inside its checksum");
  return true;
}

void CheckpointReader::add(CheckpointEntry record) {
  if (entries_.empty() || entries_.back().name != record.name) {
    entries_.push_back(std::move(record));
    return;
  }
  CheckpointEntry& entry = entries_.back();
  if (entry.type != record.type || entry.dims != record.dims) {
    throw_damaged(record.slices.front().offset,
                  text("the slices of '{}' differ in type or shape", entry.name));
  }
  entry.slices.push_back(record.slices.front());
}

CheckpointValue CheckpointReader::read(const CheckpointEntry& entry) {
  if (entry.type == kMapType || entry.type == "Int4" || entry.type.starts_with("F8_")) {
    throw NotImplementedError("the checkpoint '{}' holds '{}' of type {}, which is not supported",
                              file_.path(), entry.name, entry.type);
  }
  if (entry.type == ckpt::kTextType) return read_text(entry);
  return read_tensor(entry);
}

Tensor CheckpointReader::read_tensor(const CheckpointEntry& entry) {
  const std::optional<DType> dtype = dtype_named(entry.type);
  if (!dtype || dtype == DType::String) {
    reject(text("damaged: '{}' has the unknown type '{}'", entry.name, entry.type));
  }
  const std::int64_t stored = stored_bytes(entry);
  // Older files give a scalar the dims [0].
  const bool is_old_scalar = entry.dims == Shape{0} && stored > 0;
  const Type type{*dtype, is_old_scalar ? Shape{} : entry.dims};
  const std::optional<std::int64_t> claimed = claimed_bytes(type);
  if (!claimed) reject(text("damaged: '{}' has the impossible shape {}", entry.name, type.shape));
  if (stored != *claimed) {
    const bool lacks_last_slices = stored < *claimed && entry.slices.back().end() == file_.size();
    reject(text("{}: '{}' is {} and needs {} bytes, but has {}", lacks_last_slices ? "truncated" : "damaged",
                entry.name, type, *claimed, stored));
  }
  Tensor tensor = Tensor::empty(type);
  read_slices(entry, tensor.bytes());
  if (type.dtype == DType::Bool) {
    // Kernels rely on a bool being 0 or 1.
    for (std::uint8_t& byte : std::span(tensor.data<std::uint8_t>(), stored)) byte = byte != 0 ? 1 : 0;
  }
  return tensor;
}

std::u32string CheckpointReader::read_text(const CheckpointEntry& entry) {
  const auto stored = static_cast<std::size_t>(stored_bytes(entry));
  std::u32string result(stored / sizeof(char32_t), U'\0');
  const bool is_whole = stored % sizeof(char32_t) == 0;
  if (is_whole) read_slices(entry, result.data());
  if (!is_whole || std::ranges::any_of(result, [](char32_t unit) { return unit > kLastCodePoint; })) {
    reject(text("damaged: the text of '{}' is not UTF-32", entry.name));
  }
  result.erase(result.find_last_not_of(U'\0') + 1);
  return result;
}

void CheckpointReader::read_slices(const CheckpointEntry& entry, void* destination) {
  auto* position = static_cast<std::byte*>(destination);
  for (const Extent& slice : entry.slices) {
    file_.read(slice, position);
    position += slice.size;
  }
}

void CheckpointReader::add_to(ckpt::Checksum& checksum, Extent extent) {
  constexpr std::int64_t kBlockBytes = std::int64_t{1} << 20;
  for (std::int64_t offset = extent.offset; offset < extent.end(); offset += kBlockBytes) {
    checksum.add(file_.view({offset, std::min(kBlockBytes, extent.end() - offset)}));
  }
}

void CheckpointReader::verify_checksum() {
  if (!has_checksum_) return;
  ckpt::Checksum checksum;
  if (stated_checksum_.empty()) {
    const std::int64_t end = file_.size() - ckpt::kTrailerBytes;
    add_to(checksum, {0, end});
    if (file_.view({end, ckpt::kTrailerBytes}) == checksum.trailer()) return;
  } else {
    for (const CheckpointEntry& entry : entries_) {
      checksum.add(entry.name);
      add_to(checksum, entry.slices[0]);
    }
    if (stated_checksum_ == std::to_string(checksum.value())) return;
  }
  reject("damaged: its contents do not match its CRC-32 checksum");
}

void CheckpointReader::reject(std::string_view fault) const {
  throw ValueError("the checkpoint '{}' is {}", file_.path(), fault);
}

}  // namespace ascus::io
