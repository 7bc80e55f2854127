#include "backends/cpu/gemm.h"

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <limits>

#include "backends/cpu/gemm_tiles.h"
#include "core/allocator.h"
#include "core/threads.h"

// A block of the right operand is packed to stay in the second-level cache, and rows of the left pass over
// it six at a time (Goto and van de Geijn, 2008, with the operands' roles exchanged).

namespace ascus::cpu {
namespace {

constexpr std::int64_t kDeepestBlock = 384;
/// The rows that an epilogue gets at once, and that are packed together when they are not contiguous.
constexpr std::int64_t kBlockRows = 8 * kGemmRows;
/// The multiply-adds that are worth waking a thread for.
constexpr std::int64_t kWorkPerThread = 100'000;

/// The floats in a packed block: half of the second-level cache.
std::int64_t block_capacity() {
  static const std::int64_t floats =
      std::clamp<std::int64_t>(sysconf(_SC_LEVEL2_CACHE_SIZE), 512 << 10, 2 << 20) / 2 /
      std::int64_t{sizeof(float)};
  return floats;
}

/// Room for a block of each operand, the right one first.
float* packing_memory() {
  thread_local const Block memory((block_capacity() + kBlockRows * kDeepestBlock) *
                                  std::int64_t{sizeof(float)});
  return reinterpret_cast<float*>(memory.data());
}

/// The size of equal pieces of `total`, each a multiple of `unit` and no more than about `most`.
std::int64_t even_piece(std::int64_t total, std::int64_t most, std::int64_t unit) {
  return round_up(ceil_div(total, ceil_div(total, most)), unit);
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
    if (b.across != 1) return Method::Packing;
    if (size.k * std::abs(b.down) <= 4096 && size.n % vector_width() == 0) return Method::Ready;
    return size.m <= kGemmRows ? Method::Streamed : Method::Packing;
  }

  /// Rows of `a` that are far from contiguous would each take a cache line for every step of a tile.
  void multiply_block(GemmSize block, Matrix left, Panels right, Target target) const {
    if (left.down != 1 || std::abs(left.across) <= 16 || block.n <= panel_width()) {
      return multiply(block, left, right, target);
    }
    float* const packed = packing_memory() + block_capacity();
    const std::int64_t whole = block.m / kGemmRows * kGemmRows;
    for (std::int64_t p = 0; p < block.k; ++p) {
      const float* const from = left.data + p * left.across;
      __builtin_prefetch(from + 8 * left.across);
      __builtin_prefetch(from + 8 * left.across + 16);
      __builtin_prefetch(from + 8 * left.across + 32);
      __builtin_prefetch(from + 8 * left.across + 47);
      for (std::int64_t row = 0; row < whole; row += kGemmRows) {
        std::memcpy(packed + row * block.k + p * kGemmRows, from + row, kGemmRows * sizeof(float));
      }
      for (std::int64_t row = whole; row < block.m; ++row)
        packed[whole * block.k + p * kGemmRows + row - whole] = from[row];
    }
    for (std::int64_t row = 0; row < block.m; row += kGemmRows) {
      multiply({std::min(kGemmRows, block.m - row), block.n, block.k}, {packed + row * block.k, 1, kGemmRows},
               right, target.from(row, 0));
    }
  }

  void compute_blocked(const Region& part, Epilogue epilogue) const {
    const std::int64_t width = panel_width();
    const std::int64_t depth = even_piece(size.k, kDeepestBlock, 4);
    const std::int64_t widest = std::min<std::int64_t>(block_capacity() / depth, 1024) / width * width;
    const std::int64_t breadth = even_piece(part.columns, widest, width);
    for (std::int64_t column = part.column; column < part.column + part.columns; column += breadth) {
      const std::int64_t columns = std::min(breadth, part.column + part.columns - column);
      for (std::int64_t p = 0; p < size.k; p += depth) {
        const std::int64_t steps = std::min(depth, size.k - p);
        const Panels panels = method == Method::Ready
                                  ? ready.from(p, column)
                                  : pack(b.from(p, column), steps, columns, packing_memory());
        for (std::int64_t row = part.row; row < part.row + part.rows; row += kBlockRows) {
          const std::int64_t rows = std::min(kBlockRows, part.row + part.rows - row);
          multiply_block({rows, columns, steps}, a.from(row, p), panels,
                         c.from(row, column).accumulating(p > 0));
          if (p + steps == size.k) epilogue({row, column, rows, columns});
        }
      }
    }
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

  void compute(const Region& part, Epilogue epilogue) const {
    if (size.k == 0) {
      multiply({part.rows, part.columns, 0}, a, Panels{b.data, 0, 0}, c.from(part.row, part.column));
    } else if (method == Method::InnerProducts) {
      multiply_by_inner_products({part.rows, part.columns, size.k}, a.from(part.row, 0),
                                 b.from(0, part.column), c.from(part.row, part.column));
    } else if (method == Method::Streamed) {
      compute_streamed(part);
    } else {
      return compute_blocked(part, epilogue);
    }
    epilogue(part);
  }

  GemmSize size;
  Matrix a;
  Matrix b;
  Target c;
  Method method;
  Panels ready;  ///< The right operand, where it needs no packing.
};

/// The result cut into one region for each thread.
struct Grid {
  Grid(GemmSize whole, std::int64_t threads) : size(whole) {
    std::int64_t least = std::numeric_limits<std::int64_t>::max();
    for (std::int64_t across = 1; across <= threads; ++across) {
      const std::int64_t height = std::min(size.m, round_up(ceil_div(size.m, threads / across), 2));
      const std::int64_t width = round_up(ceil_div(size.n, across), panel_width());
      // Bringing in a line of an operand costs about as much as multiplying it by this many of the other.
      const std::int64_t cost = height * width + 12 * width + 6 * height;
      if (cost >= least) continue;
      least = cost;
      rows = height;
      columns = width;
    }
  }

  std::int64_t count() const { return ceil_div(size.m, rows) * ceil_div(size.n, columns); }
  Region operator[](std::int64_t index) const {
    const std::int64_t row = index / ceil_div(size.n, columns) * rows;
    const std::int64_t column = index % ceil_div(size.n, columns) * columns;
    return {row, column, std::min(rows, size.m - row), std::min(columns, size.n - column)};
  }

  GemmSize size;
  std::int64_t rows = 1;
  std::int64_t columns = 1;
};

void run(const Product& product, Epilogue epilogue) {
  const GemmSize size = product.size;
  if (size.m == 0 || size.n == 0) return;
  // A narrow product is bound by memory, and takes as long as a wider one.
  const std::int64_t work = (size.m + 4) * (size.n + 4) * (size.k + 4);
  const std::int64_t threads = std::min<std::int64_t>(available_threads(), work / kWorkPerThread);
  if (threads < 2) return product.compute({0, 0, size.m, size.n}, epilogue);
  const Grid grid(size, threads);
  parallel_for(grid.count(), 1, [&](std::int64_t first, std::int64_t last) {
    for (std::int64_t i = first; i < last; ++i) product.compute(grid[i], epilogue);
  });
}

}  // namespace

void multiply(GemmSize size, Matrix a, Matrix b, Target c, Epilogue epilogue) {
  const bool is_one_column = size.n == 1 && c.pitch == 1 && (c.base == nullptr || c.base_pitch == 1);
  if (!is_one_column || a.down != 1 || a.across == 1) return run(Product(size, a, b, c), epilogue);
  // As a row, the result fills whole vectors.
  run(Product({1, size.m, size.k}, b.transposed(), a.transposed(), c),
      [&](const Region& part) { epilogue({part.column, 0, part.columns, 1}); });
}

void multiply_packed(GemmSize size, Matrix a, Panels b, Target c) {
  run(Product(size, a, b, c), [](const Region& /*finished*/) {});
}

void multiply(GemmSize size, Matrix a, Matrix b, Target c) {
  multiply(size, a, b, c, [](const Region& /*finished*/) {});
}

}  // namespace ascus::cpu
