#include "data/plan.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "data/batch.h"
#include "data/combine.h"
#include "data/extension.h"
#include "data/map.h"
#include "data/operations.h"
#include "data/watch.h"

namespace nb = nanobind;

namespace ascus::python {
namespace {

using data::Grouping;
using data::Names;
using data::Part;
using data::Row;
using data::Stopwatch;
using data::Transform;
using std::int64_t;
using std::uint64_t;
using Integers = std::vector<int64_t>;

/// Binds `operation(DatasetPtr, arguments...)` as a method.
template <class Input, class... Args>
auto chained(data::DatasetPtr (*operation)(Input, Args...)) {
  return [operation](const Plan& plan, Args... arguments) {
    return Plan{operation(plan.dataset, std::move(arguments)...)};
  };
}

std::vector<data::DatasetPtr> datasets_of(const std::vector<Plan>& plans) {
  std::vector<data::DatasetPtr> datasets;
  datasets.reserve(plans.size());
  for (const Plan& plan : plans) datasets.push_back(plan.dataset);
  return datasets;
}

struct PadInfo {
  data::Paddings columns;
};

/// The message of an error, as the bytes that a callback can be given.
Row excused(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const CallbackFailed& failed) {
    return failed.excuse();
  } catch (const std::exception& own) {
    const std::string_view message = own.what();
    return {Tensor::copy_of(message.data(), {DType::UInt8, {std::ssize(message)}})};
  }
}

void bind_arguments(nb::module_& module) {
  nb::class_<Grouping>(module, "Grouping")
      .def_static("fixed",
                  [](int64_t size, bool drop_remainder) { return Grouping{size, nullptr, drop_remainder}; })
      .def_static("by_callback", [](nb::handle size, bool drop_remainder) {
        const auto asked = [size = Callback(size.ptr())](int64_t epoch, int64_t batch) {
          return as_integer(ask(size, epoch, batch));
        };
        return Grouping{1, asked, drop_remainder};
      });
  module.def("first_axis", data::first_axis);
  nb::class_<PadInfo>(module, "PadInfo")
      .def(nb::init<>())
      .def("add", [](PadInfo& info, const std::string& column, const Integers& shape, nb::tuple value) {
        const Row given = row_from_arrays(value.ptr());
        info.columns.emplace_back(column, data::Padding{Ints(shape.begin(), shape.end()),
                                                        given.empty() ? Tensor() : given.front()});
      });
  nb::class_<Part>(module, "Part")
      .def(nb::init<int64_t, int64_t, int64_t, bool, uint64_t, std::optional<uint64_t>>(), nb::arg("total"),
           nb::arg("first"), nb::arg("count"), nb::arg("is_random"), nb::arg("seed"),
           nb::arg("order_seed").none())
      .def("of_sampler",
           [](const Part& part, const data::Sampler& sampler) { return data::part_of(sampler, part); });
  nb::class_<Stopwatch>(module, "Stopwatch")
      .def(nb::init<>())
      .def_prop_ro("nanoseconds", [](const Stopwatch& stopwatch) { return stopwatch.nanoseconds.load(); })
      .def_prop_ro("rows", [](const Stopwatch& stopwatch) { return stopwatch.rows.load(); });
}

void bind_batches(nb::class_<Plan>& plans) {
  plans
      .def("batch", [](const Plan& plan, const Grouping& grouping,
                       int workers) { return Plan{data::batch(plan.dataset, grouping, {workers})}; })
      .def("padded_batch",
           [](const Plan& plan, const Grouping& grouping, const PadInfo& info, int workers) {
             return Plan{data::padded_batch(plan.dataset, grouping, info.columns, {workers})};
           })
      .def("mapped_batch",
           [](const Plan& plan, const Grouping& grouping, const Transform& function, const Names& inputs,
              const Names& outputs, int workers, uint64_t seed) {
             return Plan{
                 data::mapped_batch(plan.dataset, grouping, function, inputs, outputs, {workers}, seed)};
           })
      .def("bucket_batch",
           [](const Plan& plan, const Names& measured, const Integers& boundaries, const Integers& sizes,
              const Transform& measure, const PadInfo& info, bool pad_to_boundary, bool drop_remainder) {
             return Plan{data::bucket_batch(plan.dataset, measured,
                                            {boundaries, sizes, measure, pad_to_boundary, drop_remainder},
                                            info.columns)};
           });
}

void bind_callbacks(nb::class_<Plan>& plans) {
  plans
      .def("tolerating",
           [](const Plan& plan, bool replaces, nb::handle warn) {
             const auto report = [warn = Callback(warn.ptr())](const std::exception_ptr& error) {
               warn(excused(error));
             };
             return Plan{data::tolerating(plan.dataset, {replaces, report})};
           })
      .def("counted",
           [](const Plan& plan, nb::handle count) {
             return Plan{data::counted(plan.dataset,
                                       [count = Callback(count.ptr())] { return as_integer(ask(count)); })};
           })
      .def("watched", [](const Plan& plan, nb::handle notify) {
        return Plan{data::watched(plan.dataset, [notify = Callback(notify.ptr())](data::Event event) {
          notify({Tensor::scalar(static_cast<int64_t>(event), DType::Int64)});
        })};
      });
}

}  // namespace

void bind_plan(nb::module_& module) {
  bind_arguments(module);
  nb::class_<Plan> plans(module, "Plan");
  plans.def("columns", [](const Plan& plan) { return plan.dataset->columns(); })
      .def("rows", [](const Plan& plan) { return plan.dataset->length().rows; })
      .def("workers", [](const Plan& plan) { return plan.dataset->workers(); })
      .def("map", chained(data::map))
      .def("filter", chained(data::filter))
      .def("shuffle",
           [](const Plan& plan, int64_t buffer_size, uint64_t seed) {
             return Plan{data::shuffle(plan.dataset, buffer_size, seed, true)};
           })
      .def("repeat", chained(data::repeat), nb::arg("count").none())
      .def("take", chained(data::take))
      .def("skip", chained(data::skip))
      .def("strided", chained(data::strided))
      .def("part", [](const Plan& plan, const Part& part) { return Plan{data::part_of(plan.dataset, part)}; })
      .def("project", chained(data::project))
      .def("rename", chained(data::rename))
      .def("timed", chained(data::timed));
  bind_batches(plans);
  bind_callbacks(plans);
  module.def("zip", [](const std::vector<Plan>& inputs) { return Plan{data::zip(datasets_of(inputs))}; });
  module.def(
      "concat",
      [](const std::vector<Plan>& inputs, std::optional<uint64_t> seed) {
        return Plan{data::concat(datasets_of(inputs), seed)};
      },
      nb::arg("inputs"), nb::arg("seed").none());
}

}  // namespace ascus::python
