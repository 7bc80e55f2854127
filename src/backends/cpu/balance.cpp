#include "backends/cpu/balance.h"

#include <algorithm>
#include <vector>

#include "core/threads.h"

namespace ascus::cpu {

std::optional<Range> Claims::next() {
  for (; finished_ < shares_.size(); ++finished_) {
    Share& share = shares_[(own_ + finished_) % shares_.size()];
    const std::int64_t first = share.next.fetch_add(piece_, std::memory_order_relaxed);
    if (first < share.last) return Range{first, std::min(share.last, first + piece_)};
  }
  return std::nullopt;
}

void Claims::for_each(FunctionRef<void(std::int64_t)> visit) {
  while (const std::optional<Range> range = next()) {
    for (std::int64_t item = range->first; item < range->last; ++item) visit(item);
  }
}

void with_claims(std::int64_t count, std::int64_t grain, FunctionRef<void(Claims&)> worker) {
  constexpr std::int64_t kPiecesPerShare = 16;
  const std::int64_t threads = std::min<std::int64_t>(available_threads(), count / grain);
  if (threads < 2) {
    Claims::Share all{0, count};
    Claims claims({&all, 1}, 0, count);
    worker(claims);
    return;
  }
  std::vector<Claims::Share> shares(threads);
  for (std::int64_t i = 0; i < threads; ++i) {
    shares[i].next = count * i / threads;
    shares[i].last = count * (i + 1) / threads;
  }
  parallel_for(threads, 1, [&](std::int64_t own, std::int64_t /*last*/) {
    Claims claims(shares, own, std::max(grain, count / threads / kPiecesPerShare));
    worker(claims);
  });
}

void balanced_for(std::int64_t count, std::int64_t grain,
                  FunctionRef<void(std::int64_t, std::int64_t)> body) {
  with_claims(count, grain, [&](Claims& claims) {
    while (const std::optional<Range> range = claims.next()) body(range->first, range->last);
  });
}

}  // namespace ascus::cpu
