#pragma once

#include <cstdint>
#include <mutex>

// A forked child has only the thread that forked. It would wait for ever for OpenMP's others, and for any
// lock that another held. So before a fork, OpenMP's threads are ended, and only then are the locks taken:
// ending threads free their memory, for which they need them.

namespace ascus {

/// Whoever holds several locks takes them in this order.
enum class LockRank : std::uint8_t { Outer, Allocator };

/// A new mutex, never destroyed, that the forking thread holds across every fork. Make it at namespace scope:
/// a fork keeps new ones from being made, and the child would wait for ever for a function's static.
/// No two of one rank may be held at once.
std::mutex& fork_safe_mutex(LockRank rank);

}  // namespace ascus
