#include <nanobind/nanobind.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "bind_fields.h"
#include "bind_strategies.h"
#include "common/bytes.h"
#include "common/errors.h"
#include "common/files.h"
#include "common/gil.h"
#include "common/numpy.h"
#include "io/checkpoint_reader.h"
#include "io/checkpoint_writer.h"
#include "io/events.h"
#include "io/safetensors.h"

namespace nb = nanobind;

namespace ascus::python {
namespace {

std::string to_utf8(nb::handle text) {
  Py_ssize_t size = 0;
  const char* data = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (data == nullptr) throw PythonError();
  return {data, static_cast<std::size_t>(size)};
}

io::CheckpointValue from_python(nb::handle value) {
  if (!nb::isinstance<nb::str>(value)) return share_from_numpy(value.ptr());
  std::u32string text(nb::len(value), U'\0');
  if (PyUnicode_AsUCS4(value.ptr(), reinterpret_cast<Py_UCS4*>(text.data()), std::ssize(text), 0) ==
      nullptr) {
    throw PythonError();
  }
  return text;
}

nb::object to_python(const io::CheckpointValue& value) {
  if (const auto* tensor = std::get_if<Tensor>(&value)) return nb::steal(to_numpy(*tensor));
  const auto& text = std::get<std::u32string>(value);
  return nb::steal(
      checked(PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, text.data(), std::ssize(text))).release());
}

io::Encryption encryption_of(const nb::bytes& key, const nb::str& mode) {
  return {as_string(key), to_utf8(mode)};
}

void write_safetensors(nb::handle path, const nb::iterable& entries, bool checksum, bool durable) {
  std::map<std::string, Tensor> tensors;
  for (const nb::handle entry : entries)
    tensors[to_utf8(entry[0])] = share_from_numpy(nb::object(entry[1]).ptr());
  const std::string file = to_path(path.ptr());
  without_gil([&] { io::safetensors::write(file, tensors, checksum, {{}, durable, check_signals}); });
}

void write_checkpoint(nb::handle path, const nb::iterable& entries, bool checksum, bool durable,
                      const nb::bytes& key, const nb::str& mode, std::int64_t slice_bytes) {
  io::CheckpointWriter writer(to_path(path.ptr()), {.checksum = checksum, .slice_bytes = slice_bytes},
                              {encryption_of(key, mode), durable, check_signals});
  for (const nb::handle entry : entries) {
    const std::string name = to_utf8(entry[0]);
    const io::CheckpointValue value = from_python(entry[1]);
    without_gil([&] { writer.write(name, value); });
  }
  without_gil([&] { writer.finish(); });
}

nb::tuple read_checkpoint(nb::handle path, const nb::callable& wanted, bool verify, const nb::bytes& key,
                          const nb::str& mode) {
  io::CheckpointReader reader(to_path(path.ptr()), check_signals, encryption_of(key, mode));
  if (verify) without_gil([&] { reader.verify_checksum(); });
  if (reader.entries().empty()) reader.reject("empty");
  const nb::dict values;
  for (const io::CheckpointEntry& entry : reader.entries()) {
    const nb::object name =
        nb::steal(PyUnicode_DecodeUTF8(entry.name.data(), std::ssize(entry.name), nullptr));
    if (!name.is_valid()) {
      PyErr_Clear();
      reader.reject("damaged: the name '" + entry.name + "' is not UTF-8");
    }
    if (nb::cast<bool>(wanted(name)))
      values[name] = to_python(without_gil([&] { return reader.read(entry); }));
  }
  return nb::make_tuple(values, reader.has_checksum());
}

void bind_events(nb::module_& module) {
  using namespace nb::literals;
  module.def(
      "scalar_summary",
      [](const nb::str& tag, float value) { return as_bytes(io::scalar_summary(to_utf8(tag), value)); },
      "tag"_a, "value"_a);
  module.def(
      "image_summary",
      [](const nb::str& tag, std::int32_t height, std::int32_t width, const nb::bytes& png) {
        return as_bytes(io::image_summary(to_utf8(tag), height, width, view_of(png)));
      },
      "tag"_a, "height"_a, "width"_a, "png"_a);
  module.def(
      "tensor_summary",
      [](const nb::str& tag, std::int32_t dtype, nb::handle floats) {
        return as_bytes(io::tensor_summary(to_utf8(tag), dtype, share_from_numpy(floats.ptr())));
      },
      "tag"_a, "dtype"_a, "floats"_a);
  module.def(
      "histogram_summary",
      [](const nb::str& tag, nb::handle doubles, bool is_for_tensorboard) {
        return as_bytes(
            io::histogram_summary(to_utf8(tag), share_from_numpy(doubles.ptr()), is_for_tensorboard));
      },
      "tag"_a, "doubles"_a, "is_for_tensorboard"_a);
  module.def(
      "framed", [](const nb::bytes& event) { return as_bytes(io::framed(view_of(event))); }, "event"_a);
}

void bind_io(nb::module_& module) {
  using namespace nb::literals;
  nb::register_exception_translator(translate_error);
  bind_strategies(module);
  bind_fields(module);
  nb::register_exception_translator(translate_file_error);
  module.doc() = "File formats. Tensors cross as NumPy arrays.";
  module.def("write_checkpoint", write_checkpoint, "path"_a, "entries"_a, "checksum"_a = false,
             "durable"_a = false, "key"_a = nb::bytes(""), "mode"_a = "AES-GCM",
             "slice_bytes"_a = io::CheckpointWriter::kSliceBytes,
             "Writes a .ckpt file, whole or not at all, taking one entry at a time.");
  module.def("read_checkpoint", read_checkpoint, "path"_a, "wanted"_a, "verify"_a = false,
             "key"_a = nb::bytes(""), "mode"_a = "AES-GCM",
             "The wanted entries of a .ckpt or safetensors file, and whether it has a checksum.");
  module.def("write_safetensors", write_safetensors, "path"_a, "entries"_a, "checksum"_a, "durable"_a);
  module.def(
      "check_encryption", [](const nb::bytes& key, const nb::str& mode) { encryption_of(key, mode).check(); },
      "key"_a, "mode"_a);
  bind_events(module);
}

}  // namespace
}  // namespace ascus::python

NB_MODULE(_io, module) { ascus::python::bind_io(module); }
