#include "graph/custom_passes.h"

#include <ascus/pass_plugin.h>

#include <algorithm>
#include <deque>
#include <mutex>

#include "core/element.h"
#include "core/fork.h"
#include "graph/named_ops.h"
#include "graph/rewriter.h"
#include "graph/shared_library.h"

namespace ascus {
namespace {

struct Pass {
  std::string name;
  AscusPass run;
  bool is_for_device;
};

std::mutex& passes_mutex = fork_safe_mutex(LockRank::Outer);
std::vector<Pass> registered_passes;

/// Writes what fits, and returns how many there are.
template <class Range, class Out>
std::int32_t write_up_to(const Range& items, Out* out, std::int32_t capacity) {
  const auto count = static_cast<std::int32_t>(items.size());
  for (std::int32_t i = 0; i < std::min(count, capacity); ++i) out[i] = static_cast<Out>(items[i]);
  return count;
}

template <class T>
std::vector<double> numbers_of(const T& value) {
  if constexpr (std::is_same_v<T, Ints> || std::is_same_v<T, Shape>) {
    return {value.begin(), value.end()};
  } else if constexpr (std::is_convertible_v<T, double>) {
    return {static_cast<double>(value)};
  } else {
    return {};
  }
}

/// One application, as a plugin sees it. Handle 0 is its result, which is not recorded unless the plugin uses
/// it.
class Offer final : public AscusGraph {
 public:
  Offer(const Match& match, Type type)
      : AscusGraph{entry<&Offer::op_of>,         entry<&Offer::operand_of>, entry<&Offer::attribute_of>,
                   entry<&Offer::dtype_of>,      entry<&Offer::shape_of>,   entry<&Offer::scalar_of>,
                   entry<&Offer::constant_like>, entry<&Offer::apply_op>},
        match_(match),
        values_{Tensor::placeholder(std::move(type))} {}

  /// The pass's replacement, or an absent tensor.
  Tensor make_to(const Pass& pass) {
    const AscusValue answer = pass.run(this, 0);
    if (answer != ASCUS_NONE && !has(answer)) fail(text("it returned {}, which is no value", answer));
    if (has(answer) && values_[answer].type() != values_[0].type()) {
      fail(text("it returned {} in place of {}", values_[answer].type(), values_[0].type()));
    }
    if (!failure_.empty()) {
      throw RuntimeError("the custom pass {} failed at {}: {}", pass.name, match_.primitive.name(), failure_);
    }
    return answer > 0 ? values_[answer] : Tensor();
  }

 private:
  /// A member as a C function, through whose caller no exception may pass.
  template <auto Member, class Result, class... Args>
  static Result entry(AscusGraph* graph, Args... args) {
    auto& offer = *static_cast<Offer*>(graph);
    try {
      return (offer.*Member)(args...);
    } catch (const std::exception& error) {
      offer.fail(error.what());
    }
    if constexpr (std::is_pointer_v<Result>) {
      return "";
    } else {
      return ASCUS_NONE;
    }
  }

  void fail(std::string reason) {
    if (failure_.empty()) failure_ = std::move(reason);
  }

  bool has(AscusValue value) const { return value >= 0 && value < std::ssize(values_); }
  const char* kept(std::string_view name) { return names_.emplace_back(name).c_str(); }

  AscusValue handle_of(const Tensor& tensor) {
    const auto key = [](const Tensor& x) {
      return std::pair(x.is_concrete() ? x.id() : x.symbol().owner, x.symbol().index);
    };
    const auto position = std::ranges::find(values_, key(tensor), key) - values_.begin();
    if (position == std::ssize(values_)) values_.push_back(tensor);
    return static_cast<AscusValue>(position);
  }

  Match::Found<Primitive> producer(AscusValue value) const {
    if (value == 0)
      return {match_.primitive.shared_from_this(), {match_.inputs.begin(), match_.inputs.end()}};
    return has(value) ? match_.producer<Primitive>(values_[value]) : Match::Found<Primitive>();
  }

  const char* op_of(AscusValue value) {
    const auto found = producer(value);
    return found ? kept(found->name()) : "";
  }

  AscusValue operand_of(AscusValue value, std::int32_t index) {
    const Tensors operands = producer(value).inputs;
    return index >= 0 && index < std::ssize(operands) ? handle_of(operands[index]) : ASCUS_NONE;
  }

  std::int32_t attribute_of(AscusValue value, const char* name, double* numbers, std::int32_t capacity) {
    const auto found = producer(value);
    for (const Attribute& setting : found ? found->attributes() : Attributes()) {
      if (setting.name != name) continue;
      return write_up_to(std::visit([](const auto& x) { return numbers_of(x); }, setting.value), numbers,
                         capacity);
    }
    return 0;
  }

  const char* dtype_of(AscusValue value) { return has(value) ? kept(to_string(values_[value].dtype())) : ""; }

  std::int32_t shape_of(AscusValue value, std::int64_t* sizes, std::int32_t capacity) {
    return has(value) ? write_up_to(values_[value].shape(), sizes, capacity) : 0;
  }

  std::int32_t scalar_of(AscusValue value, double* number) {
    if (!has(value)) return 0;
    const Tensor& x = values_[value];
    if (!x.is_concrete() || x.size() != 1 || x.dtype() > DType::Float64) return 0;
    *number = visit_numeric(x.dtype(), [&]<class T>() { return convert_element<double>(*x.data<T>()); });
    return 1;
  }

  AscusValue constant_like(double number, AscusValue like) {
    return has(like) ? handle_of(Tensor::scalar(number, values_[like].dtype())) : ASCUS_NONE;
  }

  AscusValue apply_op(const char* name, const AscusValue* operands, std::int32_t operand_count,
                      const std::int64_t* settings, std::int32_t setting_count) {
    Tensors tensors;
    for (const AscusValue value : std::span(operands, std::max(operand_count, 0))) {
      if (!has(value)) return ASCUS_NONE;
      tensors.push_back(value == 0 ? ascus::bind(match_.primitive, match_.inputs)[0] : values_[value]);
    }
    return handle_of(apply_named(name, tensors, Ints(settings, settings + std::max(setting_count, 0))));
  }

  const Match& match_;
  std::vector<Tensor> values_;
  std::deque<std::string> names_;
  std::string failure_;
};

/// The pass that `offer` serves, as a Rule holds no state. Null while the pass runs: shown its own
/// replacements, a plugin could rewrite for ever.
thread_local const Pass* waiting = nullptr;

class Waiting {
 public:
  explicit Waiting(const Pass* pass) : before_(std::exchange(waiting, pass)) {}
  Waiting(const Waiting&) = delete;
  Waiting& operator=(const Waiting&) = delete;
  ~Waiting() { waiting = before_; }

 private:
  const Pass* before_;
};

Tensor offer(const Match& match) {
  const Pass* const pass = waiting;
  if (pass == nullptr) return {};
  const Waiting busy(nullptr);
  Types types = match.primitive.infer(match.inputs);
  return types.size() == 1 ? Offer(match, std::move(types[0])).make_to(*pass) : Tensor();
}

}  // namespace

void register_custom_pass(const std::string& name, const std::string& path, bool on_host, bool on_device) {
  auto* const find = SharedLibrary(path).find<decltype(ascus_find_pass)>("ascus_find_pass");
  if (find == nullptr) throw RuntimeError("{} does not define ascus_find_pass", path);
  const AscusPass run = find(name.c_str(), ASCUS_PASS_VERSION);
  if (run == nullptr) {
    throw RuntimeError("{} has no pass '{}' for version {} of the interface", path, name, ASCUS_PASS_VERSION);
  }
  const std::scoped_lock lock(passes_mutex);
  for (const bool is_for_device : {false, true}) {
    if (!(is_for_device ? on_device : on_host)) continue;
    std::erase_if(registered_passes,
                  [&](const Pass& pass) { return pass.name == name && pass.is_for_device == is_for_device; });
    registered_passes.push_back({name, run, is_for_device});
  }
}

std::optional<Graph> run_custom_passes(const Graph& graph,
                                       FunctionRef<void(std::string_view, const Graph&)> report) {
  std::unique_lock lock(passes_mutex);
  const std::vector<Pass> passes = registered_passes;
  lock.unlock();
  std::optional<Graph> result;
  for (const Pass& pass : passes) {
    if (pass.is_for_device != (active_device() != nullptr)) continue;
    const Waiting scope(&pass);
    const Rule rule{pass.name, offer};
    result = rewrite(result ? *result : graph, {{&rule, 1}});
    report(pass.name, *result);
  }
  return result;
}

}  // namespace ascus
