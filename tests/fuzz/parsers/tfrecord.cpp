#include "data/records/example.h"
#include "io/bytes.h"
#include "io/crc32c.h"
#include "target.h"

namespace ascus::fuzz {
namespace {

std::string checked(std::string bytes) {
  io::append_little_endian(bytes, io::masked_crc32c(bytes), 4);
  return bytes;
}

std::string framed(std::string_view record) {
  std::string length;
  io::append_little_endian(length, record.size(), 8);
  return checked(length) + checked(std::string(record));
}

}  // namespace

// The input is a file or, since no mutation would get past the checksums, the contents of one record.
void parse(std::string_view bytes) {
  const unsigned options = take_options(bytes);
  const std::string path = (options & 1U) != 0 ? file_with(framed(bytes)) : file_with(bytes);
  auto columns = data::records::example_columns(path, true);
  if (!columns) return;
  for (data::records::ExampleColumn& column : *columns) {
    if ((options & 2U) != 0) column.shape = {2, -1};
    if ((options & 4U) != 0) column.rank = 0;
    if (const unsigned dtype = options >> 3U; dtype < kDTypeCount) column.dtype = static_cast<DType>(dtype);
  }
  const data::FileReader reader = data::records::example_reader(*columns, true);
  succeeds([&] { reader.count(path); });
  for (const data::Stream rows = reader.open(path); rows();) continue;
}

}  // namespace ascus::fuzz
