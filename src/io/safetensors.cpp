#include "io/safetensors.h"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <map>
#include <nlohmann/json.hpp>
#include <ranges>

#include "core/error.h"
#include "io/bytes.h"
#include "io/wire.h"

namespace ascus::io::safetensors {
namespace {

using Json = nlohmann::json;

constexpr std::int64_t kLengthBytes = 8;
/// The format's own limit.
constexpr std::int64_t kLongestHeader = 100'000'000;
/// The header itself, an entry, and its shape.
constexpr int kDeepestHeader = 3;
constexpr std::string_view kMetadata = "__metadata__";
/// In the order of DType.
constexpr auto kCodes = std::to_array<std::string_view>(
    {"BOOL", "I8", "I16", "I32", "I64", "U8", "U16", "U32", "U64", "F16", "BF16", "F32", "F64", "C64"});

std::string type_named(const std::string& code) {
  const auto* const known = std::ranges::find(kCodes, code);
  return known == kCodes.end() ? code : to_string(static_cast<DType>(known - kCodes.begin()));
}

std::int64_t count_from(const Json& number, const std::string& name) {
  if (!number.is_number_unsigned() || number.get<std::int64_t>() < 0)
    throw Malformed(text("damaged: a size or an offset of '{}' is {}", name, number.dump()));
  return number.get<std::int64_t>();
}

CheckpointEntry entry_from(const std::string& name, const Json& fields, Extent data) {
  CheckpointEntry entry{name, type_named(fields.at("dtype").get<std::string>())};
  for (const Json& size : fields.at("shape").get_ref<const Json::array_t&>())
    entry.dims.push_back(count_from(size, name));
  const std::int64_t start = count_from(fields.at("data_offsets").at(0), name);
  const std::int64_t end = count_from(fields.at("data_offsets").at(1), name);
  if (entry.dims.size() > kLargestRank || start > end)
    throw Malformed(text("damaged: '{}' has an impossible shape or place", name));
  if (end > data.size)
    throw Malformed(text("truncated: '{}' ends {} bytes after the file does", name, end - data.size));
  entry.slices.push_back({data.offset + start, end - start});
  return entry;
}

/// Entries that share bytes could make a small file fill the memory.
void require_tiling(const std::vector<CheckpointEntry>& entries, Extent data) {
  std::vector<std::pair<std::int64_t, std::int64_t>> runs;
  runs.reserve(entries.size());
  for (const CheckpointEntry& entry : entries)
    runs.emplace_back(entry.slices[0].offset, entry.slices[0].end());
  std::ranges::sort(runs);
  runs.emplace_back(data.end(), data.end());
  std::int64_t position = data.offset;
  for (const auto& [start, end] : runs) {
    if (start != position) throw_damaged(std::min(start, position), "its tensors overlap, or leave a gap");
    position = end;
  }
}

template <class Use>
void with_bytes(const Tensor& tensor, const Use& use) {
  const Tensor packed = tensor.packed();
  use(std::string_view(packed.data<char>(), byte_count(packed.type())));
}

}  // namespace

bool begins(std::string_view head) {
  return std::ssize(head) > kLengthBytes && head[kLengthBytes] == '{' &&
         little_endian(head.substr(4, 4)) == 0;
}

std::vector<CheckpointEntry> list_entries(InputFile& file, std::string& stated_checksum) {
  const Extent header{kLengthBytes, static_cast<std::int64_t>(little_endian(file.view({0, kLengthBytes})))};
  if (header.end() > file.size() || header.size > kLongestHeader) {
    throw Malformed(
        text("truncated or damaged: it has {} bytes, but claims a header of {}", file.size(), header.size));
  }
  const Extent data{header.end(), file.size() - header.end()};
  std::vector<CheckpointEntry> entries;
  try {
    const Json fields =
        Json::parse(file.view(header), [](int depth, Json::parse_event_t /*event*/, Json& /*part*/) {
          if (depth > kDeepestHeader) throw Malformed("damaged: its header is nested too deeply");
          return true;
        });
    const Json metadata = fields.contains(kMetadata) ? fields.at(kMetadata) : Json();
    if (metadata.contains("crc_num")) stated_checksum = metadata.at("crc_num").get<std::string>();
    for (const auto& [name, entry] : fields.get_ref<const Json::object_t&>()) {
      if (name == kMetadata) continue;
      entries.push_back(entry_from(name, entry, data));
      if (metadata.contains(name) && metadata.at(name) == "Int4") entries.back().type = "Int4";
    }
  } catch (const Json::exception& error) {
    throw Malformed(text("damaged in its header: {}", error.what()));
  }
  require_tiling(entries, data);
  return entries;
}

void write(const std::string& path, const std::map<std::string, Tensor>& tensors, bool with_checksum,
           WriteOptions options) {
  Json header{{kMetadata, {{"format", "ms"}}}};
  ckpt::Checksum checksum;
  std::vector<std::pair<std::string, Tensor>> stored(tensors.begin(), tensors.end());
  for (const auto& [name, tensor] : stored) {
    if (static_cast<std::size_t>(tensor.dtype()) >= kCodes.size() || name == kMetadata)
      throw TypeError("a safetensors file cannot hold '{}', which is {}", name, tensor.type());
    if (!with_checksum) continue;
    checksum.add(name);
    with_bytes(tensor, [&](std::string_view bytes) { checksum.add(bytes); });
    if (options.poll) options.poll();
  }
  if (with_checksum) header[kMetadata]["crc_num"] = std::to_string(checksum.value());

  // The widest come first, so that each is aligned for readers that use it where it lies.
  std::multimap<std::int64_t, decltype(stored)::value_type, std::greater<>> by_width;
  for (auto& entry : stored) by_width.emplace(itemsize(entry.second.dtype()), std::move(entry));
  std::ranges::move(std::views::values(by_width), stored.begin());
  std::int64_t offset = 0;
  for (const auto& [name, tensor] : stored) {
    const std::int64_t end = offset + byte_count(tensor.type());
    header[name] = {{"dtype", kCodes[static_cast<std::size_t>(tensor.dtype())]},
                    {"shape", std::vector<std::int64_t>(tensor.shape().begin(), tensor.shape().end())},
                    {"data_offsets", {std::exchange(offset, end), end}}};
  }
  std::string json = header.dump();
  json.resize(round_up(std::ssize(json), kLengthBytes), ' ');
  std::string length;
  append_little_endian(length, json.size(), kLengthBytes);

  AtomicFile file(path, std::move(options));
  file.write(length + json);
  for (const auto& [name, tensor] : stored)
    with_bytes(tensor, [&](std::string_view bytes) { file.write(bytes); });
  file.commit(S_IRUSR);
}

}  // namespace ascus::io::safetensors
