#include "runtime/schedule.h"

#include <unordered_map>

#include "core/error.h"
#include "core/signature.h"
#include "core/strides.h"
#include "runtime/deferred.h"

namespace ascus {
namespace {

using Buffer = Schedule::Buffer;
using Location = Schedule::Location;

class Scheduler {
 public:
  Scheduler(const Graph& graph, const Operands& inputs, std::span<const std::int32_t> updated)
      : graph_(graph), updated_(updated), locations_(graph), preferred_(graph) {
    for (std::int32_t i = 0; i < std::ssize(inputs); ++i) {
      locations_[graph.inputs[i]] = add_buffer(Buffer::Kind::Input, i, inputs[i]);
    }
    for (std::size_t i = 0; i < updated.size(); ++i) preferred_[update_value(i)] = inputs[updated[i]].strides;
  }

  Schedule run() && {
    for (std::int32_t index = 0; index < std::ssize(graph_.nodes); ++index) {
      const Node& node = graph_.nodes[index];
      if (node.source.file != nullptr) source_ = node.source;
      if (node.constant) {
        const auto number = static_cast<std::int32_t>(result_.constants.size());
        locations_[{index, 0}] = add_buffer(Buffer::Kind::Constant, number, Operand::of(node.constant));
        result_.constants.push_back(node.constant);
      } else if (const auto* const view = node.as<View>()) {
        place_view(index, *view);
      } else if (node.primitive) {
        lower(index);
      }
    }
    for (std::size_t i = 0; i < graph_.outputs.size() - updated_.size(); ++i)
      deliver(locations_[graph_.outputs[i]]);
    write_updates();
    return std::move(result_);
  }

 private:
  Value update_value(std::size_t i) const {
    return graph_.outputs[graph_.outputs.size() - updated_.size() + i];
  }

  Location add_buffer(Buffer::Kind kind, std::int32_t index, Operand layout) {
    result_.buffers.push_back({kind, index, byte_count(layout.type), std::ssize(result_.launches)});
    return {static_cast<std::int32_t>(result_.buffers.size() - 1), 0, std::move(layout)};
  }

  Location temporary(Operand layout) { return add_buffer(Buffer::Kind::Temporary, 0, std::move(layout)); }

  void launch(Schedule::Launch launch) {
    for (const auto* locations : {&launch.inputs, &launch.outputs}) {
      for (const Location& location : *locations)
        result_.buffers[location.buffer].last_step = std::ssize(result_.launches);
    }
    launch.source = source_;
    result_.launches.push_back(std::move(launch));
  }

  Location copy(const Location& from, Strides strides) {
    if (from.layout.type.dtype == DType::String)
      throw TypeError("a compiled function cannot compute on strings");
    Location to = temporary({from.layout.type, std::move(strides)});
    if (element_count(to.layout.type.shape) > 0)
      launch({backend().copier(from.layout, to.layout), {from}, {to}});
    return to;
  }

  /// The value with the given strides. Its other readers share the copy, if one has to be made.
  Location with_strides(Value value, const Strides& strides) {
    const Location& location = locations_[value];
    if (same_strides(location.layout.type.shape, location.layout.strides, strides)) return location;
    Signature key;
    key.add(value.key());
    key.add(strides);
    const auto [entry, is_new] = copies_.try_emplace(std::move(key));
    if (is_new) entry->second = copy(location, strides);
    return entry->second;
  }

  void place_view(std::int32_t index, const View& view) {
    const Node& node = graph_.nodes[index];
    const Type& from = graph_.type(node.inputs[0]);
    Location source = locations_[node.inputs[0]];
    if (!view.place(from.shape, source.layout.strides, 0))
      source = with_strides(node.inputs[0], contiguous_strides(from.shape));
    for (std::int32_t i = 0; i < std::ssize(node.types); ++i) {
      std::optional<Placement> placed = view.place(from.shape, source.layout.strides, i);
      if (!placed) internal_error("a view of a row-major tensor has no place");
      locations_[{index, i}] = {source.buffer,
                                source.offset + placed->offset * itemsize(from.dtype),
                                {node.types[i], std::move(placed->strides)}};
    }
  }

  void lower(std::int32_t index) {
    const Node& node = graph_.nodes[index];
    Lowering lowering;
    for (const Value input : node.inputs) lowering.inputs.push_back(locations_[input].layout);
    for (std::int32_t i = 0; i < std::ssize(node.types); ++i)
      lowering.outputs.push_back({node.types[i], preferred_[{index, i}]});
    const Composite* const composite = node.primitive->as_composite();
    const bool is_deferred = composite != nullptr && composite->staging() == Composite::Staging::Deferred;
    Schedule::Launch next{.kernel = is_deferred ? lower_deferred(*composite, lowering)
                                                : lower_unless_empty(*node.primitive, lowering),
                          .primitive = node.primitive};
    for (std::size_t i = 0; i < node.inputs.size(); ++i)
      next.inputs.push_back(with_strides(node.inputs[i], lowering.inputs[i].strides));
    for (std::int32_t i = 0; i < std::ssize(node.types); ++i) {
      next.outputs.push_back(locations_[{index, i}] = temporary(lowering.outputs[i]));
    }
    if (next.kernel) launch(std::move(next));
  }

  /// Whether the value is all of a temporary, which can then be put anywhere.
  bool fills_a_temporary(const Location& location) const {
    const Buffer& buffer = result_.buffers[location.buffer];
    const Operand& layout = location.layout;
    return buffer.kind == Buffer::Kind::Temporary && location.offset == 0 &&
           buffer.bytes == byte_count(layout.type) && is_dense(layout.type.shape, layout.strides);
  }

  /// Every result gets storage of its own, so that writing to one changes nothing else.
  void deliver(const Location& value) {
    const Location own =
        fills_a_temporary(value) ? value : copy(value, contiguous_strides(value.layout.type.shape));
    result_.buffers[own.buffer].kind = Buffer::Kind::Result;
    result_.buffers[own.buffer].index = static_cast<std::int32_t>(result_.results.size());
    result_.results.push_back(own.layout);
  }

  void write_updates() {
    for (std::size_t i = 0; i < updated_.size(); ++i) {
      const Location& value = locations_[update_value(i)];
      // An input that is moved to another may itself be overwritten first, as in a swap.
      const bool is_input = result_.buffers[value.buffer].kind == Buffer::Kind::Input;
      result_.updates.push_back(
          {updated_[i], is_input ? copy(value, contiguous_strides(value.layout.type.shape)) : value});
    }
    for (Schedule::Update& update : result_.updates) {
      const Location& target = locations_[graph_.inputs[update.input]];
      if (element_count(target.layout.type.shape) == 0) continue;
      // The input's last step is left as its last read, which says whether this copy can be avoided.
      const std::int64_t last_read = result_.buffers[target.buffer].last_step;
      update.copy_step = std::ssize(result_.launches);
      launch({backend().copier(update.value.layout, target.layout), {update.value}, {target}});
      result_.buffers[target.buffer].last_step = last_read;
    }
  }

  const Graph& graph_;
  std::span<const std::int32_t> updated_;
  Schedule result_;
  SourceLine source_;
  ValueMap<Location> locations_;
  ValueMap<Strides> preferred_;
  std::unordered_map<Signature, Location, Signature::Hash> copies_;
};

}  // namespace

Schedule schedule(const Graph& graph, const Operands& inputs, std::span<const std::int32_t> updated) {
  return Scheduler(graph, inputs, updated).run();
}

}  // namespace ascus
