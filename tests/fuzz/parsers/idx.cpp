#include "data/sources/idx.h"

#include "target.h"

void ascus::fuzz::parse(std::string_view bytes) {
  const unsigned options = take_options(bytes);
  data::read_idx(file_with(bytes), static_cast<int>(options & 3U), (options & 4U) != 0);
}
