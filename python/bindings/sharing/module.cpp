#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>

#include "data/extension.h"
#include "data/fork_gate.h"
#include "data/sharing/cache_client.h"
#include "data/sharing/workers.h"

namespace nb = nanobind;

namespace ascus::python {
namespace {

using data::CacheClient;
using data::CacheRequest;
using data::CacheServer;
using data::Transform;
using data::WorkerLoop;
using data::WorkerPool;
using std::int64_t;
using Released = nb::call_guard<WithoutGil>;

void bind_workers(nb::module_& module) {
  nb::class_<WorkerPool>(module, "WorkerPool")
      .def("__init__",
           [](WorkerPool* self, const std::string& who, const Transform& start, const Transform& raise,
              const Transform& report_slow, int64_t seconds) {
             new (self) WorkerPool(who, {start, raise, report_slow}, std::chrono::seconds(seconds));
           })
      .def("add", [](const WorkerPool& pool, int process, int socket, int memory,
                     int64_t largest_shared) { pool.add(process, {socket, memory, largest_shared}); })
      .def("transform", &WorkerPool::transform)
      .def("close", &WorkerPool::close, Released());
  nb::class_<WorkerLoop>(module, "WorkerLoop")
      .def("__init__",
           [](WorkerLoop* self, int parent, int socket, int memory, int64_t largest_shared) {
             new (self) WorkerLoop(parent, {socket, memory, largest_shared});
           })
      .def("serve", &WorkerLoop::serve, Released())
      .def("fail",
           [](const WorkerLoop& loop, const nb::bytes& description) { loop.fail(as_string(description)); });
  module.def("hold_callbacks", [] { data::hold_callbacks(std::chrono::seconds(1)); }, Released());
  module.def("release_callbacks", data::release_callbacks);
}

void bind_cache(nb::module_& module) {
  nb::enum_<CacheRequest>(module, "CacheRequest")
      .value("Describe", CacheRequest::Describe)
      .value("NewSession", CacheRequest::NewSession)
      .value("DestroySession", CacheRequest::DestroySession)
      .value("List", CacheRequest::List)
      .value("Stop", CacheRequest::Stop);
  module.def("ask_cache", [](const nb::bytes& folder, int port, CacheRequest request, int64_t value) {
    const data::CacheAddress address{as_string(folder), port};
    data::Message reply;
    {
      const WithoutGil released;
      reply = data::CacheConnection(address).ask(request, value);
    }
    return nb::typed<nb::tuple, int, nb::bytes>(
        nb::make_tuple(reply.value, nb::bytes(reply.body.data(), reply.body.size())));
  });
  nb::class_<CacheServer>(module, "CacheServer")
      .def("__init__",
           [](CacheServer* self, const std::string& description, const nb::bytes& spill_folder,
              int64_t memory, int workers, int log_level) {
             new (self) CacheServer({description, as_string(spill_folder), memory, workers, log_level});
           })
      .def("attend", &CacheServer::attend, Released());
  nb::class_<CacheClient>(module, "CacheClient")
      .def("__init__",
           [](CacheClient* self, const nb::bytes& folder, int port, int64_t session, int64_t key,
              int64_t megabytes, bool spills, int64_t prefetch) {
             new (self) CacheClient({{as_string(folder), port}, session, key, megabytes, spills, prefetch});
           })
      .def("check", &CacheClient::check, Released())
      .def("only_missing", &CacheClient::only_missing)
      .def("merged",
           [](const CacheClient& client, const Plan& plan) { return Plan{client.merged(plan.dataset)}; })
      .def("replayed", [](const CacheClient& client, const Plan& plan, const data::Sampler& sampler) {
        return Plan{client.replayed(plan.dataset, sampler)};
      });
  module.def("note_draws", data::note_draws);
  module.def("refuse_draws", data::refuse_draws);
}

}  // namespace
}  // namespace ascus::python

NB_MODULE(_sharing, module) {
  using namespace ascus::python;
  import_engine();
  bind_workers(module);
  bind_cache(module);
}
