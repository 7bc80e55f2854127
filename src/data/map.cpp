#include "data/map.h"

#include <algorithm>

#include "core/error.h"
#include "data/origin.h"
#include "data/parallel.h"
#include "data/random.h"

namespace ascus::data {
namespace {

/// What one call of `map` does to a row.
struct Step {
  std::vector<Transform> transforms;
  Ints inputs;
  Names outputs;
  std::uint64_t seed;

  /// Puts `results` into `row`, which is tensors or their names.
  template <class Columns>
  void place(Columns results, Columns& row) const {
    if (results.size() == inputs.size()) {
      for (std::size_t i = 0; i < inputs.size(); ++i) row[inputs[i]] = std::move(results[i]);
      return;
    }
    for (std::int64_t i = 0; i < std::ssize(row); ++i) {
      if (!inputs.contains(i)) results.push_back(std::move(row[i]));
    }
    row = std::move(results);
  }

  /// Whether its only input is the only result of `last`, which replaced one column.
  bool continues(const Step& last) const {
    return last.inputs.size() == 1 && last.outputs.size() == 1 && inputs.size() == 1 &&
           inputs[0] == last.inputs[0];
  }

  void apply(Row& row) const {
    Row values;
    for (const std::int64_t position : inputs) values.push_back(std::move(row[position]));
    naming_file(file_of(values), [&] {
      for (const Transform& transform : transforms) values = transform.apply(std::move(values));
    });
    if (values.size() != outputs.size()) {
      throw RuntimeError(
          "map: the operations gave {} columns, but there are names for {} ({}). Name each in "
          "output_columns",
          values.size(), outputs.size(), quoted(outputs));
    }
    place(std::move(values), row);
  }
};

struct Map : Operation {
  Map(DatasetPtr input, Names columns, std::vector<Step> steps, int workers)
      : Operation(std::move(input), std::move(columns)), steps(std::move(steps)), workers(workers) {}

  Stream open(const Pass& pass) const override {
    const auto apply_steps = [this, pass](Row& row, std::int64_t ordinal) {
      pass.check_running();
      for (const Step& step : steps) {
        row_random() = Random(mixed(mixed(step.seed, pass.number), ordinal));
        step.apply(row);
      }
    };
    if (workers > 1) return in_parallel(input()->open(pass), apply_steps, workers, longest_chunk());
    return [apply_steps, rows = input()->open(pass), ordinal = std::int64_t{0}]() mutable {
      std::optional<Row> row = rows();
      if (row) apply_steps(*row, ordinal++);
      return row;
    };
  }

  bool calls_back() const {
    return std::ranges::any_of(steps, [](const Step& step) {
      return std::ranges::any_of(step.transforms, &Transform::is_callback);
    });
  }

  /// A callback is too slow to gain from chunks, and they would leave workers idle on a small dataset.
  std::int64_t longest_chunk() const { return calls_back() ? 1 : 128; }

  /// Our own transforms are safe on more threads than were asked for; a callback need not be.
  bool can_run_on(int count) const { return count == workers || (count > workers && !calls_back()); }

  std::vector<Step> steps;
  int workers;
};

}  // namespace

DatasetPtr map(DatasetPtr input, std::vector<Transform> transforms, Names inputs, Names outputs, int workers,
               std::uint64_t seed) {
  if (inputs.empty()) inputs = {input->columns().front()};
  if (outputs.empty()) outputs = inputs;
  Step step{fused(std::move(transforms)), input->positions_of(inputs, "map"), std::move(outputs), seed};
  Names columns = input->columns();
  step.place(step.outputs, columns);

  std::vector<Step> steps;
  if (const auto earlier = std::dynamic_pointer_cast<const Map>(input);
      earlier && earlier->can_run_on(workers)) {
    steps = earlier->steps;
    input = earlier->input();
    if (step.continues(steps.back())) fuse_across(steps.back().transforms, step.transforms);
  }
  steps.push_back(std::move(step));
  return std::make_shared<Map>(std::move(input), std::move(columns), std::move(steps), workers);
}

}  // namespace ascus::data
