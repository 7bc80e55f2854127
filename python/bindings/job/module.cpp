#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>

#include "common/bytes.h"
#include "common/errors.h"
#include "common/gil.h"
#include "core/interrupt.h"
#include "core/threads.h"
#include "parallel/network/job.h"
#include "parallel/network/store_server.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace ascus::python {
namespace {

using namespace network;
using Unlocked = nb::call_guard<WithoutGil>;

void bind_store(nb::module_& module) {
  nb::class_<StoreAddress>(module, "StoreAddress")
      .def(nb::init<std::string, int, std::string>(), "host"_a, "port"_a, "token"_a)
      .def_ro("host", &StoreAddress::host)
      .def_ro("port", &StoreAddress::port)
      .def_ro("token", &StoreAddress::token);
  nb::class_<StoreServer>(module, "StoreServer")
      .def(nb::init<const std::string&, int, std::string>(), "host"_a, "port"_a, "token"_a)
      .def_prop_ro("port", &StoreServer::port)
      .def_prop_ro("caller_count", &StoreServer::caller_count);
  nb::class_<StoreClient>(module, "StoreClient")
      .def(
          "__init__",
          [](StoreClient* self, const StoreAddress& address, double patience, double silence) {
            without_gil([&] {
              new (self) StoreClient(address, Seconds(patience), Seconds(silence), check_interrupt);
            });
          },
          "address"_a, "patience"_a, "silence"_a)
      .def(
          "set",
          [](StoreClient& store, const std::string& key, const nb::bytes& value) {
            without_gil([&, copy = as_string(value)] { store.set(key, copy); });
          },
          "key"_a, "value"_a)
      .def(
          "get",
          [](StoreClient& store, const std::string& key, double timeout) -> std::optional<nb::bytes> {
            const std::optional<std::string> value =
                without_gil([&] { return store.await(key, Seconds(timeout)); });
            return value ? std::optional(as_bytes(*value)) : std::nullopt;
          },
          "key"_a, "timeout"_a = 0.0, "None if the key is still not set after `timeout` seconds.")
      .def_prop_ro("own_host", &StoreClient::own_host)
      .def("erase", &StoreClient::erase, "key"_a, Unlocked())
      .def("add", &StoreClient::add, "key"_a, "amount"_a, Unlocked())
      .def("claim", &StoreClient::claim, "key"_a, "value"_a, Unlocked());
}

void bind_job(nb::module_& module) {
  nb::class_<Job>(module, "Job")
      .def_prop_ro("store", [](Job& job) -> StoreClient& { return job.attendance.store; })
      .def_prop_ro("has_failed", [](const Job& job) { return job.attendance.has_failed(); })
      .def(
          "fail", [](Job& job, const std::string& reason) { job.attendance.fail(reason); }, "reason"_a,
          Unlocked())
      .def("leave", [](Job& job) { job.attendance.leave(); }, Unlocked());
  module.def(
      "join",
      [](const StoreAddress& store, const std::string& scope, std::int32_t rank, std::int32_t size,
         const std::string& store_keeper, double time_to_join, double longest_silence, double longest_wait) {
        auto job =
            std::make_shared<Job>(JobSettings{store, scope, rank, size, store_keeper, Seconds(time_to_join),
                                              Seconds(longest_silence), Seconds(longest_wait)});
        set_transport(job);
        return job;
      },
      "store"_a, "scope"_a, "rank"_a, "size"_a, "store_keeper"_a, "time_to_join"_a, "longest_silence"_a,
      "longest_wait"_a, Unlocked());
  module.def(
      "simulate", [](std::int32_t rank, std::int32_t size) { set_transport(simulated_job(rank, size)); },
      "rank"_a, "size"_a);
  module.def("thread_count", &thread_count);
  module.def("disconnect", [] { set_transport(nullptr); }, Unlocked());
}

}  // namespace
}  // namespace ascus::python

NB_MODULE(_job, module) {
  module.doc() = "The store at which the processes of a job meet, and their connections.";
  nb::register_exception_translator(ascus::python::translate_error);
  ascus::set_interrupt_check(ascus::python::check_signals);
  ascus::python::bind_store(module);
  ascus::python::bind_job(module);
}
