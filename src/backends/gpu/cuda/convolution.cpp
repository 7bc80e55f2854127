#include <algorithm>
#include <array>

#include "backends/gpu/cuda/dnn.h"
#include "backends/gpu/cuda/library_kernels.h"
#include "backends/gpu/gpu.h"

namespace ascus::gpu::cuda {
namespace {

using Role = Conv::Role;

constexpr std::size_t kLargestWorkspace = std::size_t{1} << 30;

/// MindSpore's names for each role's algorithms, in the order of cuDNN's numbers.
std::vector<std::string_view> algorithm_names(Role role) {
  if (role == Role::Input) return {"algo_0", "algo_1", "fft", "fft_tiling", "winograd", "winograd_nonfused"};
  if (role == Role::Weight)
    return {"algo_0", "algo_1", "fft", "algo_3", "winograd", "winograd_nonfused", "fft_tiling"};
  return {"implicit_gemm", "precomp_gemm", "gemm",     "direct",
          "fft",           "fft_tiling",   "winograd", "winograd_nonfused"};
}

/// cuDNN wants two spatial axes at least, so `first` is put before the others where there is one.
std::vector<int> with_two_axes(const Ints& values, std::size_t spatial_start, int first) {
  std::vector<int> numbers(values.begin(), values.end());
  if (values.size() == spatial_start + 1)
    numbers.insert(numbers.begin() + static_cast<std::ptrdiff_t>(spatial_start), first);
  return numbers;
}

struct Descriptors {
  Descriptors(const Conv& conv, const std::array<Type, 3>& types) {
    const cudnnDataType_t element = Dnn::type_of(types[0].dtype);
    const auto describe = [&](const auto& descriptor, Role role, const auto& set) {
      const std::vector<int> sizes = with_two_axes(types[conv.position(role)].shape, 2, 1);
      set(descriptor.get(), static_cast<int>(sizes.size()), sizes.data());
    };
    const auto as_images = [&](cudnnTensorDescriptor_t images, int rank, const int* sizes) {
      dnn().cudnnSetTensorNdDescriptorEx(images, CUDNN_TENSOR_NHWC, element, rank, sizes);
    };
    describe(input, Role::Input, as_images);
    describe(output, Role::Output, as_images);
    describe(weight, Role::Weight, [&](cudnnFilterDescriptor_t filter, int rank, const int* sizes) {
      dnn().cudnnSetFilterNdDescriptor(filter, element, CUDNN_TENSOR_NHWC, rank, sizes);
    });
    const std::vector<int> pads = with_two_axes(conv.sliding.pad_before, 0, 0);
    dnn().cudnnSetConvolutionNdDescriptor(
        sliding.get(), static_cast<int>(pads.size()), pads.data(),
        with_two_axes(conv.sliding.strides, 0, 1).data(), with_two_axes(conv.sliding.dilations, 0, 1).data(),
        CUDNN_CROSS_CORRELATION, Dnn::type_of(compute_type(types[0].dtype)));
    dnn().cudnnSetConvolutionGroupCount(sliding.get(), static_cast<int>(conv.groups));
  }

  std::shared_ptr<cudnnTensorStruct> input = make_descriptor<cudnnTensorDescriptor_t>(
      dnn().cudnnCreateTensorDescriptor, dnn().cudnnDestroyTensorDescriptor);
  std::shared_ptr<cudnnTensorStruct> output = make_descriptor<cudnnTensorDescriptor_t>(
      dnn().cudnnCreateTensorDescriptor, dnn().cudnnDestroyTensorDescriptor);
  std::shared_ptr<cudnnFilterStruct> weight = make_descriptor<cudnnFilterDescriptor_t>(
      dnn().cudnnCreateFilterDescriptor, dnn().cudnnDestroyFilterDescriptor);
  std::shared_ptr<cudnnConvolutionStruct> sliding = make_descriptor<cudnnConvolutionDescriptor_t>(
      dnn().cudnnCreateConvolutionDescriptor, dnn().cudnnDestroyConvolutionDescriptor);
};

/// cuDNN's four functions for one role. Each takes two operands, the convolution and the result, in our
/// order.
template <class Rank, class Time, class Measure, class Run>
struct Functions {
  const Rank& rank;
  const Time& time;
  const Measure& measure;
  const Run& run;
};

template <class Choice, class... Imports, class First, class Second, class Result>
KernelPtr planned(const Functions<Imports...>& functions, const First& first, const Second& second,
                  const Result& result, const std::shared_ptr<cudnnConvolutionStruct>& sliding, Role role,
                  const std::array<Type, 3>& types, const Settings& settings) {
  const DType dtype = types[0].dtype;
  cudnnMathType_t math = is_half(dtype) ? CUDNN_TENSOR_OP_MATH : CUDNN_DEFAULT_MATH;
  const bool is_exact = dtype == DType::Float32 && !settings.conv_allows_tf32;
  if (is_exact) math = CUDNN_FMA_MATH;
  dnn().cudnnSetConvolutionMathType(sliding.get(), math);

  const std::string& wanted = settings.conv_algorithms[static_cast<std::size_t>(role)];
  const std::vector<std::string_view> names = algorithm_names(role);
  std::vector<Choice> choices(2 * names.size());
  int count = 1;
  const auto ask = [&](const auto& function) {
    const cudnnStatus_t status =
        function.unchecked(dnn().handle, first.get(), second.get(), sliding.get(), result.get(),
                           static_cast<int>(choices.size()), &count, choices.data());
    if (Dnn::is_refusal(status)) count = 0;
    if (!Dnn::is_refusal(status)) Dnn::check(status, function.name);
  };
  const auto named = std::ranges::find(names, wanted);
  if (named != names.end()) {
    choices[0] = {.algo = static_cast<decltype(Choice::algo)>(named - names.begin()),
                  .status = CUDNN_STATUS_SUCCESS,
                  .determinism = CUDNN_DETERMINISTIC,
                  .mathType = math};
  } else if (wanted == "performance" && !settings.is_deterministic) {
    gpu().synchronize();
    // The last call may have left the handle on the stream that records.
    dnn().cudnnSetStream(dnn().handle, nullptr);
    ask(functions.time);
  } else {
    ask(functions.rank);
  }

  for (const Choice& choice : std::span(choices).first(count)) {
    if (choice.status != CUDNN_STATUS_SUCCESS ||
        (settings.is_deterministic && choice.determinism != CUDNN_DETERMINISTIC))
      continue;
    // One that allows conversion would round Float32 operands to Float16.
    const bool keeps_math = is_exact || choice.mathType == CUDNN_TENSOR_OP_MATH_ALLOW_CONVERSION;
    dnn().cudnnSetConvolutionMathType(sliding.get(), keeps_math ? math : choice.mathType);
    std::size_t bytes = 0;
    const cudnnStatus_t status = functions.measure.unchecked(
        dnn().handle, first.get(), second.get(), sliding.get(), result.get(), choice.algo, &bytes);
    if (Dnn::is_refusal(status)) continue;
    Dnn::check(status, functions.measure.name);
    if (bytes > kLargestWorkspace && named == names.end()) continue;
    const auto call = [=, &run = functions.run](CUstream stream, std::byte* const* operands,
                                                std::byte* workspace) {
      dnn().cudnnSetStream(dnn().handle, stream);
      const auto scaled_by = [&](auto one, auto zero) {
        run(dnn().handle, &one, first.get(), operands[0], second.get(), operands[1], sliding.get(),
            choice.algo, workspace, bytes, &zero, result.get(), operands[2]);
      };
      dtype == DType::Float64 ? scaled_by(1.0, 0.0) : scaled_by(1.0F, 0.0F);
    };
    return library_kernel(call, {byte_count(types[0]), byte_count(types[1])}, {byte_count(types[2])},
                          static_cast<std::int64_t>(bytes));
  }
  if (named == names.end()) return nullptr;
  throw ValueError("conv: cuDNN's algorithm '{}' cannot make {} from {} and {}. Choose 'normal' instead.",
                   wanted, types[2], types[0], types[1]);
}

}  // namespace

bool has_cudnn() { return if_installed<Dnn>() != nullptr; }

KernelPtr convolve_by_cudnn(const Conv& conv, const Lowering& operands, const Settings& settings) {
  const std::array types{operands.inputs[0].type, operands.inputs[1].type, operands.outputs[0].type};
  const auto is_too_large = [](const Type& type) {
    return element_count(type.shape) > std::numeric_limits<std::int32_t>::max();
  };
  if (std::ranges::any_of(types, is_too_large)) return nullptr;
  const std::lock_guard lock(library_mutex());
  api();
  const Dnn& d = dnn();
  const Descriptors of(conv, types);
  if (conv.role == Role::Output) {
    return planned<cudnnConvolutionFwdAlgoPerf_t>(
        Functions{d.cudnnGetConvolutionForwardAlgorithm_v7, d.cudnnFindConvolutionForwardAlgorithm,
                  d.cudnnGetConvolutionForwardWorkspaceSize, d.cudnnConvolutionForward},
        of.input, of.weight, of.output, of.sliding, conv.role, types, settings);
  }
  if (conv.role == Role::Input) {
    return planned<cudnnConvolutionBwdDataAlgoPerf_t>(
        Functions{d.cudnnGetConvolutionBackwardDataAlgorithm_v7, d.cudnnFindConvolutionBackwardDataAlgorithm,
                  d.cudnnGetConvolutionBackwardDataWorkspaceSize, d.cudnnConvolutionBackwardData},
        of.weight, of.output, of.input, of.sliding, conv.role, types, settings);
  }
  return planned<cudnnConvolutionBwdFilterAlgoPerf_t>(
      Functions{d.cudnnGetConvolutionBackwardFilterAlgorithm_v7,
                d.cudnnFindConvolutionBackwardFilterAlgorithm,
                d.cudnnGetConvolutionBackwardFilterWorkspaceSize, d.cudnnConvolutionBackwardFilter},
      of.input, of.output, of.weight, of.sliding, conv.role, types, settings);
}

}  // namespace ascus::gpu::cuda
