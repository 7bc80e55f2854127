#include "io/strategy_file.h"

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "core/error.h"

namespace ascus::io {
namespace {

using protozero::pbf_reader;
using protozero::pbf_wire_type;
using protozero::pbf_writer;

[[noreturn]] void refuse() { throw ValueError("damaged, or not a strategy file"); }

/// Calls `visit(number)` at each field. It reads the field and returns true, or returns false to have it
/// skipped.
template <class Visit>
void each_field(pbf_reader& message, const Visit& visit) {
  try {
    while (message.next()) {
      if (!visit(message.tag())) message.skip();
    }
  } catch (const protozero::exception&) {
    refuse();
  }
}

std::int64_t integer_in(pbf_reader& message) {
  if (message.wire_type() != pbf_wire_type::varint) refuse();
  return message.get_int64();
}

protozero::data_view bytes_in(pbf_reader& message) {
  if (message.wire_type() != pbf_wire_type::length_delimited) refuse();
  return message.get_view();
}

Numbers numbers_in(pbf_reader& parent) {
  Numbers numbers;
  pbf_reader message(bytes_in(parent));
  each_field(message, [&](std::uint32_t number) {
    if (number != 1) return false;
    if (message.wire_type() != pbf_wire_type::length_delimited) {
      numbers.push_back(integer_in(message));
      return true;
    }
    for (const std::int64_t each : message.get_packed_int64()) numbers.push_back(each);
    return true;
  });
  return numbers;
}

void read(pbf_reader message, OperatorStrategy& strategy) {
  each_field(message, [&](std::uint32_t number) {
    if (number == 1) strategy.stage = integer_in(message);
    if (number == 2) strategy.counts.push_back(numbers_in(message));
    return number <= 2;
  });
}

void read(pbf_reader message, ParameterLayout& layout) {
  each_field(message, [&](std::uint32_t number) {
    if (number == 1) layout.device_matrix = numbers_in(message);
    if (number == 2) layout.tensor_maps.push_back(numbers_in(message));
    if (number == 3) layout.split_shape = numbers_in(message);
    if (number == 4) layout.indices_offset = numbers_in(message);
    if (number == 5) layout.field = integer_in(message);
    if (number == 6) layout.shard_step = integer_in(message);
    if (number == 7) layout.shard_size = integer_in(message);
    return number <= 7;
  });
}

template <class Contents>
void read_item(pbf_reader& parent, std::vector<std::pair<std::string, Contents>>& items) {
  pbf_reader message(bytes_in(parent));
  std::pair<std::string, Contents>& item = items.emplace_back();
  bool has_contents = false;
  each_field(message, [&](std::uint32_t number) {
    if (number == 1) item.first = bytes_in(message).to_string();
    if (number == 2) read(pbf_reader(bytes_in(message)), item.second);
    has_contents |= number == 2;
    return number <= 2;
  });
  if (item.first.empty() || !has_contents) refuse();
}

std::string encoded(const Numbers& numbers) {
  std::string bytes;
  pbf_writer message(bytes);
  for (const std::int64_t each : numbers) message.add_int64(1, each);
  return bytes;
}

std::string encoded(const OperatorStrategy& strategy) {
  std::string bytes;
  pbf_writer message(bytes);
  message.add_int64(1, strategy.stage);
  for (const Numbers& counts : strategy.counts) message.add_message(2, encoded(counts));
  return bytes;
}

std::string encoded(const ParameterLayout& layout) {
  std::string bytes;
  pbf_writer message(bytes);
  message.add_message(1, encoded(layout.device_matrix));
  for (const Numbers& map : layout.tensor_maps) message.add_message(2, encoded(map));
  message.add_message(3, encoded(layout.split_shape));
  message.add_message(4, encoded(layout.indices_offset));
  message.add_int64(5, layout.field);
  message.add_int64(6, layout.shard_step);
  message.add_int64(7, layout.shard_size);
  return bytes;
}

template <class Contents>
void add_items(pbf_writer& parent, std::uint32_t number,
               const std::vector<std::pair<std::string, Contents>>& items) {
  for (const auto& [name, contents] : items) {
    pbf_writer item(parent, number);
    item.add_string(1, name);
    item.add_message(2, encoded(contents));
  }
}

}  // namespace

StrategyFile parse_strategy_file(std::string_view bytes) {
  StrategyFile file;
  pbf_reader message(bytes.data(), bytes.size());
  each_field(message, [&](std::uint32_t number) {
    if (number == 1) file.current_stage = integer_in(message);
    if (number == 2) read_item(message, file.operators);
    if (number == 3) read_item(message, file.layouts);
    return number <= 3;
  });
  if (file.layouts.empty()) throw ValueError("not a strategy file, or one without any Parameter");
  return file;
}

Numbers parse_group_file(std::string_view bytes) {
  Numbers ranks;
  pbf_reader message(bytes.data(), bytes.size());
  each_field(message, [&](std::uint32_t number) {
    if (number == 2) ranks = numbers_in(message);
    return number == 2;
  });
  if (ranks.empty()) throw ValueError("not a group file, or one without any rank");
  return ranks;
}

std::string serialize(const StrategyFile& file) {
  std::string bytes;
  pbf_writer message(bytes);
  message.add_int64(1, file.current_stage);
  add_items(message, 2, file.operators);
  add_items(message, 3, file.layouts);
  return bytes;
}

std::string serialize_group_file(const Numbers& ranks) {
  std::string bytes;
  pbf_writer(bytes).add_message(2, encoded(ranks));
  return bytes;
}

}  // namespace ascus::io
