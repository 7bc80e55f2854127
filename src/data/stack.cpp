#include "data/stack.h"

#include <algorithm>

#include "core/error.h"
#include "data/elements.h"
#include "data/transform.h"

namespace ascus::data {
namespace {

void copy_item(const Tensor& item, const Tensor& batch, std::int64_t index) {
  const std::int64_t count = item.size();
  copy_run(item, 0, batch, index * count, count);
}

Tensor empty_batch(Type item, std::int64_t count) {
  item.shape.insert_at(0, count);
  return Tensor::empty(std::move(item));
}

void check_alike(const Type& first, const Type& other, const std::string& column) {
  if (first == other) return;
  throw RuntimeError(
      "batch: the rows of a batch need one shape and dtype, but column '{}' has {} and {}{}", column, first,
      other, first.dtype == other.dtype && first.rank() == other.rank() ? ". padded_batch pads them" : "");
}

Type padded_type(std::span<const Tensor> items, const Ints& shape, const std::string& column) {
  Type type = items.front().type();
  if (!shape.empty() && std::ssize(shape) != type.rank()) {
    throw RuntimeError("pad_info gives column '{}' a shape of {} axes, but it has {}", column, shape.size(),
                       type);
  }
  for (const Tensor& item : items) {
    if (item.dtype() != type.dtype || item.rank() != type.rank()) {
      throw RuntimeError("the rows of a padded batch need one rank and dtype, but column '{}' has {} and {}",
                         column, items.front().type(), item.type());
    }
    for (std::int64_t axis = 0; axis < type.rank(); ++axis) {
      const bool is_given = !shape.empty() && shape[axis] != kLongestInBatch;
      type.shape[axis] = is_given ? shape[axis] : std::max<std::int64_t>(type.shape[axis], item.dim(axis));
    }
  }
  return type;
}

void fill_with_padding(const Tensor& batch, const Tensor& value, const std::string& column) {
  const bool is_text = holds_strings(batch.dtype());
  if (value && holds_strings(value.dtype()) != is_text) {
    throw RuntimeError("pad_info cannot pad column '{}', of {}, with a value of {}", column, batch.dtype(),
                       value.dtype());
  }
  if (value) {
    fill(batch, is_text ? value : cast(value, batch.dtype()));
  } else if (!is_text) {
    std::fill_n(batch.bytes(), batch.size() * itemsize(batch.dtype()), std::byte{0});
  }
}

/// Copies what fits of the part of `item` that starts at `from` and has the axes from `axis` on.
void copy_corner(const Tensor& item, std::int64_t from, const Tensor& batch, std::int64_t to,
                 std::int64_t axis) {
  const std::int64_t count = std::min<std::int64_t>(item.dim(axis), batch.dim(axis + 1));
  if (axis + 1 == item.rank()) {
    copy_run(item, from * item.dim(axis), batch, to * batch.dim(axis + 1), count);
    return;
  }
  for (std::int64_t i = 0; i < count; ++i)
    copy_corner(item, from * item.dim(axis) + i, batch, to * batch.dim(axis + 1) + i, axis + 1);
}

}  // namespace

Tensor stack(std::span<const Tensor> items, const std::string& column) {
  for (const Tensor& item : items) check_alike(items.front().type(), item.type(), column);
  Tensor batch = empty_batch(items.front().type(), std::ssize(items));
  for (std::int64_t i = 0; i < std::ssize(items); ++i) copy_item(items[i], batch, i);
  return batch;
}

Tensor stack_padded(std::span<const Tensor> items, const Padding& padding, const std::string& column) {
  const Type type = padded_type(items, padding.shape, column);
  if (type.rank() == 0) return stack(items, column);
  Tensor batch = empty_batch(type, std::ssize(items));
  fill_with_padding(batch, padding.value, column);
  for (std::int64_t i = 0; i < std::ssize(items); ++i) copy_corner(items[i], 0, batch, i, 0);
  return batch;
}

void Stacker::allocate_like(const Row& row) {
  const std::lock_guard lock(mutex_);
  if (is_allocated_) return;
  Row batch;
  for (const Tensor& item : row) batch.push_back(empty_batch(item.type(), count_));
  for (const Tensor& item : row) item_types_.push_back(item.type());
  batch_ = std::move(batch);
  is_allocated_ = true;
}

void Stacker::put(std::int64_t index, Row& row) {
  if (!is_allocated_) allocate_like(row);
  if (!std::ranges::equal(row, item_types_, {}, &Tensor::type)) return;
  for (std::size_t i = 0; i < row.size(); ++i) copy_item(row[i], batch_[i], index);
  row.clear();
}

Row Stacker::finish(std::span<const Row> rows, const Names& columns) {
  if (std::ranges::all_of(rows, [](const Row& row) { return row.empty(); })) return std::move(batch_);
  // The message is that of `stack`, whichever row came first.
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const auto type_in = [&](const Row& row) { return row.empty() ? item_types_[i] : row[i].type(); };
    for (const Row& row : rows) check_alike(type_in(rows.front()), type_in(row), columns[i]);
  }
  internal_error("a row that does not fit its batch differs in some column");
}

}  // namespace ascus::data
