#include "include/api/serialization.h"

#include "api/library/built_model.h"
#include "api/library/engine.h"
#include "core/error.h"
#include "io/mindir/reader.h"
#include "io/mindir/writer.h"
#include "io/onnx/writer.h"

namespace mindspore {
namespace {

namespace io = ascus::io;

void require_mindir(ModelType type) {
  if (type != kMindIR) throw ascus::NotImplementedError("only models of the type kMindIR can be loaded");
}

Graph graph_of(const std::shared_ptr<const io::mindir::Machine>& machine) {
  Graph graph;
  Inside::of(graph) = std::make_shared<const Graph::Impl>(Graph::Impl{machine});
  return graph;
}

std::string with_suffix(const std::string& file, const std::string& suffix) {
  return file.ends_with(suffix) ? file : file + suffix;
}

}  // namespace

Graph load_graph(const std::string& path, ModelType type, const Key& key, const std::string& mode) {
  require_mindir(type);
  return graph_of(linked(io::mindir::read(path, {key.key, mode}), path));
}

Graph load_graph(const void* data, std::size_t size, const std::optional<std::string>& weights_folder,
                 ModelType type, const Key& key, const std::string& mode) {
  require_mindir(type);
  const std::string_view bytes(&required(static_cast<const char*>(data), "the model's data"), size);
  io::InputFile file = io::InputFile::in_memory("(in memory)", bytes, {key.key, mode});
  return graph_of(linked(io::mindir::read(file, weights_folder, {key.key, mode}), file.path()));
}

Status Serialization::Load(const std::string& file, ModelType type, Graph* graph, const Key& key,
                           const std::string& mode) {
  return guarded([&] { required(graph, "graph") = load_graph(file, type, key, mode); });
}

Status Serialization::Load(const void* data, std::size_t size, ModelType type, Graph* graph, const Key& key,
                           const std::string& mode) {
  return guarded([&] { required(graph, "graph") = load_graph(data, size, std::nullopt, type, key, mode); });
}

Status Serialization::Load(const std::vector<std::string>& files, ModelType type, std::vector<Graph>* graphs,
                           const Key& key, const std::string& mode) {
  return guarded([&] {
    std::vector<Graph> loaded;
    loaded.reserve(files.size());
    for (const std::string& file : files) loaded.push_back(load_graph(file, type, key, mode));
    required(graphs, "graphs") = loaded;
  });
}

Status Serialization::ExportModel(const Model& model, ModelType type, const std::string& file) {
  return guarded([&] {
    const auto lock = lock_engine();
    Model::Impl& built = *Inside::of(model);
    if (type == kMindIR) {
      io::mindir::write(with_suffix(file, ".mindir"), built.current(), {});
      return;
    }
    if (type != kONNX) throw ascus::NotImplementedError("a model is exported as kMindIR or as kONNX");
    io::onnx::Options options{.producer_version = Version()};
    for (const MSTensor& input : built.inputs) options.input_names.push_back(input.Name());
    io::onnx::write(with_suffix(file, ".onnx"), built.built_runner().program(), options);
  });
}

}  // namespace mindspore
