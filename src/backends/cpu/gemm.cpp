#include "backends/cpu/gemm.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <limits>
#include <thread>
#include <vector>

#include "backends/cpu/balance.h"
#include "backends/cpu/gemm_tiles.h"
#include "core/allocator.h"
#include "core/threads.h"

// A block of the right operand is packed to stay in the second-level cache, and rows of the left pass over
// it six at a time (Goto and van de Geijn, 2008, with the operands' roles exchanged).

namespace ascus::cpu {
namespace {

constexpr std::int64_t kDeepestBlock = 256;
/// The rows that a thread claims at once, and that an epilogue gets.
constexpr std::int64_t kBandRows = 8 * kGemmRows;
/// Up to this many rows make one band, as they do where the left operand is packed.
constexpr std::int64_t kFewRows = 2 * kBandRows;
/// The multiply-adds that are worth waking a thread for.
constexpr std::int64_t kWorkPerThread = 150'000;
constexpr std::int64_t kFloatBytes = sizeof(float);

/// The floats in a packed block: half of the second-level cache.
std::int64_t block_capacity() {
  static const std::int64_t floats =
      std::clamp<std::int64_t>(sysconf(_SC_LEVEL2_CACHE_SIZE), 512 << 10, 2 << 20) / 2 / kFloatBytes;
  return floats;
}

/// Room for a block of each operand, the right one first.
float* packing_memory() {
  thread_local const Block memory((block_capacity() + kFewRows * kDeepestBlock) * kFloatBytes);
  return reinterpret_cast<float*>(memory.data());
}

/// The size of equal pieces of `total`, each a multiple of `unit` and no more than about `most`.
std::int64_t even_piece(std::int64_t total, std::int64_t most, std::int64_t unit) {
  return round_up(total <= most ? total : ceil_div(total, ceil_div(total, most)), unit);
}

/// For a left operand with contiguous columns, which would take a cache line for every step of a tile.
void multiply_packing_left(GemmSize size, Matrix a, Panels b, Target c) {
  float* const packed = packing_memory() + block_capacity();
  const std::int64_t whole = size.m / kGemmRows * kGemmRows;
  for (std::int64_t p = 0; p < size.k; ++p) {
    const float* const from = a.data + p * a.across;
    float* const to = packed + p * kGemmRows;
    prefetch(from + 12 * a.across, size.m + 15);
    for (std::int64_t row = 0; row < whole; row += kGemmRows)
      std::memcpy(to + row * size.k, from + row, kGemmRows * kFloatBytes);
    for (std::int64_t row = whole; row < size.m; ++row) to[whole * size.k + row - whole] = from[row];
  }
  for (std::int64_t row = 0; row < size.m; row += kGemmRows) {
    multiply({std::min(kGemmRows, size.m - row), size.n, size.k}, {packed + row * size.k, 1, kGemmRows}, b,
             c.from(row, 0));
  }
}

/// A product with its method, which is chosen for the whole so that threads do not change the sums.
struct Product {
  enum class Method : std::uint8_t { Packing, Ready, Streamed, InnerProducts };

  Product(GemmSize whole, Matrix left, Matrix right, Target target)
      : size(whole), a(left), b(right), c(target), method(choose()), ready{b.data, b.down, panel_width()} {}
  Product(GemmSize whole, Matrix left, Panels right, Target target)
      : size(whole), a(left), b{right.data, 0, 0}, c(target), method(Method::Ready), ready(right) {}

  Method choose() const {
    const std::int64_t fewest = std::min(size.m, size.n);
    if (a.across == 1 && b.down == 1 && fewest <= 12 && size.k >= 8 * fewest + 8)
      return Method::InnerProducts;
    if (b.across != 1 || size.k == 0) return Method::Packing;
    const bool is_compact = size.k * std::abs(b.down) <= (size.m <= 2 * kFewRows ? 16384 : 4096);
    if (is_compact && size.n % vector_width() == 0) return Method::Ready;
    return size.m <= kGemmRows ? Method::Streamed : Method::Packing;
  }

  bool is_blocked() const { return size.k > 0 && (method == Method::Packing || method == Method::Ready); }
  bool packs_left() const {
    return a.down == 1 && a.across > 16 && a.across * size.k > 8192 && size.n > panel_width();
  }

  /// For so few rows that `b` is read only once: a few of its rows at a time, from end to end.
  void compute_streamed(const Region& part) const {
    constexpr std::int64_t kSteps = 16;
    const std::int64_t whole = part.columns / vector_width() * vector_width();
    for (std::int64_t p = 0; p < size.k; p += kSteps) {
      const std::int64_t steps = std::min(kSteps, size.k - p);
      const Matrix right = b.from(p, part.column);
      const Target target = c.from(part.row, part.column).accumulating(p > 0);
      multiply({part.rows, whole, steps}, a.from(part.row, p), Panels{right.data, right.down, panel_width()},
               target);
      if (whole == part.columns) continue;
      const Panels rest = pack(right.from(0, whole), steps, part.columns - whole, packing_memory());
      multiply({part.rows, part.columns - whole, steps}, a.from(part.row, p), rest, target.from(0, whole));
    }
  }

  void compute_unblocked(const Region& part) const {
    const Target target = c.from(part.row, part.column);
    if (size.k == 0) {
      multiply({part.rows, part.columns, 0}, a, Panels{b.data, 0, 0}, target);
    } else if (method == Method::Streamed) {
      compute_streamed(part);
    } else {
      multiply_by_inner_products({part.rows, part.columns, size.k}, a.from(part.row, 0),
                                 b.from(0, part.column), target);
    }
  }

  GemmSize size;
  Matrix a;
  Matrix b;
  Target c;
  Method method;
  Panels ready;  ///< The right operand, where it needs no packing.
};

/// A blocked product cut up: the result into slabs, each as wide as a packed block, those into bands of
/// rows, and the sums into layers, each as deep as a packed block.
class Blocking {
 public:
  Blocking(const Product& product, std::int64_t threads, Epilogue epilogue)
      : product_(product),
        size_(product.size),
        epilogue_(epilogue),
        depth_(even_piece(size_.k, kDeepestBlock, 4)) {
    const std::int64_t panel = panel_width();
    std::int64_t share = size_.n;
    std::int64_t least = std::numeric_limits<std::int64_t>::max();
    for (std::int64_t across = 1; threads > 1 && across <= threads; ++across) {
      const std::int64_t height = round_up(ceil_div(size_.m, threads / across), kGemmRows);
      const std::int64_t width = round_up(ceil_div(size_.n, across), panel);
      // Bringing in a line of an operand costs about as much as multiplying it by this many of the other.
      const std::int64_t cost = height * width + 12 * width + 6 * height;
      if (cost >= least) continue;
      least = cost;
      height_ = height;
      share = width;
    }
    // With one band, slabs are all that threads can take over from each other.
    const bool is_narrow = threads > 1 && size_.m <= kFewRows && !product.packs_left();
    const std::int64_t widest =
        is_narrow ? 64 : std::min<std::int64_t>(block_capacity() / depth_, 1024) / panel * panel;
    width_ = even_piece(share, widest, panel);
    band_rows_ = std::min(height_, size_.m <= kFewRows || product.packs_left() ? kFewRows : kBandRows);
  }

  std::int64_t slabs() const { return ceil_div(size_.m, height_) * ceil_div(size_.n, width_); }
  std::int64_t bands() const { return ceil_div(height_, band_rows_); }
  std::int64_t layers() const { return ceil_div(size_.k, depth_); }

  Region slab(std::int64_t index) const {
    const std::int64_t row = index / ceil_div(size_.n, width_) * height_;
    const std::int64_t column = index % ceil_div(size_.n, width_) * width_;
    return {row, column, std::min(height_, size_.m - row), std::min(width_, size_.n - column)};
  }

  Panels prepare(const Region& slab, std::int64_t layer) const {
    const std::int64_t p = layer * depth_;
    if (product_.method == Product::Method::Ready) return product_.ready.from(p, slab.column);
    return pack(product_.b.from(p, slab.column), std::min(depth_, size_.k - p), slab.columns,
                packing_memory());
  }

  void compute(const Region& slab, std::int64_t layer, std::int64_t band, const Panels& right) const {
    const std::int64_t p = layer * depth_;
    const std::int64_t row = slab.row + band * band_rows_;
    const GemmSize block{std::min(band_rows_, slab.row + slab.rows - row), slab.columns,
                         std::min(depth_, size_.k - p)};
    if (block.m <= 0) return;
    const Target target = product_.c.from(row, slab.column).accumulating(p > 0);
    if (product_.packs_left()) {
      multiply_packing_left(block, product_.a.from(row, p), right, target);
    } else {
      multiply(block, product_.a.from(row, p), right, target);
    }
    if (p + block.k == size_.k) epilogue_({row, slab.column, block.m, block.n});
  }

 private:
  const Product& product_;
  GemmSize size_;
  Epilogue epilogue_;
  std::int64_t depth_;
  std::int64_t height_ = size_.m;
  std::int64_t width_;
  std::int64_t band_rows_;
};

void run_alone(const Blocking& blocking) {
  for (std::int64_t index = 0; index < blocking.slabs(); ++index) {
    const Region slab = blocking.slab(index);
    for (std::int64_t layer = 0; layer < blocking.layers(); ++layer) {
      const Panels right = blocking.prepare(slab, layer);
      for (std::int64_t band = 0; band < blocking.bands(); ++band) blocking.compute(slab, layer, band, right);
    }
  }
}

/// Each thread starts on slabs of its own, and then helps with the others', last first. Within a slab,
/// threads draw tickets for one band of one layer, so helping costs only the packing of a block.
void run_together(const Blocking& blocking, std::int64_t threads) {
  struct alignas(64) Tickets {
    std::atomic<std::int64_t> next = 0;
  };
  const std::int64_t slabs = blocking.slabs();
  const std::int64_t bands = blocking.bands();
  const std::int64_t count = bands * blocking.layers();
  std::vector<Tickets> tickets(slabs);
  std::vector<std::atomic<std::int64_t>> layers_done(slabs * bands);
  const auto work_on = [&](std::int64_t index) {
    const Region slab = blocking.slab(index);
    std::int64_t prepared = -1;
    Panels right{};
    for (std::int64_t ticket = tickets[index].next++; ticket < count; ticket = tickets[index].next++) {
      const std::int64_t layer = ticket / bands;
      if (std::exchange(prepared, layer) != layer) right = blocking.prepare(slab, layer);
      std::atomic<std::int64_t>& done = layers_done[index * bands + ticket % bands];
      while (done.load(std::memory_order_acquire) != layer) std::this_thread::yield();
      blocking.compute(slab, layer, ticket % bands, right);
      done.store(layer + 1, std::memory_order_release);
    }
  };
  parallel_for(threads, 1, [&](std::int64_t from, std::int64_t to) {
    // A thread that fails must do so before it holds a ticket, for which others would wait.
    packing_memory();
    const std::int64_t first = slabs * from / threads;
    const std::int64_t last = slabs * to / threads;
    for (std::int64_t index = first; index < last; ++index) work_on(index);
    for (std::int64_t index = first + slabs - 1; index >= last; --index) {
      // The layers of a single band can only be done in turn.
      const std::int64_t drawn = tickets[index % slabs].next.load(std::memory_order_relaxed);
      if (drawn < (bands > 1 ? count : 1)) work_on(index % slabs);
    }
  });
}

void run(const Product& product, Epilogue epilogue) {
  const GemmSize size = product.size;
  if (size.m == 0 || size.n == 0) return;
  // A narrow product is bound by memory, and takes as long as a wider one.
  const std::int64_t work = (size.m + 4) * (size.n + 4) * (size.k + 4);
  const std::int64_t threads = std::clamp<std::int64_t>(work / kWorkPerThread, 1, available_threads());
  if (product.is_blocked()) {
    const Blocking blocking(product, threads, epilogue);
    if (threads == 1) {
      run_alone(blocking);
    } else {
      run_together(blocking, threads);
    }
    return;
  }
  const bool by_rows = size.m > size.n;
  const std::int64_t lines = by_rows ? size.m : size.n;
  const std::int64_t units = ceil_div(lines, 16);
  // Streaming wants long stretches of each row.
  const std::int64_t grain =
      units / (product.method == Product::Method::Streamed ? threads : work / kWorkPerThread + 1);
  balanced_for(units, std::max<std::int64_t>(threads == 1 ? units : grain, 1),
               [&](std::int64_t from, std::int64_t to) {
                 const std::int64_t count = std::min(lines, to * 16) - from * 16;
                 const Region part =
                     by_rows ? Region{from * 16, 0, count, size.n} : Region{0, from * 16, size.m, count};
                 product.compute_unblocked(part);
                 epilogue(part);
               });
}

}  // namespace

void multiply(GemmSize size, Matrix a, Matrix b, Target c, Epilogue epilogue) {
  const bool is_one_column = size.n == 1 && c.pitch == 1 && (c.base == nullptr || c.base_pitch == 1);
  if (!is_one_column || a.down != 1 || a.across == 1) {
    run(Product(size, a, b, c), epilogue);
    return;
  }
  // As a row, the result fills whole vectors.
  run(Product({1, size.m, size.k}, b.transposed(), a.transposed(), c),
      [&](const Region& part) { epilogue({part.column, 0, part.columns, 1}); });
}

void multiply(GemmSize size, Matrix a, Matrix b, Target c) {
  multiply(size, a, b, c, [](const Region& /*finished*/) {});
}

void multiply_packed(GemmSize size, Matrix a, Panels b, Target c, Epilogue epilogue) {
  run(Product(size, a, b, c), epilogue);
}

void multiply_packed(GemmSize size, Matrix a, Panels b, Target c) {
  multiply_packed(size, a, b, c, [](const Region& /*finished*/) {});
}

bool gains_from_packing_ahead(GemmSize size, Matrix a, Matrix b) {
  return size.m <= 2 * kFewRows && std::min(size.n, size.k) >= 64 &&
         Product(size, a, b, {}).method == Product::Method::Packing;
}

}  // namespace ascus::cpu
