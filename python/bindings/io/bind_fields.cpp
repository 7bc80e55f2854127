#include "bind_fields.h"

#include <cstdint>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>
#include <string>

#include "core/error.h"

namespace ascus::python {
namespace {

namespace nb = nanobind;
using namespace nb::literals;

template <class Add>
nb::bytes field(const Add& add) {
  std::string encoded;
  protozero::pbf_writer writer(encoded);
  add(writer);
  return nb::bytes(encoded.data(), encoded.size());
}

nb::list fields_of(const nb::bytes& message) {
  nb::list fields;
  try {
    for (protozero::pbf_reader reader(message.c_str(), message.size()); reader.next();) {
      const std::uint32_t number = reader.tag();
      if (reader.wire_type() == protozero::pbf_wire_type::varint) {
        fields.append(nb::make_tuple(number, reader.get_int64()));
      } else if (reader.wire_type() == protozero::pbf_wire_type::length_delimited) {
        const protozero::data_view bytes = reader.get_view();
        fields.append(nb::make_tuple(number, nb::bytes(bytes.data(), bytes.size())));
      } else if (reader.wire_type() == protozero::pbf_wire_type::fixed32) {
        fields.append(nb::make_tuple(number, reader.get_float()));
      } else {
        fields.append(nb::make_tuple(number, reader.get_double()));
      }
    }
  } catch (const protozero::exception& error) {
    throw ValueError("not a message: {}", error.what());
  }
  return fields;
}

}  // namespace

void bind_fields(nb::module_& module) {
  module.def(
      "integer_field",
      [](std::uint32_t number, std::int64_t value) {
        return field([&](auto& to) { to.add_int64(number, value); });
      },
      "number"_a, "value"_a);
  module.def(
      "real_field",
      [](std::uint32_t number, double value, bool is_double) {
        return field([&](auto& to) {
          is_double ? to.add_double(number, value) : to.add_float(number, static_cast<float>(value));
        });
      },
      "number"_a, "value"_a, "is_double"_a);
  module.def(
      "bytes_field",
      [](std::uint32_t number, const nb::bytes& value) {
        if (value.size() > INT32_MAX) throw ValueError("{} bytes are too many for a message", value.size());
        return field([&](auto& to) { to.add_bytes(number, value.c_str(), value.size()); });
      },
      "number"_a, "value"_a);
  module.def("fields_of", fields_of, "message"_a,
             nb::sig("def fields_of(message: bytes) -> list[tuple[int, typing.Any]]"));
}

}  // namespace ascus::python
