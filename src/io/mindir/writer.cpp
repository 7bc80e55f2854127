#include "io/mindir/writer.h"

#include <sys/stat.h>

#include <filesystem>

#include "core/error.h"
#include "io/models/message.h"

namespace ascus::io::mindir {
namespace {

namespace fs = std::filesystem;

/// A data file starts with so many bytes, of which the first says that it is little-endian. Each tensor is
/// padded to a multiple.
constexpr std::int64_t kDataAlignment = 64;

Message described(const Type& type) {
  Message tensor;
  for (const Dim size : type.shape) tensor.number(1, size.is_symbolic() ? -1 : size.bits());
  return tensor.number(2, element_code(type.dtype));
}

/// Within a tuple, a scalar is the one element of a list.
Message value(const Item& item, bool is_element) {
  Message made;
  if (const auto* const truth = item.as<bool>())
    return made.number(is_element ? 10 : 3, *truth ? 1 : 0).number(16, kBool);
  if (const auto* const size = item.as<Dim>())
    return made.number(is_element ? 10 : 3, *size).number(16, kInt64);
  if (const auto* const real = item.as<double>()) {
    const auto single = static_cast<float>(*real);
    return single == *real ? made.single(is_element ? 8 : 2, single).number(16, kFloat32)
                           : made.twice(is_element ? 9 : 4, *real).number(16, kFloat64);
  }
  if (const auto* const word = item.as<std::string>())
    return made.string(is_element ? 11 : 5, *word).number(16, kString);
  if (const auto* const dtype = item.as<DType>())
    return made.message(12, described({*dtype, {}})).number(16, kTensors);
  if (const auto* const x = item.as<Tensor>())
    return made.message(12, described(x->type()).elements(9, *x)).number(16, kTensors);
  if (const auto* const token = item.as<Token>())
    return made.number(16, token->is_for_io ? kIoToken : kMemoryToken);
  if (item.is_none()) return made.number(16, kNone);
  made.number(16, kTuple);
  for (const Item& element : item.items()) made.message(17, value(element, true));
  return made;
}

Message attribute(std::string_view name, const Item& item) { return value(item, false).string(1, name); }

class Encoder {
 public:
  /// `location` is that of the weights' file, if they have one.
  Message model(const Model& model, const std::string& location) {
    Message main = function(model.functions[0]);
    std::int64_t offset = kDataAlignment;
    for (const Weight& weight : model.weights) {
      const std::int64_t bytes = byte_count(weight.value.type());
      Message tensor = described(weight.value.type()).string(7, weight.name);
      if (location.empty()) {
        tensor.elements(9, weight.value);
      } else {
        tensor.message(12, Message().string(1, location).number(2, offset).number(3, bytes));
        offset += round_up(bytes, kDataAlignment);
      }
      main.message(3, tensor.string(13, Model::key_of(weight)));
    }
    Message made;
    made.string(1, "0.1.1").string(2, model.producer).string(5, model.version).message(7, std::move(main));
    for (const Function& other : std::span(model.functions).subspan(1)) made.message(8, function(other));
    made.number(10, 1).encoded(operators_.bytes()).number(13, model.form);
    for (const auto& [key, text] : model.user_info)
      made.message(14, Message().string(1, key).string(2, text));
    if (made.size() > kLongestMessage)
      throw ValueError("a MindIR file holds under 2 GiB, but this needs {} bytes", made.size());
    return made;
  }

 private:
  Message function(const Function& function) {
    Message made;
    for (const Node& one : function.nodes) made.message(1, node(one));
    made.string(2, function.name);
    for (const Argument& argument : function.arguments) {
      Message info;
      if (argument.encoded.empty())
        info.string(1, argument.name).message(2, described(argument.type.value_or(Type())));
      made.message(5, info.encoded(argument.encoded));
    }
    for (const std::string& output : function.outputs) made.message(6, Message().string(1, output));
    if (!function.shortcut.is_none()) made.message(8, attribute(kShortcut, function.shortcut));
    return made;
  }

  Message node(const Node& node) {
    Message made;
    for (const std::string& input : node.inputs) made.string(1, input);
    made.string(2, node.name).string(3, node.name);
    if (node.op == "Constant")
      return made.string(4, node.op).message(5, attribute("value", node.attributes.at("value")));
    if (node.op.empty()) return made.string(4, "REF::" + node.callee);
    // MindSpore notes on an operator what it infers for a node, so no two nodes share one.
    const std::string name = text("{}@{}", node.op, count_++);
    Message primitive;
    primitive.string(1, name).string(2, node.op);
    for (const auto& [key, item] : node.attributes) primitive.message(3, attribute(key, item));
    operators_.message(12, primitive.number(5, node.is_functional ? 2 : 1));
    return made.string(4, "REF::" + name);
  }

  Message operators_;
  std::int64_t count_ = 0;
};

void write_weights(AtomicFile& file, const std::vector<Weight>& weights) {
  file.write(std::string(1, '\1').append(kDataAlignment - 1, '\0'));
  for (const Weight& weight : weights) {
    file.end_piece();
    write_elements(file, weight.value);
    const std::int64_t bytes = byte_count(weight.value.type());
    file.write(std::string(round_up(bytes, kDataAlignment) - bytes, '\0'));
  }
}

}  // namespace

std::string write(const std::string& path, const Model& model, const WriteOptions& options,
                  std::int64_t most_inline_bytes) {
  std::int64_t bytes = 0;
  for (const Weight& weight : model.weights) bytes += byte_count(weight.value.type());
  const bool is_whole = bytes <= most_inline_bytes;
  const fs::path folder = fs::path(path).parent_path();
  const std::string stem = fs::path(path).stem();
  const std::string location = is_whole ? "" : stem + "_variables/data_0";
  std::string graph_path = is_whole ? path : (folder / (stem + "_graph.mindir")).string();

  AtomicFile file(graph_path, options);
  Encoder().model(model, location).write_to(file);
  if (!is_whole) {
    // If this fails, so does making the file, with a better message.
    std::error_code ignored;
    fs::create_directory((folder / location).parent_path(), ignored);
    AtomicFile data(folder / location, options);
    write_weights(data, model.weights);
    data.commit(S_IRUSR);
  }
  file.commit(S_IRUSR);
  return graph_path;
}

std::string encode(const Model& model) { return Encoder().model(model, "").bytes(); }

}  // namespace ascus::io::mindir
