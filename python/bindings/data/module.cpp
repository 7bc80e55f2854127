#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <chrono>

#include "common/errors.h"
#include "core/error.h"
#include "data/border.h"
#include "data/callback.h"
#include "data/extension.h"
#include "data/plan.h"
#include "data/prefetcher.h"
#include "data/random.h"
#include "data/source.h"

namespace nb = nanobind;
using namespace std::chrono_literals;

namespace ascus::python {
namespace {

using data::Names;
using data::Row;
using data::Sampler;
using data::Table;
using data::Transform;
using std::int64_t;
using std::uint64_t;

void bind_transforms(nb::module_& module) {
  nb::enum_<data::Border>(module, "Border")
      .value("CONSTANT", data::Border::Constant)
      .value("EDGE", data::Border::Edge)
      .value("REFLECT", data::Border::Reflect)
      .value("SYMMETRIC", data::Border::Symmetric);
  nb::class_<Transform>(module, "Transform")
      .def("__call__", [](const Transform& transform, nb::tuple arrays) {
        Row row = row_from_arrays(arrays.ptr());
        {
          const WithoutGil released;
          row = transform.apply(std::move(row));
        }
        return nb::steal(arrays_from_row(row));
      });
  module.def("callback_transform", [](nb::handle function) {
    return Transform{[callback = Callback(function.ptr())](const Row& row) { return callback(row).value(); },
                     true};
  });
  module.def("type_cast", [](const std::string& name) {
    const std::optional<DType> dtype = dtype_named(name);
    if (!dtype) throw TypeError("TypeCast: a column cannot have the type {}", name);
    return data::on_one_column("TypeCast", [=](const Tensor& column) { return data::cast(column, *dtype); });
  });
}

void bind_random(nb::module_& module) {
  module.def("seed_random", [](uint64_t seed) { data::row_random() = data::Random(seed); });
  module.def("random_bits", [] { return data::row_random().bits(); });
  module.def("random_uniform", [](double low, double high) { return data::row_random().uniform(low, high); });
  module.def("random_integer", [](int64_t low, int64_t high) {
    if (low > high) throw ValueError("no integer is from {} to {}", low, high);
    return data::row_random().integer(low, high);
  });
  module.def("mixed_seed", data::mixed);
}

void bind_samplers(nb::module_& module) {
  nb::class_<Sampler>(module, "Sampler").def("limited", data::limited);
  module.def("sequential_sampler", data::sequential_sampler);
  module.def("random_sampler", data::random_sampler);
  module.def("distributed_sampler",
             [](int64_t shard, int64_t shards, int64_t offset, bool shuffle, uint64_t seed) {
               return data::distributed_sampler({shard, shards, offset}, shuffle, seed);
             });
  module.def("callback_sampler", [](nb::handle order, nb::handle count) {
    return Sampler{[order = Callback(order.ptr())](int64_t rows, uint64_t) {
                     const Tensor indices = ask(order, rows);
                     return data::Indices(indices.data<int64_t>(), indices.data<int64_t>() + indices.size());
                   },
                   [count = Callback(count.ptr())](int64_t rows) { return as_integer(ask(count, rows)); }};
  });
}

void bind_sources(nb::module_& module) {
  nb::class_<Table>(module, "Table")
      .def(nb::init<Names, int64_t, Transform>())
      .def("sampled", [](const Table& table, const Sampler& sampler, int workers, uint64_t seed) {
        return Plan{data::sampled(table, sampler, workers, seed)};
      });
  module.def("streamed", [](const Names& columns, nb::handle begin, nb::handle next, nb::handle count) {
    const auto open = [begin = Callback(begin.ptr()), next = Callback(next.ptr())]() -> data::Stream {
      begin({});
      return [next] { return next({}); };
    };
    return Plan{
        data::streamed(columns, open, [count = Callback(count.ptr())] { return as_integer(ask(count)); })};
  });
}

/// Waits with the GIL released, but takes it now and then to run signal handlers.
nb::object next_row(data::Prefetcher& prefetcher) {
  const auto wait_a_while = [&] {
    const WithoutGil released;
    return prefetcher.wait(50ms);
  };
  // Another Python thread may take the row between the wait and the GIL, so the last look holds it.
  while (!prefetcher.wait(0ms)) {
    if (!wait_a_while() && PyErr_CheckSignals() != 0) throw PythonError();
  }
  const std::optional<Row> row = prefetcher.next();
  return row ? nb::steal(arrays_from_row(*row)) : nb::none();
}

/// Reads one epoch on its consumer's thread, where a debugger can step into the callbacks.
class Reader {
 public:
  Reader(const Plan& plan, int64_t epoch) : dataset_(plan.dataset), epoch_(epoch) {}

  nb::object next() {
    if (is_reading_) throw RuntimeError("in debug mode, only one thread at a time can read an iterator");
    const std::optional<Row> row = error_ ? std::nullopt : read();
    if (error_) std::rethrow_exception(error_);
    return row ? nb::steal(arrays_from_row(*row)) : nb::none();
  }

  void stop() { stop_.request_stop(); }

 private:
  std::optional<Row> read() {
    std::optional<Row> row;
    is_reading_ = true;
    try {
      const WithoutGil released;
      if (!stream_)
        stream_ = dataset_->open({epoch_, static_cast<uint64_t>(epoch_), stop_.get_token(), true});
      row = stream_();
    } catch (...) {
      error_ = std::current_exception();
    }
    is_reading_ = false;
    return row;
  }

  data::DatasetPtr dataset_;
  int64_t epoch_;
  std::stop_source stop_;
  data::Stream stream_;
  // Guarded by the GIL.
  bool is_reading_ = false;
  std::exception_ptr error_;
};

void bind_readers(nb::module_& module) {
  nb::class_<Reader>(module, "Reader")
      .def(nb::init<const Plan&, int64_t>())
      .def("next", &Reader::next)
      .def("stop", &Reader::stop);
  nb::class_<data::Prefetcher>(module, "Prefetcher")
      .def("__init__",
           [](data::Prefetcher* self, const Plan& plan, int64_t epoch, int64_t capacity, bool is_serial) {
             new (self) data::Prefetcher(plan.dataset, epoch, capacity, is_serial);
           })
      .def("next", next_row)
      .def("stop", [](data::Prefetcher& prefetcher) {
        // Long enough for a usual callback to return, so that it does not overlap the source's next reader.
        const WithoutGil released;
        prefetcher.stop(250ms);
      });
}

void translate(const std::exception_ptr& error, void* /*payload*/) {
  try {
    std::rethrow_exception(error);
  } catch (const CallbackFailed& failed) {
    try {
      failed.raise();
    } catch (...) {
      translate_error(std::current_exception());
    }
  } catch (...) {
    translate_error(error);
  }
}

}  // namespace
}  // namespace ascus::python

NB_MODULE(_data, module) {
  using namespace ascus::python;
  // An iterator that is still running at exit is no leak.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  bind_transforms(module);
  bind_random(module);
  bind_samplers(module);
  bind_plan(module);
  bind_sources(module);
  bind_readers(module);
}
