#include "data/operations.h"

#include <algorithm>
#include <random>

#include "core/error.h"

namespace ascus::data {
namespace {

class Shuffle : public Operation {
 public:
  Shuffle(DatasetPtr input, std::int64_t buffer_size, std::uint64_t seed, bool reshuffles)
      : Operation(std::move(input)), buffer_size_(buffer_size), seed_(seed), reshuffles_(reshuffles) {}

  Stream open(const Pass& pass) const override {
    // This generator and these draws give MindSpore's order for a seed.
    return
        [this, rows = input()->open(pass), random = std::mt19937_64(seed_ + (reshuffles_ ? pass.number : 0)),
         buffer = std::vector<Row>(), drained = false]() mutable -> std::optional<Row> {
          while (!drained && std::ssize(buffer) < buffer_size_) {
            std::optional<Row> row = rows();
            drained = !row;
            if (row) buffer.push_back(std::move(*row));
          }
          if (buffer.empty()) return std::nullopt;
          std::swap(buffer[random() % buffer.size()], buffer.back());
          Row drawn = std::move(buffer.back());
          buffer.pop_back();
          return drawn;
        };
  }

 private:
  std::int64_t buffer_size_;
  std::uint64_t seed_;
  bool reshuffles_;
};

class Repeat : public Operation {
 public:
  Repeat(DatasetPtr input, std::optional<std::int64_t> count) : Operation(std::move(input)), count_(count) {}

  Length length() const override {
    Length length = input()->length();
    if (length.endless || !count_) return {length.rows, length.rows > 0};
    if (__builtin_mul_overflow(length.rows, *count_, &length.rows)) {
      throw RuntimeError("repeat: the number of rows does not fit in 64 bits");
    }
    return length;
  }

  Stream open(const Pass& pass) const override {
    return [this, pass, rows = open_repeat(pass, 0), opened = std::int64_t{1}]() mutable {
      std::optional<Row> row = rows();
      while (!row && opened != count_) {
        rows = nullptr;  // A source may keep its position outside the stream, so passes never overlap.
        rows = open_repeat(pass, opened++);
        row = rows();
        if (!count_) break;  // Endless repeats of nothing would never return.
      }
      return row;
    };
  }

 private:
  Stream open_repeat(Pass pass, std::int64_t repeat) const {
    constexpr std::int64_t kEndlessStride = 1'000'003;
    pass.number = pass.number * count_.value_or(kEndlessStride) + repeat;
    return input()->open(pass);
  }

  std::optional<std::int64_t> count_;
};

class Take : public Operation {
 public:
  Take(DatasetPtr input, std::int64_t count) : Operation(std::move(input)), count_(count) {}

  Length length() const override {
    const Length length = input()->length();
    return {length.endless ? count_ : std::min(length.rows, count_)};
  }

  Stream open(const Pass& pass) const override {
    return
        [rows = input()->open(pass), left = count_]() mutable { return left-- > 0 ? rows() : std::nullopt; };
  }

 private:
  std::int64_t count_;
};

class Skip : public Operation {
 public:
  Skip(DatasetPtr input, std::int64_t count) : Operation(std::move(input)), count_(count) {}

  Length length() const override {
    const Length length = input()->length();
    return length.endless ? length : Length{std::max<std::int64_t>(length.rows - count_, 0)};
  }

  Stream open(const Pass& pass) const override {
    return [rows = input()->open(pass), left = count_]() mutable {
      std::optional<Row> row = rows();
      for (; row && left > 0; --left) row = rows();
      return row;
    };
  }

 private:
  std::int64_t count_;
};

class Counted : public Operation {
 public:
  Counted(DatasetPtr input, std::function<std::int64_t()> count)
      : Operation(std::move(input)), count_(std::move(count)) {}

  Length length() const override {
    const Length length = input()->length();
    return length.endless ? length : Length{count_()};
  }

  Stream open(const Pass& pass) const override { return input()->open(pass); }
  int workers() const override { return input()->workers(); }

 private:
  std::function<std::int64_t()> count_;
};

/// The input's columns at `positions`, under the given names.
class Select : public Operation {
 public:
  Select(DatasetPtr input, Ints positions, Names names)
      : Operation(std::move(input), std::move(names)), positions_(std::move(positions)) {}

  Stream open(const Pass& pass) const override {
    return [this, rows = input()->open(pass)]() -> std::optional<Row> {
      std::optional<Row> row = rows();
      if (!row) return std::nullopt;
      Row selected;
      for (const std::int64_t position : positions_) selected.push_back(std::move((*row)[position]));
      return selected;
    };
  }

 private:
  Ints positions_;
};

}  // namespace

DatasetPtr shuffle(DatasetPtr input, std::int64_t buffer_size, std::uint64_t seed, bool reshuffles) {
  return std::make_shared<Shuffle>(std::move(input), buffer_size, seed, reshuffles);
}

DatasetPtr repeat(DatasetPtr input, std::optional<std::int64_t> count) {
  return std::make_shared<Repeat>(std::move(input), count);
}

DatasetPtr take(DatasetPtr input, std::int64_t count) {
  return std::make_shared<Take>(std::move(input), count);
}

DatasetPtr skip(DatasetPtr input, std::int64_t count) {
  return std::make_shared<Skip>(std::move(input), count);
}

DatasetPtr counted(DatasetPtr input, std::function<std::int64_t()> count) {
  return std::make_shared<Counted>(std::move(input), std::move(count));
}

DatasetPtr project(DatasetPtr input, const Names& columns) {
  Ints positions = input->positions_of(columns, "project");
  return std::make_shared<Select>(std::move(input), std::move(positions), columns);
}

DatasetPtr rename(DatasetPtr input, const Names& old_names, const Names& new_names) {
  ensure(old_names.size() == new_names.size(), "each renamed column has one new name");
  const Ints renamed = input->positions_of(old_names, "rename");
  Names names = input->columns();
  for (std::size_t i = 0; i < renamed.size(); ++i) names[renamed[i]] = new_names[i];
  return std::make_shared<Select>(std::move(input), all_axes(names.size()), names);
}

}  // namespace ascus::data
