#include "data/batch.h"

#include <algorithm>

#include "core/error.h"

namespace ascus::data {
namespace {

Tensor stack(const std::vector<Row>& rows, std::size_t column, const std::string& name) {
  const Tensor& first = rows.front()[column];
  Type type = first.type();
  type.shape.insert_at(0, std::ssize(rows));
  Tensor result = Tensor::empty(std::move(type));
  const std::int64_t count = first.size();
  const std::int64_t bytes = count * itemsize(first.dtype());
  for (std::int64_t i = 0; i < std::ssize(rows); ++i) {
    const Tensor& item = rows[i][column];
    if (item.type() != first.type()) {
      throw RuntimeError("batch: the rows of a batch need one shape and dtype, but column '{}' has {} and {}",
                         name, first.type(), item.type());
    }
    if (holds_strings(item.dtype())) {
      std::copy_n(item.data<std::string>(), count, result.data<std::string>() + i * count);
    } else {
      std::copy_n(item.bytes(), bytes, result.bytes() + i * bytes);
    }
  }
  return result;
}

class Batch : public Operation {
 public:
  Batch(DatasetPtr input, BatchSize size, bool drop_remainder)
      : Operation(std::move(input)), size_(std::move(size)), drop_remainder_(drop_remainder) {}

  Length length() const override {
    const Length length = input()->length();
    const std::int64_t batches = count_batches(length.rows);
    return {length.endless ? std::max<std::int64_t>(batches, 1) : batches, length.endless};
  }

  Stream open(const Pass& pass) const override {
    return [this, rows = input()->open(pass), epoch = pass.epoch, batch = std::int64_t{0},
            drained = false]() mutable -> std::optional<Row> {
      std::vector<Row> members;
      const std::int64_t size = drained ? 0 : size_(epoch, batch++);
      while (!drained && std::ssize(members) < size) {
        std::optional<Row> row = rows();
        drained = !row;
        if (row) members.push_back(std::move(*row));
      }
      if (members.empty() || (drained && drop_remainder_)) return std::nullopt;
      Row stacked;
      for (std::size_t i = 0; i < columns().size(); ++i) stacked.push_back(stack(members, i, columns()[i]));
      return stacked;
    };
  }

 protected:
  virtual std::int64_t count_batches(std::int64_t rows) const {
    std::int64_t batches = 0;
    while (rows > 0) rows -= size_(0, batches++);
    return rows < 0 && drop_remainder_ ? batches - 1 : batches;
  }

  BatchSize size_;
  bool drop_remainder_;
};

/// Counts its batches by division.
class EvenBatch : public Batch {
 public:
  using Batch::Batch;

 protected:
  std::int64_t count_batches(std::int64_t rows) const override {
    return drop_remainder_ ? rows / size_(0, 0) : ceil_div(rows, size_(0, 0));
  }
};

}  // namespace

DatasetPtr batch(DatasetPtr input, std::int64_t size, bool drop_remainder) {
  return std::make_shared<EvenBatch>(
      std::move(input), [size](std::int64_t, std::int64_t) { return size; }, drop_remainder);
}

DatasetPtr batch(DatasetPtr input, BatchSize size, bool drop_remainder) {
  return std::make_shared<Batch>(std::move(input), std::move(size), drop_remainder);
}

}  // namespace ascus::data
