#include "runtime/aot_kernel.h"

#include <algorithm>
#include <cctype>
#include <cstring>

namespace ascus {
namespace {

static_assert(kNumberTypeBool == static_cast<int>(DType::Bool) &&
                  kNumberTypeFloat32 == static_cast<int>(DType::Float32) &&
                  kNumberTypeComplex128 == static_cast<int>(DType::Complex128),
              "TypeId lists the dtypes in DType's order");

/// Tensors as the parallel arrays of the C interface.
class Description {
 public:
  explicit Description(Inputs tensors) {
    for (const Tensor& tensor : tensors) {
      ranks.push_back(static_cast<int>(tensor.rank()));
      sizes_.emplace_back(tensor.shape().begin(), tensor.shape().end());
      std::string& name = names_.emplace_back(to_string(tensor.dtype()));
      std::ranges::transform(name, name.begin(), [](char c) { return static_cast<char>(std::tolower(c)); });
    }
    for (std::vector<std::int64_t>& sizes : sizes_) shapes.push_back(sizes.data());
    for (const std::string& name : names_) dtypes.push_back(name.c_str());
  }

  std::vector<int> ranks;
  std::vector<std::int64_t*> shapes;
  std::vector<const char*> dtypes;

 private:
  std::vector<std::vector<std::int64_t>> sizes_;
  std::vector<std::string> names_;
};

/// So that a kernel which leaves elements unwritten still gives the same result every time.
Tensor zeroed(const Type& type) {
  Tensor tensor = Tensor::empty(type);
  if (tensor.size() > 0) std::memset(tensor.bytes(), 0, byte_count(type));
  return tensor;
}

}  // namespace

AotKernel::AotKernel(const std::string& path, std::string name, AotExtra::Values attributes)
    : library_(path),
      name_(std::move(name)),
      main_(library_.find<Main>(name_)),
      extra_(std::move(attributes)) {
  if (main_ == nullptr) throw RuntimeError("{} has no function '{}' with C linkage", path, name_);
}

template <class Function>
Function* AotKernel::companion(std::string_view suffix) const {
  auto* const function = library_.find<Function>(name_ + std::string(suffix));
  auto* const version = library_.find<int()>("ascus_aot_version");
  if (function != nullptr && (version == nullptr || version() != ascus_aot_version())) {
    throw RuntimeError("{}{} takes an AotExtra, so it must be built with this release's custom_aot_extra.h",
                       name_, suffix);
  }
  return function;
}

template <class Call>
auto AotKernel::guarded(const Call& call) const {
  try {
    return call();
  } catch (const std::exception& error) {
    throw RuntimeError("{}: {}", name_, error.what());
  }
}

std::optional<Shape> AotKernel::infer_shape(Inputs inputs) {
  auto* const infer = companion<std::vector<std::int64_t>(int*, std::int64_t**, AotExtra*)>("InferShape");
  if (infer == nullptr) return std::nullopt;
  Description given(inputs);
  const std::scoped_lock lock(mutex_);
  const auto sizes = guarded([&] { return infer(given.ranks.data(), given.shapes.data(), &extra_); });
  return Shape(sizes.begin(), sizes.end());
}

std::optional<DType> AotKernel::infer_dtype(Inputs inputs) {
  auto* const infer = companion<TypeId(std::vector<TypeId>, AotExtra*)>("InferType");
  if (infer == nullptr) return std::nullopt;
  std::vector<TypeId> given;
  for (const Tensor& input : inputs) given.push_back(static_cast<TypeId>(input.dtype()));
  const std::scoped_lock lock(mutex_);
  const TypeId result = guarded([&] { return infer(given, &extra_); });
  if (result > kNumberTypeComplex128) throw RuntimeError("{}InferType returned no dtype", name_);
  return static_cast<DType>(result);
}

Tensors AotKernel::apply(Inputs inputs, Types results, Effects effects) {
  // The kernel's outputs are allocated from these, so their sizes must be numbers.
  for (Type& type : results) {
    for (Dim& size : type.shape) size = std::int64_t{size};
  }
  const auto function = [kernel = shared_from_this(), results](Inputs operands) {
    return kernel->run(operands, results);
  };
  return host_call(name_, function, inputs, std::move(results), effects);
}

Tensors AotKernel::run(Inputs inputs, const Types& results) {
  Tensors all(inputs.begin(), inputs.end());
  for (const Type& type : results) all.push_back(zeroed(type));
  Types types;
  for (const Tensor& tensor : all) {
    if (tensor.dtype() == DType::String) throw TypeError("{}: a kernel cannot take strings", name_);
    types.push_back(tensor.type());
  }
  const auto check = [&](std::string_view suffix, int status) {
    if (status != 0) throw RuntimeError("{}{} failed with the code {}", name_, suffix, status);
  };

  const std::scoped_lock lock(mutex_);
  if (initialized_for_ != types) {
    initialized_for_.reset();
    if (auto* const init = companion<int(int*, std::int64_t**, const char**, AotExtra*)>("Init")) {
      Description given(all);
      check("Init", guarded([&] {
              return init(given.ranks.data(), given.shapes.data(), given.dtypes.data(), &extra_);
            }));
    }
    initialized_for_ = std::move(types);
  }
  for (const std::size_t bytes : extra_.WorkSpace()) {
    all.push_back(zeroed({DType::UInt8, {static_cast<std::int64_t>(bytes)}}));
  }
  Description given(all);
  std::vector<void*> addresses;
  for (const Tensor& tensor : all) addresses.push_back(tensor.bytes());
  check("", guarded([&] {
          return main_(static_cast<int>(all.size()), addresses.data(), given.ranks.data(),
                       given.shapes.data(), given.dtypes.data(), nullptr, &extra_);
        }));
  return all.slice(inputs.size(), inputs.size() + results.size());
}

}  // namespace ascus
