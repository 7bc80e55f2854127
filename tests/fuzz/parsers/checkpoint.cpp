#include "io/checkpoint_reader.h"
#include "target.h"

void ascus::fuzz::parse(std::string_view bytes) {
  io::Encryption encryption;
  if (const auto mode = io::mode_of(bytes)) encryption = {"0123456789abcdef", std::string(*mode)};
  io::CheckpointReader reader(file_with(bytes), {}, encryption);
  for (const io::CheckpointEntry& entry : reader.entries()) succeeds([&] { reader.read(entry); });
  reader.verify_checksum();
}
