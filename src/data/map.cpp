#include "data/map.h"

#include <algorithm>

#include "core/error.h"
#include "data/elements.h"
#include "data/origin.h"
#include "data/random.h"

namespace ascus::data {
namespace {

/// What one call of `map` does to a row.
struct Step {
  std::vector<Transform> transforms;
  Ints inputs;
  Names outputs;
  std::uint64_t seed;
  std::optional<Tolerance> tolerance;

  /// Whether its only input is the only result of `last`, which replaced one column.
  bool continues(const Step& last) const {
    return last.inputs.size() == 1 && last.outputs.size() == 1 && inputs.size() == 1 &&
           inputs[0] == last.inputs[0];
  }

  bool calls_back() const { return std::ranges::any_of(transforms, &Transform::is_callback); }

  /// Empties the row if it tolerates an error.
  void apply(Row& row) const {
    try {
      transform(row);
    } catch (const Stopped&) {
      throw;
    } catch (const Fatal&) {
      throw;
    } catch (...) {
      if (!tolerance) throw;
      tolerance->report(std::current_exception());
      row.clear();
    }
  }

  void transform(Row& row) const {
    Row values;
    for (const std::int64_t position : inputs) values.push_back(std::move(row[position]));
    naming_file(file_of(values), [&] {
      for (const Transform& next : transforms) values = next.apply(std::move(values));
    });
    if (values.size() != outputs.size()) {
      throw Fatal(text(
          "map: the operations gave {} columns, but there are names for {} ({}). Name each in output_columns",
          values.size(), outputs.size(), quoted(outputs)));
    }
    place_results(std::move(values), inputs, row);
  }
};

Row copy_of(const Row& row) {
  Row copy;
  for (const Tensor& column : row) copy.push_back(duplicate(column));
  return copy;
}

/// Gives the last good row again for each empty one, or the first good one for those before it.
Stream with_empty_rows_replaced(Stream rows) {
  return [rows = std::move(rows), last_good = Row(), owed = std::int64_t{0}]() mutable -> std::optional<Row> {
    while (owed == 0 || last_good.empty()) {
      std::optional<Row> row = rows();
      if (!row && owed > 0)
        throw RuntimeError("map: it failed on all {} rows, so there is none to replace them with", owed);
      if (!row) return row;
      if (!row->empty()) last_good = std::move(*row);
      ++owed;
    }
    --owed;
    return copy_of(last_good);
  };
}

class Map : public Operation {
 public:
  Map(DatasetPtr input, Names columns, std::vector<Step> steps, int workers)
      : Operation(std::move(input), std::move(columns)), steps_(std::move(steps)), workers_(workers) {}

  const std::vector<Step>& steps() const { return steps_; }
  int workers() const override { return workers_; }
  bool calls_back() const { return std::ranges::any_of(steps_, &Step::calls_back); }
  /// Only the last step can have one: later steps must number their rows alike whether or not they share
  /// workers.
  const std::optional<Tolerance>& tolerance() const { return steps_.back().tolerance; }

  Stream open(const Pass& pass) const override {
    const RowWork own = work(pass);
    Stream rows = in_parallel(input()->open(pass), own.work, own.parallelism);
    if (!tolerance()) return rows;
    return tolerance()->replaces ? with_empty_rows_replaced(std::move(rows))
                                 : without_empty_rows(std::move(rows));
  }

  RowWork work(const Pass& pass) const {
    const auto apply_steps = [this, pass](Row& row, std::int64_t ordinal) {
      pass.check_running();
      Random& random = row_random();
      for (const Step& step : steps_) {
        random = random_for(step.seed, pass.number, ordinal);
        step.apply(row);
      }
    };
    return {input(), apply_steps, Parallelism{workers_, calls_back()}.over(*input(), pass)};
  }

  /// Our own transforms are safe on more threads than were asked for; a callback need not be.
  bool can_share_workers_with(const Step& next, int next_workers) const {
    // Two callbacks may wait for different things, such as their own worker processes.
    if (tolerance() || (workers_ > 1 && calls_back() && next.calls_back())) return false;
    return workers_ == next_workers || (workers_ < next_workers ? !calls_back() : !next.calls_back());
  }

 private:
  std::vector<Step> steps_;
  int workers_;
};

class Filter : public Operation {
 public:
  Filter(DatasetPtr input, Transform predicate, Ints inputs, int workers, std::uint64_t seed)
      : Operation(std::move(input)),
        predicate_(std::move(predicate)),
        inputs_(std::move(inputs)),
        workers_(workers),
        seed_(seed) {}

  int workers() const override { return workers_; }

  Stream open(const Pass& pass) const override {
    const auto judge = [this, pass](Row& row, std::int64_t ordinal) {
      pass.check_running();
      Row arguments;
      for (const std::int64_t position : inputs_) arguments.push_back(row[position]);
      row_random() = random_for(seed_, pass.number, ordinal);
      if (!*predicate_.apply(std::move(arguments)).front().data<bool>()) row.clear();
    };
    const Parallelism parallelism = Parallelism{workers_, predicate_.is_callback}.over(*input(), pass);
    return without_empty_rows(in_parallel(input()->open(pass), judge, parallelism));
  }

 private:
  Transform predicate_;
  Ints inputs_;
  int workers_;
  std::uint64_t seed_;
};

}  // namespace

DatasetPtr map(DatasetPtr input, std::vector<Transform> transforms, Names inputs, Names outputs, int workers,
               std::uint64_t seed) {
  if (inputs.empty()) inputs = {input->columns().front()};
  if (outputs.empty()) outputs = inputs;
  Step step{fused(std::move(transforms)), input->positions_of(inputs, "map"), std::move(outputs), seed,
            std::nullopt};
  Names columns = input->columns();
  place_results(step.outputs, step.inputs, columns);

  std::vector<Step> steps;
  if (const auto earlier = std::dynamic_pointer_cast<const Map>(input);
      earlier && earlier->can_share_workers_with(step, workers)) {
    steps = earlier->steps();
    input = earlier->input();
    workers = std::max(workers, earlier->workers());
    if (step.continues(steps.back())) fuse_across(steps.back().transforms, step.transforms);
  }
  steps.push_back(std::move(step));
  return std::make_shared<Map>(std::move(input), std::move(columns), std::move(steps), workers);
}

DatasetPtr tolerating(const DatasetPtr& mapped, Tolerance tolerance) {
  const auto& strict = dynamic_cast<const Map&>(*mapped);
  std::vector<Step> steps = strict.steps();
  steps.back().tolerance = std::move(tolerance);
  return std::make_shared<Map>(strict.input(), strict.columns(), std::move(steps), strict.workers());
}

DatasetPtr filter(DatasetPtr input, Transform predicate, const Names& inputs, int workers,
                  std::uint64_t seed) {
  Ints positions = input->positions_of(inputs.empty() ? input->columns() : inputs, "filter");
  return std::make_shared<Filter>(std::move(input), std::move(predicate), std::move(positions), workers,
                                  seed);
}

std::optional<RowWork> work_of(const Dataset& dataset, const Pass& pass) {
  const auto* mapped = dynamic_cast<const Map*>(&dataset);
  if (!mapped || mapped->tolerance()) return std::nullopt;
  return mapped->work(pass);
}

DatasetPtr beneath_maps(const DatasetPtr& input, const std::function<DatasetPtr(const DatasetPtr&)>& choose) {
  const auto* mapped = dynamic_cast<const Map*>(input.get());
  if (!mapped) return choose(input);
  return std::make_shared<Map>(beneath_maps(mapped->input(), choose), mapped->columns(), mapped->steps(),
                               mapped->workers());
}

}  // namespace ascus::data
