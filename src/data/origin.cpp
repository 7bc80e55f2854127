#include "data/origin.h"

#include <memory>
#include <utility>

namespace ascus::data {
namespace {

/// The deleter of a second handle to a storage. A tensor has no other room for a note.
struct Origin {
  std::shared_ptr<Storage> storage;
  std::string path;

  void operator()(Storage*) { storage.reset(); }
};

}  // namespace

Tensor from_file(const Tensor& contents, std::string path) {
  std::shared_ptr<Storage> marked(contents.storage().get(), Origin{contents.storage(), std::move(path)});
  return Tensor::over(std::move(marked), contents.type(), contents.strides(), contents.offset());
}

std::string file_of(const Row& row) {
  for (const Tensor& column : row) {
    if (const auto* origin = std::get_deleter<Origin>(column.storage())) return origin->path;
  }
  return {};
}

}  // namespace ascus::data
