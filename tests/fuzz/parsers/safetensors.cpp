#include <algorithm>

#include "io/bytes.h"
#include "io/checkpoint_reader.h"
#include "target.h"

// The input is the header, a zero, and the tensors' bytes. Mutations could rarely keep a stated length right.
void ascus::fuzz::parse(std::string_view bytes) {
  const std::size_t length = std::min(bytes.find('\0'), bytes.size());
  std::string file;
  io::append_little_endian(file, length, 8);
  file.append(bytes).erase(8 + length, 1);
  io::CheckpointReader reader(file_with(file));
  for (const io::CheckpointEntry& entry : reader.entries()) succeeds([&] { reader.read(entry); });
  reader.verify_checksum();
}
