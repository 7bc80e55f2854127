#include "data/source.h"

#include "data/map.h"

namespace ascus::data {
namespace {

class SampledIndices : public Dataset {
 public:
  SampledIndices(std::int64_t rows, Sampler sampler)
      : Dataset({"index"}), rows_(rows), sampler_(std::move(sampler)) {}

  Length length() const override { return {sampler_.count(rows_)}; }

  Stream open(const Pass& pass) const override {
    return [this, pass, indices = sampler_.order(rows_, pass.number),
            position = std::size_t{0}]() mutable -> std::optional<Row> {
      pass.check_running();
      if (position == indices.size()) return std::nullopt;
      return Row{Tensor::scalar(checked_index(indices[position++], rows_), DType::Int64)};
    };
  }

 private:
  std::int64_t rows_;
  Sampler sampler_;
};

class Streamed : public Dataset {
 public:
  Streamed(Names columns, std::function<Stream()> begin, std::function<std::int64_t()> count)
      : Dataset(std::move(columns)), begin_(std::move(begin)), count_(std::move(count)) {}

  Length length() const override { return {count_()}; }

  Stream open(const Pass& pass) const override {
    pass.check_running();
    return [pass, rows = begin_()] {
      pass.check_running();
      return rows();
    };
  }

 private:
  std::function<Stream()> begin_;
  std::function<std::int64_t()> count_;
};

}  // namespace

DatasetPtr sampled(const Table& table, Sampler sampler, int workers, std::uint64_t seed) {
  return map(std::make_shared<SampledIndices>(table.rows, std::move(sampler)), {table.read}, {},
             table.columns, workers, seed);
}

DatasetPtr streamed(Names columns, std::function<Stream()> begin, std::function<std::int64_t()> count) {
  return std::make_shared<Streamed>(std::move(columns), std::move(begin), std::move(count));
}

}  // namespace ascus::data
