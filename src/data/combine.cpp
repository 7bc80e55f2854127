#include "data/combine.h"

#include <algorithm>
#include <numeric>

#include "core/error.h"
#include "data/map.h"
#include "data/operations.h"
#include "data/random.h"

namespace ascus::data {
namespace {

constexpr std::int64_t kPartShuffleBuffer = 10'000;

Names side_by_side(const std::vector<DatasetPtr>& inputs) {
  Names columns;
  for (const DatasetPtr& input : inputs)
    columns.insert(columns.end(), input->columns().begin(), input->columns().end());
  return columns;
}

std::vector<Stream> open_all(const std::vector<DatasetPtr>& inputs, const Pass& pass) {
  std::vector<Stream> streams;
  streams.reserve(inputs.size());
  for (const DatasetPtr& input : inputs) streams.push_back(input->open(pass));
  return streams;
}

bool all_can_be_read_ahead(const std::vector<DatasetPtr>& inputs) {
  return std::ranges::all_of(inputs, &Dataset::can_be_read_ahead);
}

class Zip : public Dataset {
 public:
  explicit Zip(std::vector<DatasetPtr> inputs) : Dataset(side_by_side(inputs)), inputs_(std::move(inputs)) {}

  Length length() const override {
    std::vector<Length> lengths;
    lengths.reserve(inputs_.size());
    for (const DatasetPtr& input : inputs_) lengths.push_back(input->length());
    return std::ranges::min(lengths, {},
                            [](const Length& length) { return std::pair(length.endless, length.rows); });
  }

  Stream open(const Pass& pass) const override {
    return [streams = open_all(inputs_, pass)]() -> std::optional<Row> {
      Row joined;
      for (const Stream& stream : streams) {
        std::optional<Row> row = stream();
        if (!row) return std::nullopt;
        for (Tensor& column : *row) joined.push_back(std::move(column));
      }
      return joined;
    };
  }

  bool can_be_read_ahead() const override { return all_can_be_read_ahead(inputs_); }

 private:
  std::vector<DatasetPtr> inputs_;
};

class Concat : public Dataset {
 public:
  Concat(std::vector<DatasetPtr> inputs, std::optional<std::uint64_t> seed)
      : Dataset(inputs.front()->columns()), inputs_(std::move(inputs)), seed_(seed) {
    for (const DatasetPtr& input : inputs_) {
      if (input->columns() == columns()) continue;
      throw RuntimeError("concat: the datasets need the same columns in the same order, but have {} and {}",
                         quoted(columns()), quoted(input->columns()));
    }
  }

  Length length() const override {
    Length total;
    for (const DatasetPtr& input : inputs_) {
      const Length length = input->length();
      total.endless |= length.endless;
      if (__builtin_add_overflow(total.rows, length.rows, &total.rows)) {
        throw RuntimeError("concat: the number of rows does not fit in 64 bits");
      }
    }
    return total;
  }

  Stream open(const Pass& pass) const override {
    return [this, rows = seed_ ? interleaved(pass) : in_turn(pass), first = std::vector<Type>()]() mutable {
      std::optional<Row> row = rows();
      if (row) check_alike(*row, first);
      return row;
    };
  }

  bool can_be_read_ahead() const override { return all_can_be_read_ahead(inputs_); }

 private:
  void check_alike(const Row& row, std::vector<Type>& first) const {
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (i == first.size()) first.push_back(row[i].type());
      if (row[i].dtype() == first[i].dtype && row[i].rank() == first[i].rank()) continue;
      throw RuntimeError("concat: a column needs one dtype and rank, but '{}' has {} and {}", columns()[i],
                         first[i], row[i].type());
    }
  }

  Stream in_turn(const Pass& pass) const {
    return [this, pass, rows = inputs_.front()->open(pass), opened = std::size_t{1}]() mutable {
      std::optional<Row> row = rows();
      while (!row && opened < inputs_.size()) {
        rows = nullptr;  // Two inputs may share a source that has one position.
        rows = inputs_[opened++]->open(pass);
        row = rows();
      }
      return row;
    };
  }

  /// An input's chance is its share of the rows that are left, which makes all interleavings equally likely.
  Stream interleaved(const Pass& pass) const {
    std::vector<std::int64_t> weights;
    std::vector<std::int64_t> steps;
    for (const DatasetPtr& input : inputs_) {
      const Length length = input->length();
      weights.push_back(std::max<std::int64_t>(length.rows, 1));
      steps.push_back(length.endless ? 0 : 1);
    }
    return [streams = open_all(inputs_, pass), weights, steps,
            random = Random(mixed(*seed_, pass.number))]() mutable -> std::optional<Row> {
      while (const std::int64_t total = std::reduce(weights.begin(), weights.end())) {
        std::size_t chosen = 0;
        for (std::int64_t draw = random.integer(0, total - 1); draw >= weights[chosen];)
          draw -= weights[chosen++];
        std::optional<Row> row = streams[chosen]();
        // Only its end retires an input, as it may have more rows than were counted.
        weights[chosen] = row ? std::max<std::int64_t>(weights[chosen] - steps[chosen], 1) : 0;
        if (row) return row;
      }
      return std::nullopt;
    };
  }

  std::vector<DatasetPtr> inputs_;
  std::optional<std::uint64_t> seed_;
};

class Strided : public Operation {
 public:
  Strided(DatasetPtr input, std::int64_t first, std::int64_t step)
      : Operation(std::move(input)), first_(first), step_(step) {}

  Length length() const override {
    const Length length = input()->length();
    return {ceil_div(std::max<std::int64_t>(length.rows - first_, 0), step_), length.endless};
  }

  Stream open(const Pass& pass) const override {
    return [this, rows = input()->open(pass), gap = first_]() mutable {
      std::optional<Row> row = rows();
      for (; row && gap > 0; --gap) row = rows();
      gap = step_ - 1;
      return row;
    };
  }

 private:
  std::int64_t first_;
  std::int64_t step_;
};

void shuffle_in_place(Indices& indices, Random random) {
  for (std::int64_t i = std::ssize(indices) - 1; i > 0; --i)
    std::swap(indices[i], indices[random.integer(0, i)]);
}

Indices positions_in(const Part& part) {
  Indices all(part.total);
  std::iota(all.begin(), all.end(), 0);
  if (part.is_random) shuffle_in_place(all, Random(part.seed));
  return {all.begin() + part.first, all.begin() + part.first + part.count};
}

[[noreturn]] void lost_rows(const Part& part) {
  throw RuntimeError("split: the dataset had {} rows when it was split, but now has fewer", part.total);
}

/// The rows of a part, in the order of the input's first pass.
class Members : public Operation {
 public:
  Members(DatasetPtr input, const Part& part)
      : Operation(std::move(input)), part_(part), positions_(positions_in(part)) {
    std::ranges::sort(positions_);
  }

  Length length() const override { return {part_.count}; }

  Stream open(const Pass& pass) const override {
    return [this, rows = input()->open({pass.epoch, 0, pass.stop, pass.is_serial}), read = std::int64_t{0},
            given = std::int64_t{0}]() mutable -> std::optional<Row> {
      while (given < part_.count) {
        std::optional<Row> row = rows();
        if (!row) lost_rows(part_);
        if (read++ != positions_[given]) continue;
        ++given;
        return row;
      }
      return std::nullopt;
    };
  }

 private:
  Part part_;
  Indices positions_;
};

}  // namespace

DatasetPtr zip(std::vector<DatasetPtr> inputs) { return std::make_shared<Zip>(std::move(inputs)); }

DatasetPtr concat(std::vector<DatasetPtr> inputs, std::optional<std::uint64_t> seed) {
  return std::make_shared<Concat>(std::move(inputs), seed);
}

DatasetPtr strided(const DatasetPtr& input, std::int64_t first, std::int64_t step) {
  return beneath_maps(input,
                      [&](const DatasetPtr& rows) { return std::make_shared<Strided>(rows, first, step); });
}

DatasetPtr part_of(const DatasetPtr& input, const Part& part) {
  return beneath_maps(input, [&](const DatasetPtr& rows) {
    DatasetPtr members = std::make_shared<Members>(rows, part);
    if (!part.is_random && !part.order_seed) return members;
    return shuffle(members, kPartShuffleBuffer, part.order_seed.value_or(part.seed),
                   part.order_seed.has_value());
  });
}

Sampler part_of(Sampler sampler, const Part& part) {
  const auto order = [whole = std::move(sampler), part](std::int64_t rows, std::uint64_t pass) {
    const Indices all = whole.order(rows, 0);
    if (std::ssize(all) < part.total) lost_rows(part);
    Indices indices = positions_in(part);
    for (std::int64_t& index : indices) index = all[index];
    if (part.order_seed) shuffle_in_place(indices, Random(mixed(*part.order_seed, pass)));
    return indices;
  };
  return {order, [count = part.count](std::int64_t) { return count; }};
}

}  // namespace ascus::data
