#include <algorithm>

#include "data/records/reader.h"
#include "io/bytes.h"
#include "target.h"

namespace ascus::fuzz {
namespace {

std::string take_part(std::string_view& bytes) {
  constexpr std::string_view kSeparator = "<part>";
  const std::string_view part = bytes.substr(0, bytes.find(kSeparator));
  bytes.remove_prefix(std::min(part.size() + kSeparator.size(), bytes.size()));
  return std::string(part);
}

}  // namespace

// The input is the header, two pages and the index, without the padding that would take most mutations.
void parse(std::string_view bytes) {
  namespace records = data::records;
  constexpr std::size_t kHeaderBytes = 1 << 14;
  constexpr std::size_t kPageBytes = 1 << 15;
  const std::string header = take_part(bytes);
  std::string file;
  if (header.starts_with('{')) io::append_little_endian(file, header.size(), records::kLengthBytes);
  file.append(header).resize(kHeaderBytes);
  file.append(take_part(bytes)).resize(kHeaderBytes + kPageBytes);
  file.append(take_part(bytes));
  file_with(bytes, "input.db");

  const auto shard = std::make_shared<const records::Shard>(file_with(file), "", true);
  for (const auto& fields : {shard->header().raw_fields, shard->header().blob_fields}) {
    for (const records::Field& field : fields) {
      const records::Reader reader({shard}, {field.name}, false);
      for (std::int64_t row = 0; row < reader.rows(); ++row) succeeds([&] { reader.read(row); });
    }
  }
}

}  // namespace ascus::fuzz
