#include "io/mindir/reader.h"

#include <algorithm>
#include <filesystem>
#include <span>

#include "core/error.h"
#include "io/checkpoint_format.h"
#include "io/identify.h"
#include "io/wire.h"

namespace ascus::io::mindir {
namespace {

namespace fs = std::filesystem;

constexpr int kDeepestValue = 32;
/// Tensors alone use it, for Float64.
constexpr std::int64_t kOtherFloat64 = 17;
constexpr std::string_view kReference = "REF::";

/// One message's fields, by number.
class Fields {
 public:
  Fields(InputFile& file, FieldReader reader) : file_(&file) {
    while (!reader.done()) all_.push_back(reader.next());
  }

  std::vector<Extent> extents(std::uint32_t number) const {
    std::vector<Extent> found;
    for (const Field& field : all_) {
      if (field.number == number && field.bytes) found.push_back(*field.bytes);
    }
    return found;
  }
  Fields open(Extent message) const { return {*file_, FieldReader(*file_, message)}; }
  std::optional<Fields> message(std::uint32_t number) const {
    const std::vector<Extent> found = extents(number);
    return found.empty() ? std::nullopt : std::optional(open(found[0]));
  }

  std::vector<std::string> strings(std::uint32_t number) const {
    std::vector<std::string> found;
    for (const Extent extent : extents(number)) found.emplace_back(file_->view(extent));
    return found;
  }
  std::string string(std::uint32_t number) const {
    const std::vector<std::string> found = strings(number);
    return found.empty() ? std::string() : found.back();
  }

  std::vector<std::int64_t> integers(std::uint32_t number) const {
    std::vector<std::int64_t> found;
    for (const Field& field : all_) {
      if (field.number != number) continue;
      if (field.varint) found.push_back(static_cast<std::int64_t>(*field.varint));
      for (FieldReader packed(*file_, field.bytes.value_or(Extent())); !packed.done();)
        found.push_back(static_cast<std::int64_t>(packed.next_varint()));
    }
    return found;
  }
  std::int64_t integer(std::uint32_t number, std::int64_t otherwise = 0) const {
    const std::vector<std::int64_t> found = integers(number);
    return found.empty() ? otherwise : found.back();
  }

  template <class Real>
  std::vector<double> reals(std::uint32_t number) const {
    std::vector<double> found;
    for (const Field& field : all_) {
      if (field.number != number) continue;
      if (field.real) found.push_back(*field.real);
      if (!field.bytes) continue;
      std::vector<Real> packed(field.bytes->size / sizeof(Real));
      file_->read({field.bytes->offset, static_cast<std::int64_t>(std::span(packed).size_bytes())},
                  packed.data());
      found.insert(found.end(), packed.begin(), packed.end());
    }
    return found;
  }

 private:
  InputFile* file_;
  std::vector<Field> all_;
};

[[noreturn]] void damaged(const std::string& what) { throw Malformed("damaged: " + what); }

Type type_from(const Fields& tensor) {
  const std::int64_t code = tensor.integer(2);
  const std::optional<DType> dtype = code == kOtherFloat64 ? DType::Float64 : dtype_of_element(code);
  if (!dtype) damaged(text("'{}' has elements of the unknown type {}", tensor.string(7), code));
  const std::vector<std::int64_t> dims = tensor.integers(1);
  if (dims.size() > kLargestRank) damaged(text("'{}' has too many axes", tensor.string(7)));
  return {*dtype, Shape(dims.begin(), dims.end())};
}

Tensor read_elements(const Type& type, const std::string& name, InputFile& file, Extent extent) {
  std::int64_t bytes = -1;
  try {
    if (type.dtype != DType::String) bytes = byte_count(type);
  } catch (const Error&) {
    damaged(text("'{}' has the impossible shape {}", name, type.shape));
  }
  if (bytes != extent.size) damaged(text("'{}' is {}, but has {} bytes", name, type, extent.size));
  Tensor tensor = Tensor::empty(type);
  file.read(extent, tensor.bytes());
  if (type.dtype == DType::Bool) {
    for (std::uint8_t& byte : std::span(tensor.data<std::uint8_t>(), bytes)) byte = byte != 0 ? 1 : 0;
  }
  return tensor;
}

class Reader {
 public:
  Reader(InputFile& file, std::optional<std::string> folder, Encryption encryption, Poll poll)
      : file_(file), folder_(std::move(folder)), encryption_(std::move(encryption)), poll_(std::move(poll)) {}

  Model model() {
    const Fields top(file_, FieldReader(file_));
    const std::optional<Fields> main = top.message(7);
    if (!main) damaged("it has no graph");
    Model made{.producer = top.string(2), .version = top.string(5), .form = top.integer(13)};
    if (top.integer(10, 1) == 0) throw Malformed("big-endian, which is not supported");
    if (made.form > kForm)
      throw Malformed(text("of MindIR version {}, but the newest known is {}", made.form, kForm));
    if (!main->extents(10).empty()) throw Malformed("a model with map parameters, which are not supported");
    for (const Extent pair : top.extents(14))
      made.user_info[top.open(pair).string(1)] = top.open(pair).string(2);
    for (const Extent extent : top.extents(12)) {
      const Fields primitive = top.open(extent);
      operators_[primitive.string(1)] = {.op = operator_name(primitive.string(2)),
                                         .attributes = attributes(primitive, 3),
                                         .is_functional = primitive.integer(5) == 2};
    }
    made.functions.push_back(function(*main, made));
    for (const Extent graph : top.extents(8)) made.functions.push_back(function(top.open(graph), made));
    return made;
  }

 private:
  static std::string operator_name(const std::string& name) {
    return name.starts_with("S-Prim-") || name.starts_with("S_Prim_") ? name.substr(7) : name;
  }

  Function function(const Fields& graph, Model& model) {
    Function made{.name = graph.string(2)};
    for (const Extent extent : graph.extents(3)) model.weights.push_back(weight(graph.open(extent)));
    for (const Extent extent : graph.extents(5)) {
      const Fields info = graph.open(extent);
      const std::optional<Fields> tensor = info.message(2);
      made.arguments.push_back({info.string(1), tensor ? std::optional(type_from(*tensor)) : std::nullopt,
                                std::string(file_.view(extent))});
    }
    for (const Extent extent : graph.extents(1)) made.nodes.push_back(node(graph.open(extent)));
    for (const Extent extent : graph.extents(6)) made.outputs.push_back(graph.open(extent).string(1));
    for (const Extent extent : graph.extents(8)) {
      if (const Fields note = graph.open(extent); note.string(1) == kShortcut) made.shortcut = value(note, 0);
    }
    return made;
  }

  Node node(const Fields& fields) {
    const std::string kind = fields.string(4);
    Node made;
    if (!kind.starts_with(kReference)) {
      made = {.op = operator_name(kind), .attributes = attributes(fields, 5)};
    } else if (const auto known = operators_.find(kind.substr(kReference.size()));
               known != operators_.end()) {
      made = known->second;
    } else {
      made.callee = kind.substr(kReference.size());
    }
    made.name = fields.string(2);
    made.inputs = fields.strings(1);
    return made;
  }

  Settings attributes(const Fields& owner, std::uint32_t number) {
    Settings all;
    for (const Extent extent : owner.extents(number)) {
      const Fields attribute = owner.open(extent);
      const std::string name = attribute.string(1);
      // A node's `shape` is the type of its result, which is inferred again.
      const bool is_result_type = attribute.string(15).starts_with("shape:") ||
                                  (name == "shape" && number == 5 && attribute.string(15).empty());
      if (!is_result_type) all[name] = value(attribute, 0);
    }
    return all;
  }

  Item tensor_or_dtype(const Fields& tensor) {
    const std::vector<Extent> data = tensor.extents(9);
    if (data.empty()) return type_from(tensor).dtype;
    return read_elements(type_from(tensor), "a constant", file_, data[0]);
  }

  /// All the numbers, strings and tensors in its lists.
  Items listed(const Fields& attribute) {
    Items all;
    const bool is_bool = attribute.integer(16) == kBool;
    for (const std::uint32_t number : {3, 10}) {
      for (const std::int64_t integer : attribute.integers(number))
        all.push_back(is_bool ? Item(integer != 0) : Item(integer));
    }
    for (const auto& reals : {attribute.reals<float>(2), attribute.reals<double>(4),
                              attribute.reals<float>(8), attribute.reals<double>(9)})
      all.insert(all.end(), reals.begin(), reals.end());
    for (const auto& strings : {attribute.strings(5), attribute.strings(11)})
      all.insert(all.end(), strings.begin(), strings.end());
    for (const Extent tensor : attribute.extents(12)) all.push_back(tensor_or_dtype(attribute.open(tensor)));
    return all;
  }

  Item value(const Fields& attribute, int depth) {
    if (depth > kDeepestValue) damaged("a value is nested too deeply");
    const std::string old_form = attribute.string(15);
    const std::int64_t code = attribute.integer(16);
    if (code == kMemoryToken || code == kIoToken || old_form.starts_with("Monad:"))
      return Token{code == kIoToken || old_form == "Monad:IOMonad"};
    if (old_form.empty() && (code == kTuple || code == kList)) {
      Items items;
      for (const Extent extent : attribute.extents(17))
        items.push_back(value(attribute.open(extent), depth + 1));
      return items;
    }
    const Items items = listed(attribute);
    if (const std::size_t start = old_form.find('['); start != std::string::npos) {
      std::string_view pattern = std::string_view(old_form).substr(start + 1);
      std::span<const Item> rest = items;
      return old_tuple(pattern, rest, 0);
    }
    return items.empty() ? Item() : items[0];
  }

  /// Up to release 1.6, the nesting is spelt like `Tuple[value1,Tuple[value2,],],`.
  static Item old_tuple(std::string_view& pattern, std::span<const Item>& rest, int depth) {
    if (depth > kDeepestValue) damaged("a value is nested too deeply");
    Items items;
    for (std::size_t end = 0; (end = pattern.find_first_of("[],")) != std::string_view::npos;) {
      const char mark = std::exchange(pattern, pattern.substr(end + 1))[end];
      if (mark == '[') {
        items.push_back(old_tuple(pattern, rest, depth + 1));
      } else if (end > 0) {
        if (rest.empty()) damaged("a tuple lacks an item");
        items.push_back(std::exchange(rest, rest.subspan(1)).front());
      }
      if (mark == ']') break;
    }
    return items;
  }

  Weight weight(const Fields& tensor) {
    const std::string name = tensor.string(7);
    if (tensor.integer(16) != 0)
      throw Malformed(text("a model whose weight '{}' is compressed, which is not supported", name));
    const std::optional<Fields> external = tensor.message(12);
    if (!external) {
      const std::vector<Extent> data = tensor.extents(9);
      return {name, read_elements(type_from(tensor), name, file_, data.empty() ? Extent() : data[0])};
    }
    External& data = external_file(external->string(1));
    const Extent extent{external->integer(2), external->integer(3)};
    if (extent.offset < 0 || extent.size < 0 ||
        extent.size > std::min(data.file.size() - extent.offset, data.unread)) {
      throw Malformed(text("damaged, or '{}' is truncated: that has {} bytes, but '{}' needs {} from byte {}",
                           data.file.path(), data.file.size(), name, extent.size, extent.offset));
    }
    data.unread -= extent.size;
    return {name, read_elements(type_from(tensor), name, data.file, extent)};
  }

  struct External {
    InputFile file;
    /// Weights that share bytes could make a small file fill the memory.
    std::int64_t unread = file.size();
  };

  External& external_file(const std::string& location) {
    if (!folder_)
      throw Malformed(text("not whole: its weights are in '{}', so it must be read by its path", location));
    std::error_code failure;
    const fs::path folder = fs::weakly_canonical(*folder_, failure);
    const fs::path path = failure ? fs::path() : fs::weakly_canonical(folder / location, failure);
    const fs::path relative = path.lexically_relative(folder);
    if (failure || location.find('\0') != std::string::npos || relative.empty() || *relative.begin() == "..")
      throw Malformed(text("unsafe: it keeps weights in '{}', outside its own folder", location));
    if (!fs::is_regular_file(path, failure))
      throw Malformed(text("not whole: its weights' file '{}' is missing", path.string()));
    auto found = external_.find(path);
    if (found == external_.end())
      found = external_.emplace(path, External{InputFile(path, poll_, encryption_)}).first;
    return found->second;
  }

  InputFile& file_;
  std::optional<std::string> folder_;
  Encryption encryption_;
  Poll poll_;
  std::map<std::string, Node> operators_;
  std::map<std::string, External> external_;
};

}  // namespace

Model read(InputFile& file, const std::optional<std::string>& folder, const Encryption& encryption,
           const Poll& poll) {
  try {
    return Reader(file, folder, encryption, poll).model();
  } catch (const Malformed& fault) {
    const std::optional<std::string_view> kind = identify(file.view({0, kHeadBytes}));
    if (kind && kind->find("MindIR") == std::string_view::npos)
      throw ValueError("cannot read '{}' as a MindIR model: it is {}", file.path(), *kind);
    const bool may_be_the_key = encryption && !encryption.is_authenticated();
    throw ValueError("the MindIR file '{}' is {}{}", file.path(), fault.what(),
                     may_be_the_key ? "; or the key is wrong" : "");
  }
}

Model read(const std::string& path, const Encryption& encryption, const Poll& poll) {
  InputFile file(path, poll, encryption);
  return read(file, fs::absolute(path).parent_path(), encryption, poll);
}

}  // namespace ascus::io::mindir
