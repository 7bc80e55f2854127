#include <ranges>
#include <set>
#include <unordered_map>

#include "core/error.h"
#include "io/mindir/machine.h"

namespace ascus::io::mindir {

/// Turns a model's names into places, and works out what each function captures and when its locals are
/// spent.
class Machine::Linker {
 public:
  explicit Linker(Machine& machine) : machine_(machine), model_(*machine.model_) {}

  void link() {
    define_names();
    for (const Function& function : model_.functions) machine_.code_.push_back(compile(function));
    find_captures();
    for (Code& code : machine_.code_) find_last_uses(code);
  }

 private:
  void define(const std::string& name, Place place) {
    if (!places_.emplace(name, place).second) throw ValueError("the name '{}' is defined twice", name);
  }

  void define_names() {
    for (std::size_t i = 0; i < model_.weights.size(); ++i)
      define(model_.weights[i].name, {Place::kWeight, i});
    for (std::size_t i = 0; i < model_.functions.size(); ++i) {
      const Function& function = model_.functions[i];
      const auto define_local = [&](const std::string& name) {
        define(name, {Place::kLocal, owners_.size()});
        owners_.push_back(i);
      };
      define(function.name, {Place::kFunction, i});
      for (const Argument& argument : function.arguments) define_local(argument.name);
      for (const Node& node : function.nodes) {
        if (node.op != "Constant") {
          define_local(node.name);
          continue;
        }
        if (!node.attributes.contains("value")) throw ValueError("the constant '{}' has no value", node.name);
        define(node.name, {Place::kConstant, machine_.constants_.size()});
        machine_.constants_.push_back(&node.attributes.at("value"));
      }
    }
  }

  Place find(const std::string& name) const {
    const auto found = places_.find(name);
    if (found == places_.end()) throw ValueError("the name '{}' is not defined", name);
    return found->second;
  }

  Code compile(const Function& function) {
    Code code;
    for (const Argument& argument : function.arguments) code.arguments.push_back(find(argument.name).index);
    for (const Node& node : function.nodes) {
      if (node.op == "Constant") continue;
      Step& step = code.steps.emplace_back(Step{&node, find(node.name).index, {}, {}, rule_for(node.op)});
      for (const std::string& input : node.inputs) step.inputs.push_back(find(input));
      if (node.op.empty()) step.callee = find(node.callee);
      machine_.writes_weights_ |= writes(step);
    }
    if (function.outputs.empty()) throw ValueError("the function '{}' has no output", function.name);
    for (const std::string& output : function.outputs) code.outputs.push_back(find(output));
    mark_last_call(code);
    return code;
  }

  bool writes(const Step& step) const {
    const Node& node = *step.node;
    if (node.op != "BatchNorm")
      return node.op.starts_with("Assign") || node.attributes.contains("side_effect_mem");
    // In training, it updates its statistics.
    const Item* training =
        node.attributes.contains("is_training") ? &node.attributes.at("is_training") : nullptr;
    if (step.inputs.size() > 5 && step.inputs[5].kind == Place::kConstant)
      training = machine_.constants_[step.inputs[5].index];
    return training == nullptr || training->as<bool>() == nullptr || *training->as<bool>();
  }

  /// Steps that only order effects may follow it.
  static void mark_last_call(Code& code) {
    if (code.outputs.size() != 1) return;
    Place result = code.outputs[0];
    for (auto step = code.steps.rbegin(); step != code.steps.rend() && result.kind == Place::kLocal; ++step) {
      const bool is_result = step->result == result.index;
      if (is_result && step->node->op == "Depend" && !step->inputs.empty()) {
        result = step->inputs[0];
      } else if (is_result || step->node->op != "UpdateState") {
        step->is_last = is_result;
        return;
      }
    }
  }

  /// The locals that using `place` reads.
  std::span<const std::size_t> locals_behind(const Place& place) const {
    if (place.kind == Place::kFunction) return machine_.code_[place.index].captured;
    return {&place.index, place.kind == Place::kLocal ? 1U : 0U};
  }

  static std::vector<Place> used_by(const Step& step) {
    std::vector<Place> places = step.inputs;
    if (step.callee) places.push_back(*step.callee);
    return places;
  }

  void find_captures() {
    for (bool has_grown = true; std::exchange(has_grown, false);) {
      for (std::size_t i = 0; i < machine_.code_.size(); ++i) {
        Code& code = machine_.code_[i];
        std::set<std::size_t> captured;
        const auto note = [&](const std::vector<Place>& places) {
          for (const Place& place : places) {
            for (const std::size_t local : locals_behind(place)) {
              if (owners_[local] != i) captured.insert(local);
            }
          }
        };
        for (const Step& step : code.steps) note(used_by(step));
        note(code.outputs);
        has_grown = has_grown || captured.size() > code.captured.size();
        code.captured.assign(captured.begin(), captured.end());
      }
    }
  }

  void find_last_uses(Code& code) const {
    std::set<std::size_t> needed;
    for (const Place& output : code.outputs)
      needed.insert(locals_behind(output).begin(), locals_behind(output).end());
    for (auto& step : std::views::reverse(code.steps)) {
      for (const Place& place : used_by(step)) {
        for (const std::size_t local : locals_behind(place)) {
          if (needed.insert(local).second) step.spent.push_back(local);
        }
      }
    }
  }

  Machine& machine_;
  const Model& model_;
  std::unordered_map<std::string, Place> places_;
  /// The function of each local.
  std::vector<std::size_t> owners_;
};

Machine::Machine(std::shared_ptr<const Model> model) : model_(std::move(model)) { Linker(*this).link(); }

std::shared_ptr<Machine> linked(Model model, const std::string& path) {
  try {
    return std::make_shared<Machine>(std::make_shared<const Model>(std::move(model)));
  } catch (const Error& error) {
    throw ValueError("the MindIR file '{}' is damaged: {}", path, error.what());
  }
}

}  // namespace ascus::io::mindir
