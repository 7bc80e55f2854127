#include "io/mindir/machine.h"

#include <algorithm>
#include <unordered_map>

#include "core/error.h"
#include "core/interrupt.h"

namespace ascus::io {

struct Callable {
  std::size_t function;
  Items captured;
  Items bound;
};

namespace mindir {
namespace {

constexpr std::size_t kDeepestCalls = 100'000;
// A few nodes could otherwise double a tuple until it fills the memory, or nest one until it fills the stack.
constexpr std::int64_t kMostItems = 1 << 16;
constexpr int kDeepestItem = 64;

void count_items(const Items& items, std::int64_t& count, int depth) {
  count += std::ssize(items);
  if (count > kMostItems || depth > kDeepestItem)
    throw ValueError("a tuple is too long, or nested too deeply");
  for (const Item& item : items) {
    if (const auto* const inner = item.as<Items>()) count_items(*inner, count, depth + 1);
    if (const auto* const function = item.as<std::shared_ptr<const Callable>>()) {
      count_items((*function)->captured, count, depth + 1);
      count_items((*function)->bound, count, depth + 1);
    }
  }
}

Items bounded(Items items) {
  std::int64_t count = 0;
  count_items(items, count, 0);
  return items;
}

const Callable& callable_in(const Item& item) {
  const auto* const function = item.as<std::shared_ptr<const Callable>>();
  if (function == nullptr) throw TypeError("calls what is not a function");
  return **function;
}

Item apply_own(std::string_view name, const Item& settings, std::span<const Item> operands) {
  const auto rule = own_rules().find(name);
  if (rule == own_rules().end()) throw NotImplementedError("comes from a later release of Ascus");
  const Items& listed = settings.items();
  Settings named;
  for (std::size_t i = 0; i + 1 < listed.size(); i += 2) named[listed[i].string()] = listed[i + 1];
  return rule->second(Operands(operands, named));
}

std::string words_of(std::span<const Item> items) {
  std::string words;
  for (const Item& item : items) {
    if (const auto* const word = item.as<std::string>()) words += *word;
    if (const auto* const size = item.as<Dim>()) words += to_string(*size);
    if (const auto* const inner = item.as<Items>()) words += text("({})", words_of(*inner));
    if (!words.empty() && !words.ends_with(' ')) words += ' ';
  }
  return words;
}

}  // namespace

class Machine::Run {
 public:
  Run(const Machine& machine, std::span<const VariablePtr> weights, const Fallback& fallback,
      const Watcher& watcher)
      : machine_(machine), weights_(weights), fallback_(fallback), watcher_(watcher) {}

  Item call_main(const Items& arguments) {
    enter({0}, arguments);
    while (true) {
      Frame& frame = frames_.back();
      if (frame.next < frame.code->steps.size()) {
        take(frame.code->steps[frame.next++]);
        continue;
      }
      Items outputs = look_up(frame.code->outputs);
      Item result = outputs.size() == 1 ? std::move(outputs[0]) : Item(bounded(std::move(outputs)));
      frames_.pop_back();
      if (frames_.empty()) return result;
      Frame& caller = frames_.back();
      caller.locals[caller.code->steps[caller.next - 1].result] = std::move(result);
    }
  }

 private:
  struct Frame {
    const Code* code;
    std::size_t next = 0;
    std::unordered_map<std::size_t, Item> locals;
  };

  void enter(const Callable& callable, const Items& given) {
    const Code& code = machine_.code_[callable.function];
    const std::size_t count = callable.bound.size() + given.size();
    if (count != code.arguments.size())
      throw ValueError("the model takes {} input(s), but got {}", code.arguments.size(), count);
    if (frames_.size() == kDeepestCalls)
      throw RuntimeError("the model's calls are nested {} deep", kDeepestCalls);
    check_interrupt();
    Frame frame{&code};
    for (std::size_t i = 0; i < count; ++i)
      frame.locals[code.arguments[i]] =
          i < callable.bound.size() ? callable.bound[i] : given[i - callable.bound.size()];
    for (std::size_t i = 0; i < callable.captured.size(); ++i)
      frame.locals[code.captured[i]] = callable.captured[i];
    frames_.push_back(std::move(frame));
  }

  const Item& local(std::size_t index) const {
    const auto found = frames_.back().locals.find(index);
    if (found == frames_.back().locals.end())
      throw ValueError("the model uses a value before it computes it");
    return found->second;
  }

  Item look_up(Place place) const {
    if (place.kind == Place::kLocal) return local(place.index);
    if (place.kind == Place::kConstant) return *machine_.constants_[place.index];
    if (place.kind == Place::kWeight) return weights_[place.index];
    Items captured;
    for (const std::size_t index : machine_.code_[place.index].captured) captured.push_back(local(index));
    return std::make_shared<const Callable>(Callable{place.index, bounded(std::move(captured))});
  }

  Items look_up(const std::vector<Place>& places) const {
    Items items;
    for (const Place place : places) items.push_back(look_up(place));
    return items;
  }

  void take(const Step& step) {
    const Items inputs = look_up(step.inputs);
    const Item callee = step.callee ? look_up(*step.callee) : Item();
    for (const std::size_t index : step.spent) frames_.back().locals.erase(index);
    try {
      if (!step.callee) {
        if (watcher_) watcher_(*step.node, inputs, nullptr);
        const Item& result = frames_.back().locals[step.result] = apply(step, inputs);
        if (watcher_) watcher_(*step.node, inputs, &result);
      } else if (std::optional<Item> result = shortcut(callable_in(callee), inputs)) {
        frames_.back().locals[step.result] = std::move(*result);
      } else {
        if (step.is_last) frames_.pop_back();
        enter(callable_in(callee), inputs);
      }
    } catch (const Error& error) {
      const std::string& op = step.node->op;
      throw Error(error.kind(), text("the model's node '{}' ({}): {}", step.node->name,
                                     op.empty() ? "a call" : op, error.what()));
    }
  }

  std::optional<Item> shortcut(const Callable& callable, const Items& inputs) const {
    const Item& note = machine_.model_->functions[callable.function].shortcut;
    if (note.is_none() || watcher_) return std::nullopt;
    const Settings none;
    const Operands parts(note.items(), none);
    const auto count = static_cast<std::size_t>(parts[1].integer());
    if (!own_rules().contains(parts[0].string()) || count > inputs.size()) return std::nullopt;
    return apply_own(parts[0].string(), parts[2], std::span(inputs).first(count));
  }

  Item apply(const Step& step, const Items& all) const {
    const std::string& op = step.node->op;
    if (op == "UpdateState") return Token();
    if (op == "MakeTuple" || op == "make_tuple" || op == "make_list" || op == "MakeList" ||
        op == "RealMakeTuple")
      return bounded(all);
    const Operands given(all, step.node->attributes);
    if (op == "Depend") return given[0];
    if (op == "Load") return machine_.writes_weights_ ? given.tensor(0).frozen() : given.tensor(0);
    if (op == "Switch" || op == "switch") return given[given[0].flag() ? 1 : 2];
    if (op == "switch_layer")
      return rule_for("TupleGetItem")({Items{given[1], given[0]}, step.node->attributes});
    if (op == "Partial") {
      Callable longer = callable_in(given[0]);
      longer.bound.insert(longer.bound.end(), all.begin() + 1, all.end());
      return bounded({std::make_shared<const Callable>(std::move(longer))})[0];
    }
    std::span<const Item> inputs = all;
    while (!inputs.empty() && inputs.back().as<Token>() != nullptr) inputs = inputs.first(inputs.size() - 1);
    if (step.rule != nullptr) return step.rule(Operands(inputs, step.node->attributes));
    if (op.starts_with(kOwnPrefix))
      return apply_own(op.substr(kOwnPrefix.size()), given[0], std::span(all).subspan(1));
    if (op == "JoinedStr") return words_of(inputs);
    if (op == "raise") throw RuntimeError("{}", words_of(inputs));
    if (!fallback_) throw NotImplementedError("this operator is not supported without Python");
    return fallback_(*step.node, inputs);
  }

  const Machine& machine_;
  std::span<const VariablePtr> weights_;
  const Fallback& fallback_;
  const Watcher& watcher_;
  std::vector<Frame> frames_;
};

Item Machine::run(const Items& arguments, std::span<const VariablePtr> weights, const Fallback& fallback,
                  const Watcher& watcher) const {
  ensure(weights.size() == model_->weights.size(), "a model was given the wrong number of weights");
  return Run(*this, weights, fallback, watcher).call_main(arguments);
}

}  // namespace mindir
}  // namespace ascus::io
