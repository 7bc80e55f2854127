#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "io/models/program.h"

// A MindIR file: functions whose nodes apply MindSpore's operators, or call each other. All the names in one
// file are distinct.
//
// Where MindSpore spells a primitive of ours with several operators, those are a function that has the
// primitive's name and settings as its attribute kShortcut. Ascus applies the primitive in its place. Where
// MindSpore cannot spell it, the operator is kOwnPrefix and the name, and its first input holds the settings.
// Settings are a tuple of each one's name and then its value.

namespace ascus::io::mindir {

inline constexpr std::string_view kShortcut = "ascus_shortcut";
inline constexpr std::string_view kOwnPrefix = "Ascus.";
/// The newest form of operators, in which the settings of most are further inputs.
inline constexpr std::int64_t kForm = 3;

struct Node {
  std::string name;
  /// An operator, `Constant`, or nothing for a call of `callee`.
  std::string op;
  std::string callee;
  std::vector<std::string> inputs;
  /// A constant's is `value`.
  Settings attributes;
  bool is_functional = false;
};

struct Argument {
  std::string name;
  /// Of a tensor. A size may be -1, and an unknown rank is the shape (-2).
  std::optional<Type> type;
  /// The other fields of one that was read, as they were.
  std::string encoded;
};

struct Function {
  std::string name;
  std::vector<Argument> arguments;
  std::vector<Node> nodes;
  std::vector<std::string> outputs;
  Item shortcut;
};

struct Model {
  /// The name that a checkpoint has for a weight.
  static std::string key_of(const Weight& weight) { return weight.name.substr(weight.name.find(':') + 1); }

  /// The first is the model's own.
  std::vector<Function> functions;
  std::vector<Weight> weights;
  std::string producer;
  std::string version;
  std::int64_t form = 0;
  std::map<std::string, std::string> user_info;
};

// What an attribute holds. Those of numbers are the codes of elements.
enum AttributeCode : std::uint8_t {
  kFloat32 = 1,
  kInt64 = 7,
  kString = 8,
  kBool = 9,
  kFloat64 = 11,
  kTensors = 19,
  kTuple = 20,
  kList = 21,
  kMemoryToken = 23,
  kIoToken = 24,
  kNone = 25,
};

/// The number that stands for a dtype among an operator's inputs.
std::int64_t type_id(DType dtype);
std::optional<DType> dtype_of_id(std::int64_t id);

}  // namespace ascus::io::mindir
