#include <array>

#include "backends/gpu/cuda/dnn.h"
#include "backends/gpu/cuda/library_kernels.h"
#include "core/lru_cache.h"
#include "core/strides.h"

// Attention as a graph of one operation, in cuDNN's backend API. Whether it is supported depends on the
// device, the sizes and cuDNN's minor version, and only trying tells.

namespace ascus::gpu::cuda {
namespace {

/// Versions that do not know the operation call it a bad parameter.
struct Refused : std::exception {};

void require(cudnnStatus_t status, const char* function) {
  if (Dnn::is_refusal(status) || CUDNN_STATUS_CATEGORY(status) == CUDNN_STATUS_BAD_PARAM) throw Refused();
  Dnn::check(status, function);
}

/// It keeps the descriptors that it has been given alive.
class Descriptor {
 public:
  explicit Descriptor(cudnnBackendDescriptorType_t kind) {
    cudnnBackendDescriptor_t made = nullptr;
    require(dnn().cudnnBackendCreateDescriptor.unchecked(kind, &made), "cudnnBackendCreateDescriptor");
    handle_.reset(made, dnn().cudnnBackendDestroyDescriptor.unchecked);
  }

  cudnnBackendDescriptor_t get() const { return handle_.get(); }

  Descriptor& set(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type, const void* values,
                  std::size_t count = 1) {
    require(
        dnn().cudnnBackendSetAttribute.unchecked(get(), name, type, static_cast<std::int64_t>(count), values),
        "cudnnBackendSetAttribute");
    return *this;
  }
  Descriptor& set(cudnnBackendAttributeName_t name, const Ints& values) {
    return set(name, CUDNN_TYPE_INT64, values.data(), values.size());
  }
  Descriptor& set(cudnnBackendAttributeName_t name, const Descriptor& part) {
    cudnnBackendDescriptor_t handle = part.get();
    return keep(part).set(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, &handle);
  }
  Descriptor& keep(const Descriptor& other) {
    parts_.push_back(other);
    return *this;
  }
  Descriptor& finalize() {
    require(dnn().cudnnBackendFinalize.unchecked(get()), "cudnnBackendFinalize");
    return *this;
  }

 private:
  std::vector<Descriptor> parts_;
  std::shared_ptr<void> handle_;
};

struct Port {
  cudnnBackendAttributeName_t name;
  Type type;  ///< [batch, 1 head, length, width]
};

Descriptor tensor_of(const Type& type, std::int64_t id) {
  const cudnnDataType_t element = Dnn::type_of(type.dtype);
  return Descriptor(CUDNN_BACKEND_TENSOR_DESCRIPTOR)
      .set(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, &element)
      .set(CUDNN_ATTR_TENSOR_DIMENSIONS, Ints(type.shape))
      .set(CUDNN_ATTR_TENSOR_STRIDES, contiguous_strides(type.shape))
      .set(CUDNN_ATTR_TENSOR_UNIQUE_ID, Ints{id})
      .set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, Ints{kOperandAlignment})
      .finalize();
}

/// The first engine that cuDNN suggests and can build.
Descriptor plan_for(const Descriptor& operation) {
  const Descriptor graph = Descriptor(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR)
                               .set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, &dnn().handle)
                               .set(CUDNN_ATTR_OPERATIONGRAPH_OPS, operation)
                               .finalize();
  constexpr cudnnBackendHeurMode_t kMode = CUDNN_HEUR_MODE_A;
  const Descriptor heuristics = Descriptor(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR)
                                    .set(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph)
                                    .set(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, &kMode)
                                    .finalize();
  constexpr std::int64_t kMostEngines = 8;
  std::vector<Descriptor> engines;
  std::array<cudnnBackendDescriptor_t, kMostEngines> handles{};
  for (cudnnBackendDescriptor_t& handle : handles)
    handle = engines.emplace_back(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR).get();
  std::int64_t count = 0;
  require(dnn().cudnnBackendGetAttribute.unchecked(heuristics.get(), CUDNN_ATTR_ENGINEHEUR_RESULTS,
                                                   CUDNN_TYPE_BACKEND_DESCRIPTOR, kMostEngines, &count,
                                                   handles.data()),
          "cudnnBackendGetAttribute");
  for (const Descriptor& engine : std::span(engines).first(std::min(count, kMostEngines))) {
    try {
      return Descriptor(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR)
          .set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, &dnn().handle)
          .set(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, engine)
          .keep(heuristics)
          .finalize();
    } catch (const Refused&) {
      continue;
    }
  }
  throw Refused();
}

KernelPtr kernel_for(cudnnBackendDescriptorType_t kind, const std::vector<Port>& ports,
                     std::size_t input_count) {
  Descriptor operation(kind);
  Ints ids;
  std::vector<std::int64_t> inputs;
  std::vector<std::int64_t> outputs;
  for (const auto& [name, type] : ports) {
    (ids.size() < input_count ? inputs : outputs).push_back(byte_count(type));
    ids.push_back(std::ssize(ids) + 1);
    operation.set(name, tensor_of(type, ids.back()));
  }
  const Descriptor plan = plan_for(operation.finalize());
  std::int64_t workspace_bytes = 0;
  std::int64_t count = 0;
  dnn().cudnnBackendGetAttribute(plan.get(), CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64, 1,
                                 &count, &workspace_bytes);
  const auto call = [plan, ids](CUstream stream, std::byte* const* operands, std::byte* workspace) {
    try {
      const Descriptor addresses =
          Descriptor(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR)
              .set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, ids)
              .set(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, operands, ids.size())
              .set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, &workspace)
              .finalize();
      dnn().cudnnSetStream(dnn().handle, stream);
      dnn().cudnnBackendExecute(dnn().handle, plan.get(), addresses.get());
    } catch (const Refused&) {
      throw RuntimeError("attention: cuDNN refuses the operands of a kernel that it made");
    }
  };
  return library_kernel(call, std::move(inputs), outputs, workspace_bytes);
}

KernelPtr make_kernel(const Type& query, const Type& value, bool is_gradient) {
  const auto matrices = [&](DType dtype, Dim length, Dim width) {
    return Type{dtype, {query.shape[0], 1, length, width}};
  };
  const Type queries = matrices(query.dtype, query.shape[1], query.shape[2]);
  const Type keys = matrices(query.dtype, value.shape[1], query.shape[2]);
  const Type values = matrices(query.dtype, value.shape[1], value.shape[2]);
  const Type result = matrices(query.dtype, query.shape[1], value.shape[2]);
  const Type logarithms = matrices(DType::Float32, query.shape[1], 1);
  const Type scale{DType::Float32, {1, 1, 1, 1}};
  if (!is_gradient) {
    return kernel_for(CUDNN_BACKEND_OPERATION_SDPA_FWD_DESCRIPTOR,
                      {{CUDNN_ATTR_OPERATION_SDPA_FWD_QDESC, queries},
                       {CUDNN_ATTR_OPERATION_SDPA_FWD_KDESC, keys},
                       {CUDNN_ATTR_OPERATION_SDPA_FWD_VDESC, values},
                       {CUDNN_ATTR_OPERATION_SDPA_FWD_SCALEDESC, scale},
                       {CUDNN_ATTR_OPERATION_SDPA_FWD_ODESC, result},
                       {CUDNN_ATTR_OPERATION_SDPA_FWD_STATSDESC, logarithms}},
                      4);
  }
  return kernel_for(CUDNN_BACKEND_OPERATION_SDPA_BWD_DESCRIPTOR,
                    {{CUDNN_ATTR_OPERATION_SDPA_BWD_QDESC, queries},
                     {CUDNN_ATTR_OPERATION_SDPA_BWD_KDESC, keys},
                     {CUDNN_ATTR_OPERATION_SDPA_BWD_VDESC, values},
                     {CUDNN_ATTR_OPERATION_SDPA_BWD_SCALEDESC, scale},
                     {CUDNN_ATTR_OPERATION_SDPA_BWD_ODESC, result},
                     {CUDNN_ATTR_OPERATION_SDPA_BWD_STATSDESC, logarithms},
                     {CUDNN_ATTR_OPERATION_SDPA_BWD_DODDESC, result},
                     {CUDNN_ATTR_OPERATION_SDPA_BWD_DQDESC, queries},
                     {CUDNN_ATTR_OPERATION_SDPA_BWD_DKDESC, keys},
                     {CUDNN_ATTR_OPERATION_SDPA_BWD_DVDESC, values}},
                    7);
}

}  // namespace

KernelPtr attend_by_cudnn(const Type& query, const Type& value, bool is_gradient) {
  if (!has_cudnn()) return nullptr;
  const std::lock_guard lock(library_mutex());
  api();
  Signature key;
  key.add(query);
  key.add(value);
  key.add(std::int64_t{is_gradient ? 1 : 0});
  // A plan takes long to build, and is asked for once to see whether there is one and again to be used.
  static auto* const kernels = new LruCache<KernelPtr>(256);
  return kernels->get(key, [&]() -> KernelPtr {
    try {
      return make_kernel(query, value, is_gradient);
    } catch (const Refused&) {
      return nullptr;
    }
  });
}

}  // namespace ascus::gpu::cuda
