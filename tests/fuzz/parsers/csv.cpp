#include "data/text/readers.h"
#include "target.h"

void ascus::fuzz::parse(std::string_view bytes) {
  const unsigned options = take_options(bytes);
  data::CsvFormat format{.delimiter = ",;\t "[options & 3U]};
  if ((options & 4U) != 0) format = {format.delimiter, {"a", "b", "c"}, (options & 8U) != 0};
  if ((options & 16U) != 0) format.types = {DType::Int32, DType::Float32};
  if ((options & 32U) != 0) format.skipped = 1;
  const std::string path = file_with(bytes);
  const data::FileReader reader = data::csv_reader(format, path);
  if (reader.count) succeeds([&] { reader.count(path); });
  for (const data::Stream rows = reader.open(path); rows();) continue;
}
