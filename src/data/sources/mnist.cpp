#include "data/sources/mnist.h"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <map>

#include "core/error.h"
#include "data/sources/idx.h"

namespace ascus::data {
namespace {

/// Mirrors spell `train-images-idx3-ubyte` with dots, underscores and capitals too.
std::string usual_spelling(std::string name) {
  for (char& c : name)
    c = c == '.' || c == '_' ? '-' : static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return name;
}

/// The paths of the files whose names contain `stem`, by what comes before it. Of those that differ only
/// after it, such as a file and its `.gz`, the shortest name stands for all.
std::map<std::string, std::string> files_named(const std::string& folder, const std::string& stem) {
  std::error_code error;
  const std::filesystem::directory_iterator entries(folder, error);
  if (error) throw RuntimeError("the folder '{}' cannot be read: {}", folder, error.message());
  std::map<std::string, std::string> paths;
  for (const auto& entry : entries) {
    const std::string name = entry.path().filename();
    const std::string spelling = usual_spelling(name);
    const std::size_t position = spelling.find(stem);
    if (position == std::string::npos || name.starts_with('.') || !entry.is_regular_file(error)) continue;
    const std::string path = entry.path();
    std::string& chosen = paths[spelling.substr(0, position)];
    if (chosen.empty() || std::pair(path.size(), path) < std::pair(chosen.size(), chosen)) chosen = path;
  }
  return paths;
}

struct Part {
  IdxArray images;
  IdxArray labels;

  std::int64_t rows() const { return labels.shape[0]; }

  Row row(std::int64_t index) const {
    const Dim height = images.shape[1];
    const Dim width = images.shape[2];
    return {
        Tensor::copy_of(images.elements.data() + index * height * width, {DType::UInt8, {height, width, 1}}),
        Tensor::scalar(std::int64_t{labels.elements[index]}, DType::UInt32)};
  }
};

Part load_part(const std::string& image_path, const std::string& label_path) {
  Part part{read_idx(image_path, 3), read_idx(label_path, 1)};
  if (part.images.shape[0] != part.rows()) {
    throw RuntimeError("'{}' has {} images, but '{}' has {} labels", image_path, part.images.shape[0],
                       label_path, part.rows());
  }
  return part;
}

void load_split(const std::string& folder, const std::string& split, std::vector<Part>& parts) {
  const std::string image_stem = split + "-images-idx3-ubyte";
  const std::string label_stem = split + "-labels-idx1-ubyte";
  const auto images = files_named(folder, image_stem);
  const auto labels = files_named(folder, label_stem);
  const auto check_partners = [&](const auto& files, const auto& partners, const std::string& partner_stem) {
    for (const auto& [prefix, path] : files) {
      if (partners.contains(prefix)) continue;
      throw RuntimeError("'{}{}' (or its .gz) is missing from '{}', and '{}' needs it", prefix, partner_stem,
                         folder, path);
    }
  };
  check_partners(images, labels, label_stem);
  check_partners(labels, images, image_stem);
  for (const auto& [prefix, path] : images) parts.push_back(load_part(path, labels.at(prefix)));
}

}  // namespace

Table load_mnist(const std::string& folder, const Names& splits) {
  auto parts = std::make_shared<std::vector<Part>>();
  Names wanted;
  for (const std::string& split : splits) {
    load_split(folder, split, *parts);
    wanted.push_back(split + "-images-idx3-ubyte");
  }
  if (parts->empty()) {
    throw RuntimeError("the images are missing from '{}': looked for {}, plain or .gz", folder,
                       quoted(wanted));
  }
  std::int64_t rows = 0;
  for (const Part& part : *parts) rows += part.rows();
  const auto read = [parts](const Row& position) {
    std::int64_t index = *position[0].data<std::int64_t>();
    auto part = parts->cbegin();
    for (; index >= part->rows(); ++part) index -= part->rows();
    return part->row(index);
  };
  return {{"image", "label"}, rows, {read}};
}

}  // namespace ascus::data
