#include "parallel/bucket.h"

#include <future>

#include "core/interpreter.h"
#include "core/interrupt.h"
#include "ops/assembly.h"
#include "ops/view.h"
#include "parallel/collectives.h"
#include "parallel/lane.h"
#include "parallel/ordered.h"

namespace ascus {

struct Bucket::Work {
  Occasion occasion;
  bool scatters;
  Types results;
  std::int64_t serial = static_cast<std::int64_t>(next_serial());
  std::future<Tensor> sum;
};

namespace {

using WorkPtr = std::shared_ptr<Bucket::Work>;

/// (the ticket of the bucket before, tensors...) to a ticket. It takes no token, which would hold it back
/// until the end of the backward pass.
class Start final : public Composite {
 public:
  explicit Start(WorkPtr work) : work_(std::move(work)) {}

  std::string_view name() const override { return "start_sums"; }
  Attributes attributes() const override { return {{"serial", work_->serial}}; }
  Staging staging() const override { return Staging::Deferred; }
  bool is_urgent() const override { return true; }
  bool may_fail() const override { return false; }
  Types infer(Inputs inputs) const override { return {inputs[0].type()}; }
  bool is_differentiable() const override { return false; }

  const Bucket::Work* work() const { return work_.get(); }

  /// A copy, so the graph may reuse the operands' memory.
  Tensor packed(Inputs inputs) const {
    const std::int64_t rows = work_->scatters ? std::ssize(work_->occasion.group) : 1;
    Tensors flat;
    for (const Tensor& x : inputs.subspan(1)) flat.push_back(reshape(x, {rows, x.size() / rows}));
    const Tensor all = concatenate(flat, 1);
    return work_->scatters ? all : reshape(all, {all.size()});
  }

  Tensors decompose(Inputs inputs) const override {
    const auto task = std::make_shared<std::packaged_task<Tensor()>>(
        [occasion = work_->occasion, scatters = work_->scatters, all = packed(inputs)] {
          return scatters ? reduce_scatter(all, occasion) : all_reduce(all, occasion);
        });
    work_->sum = task->get_future();
    if (active_device() != nullptr) {
      (*task)();
    } else {
      Lane::of_gradients().submit([task] { (*task)(); });
    }
    return {Tensor::scalar(true, DType::Bool)};
  }

 private:
  WorkPtr work_;
};

/// From the ticket to all the sums, end to end.
class Finish final : public Ordered {
 public:
  explicit Finish(WorkPtr work) : work_(std::move(work)) {}

  std::string_view name() const override { return "finish_sums"; }
  Attributes attributes() const override { return {{"serial", work_->serial}}; }
  const Bucket::Work* work() const { return work_.get(); }

 private:
  Types result_types(Inputs /*operands*/) const override {
    Dim count = 0;
    for (const Type& type : work_->results) count += element_count(type.shape);
    return {{work_->results[0].dtype, {count}}};
  }

  Tensors run(Inputs /*operands*/) const override {
    std::future<Tensor> sum = std::move(work_->sum);
    let_others_run([&] {
      while (sum.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) check_interrupt();
    });
    return {sum.get()};
  }

  Tensors pull_back(Inputs operands, Inputs /*cotangents*/) const override {
    return Tensors(operands.size());
  }

  WorkPtr work_;
};

}  // namespace

Bucket::Bucket(Inputs tensors, const Group& group, bool scatters, const Bucket* previous)
    : work_(std::make_shared<Work>(
          Work{{"the sum of gradients", group, Occasion::Kind::Gradients}, scatters})) {
  Tensors inputs{previous != nullptr ? previous->ticket_ : Tensor::scalar(true, DType::Bool)};
  for (const Tensor& x : tensors) {
    inputs.push_back(x);
    work_->results.push_back({x.dtype(), x.shape().slice(scatters ? 1 : 0, x.shape().size())});
  }
  ticket_ = ascus::bind(*std::make_shared<Start>(work_), inputs)[0];
}

Tensors Bucket::finish() const {
  Shape sizes;
  for (const Type& type : work_->results) sizes.push_back(element_count(type.shape));
  Tensors sums = split((*std::make_shared<Finish>(work_))({&ticket_, 1})[0], sizes, 0);
  for (std::size_t i = 0; i < sums.size(); ++i) sums[i] = reshape(sums[i], work_->results[i].shape);
  return sums;
}

Tensors BucketsInTurn::restate(const Primitive& primitive, Inputs inputs) {
  if (const auto* const start = dynamic_cast<const Start*>(&primitive)) {
    started_[start->work()] = start->packed(inputs);
    return {inputs[0]};
  }
  const auto* const finish = dynamic_cast<const Finish*>(&primitive);
  if (finish == nullptr) return {};
  const Bucket::Work* const work = finish->work();
  return ascus::bind(*summation(work->occasion, work->scatters), Tensors{inputs[0], started_.at(work)});
}

}  // namespace ascus
