// The kernels of test_aot.py.

#include <ascus/extension.h>

#include <cmath>

namespace {

void exponential(const ascus::extension::Arrays& arrays, AotExtra& /*extra*/) {
  const auto* const x = arrays.at(0).data<double>();
  auto* const y = arrays.at(1).data<double>();
  for (std::int64_t i = 0; i < arrays[0].size(); ++i) y[i] = std::exp(x[i]);
}

struct Prepared : AotKernelData {
  float scale = 0;
  std::vector<std::int64_t> picks;
};

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-non-const-parameter,performance-unnecessary-value-param)
ASCUS_KERNEL(Exp, exponential)

extern "C" {

int Fail(int /*count*/, void** /*params*/, int* /*ndims*/, std::int64_t** /*shapes*/, const char** /*dtypes*/,
         void* /*stream*/, void* /*extra*/) {
  return 7;
}

/// x[picks] * scale as float32, by way of a scratch copy of x.
int Pick(int count, void** params, int* ndims, std::int64_t** shapes, const char** dtypes, void* /*stream*/,
         void* extra) {
  const auto arrays = ascus::extension::arrays_of(count, params, ndims, shapes, dtypes);
  const auto& prepared = *static_cast<Prepared*>(static_cast<AotExtra*>(extra)->KernelData());
  if (count != 3 || arrays[2].size() != arrays[0].size() * 4) return 1;
  auto* const scratch = static_cast<float*>(params[2]);
  for (std::int64_t i = 0; i < arrays[0].size(); ++i)
    scratch[i] = static_cast<float>(arrays[0].data<double>()[i]);
  auto* out = arrays[1].data<float>();
  for (const std::int64_t pick : prepared.picks) *out++ = scratch[pick] * prepared.scale;
  return 0;
}

int PickInit(int* /*ndims*/, std::int64_t** shapes, const char** /*dtypes*/, AotExtra* extra) {
  auto prepared = std::make_unique<Prepared>();
  prepared->scale = extra->Attr<float>("scale");
  prepared->picks = extra->Attr<std::vector<std::int64_t>>("picks");
  extra->SetKernelData(prepared.release());
  extra->SetWorkSpace({static_cast<std::size_t>(shapes[0][0]) * sizeof(float)});
  return 0;
}

// NOLINTNEXTLINE(clang-diagnostic-return-type-c-linkage): MindSpore's interface has this signature.
std::vector<std::int64_t> PickInferShape(int* /*ndims*/, std::int64_t** /*shapes*/, AotExtra* extra) {
  return {static_cast<std::int64_t>(extra->Attr<std::vector<std::int64_t>>("picks").size())};
}

TypeId PickInferType(std::vector<TypeId> types, AotExtra* /*extra*/) {
  return types.at(0) == kNumberTypeFloat64 ? kNumberTypeFloat32 : types[0];
}
}
// NOLINTEND(readability-identifier-naming,readability-non-const-parameter,performance-unnecessary-value-param)
