// Conversions of runs of elements. They are plain loops, which the compiler vectorizes for each Highway
// target.

#include <algorithm>
#include <utility>

#include "backends/cpu/conversions.h"
#include "backends/cpu/instructions.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/conversions.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ascus::cpu::HWY_NAMESPACE {
namespace {

/// Compilers vectorize loops over bytes, but branch on every bool.
template <class T>
using Stored = std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>;

template <class T>
constexpr bool kIsInteger = std::is_integral_v<T> && !std::is_same_v<T, bool>;

/// Most processors have vector conversions between floats and 32-bit integers alone.
template <class T>
bool all_fit_32_bits(const T* values, std::size_t count) {
  constexpr T kLimit = 1 << 30;
  std::conditional_t<sizeof(T) == 8, std::int64_t, std::int32_t> fitting = 0;
  for (std::size_t i = 0; i < count; ++i) fitting += values[i] < kLimit && values[i] > -kLimit ? 1 : 0;
  return std::cmp_equal(fitting, count);
}

/// Converts whole vectors with the processor's own instruction, and returns how many elements that was.
/// Where there is none, Highway's stand-in loses NaN and the infinities.
template <class From, class To>
std::size_t round_to_half([[maybe_unused]] const From* in, [[maybe_unused]] To* out,
                          [[maybe_unused]] std::size_t count) {
  std::size_t i = 0;
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2 && !defined(HWY_DISABLE_F16C)
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::ScalableTag<float> single;
  const hn::Rebind<hwy::float16_t, decltype(single)> half;
  for (; i + hn::Lanes(single) <= count; i += hn::Lanes(single)) {
    const auto rounded = [&]() HWY_ATTR {
      if constexpr (std::is_same_v<From, float>) {
        return hn::DemoteTo(half, hn::LoadU(single, in + i));
      } else {
        return hn::LoadU(half, reinterpret_cast<const hwy::float16_t*>(in + i));
      }
    }();
    if constexpr (std::is_same_v<To, float>) {
      hn::StoreU(hn::PromoteTo(single, rounded), single, out + i);
    } else {
      hn::StoreU(rounded, half, reinterpret_cast<hwy::float16_t*>(out + i));
    }
  }
#endif
  return i;
}

/// Rounds or wraps each element to `Through`, and stores it as `To`. The two runs may be the same memory.
template <class From, class Through, class To>
void convert_run(const std::byte* from, std::byte* to, std::size_t count) {
  const auto* const in = reinterpret_cast<const Stored<From>*>(from);
  auto* const out = reinterpret_cast<Stored<To>*>(to);
  std::size_t i = 0;
  if constexpr (std::is_same_v<Through, Float16> && std::is_same_v<LaneOf<From>, float> &&
                !std::is_same_v<From, bool>) {
    i = round_to_half(in, out, count);
  } else if constexpr ((std::is_floating_point_v<From> && kIsInteger<Through>) ||
                       (std::is_same_v<From, std::int64_t> && std::is_floating_point_v<Through>)) {
    if (all_fit_32_bits(in, count)) {
      // NOLINTNEXTLINE(bugprone-signed-char-misuse): Int8 holds numbers, not characters.
      for (; i < count; ++i) out[i] = static_cast<To>(static_cast<Through>(static_cast<std::int32_t>(in[i])));
    }
  }
  for (; i < count; ++i) {
    if constexpr (std::is_same_v<Through, bool>) {
      out[i] = in[i] != Stored<From>{0} ? Stored<To>{1} : Stored<To>{0};
    } else {
      // NOLINTNEXTLINE(bugprone-signed-char-misuse): Int8 holds numbers, not characters.
      out[i] = convert_element<To>(convert_element<Through>(in[i]));
    }
  }
}

template <class From, class T>
void convert_lanes(const Register* registers, Slots slots, std::size_t count) {
  const Register in = registers[slots[1]];
  const Register out = registers[slots[0]];
  const bool is_uniform = in.mask == Register::kUniform;
  convert_run<From, T, LaneOf<T>>(in.data, out.data, is_uniform ? 1 : count);
  if (is_uniform) std::fill_n(out.at<LaneOf<T>>(0), count, LaneOf<T>{*out.at<LaneOf<T>>(0)});
}

template <class T>
void fill_run(const std::byte* from, std::byte* to, std::size_t count) {
  const Stored<T> value = *reinterpret_cast<const Stored<T>*>(from);
  auto* const out = reinterpret_cast<Stored<T>*>(to);
  for (std::size_t i = 0; i < count; ++i) out[i] = value;
}

RunFunction find_run_filler(DType dtype) {
  return visit_numeric(dtype, []<class T>() -> RunFunction { return fill_run<T>; });
}

InstructionFunction find_conversion(DType lane, DType dtype) {
  return visit_lane(lane, [&]<class From>() {
    return visit_numeric(dtype, []<class T>() -> InstructionFunction { return convert_lanes<From, T>; });
  });
}

RunFunction find_run_loader(DType dtype) {
  return visit_numeric(dtype, []<class T>() -> RunFunction { return convert_run<T, T, LaneOf<T>>; });
}

RunFunction find_run_storer(DType dtype) {
  return visit_numeric(dtype, []<class T>() -> RunFunction { return convert_run<LaneOf<T>, T, T>; });
}

RunFunction find_run_byte_storer() { return convert_run<float, std::uint8_t, std::uint8_t>; }

}  // namespace
}  // namespace ascus::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ascus::cpu {

HWY_EXPORT(find_conversion);
HWY_EXPORT(find_run_loader);
HWY_EXPORT(find_run_storer);
HWY_EXPORT(find_run_byte_storer);
HWY_EXPORT(find_run_filler);

InstructionFunction conversion(DType lane, DType dtype) {
  return HWY_DYNAMIC_DISPATCH(find_conversion)(lane, dtype);
}
RunFunction run_loader(DType dtype) { return HWY_DYNAMIC_DISPATCH(find_run_loader)(dtype); }
RunFunction run_storer(DType dtype) { return HWY_DYNAMIC_DISPATCH(find_run_storer)(dtype); }
RunFunction run_byte_storer() { return HWY_DYNAMIC_DISPATCH(find_run_byte_storer)(); }
RunFunction run_filler(DType dtype) { return HWY_DYNAMIC_DISPATCH(find_run_filler)(dtype); }

}  // namespace ascus::cpu
#endif
