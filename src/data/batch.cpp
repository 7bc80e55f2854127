#include "data/batch.h"

#include <algorithm>

#include "core/error.h"
#include "data/map.h"
#include "data/random.h"

namespace ascus::data {
namespace {

/// A group's items in one Row, one column after another, as `in_parallel` can carry them.
Row by_column(std::vector<Row> rows) {
  Row items;
  for (std::size_t column = 0; column < rows.front().size(); ++column) {
    for (Row& row : rows) items.push_back(std::move(row[column]));
  }
  return items;
}

std::span<const Tensor> column_of(const Row& items, std::size_t column, std::size_t columns) {
  const std::size_t count = items.size() / columns;
  return {items.data() + column * count, count};
}

std::vector<Padding> for_each_column(const Dataset& dataset, const Paddings& paddings) {
  std::vector<Padding> all(dataset.columns().size());
  for (const auto& [name, padding] : paddings)
    all[dataset.positions_of({name}, "pad_info").front()] = padding;
  return all;
}

Row padded(const Row& items, const std::vector<Padding>& paddings, const Names& columns) {
  Row batch;
  for (std::size_t i = 0; i < columns.size(); ++i)
    batch.push_back(stack_padded(column_of(items, i, columns.size()), paddings[i], columns[i]));
  return batch;
}

/// Makes a batch from what `by_column` gives.
using Collate = std::function<Row(const Row& items, const Pass& pass, std::int64_t number)>;

class Batch : public Operation {
 public:
  Batch(DatasetPtr input, Names columns, Grouping grouping, Collate collate, Parallelism parallelism)
      : Operation(std::move(input), std::move(columns)),
        grouping_(std::move(grouping)),
        collate_(std::move(collate)),
        parallelism_(parallelism) {}

  Length length() const override {
    const Length length = input()->length();
    const std::int64_t batches = count_batches(length.rows);
    return {length.endless ? std::max<std::int64_t>(batches, 1) : batches, length.endless};
  }

  Stream open(const Pass& pass) const override {
    if (!collate_) return open_in_place(pass);
    const auto items = [groups = groups_of(input()->open(pass), pass)]() -> std::optional<Row> {
      std::optional<Group> group = groups();
      if (group && group->error) std::rethrow_exception(group->error);
      if (!group || group->is_dropped) return std::nullopt;
      return by_column(std::move(group->rows));
    };
    const auto collate = [this, pass](Row& row, std::int64_t number) {
      pass.check_running();
      row = collate_(row, pass, number);
    };
    return in_parallel(items, collate, parallelism_.over(*input(), pass));
  }

  int workers() const override { return parallelism_.workers; }

 private:
  Stream open_in_place(const Pass& pass) const {
    std::optional<RowWork> work = work_of(*input(), pass);
    // A callback with one worker must see each row before the next is read, as it does without a batch.
    if (!work || (work->parallelism.calls_back && work->parallelism.workers == 1))
      work = RowWork{input(), [](Row&, std::int64_t) {}, parallelism_.over(*input(), pass)};
    return batches_in_parallel(groups_of(work->input->open(pass), pass), work->work, work->parallelism,
                               columns());
  }

  Groups groups_of(Stream rows, const Pass& pass) const {
    return [this, rows = std::move(rows), epoch = pass.epoch, number = std::int64_t{0},
            drained = false]() mutable -> std::optional<Group> {
      if (drained) return std::nullopt;
      Group group;
      try {
        const std::int64_t size =
            grouping_.choose_size ? grouping_.choose_size(epoch, number++) : grouping_.size;
        group.rows.reserve(std::min<std::int64_t>(size, 1024));
        while (!drained && std::ssize(group.rows) < size) {
          std::optional<Row> row = rows();
          drained = !row;
          if (row) group.rows.push_back(std::move(*row));
        }
      } catch (...) {
        group.error = std::current_exception();
        drained = true;
      }
      if (group.rows.empty() && !group.error) return std::nullopt;
      group.is_dropped = drained && grouping_.drop_remainder;
      return group;
    };
  }

  std::int64_t count_batches(std::int64_t rows) const {
    const bool drops = grouping_.drop_remainder;
    if (!grouping_.choose_size) return rows / grouping_.size + (rows % grouping_.size != 0 && !drops ? 1 : 0);
    std::int64_t batches = 0;
    while (rows > 0) rows -= grouping_.choose_size(0, batches++);
    return rows < 0 && drops ? batches - 1 : batches;
  }

  Grouping grouping_;
  /// Absent: the rows are stacked as they are.
  Collate collate_;
  Parallelism parallelism_;
};

struct PerBatchMap {
  Transform function;
  Names columns;
  Ints inputs;
  Names outputs;
  std::uint64_t seed;

  Row operator()(const Row& items, const Pass& pass, std::int64_t number) const {
    Row arguments{Tensor::scalar(pass.epoch, DType::Int64), Tensor::scalar(number, DType::Int64)};
    for (const std::int64_t position : inputs) {
      for (const Tensor& item : column_of(items, position, columns.size())) arguments.push_back(item);
    }
    row_random() = random_for(seed, pass.number, number);
    Row results = stacked(function.apply(std::move(arguments)));

    Row batch;
    for (std::int64_t i = 0; i < std::ssize(columns); ++i)
      batch.push_back(inputs.contains(i) ? Tensor() : stack(column_of(items, i, columns.size()), columns[i]));
    place_results(std::move(results), inputs, batch);
    return batch;
  }

  Row stacked(const Row& results) const {
    const std::int64_t given = results.front().size();
    if (given != std::ssize(outputs)) {
      throw RuntimeError(
          "batch: per_batch_map gave {} columns, but there are names for {} ({}). Name each in "
          "output_columns",
          given, outputs.size(), quoted(outputs));
    }
    Row batch;
    const Tensor* next = results.data() + 1;
    for (std::int64_t i = 0; i < given; ++i) {
      const std::int64_t count = results.front().data<std::int64_t>()[i];
      batch.push_back(count < 0 ? *next : stack({next, next + count}, outputs[i]));
      next += count < 0 ? 1 : count;
    }
    return batch;
  }
};

class BucketBatch : public Operation {
 public:
  BucketBatch(const DatasetPtr& input, const Names& measured, Buckets buckets, const Paddings& paddings)
      : Operation(input),
        measured_(input->positions_of(measured, "bucket_batch_by_length")),
        buckets_(std::move(buckets)),
        paddings_(for_each_column(*input, paddings)) {}

  Stream open(const Pass& pass) const override {
    return [this, rows = input()->open(pass),
            waiting = std::vector<std::vector<Row>>(buckets_.batch_sizes.size()),
            drained = false]() mutable -> std::optional<Row> {
      while (!drained) {
        std::optional<Row> row = rows();
        drained = !row;
        if (drained) break;
        const std::size_t bucket = bucket_of(*row);
        waiting[bucket].push_back(std::move(*row));
        if (std::ssize(waiting[bucket]) == buckets_.batch_sizes[bucket])
          return emptied(waiting[bucket], bucket);
      }
      for (std::size_t bucket = 0; bucket < waiting.size() && !buckets_.drop_remainder; ++bucket) {
        if (!waiting[bucket].empty()) return emptied(waiting[bucket], bucket);
      }
      return std::nullopt;
    };
  }

 private:
  std::int64_t length_of(const Row& row) const {
    Row arguments;
    for (const std::int64_t position : measured_) arguments.push_back(row[position]);
    return *buckets_.measure.apply(std::move(arguments)).front().data<std::int64_t>();
  }

  std::size_t bucket_of(const Row& row) const {
    return std::ranges::upper_bound(buckets_.boundaries, length_of(row)) - buckets_.boundaries.begin();
  }

  std::int64_t longest_in(std::size_t bucket) const {
    if (bucket < buckets_.boundaries.size()) return buckets_.boundaries[bucket] - 1;
    throw RuntimeError(
        "bucket_batch_by_length: pad_to_bucket_boundary needs every length to be below the last boundary, {}",
        buckets_.boundaries.back());
  }

  Row emptied(std::vector<Row>& rows, std::size_t bucket) const {
    std::vector<Padding> paddings = paddings_;
    for (Padding& padding : paddings) {
      for (std::int64_t& size : padding.shape) {
        if (size == kLongestInBatch && buckets_.pad_to_boundary) size = longest_in(bucket);
      }
    }
    return padded(by_column(std::exchange(rows, {})), paddings, columns());
  }

  Ints measured_;
  Buckets buckets_;
  std::vector<Padding> paddings_;
};

}  // namespace

DatasetPtr batch(DatasetPtr input, Grouping grouping, Parallelism parallelism) {
  Names columns = input->columns();
  return std::make_shared<Batch>(std::move(input), std::move(columns), std::move(grouping), nullptr,
                                 parallelism);
}

DatasetPtr padded_batch(DatasetPtr input, Grouping grouping, const Paddings& paddings,
                        Parallelism parallelism) {
  Names columns = input->columns();
  Collate collate = [all = for_each_column(*input, paddings), columns](
                        const Row& items, const Pass&, std::int64_t) { return padded(items, all, columns); };
  return std::make_shared<Batch>(std::move(input), std::move(columns), std::move(grouping),
                                 std::move(collate), parallelism);
}

DatasetPtr mapped_batch(DatasetPtr input, Grouping grouping, Transform function, Names inputs, Names outputs,
                        Parallelism parallelism, std::uint64_t seed) {
  Names columns = input->columns();
  if (inputs.empty()) inputs = columns;
  if (outputs.empty()) outputs = inputs;
  PerBatchMap collate{std::move(function), columns, input->positions_of(inputs, "batch"), std::move(outputs),
                      seed};
  place_results(collate.outputs, collate.inputs, columns);
  parallelism.calls_back = true;
  return std::make_shared<Batch>(std::move(input), std::move(columns), std::move(grouping),
                                 std::move(collate), parallelism);
}

Transform first_axis() {
  return on_one_column("bucket_batch_by_length", [](const Tensor& column) {
    return Tensor::scalar(column.rank() == 0 ? std::int64_t{0} : std::int64_t{column.dim(0)}, DType::Int64);
  });
}

DatasetPtr bucket_batch(const DatasetPtr& input, const Names& measured, Buckets buckets,
                        const Paddings& paddings) {
  return std::make_shared<BucketBatch>(input, measured, std::move(buckets), paddings);
}

}  // namespace ascus::data
