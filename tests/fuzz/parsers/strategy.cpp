#include <stdexcept>

#include "io/strategy_file.h"
#include "target.h"

void ascus::fuzz::parse(std::string_view bytes) {
  succeeds([&] { io::parse_group_file(bytes); });
  const std::string saved = io::serialize(io::parse_strategy_file(bytes));
  std::string saved_again;
  succeeds([&] { saved_again = io::serialize(io::parse_strategy_file(saved)); });
  if (saved_again != saved) throw std::logic_error("a strategy file changes when it is saved and read");
}
