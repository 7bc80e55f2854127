#include "backends/cpu/vector_target.h"

#include <hwy/targets.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string_view>

#include "core/error.h"

namespace ascus::cpu {

void limit_vector_target() {
  using Entry = std::pair<std::string_view, std::int64_t>;
  constexpr std::array<Entry, 5> kTargets{{{"avx512", HWY_AVX3},
                                           {"avx2", HWY_AVX2},
                                           {"sse4", HWY_SSE4},
                                           {"neon", HWY_NEON},
                                           {"portable", HWY_EMU128}}};
  const char* const name = std::getenv("ASCUS_SIMD");
  if (name == nullptr || *name == '\0') return;
  const auto* const found = std::ranges::find(kTargets, name, &Entry::first);
  if (found == kTargets.end()) {
    throw ValueError("ASCUS_SIMD must be avx512, avx2, sse4, neon or portable, but is '{}'", name);
  }
  // Better targets have lower bits.
  hwy::DisableTargets(found->second - 1);
}

}  // namespace ascus::cpu
