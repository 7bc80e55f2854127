#include "data/watch.h"

#include <chrono>

namespace ascus::data {
namespace {

class Watched : public Operation {
 public:
  Watched(DatasetPtr input, std::function<void(Event)> notify)
      : Operation(std::move(input)), notify_(std::move(notify)) {}

  Stream open(const Pass& pass) const override {
    notify_(Event::Begin);
    return [this, rows = input()->open(pass)] {
      std::optional<Row> row = rows();
      notify_(row ? Event::NextRow : Event::End);
      return row;
    };
  }

  bool can_be_read_ahead() const override { return false; }

 private:
  std::function<void(Event)> notify_;
};

class Timed : public Operation {
 public:
  Timed(DatasetPtr input, std::shared_ptr<Stopwatch> stopwatch)
      : Operation(std::move(input)), stopwatch_(std::move(stopwatch)) {}

  Stream open(const Pass& pass) const override {
    const Clock::time_point opened = Clock::now();
    Stream stream = input()->open(pass);
    add_time_since(opened);
    return [this, rows = std::move(stream)] {
      const Clock::time_point asked = Clock::now();
      std::optional<Row> row = rows();
      add_time_since(asked);
      if (row) ++stopwatch_->rows;
      return row;
    };
  }

 private:
  using Clock = std::chrono::steady_clock;

  void add_time_since(Clock::time_point start) const {
    stopwatch_->nanoseconds += std::chrono::nanoseconds(Clock::now() - start).count();
  }

  std::shared_ptr<Stopwatch> stopwatch_;
};

}  // namespace

DatasetPtr watched(DatasetPtr input, std::function<void(Event)> notify) {
  return std::make_shared<Watched>(std::move(input), std::move(notify));
}

DatasetPtr timed(DatasetPtr input, std::shared_ptr<Stopwatch> stopwatch) {
  return std::make_shared<Timed>(std::move(input), std::move(stopwatch));
}

}  // namespace ascus::data
