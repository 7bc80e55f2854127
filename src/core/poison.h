#pragma once

#include <cstddef>
#include <cstdint>

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#endif

namespace ascus {

/// Tells AddressSanitizer, which cannot see into our own caches, whether memory may be touched. In other
/// builds this does nothing.
inline void set_poisoned([[maybe_unused]] std::byte* data, [[maybe_unused]] std::int64_t bytes,
                         [[maybe_unused]] bool is_poisoned) {
#ifdef ASAN_POISON_MEMORY_REGION
  // Poison takes an eighth as much real memory, which a block that is reserved but never touched may lack.
  constexpr std::int64_t kLargestPoisoned = std::int64_t{1} << 28;
  if (!is_poisoned) ASAN_UNPOISON_MEMORY_REGION(data, bytes);
  if (is_poisoned && bytes <= kLargestPoisoned) ASAN_POISON_MEMORY_REGION(data, bytes);
#endif
}

}  // namespace ascus
