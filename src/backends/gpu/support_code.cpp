#include "backends/gpu/support_code.h"

#include <array>
#include <ranges>
#include <string_view>
#include <vector>

#include "core/error.h"

namespace ascus::gpu {
namespace {

struct Piece {
  std::string name;
  std::string code;
};

/// Complex numbers of one precision: `{0}` is their type, and `{1}` that of their parts.
void add_complex(std::vector<Piece>& pieces, std::string_view complex, std::string_view part) {
  const auto add = [&](std::string_view name, std::string_view code) {
    pieces.push_back({text(name, complex), text(code, complex, part)});
  };
  add("{}", R"(
typedef struct {{ {1} re; {1} im; }} {0};
FUNCTION {0} make_{0}({1} re, {1} im) {{ {0} z; z.re = re; z.im = im; return z; }}
)");
  // Smith's method, whose intermediate results do not overflow.
  add("divide_{}", R"(
FUNCTION {0} divide_{0}({0} a, {0} b) {{
  if (b.re == 0 && b.im == 0) return make_{0}(a.re / fabs(b.re), a.im / fabs(b.re));
  if (fabs(b.re) >= fabs(b.im)) {{
    const {1} ratio = b.im / b.re, scale = b.re + b.im * ratio;
    return make_{0}((a.re + a.im * ratio) / scale, (a.im - a.re * ratio) / scale);
  }}
  const {1} ratio = b.re / b.im, scale = b.re * ratio + b.im;
  return make_{0}((a.re * ratio + a.im) / scale, (a.im * ratio - a.re) / scale);
}}
)");
}

/// Each may name those before it.
std::vector<Piece> all_pieces() {
  std::vector<Piece> pieces{
      {"FOR_EACH", R"(
#define FOR_EACH(i, count) for (idx i = (idx)GROUP_ID * GROUP + LANE; i < count; i += (idx)GROUP_COUNT * GROUP)
)"},
      {"from_bf16", R"(
FUNCTION f32 from_bf16(u16 bits) { return f32_of_bits((u32)bits << 16); }
)"},
      {"to_bf16", R"(
FUNCTION u16 to_bf16(f32 x) {
  const u32 bits = bits_of_f32(x);
  return (u16)((x != x ? bits | 0x400000u : bits + 0x7FFFu + (bits >> 16 & 1u)) >> 16);
}
)"},
      {"integer_power", R"(
FUNCTION u64 integer_power(u64 base, u64 exponent) {
  u64 result = 1;
  for (; exponent != 0; exponent >>= 1, base *= base) result *= (exponent & 1) != 0 ? base : 1;
  return result;
}
)"},
      // Unsigned integers in the order of the numbers, with NaN last. Adding zero makes a negative zero
      // positive.
      {"key_of_f32", R"(
FUNCTION u64 key_of_f32(f32 x) {
  const u32 bits = bits_of_f32(x + 0.0f);
  return x != x ? ~(u64)0 : (u64)(bits >> 31 != 0 ? ~bits : bits | 0x80000000u);
}
)"},
      {"key_of_f64", R"(
FUNCTION u64 key_of_f64(f64 x) {
  const u64 bits = bits_of_f64(x + 0.0);
  return x != x ? ~(u64)0 : bits >> 63 != 0 ? ~bits : bits | (u64)1 << 63;
}
)"},
      // Philox 4x32-10. The counter is (index, draw), low words first.
      {"philox", R"(
typedef struct { u32 word[4]; } Words;
FUNCTION Words philox(u64 seed, u64 draw, u64 index) {
  u32 a = (u32)index, b = (u32)(index >> 32), c = (u32)draw, d = (u32)(draw >> 32);
  u32 low = (u32)seed, high = (u32)(seed >> 32);
  for (int turn = 0; turn < 10; ++turn, low += 0x9E3779B9u, high += 0xBB67AE85u) {
    const u64 first = (u64)0xD2511F53u * a, second = (u64)0xCD9E8D57u * c;
    a = (u32)(second >> 32) ^ b ^ low;
    b = (u32)second;
    c = (u32)(first >> 32) ^ d ^ high;
    d = (u32)first;
  }
  Words block;
  block.word[0] = a; block.word[1] = b; block.word[2] = c; block.word[3] = d;
  return block;
}
)"},
      // These two round at each step as the CPU's `log` and `shifted_sine` do, so that normal numbers have
      // the same bits on every device. They take only what Box and Muller's transform gives them.
      {"log_of_chance", R"(
FUNCTION f32 log_of_chance(f32 x) {
  const i32 exponent = (i32)(bits_of_f32(x) - bits_of_f32(0.707106781f)) >> 23;
  const f32 m = f32_of_bits(bits_of_f32(x) - ((u32)exponent << 23)), n = (f32)exponent;
  const f32 excess = m - 1.0f, s = excess / (m + 1.0f), square = s * s;
  const f32 series = fma(fma(fma(2.0f / 9, square, 2.0f / 7), square, 2.0f / 5), square, 2.0f / 3);
  return fma(n, 0.693359375f, fma(n, -2.12194440e-4f, fma(-s, fma(-square, series, excess), excess)));
}
)"},
      {"shifted_sine", R"(
FUNCTION f32 shifted_sine(f32 x, i32 quarter_turns) {
  const f32 n = rint(x * 0.636619772f);
  const f32 r = fma(-n, 0x2.D18469898p-40f, fma(-n, 0x1.444p-24f, fma(-n, 0x1.FB4p-12f, fma(-n, 0x1.92p0f, x))));
  const f32 s = r * r;
  const f32 sine = r * fma(fma(fma(fma(1.0f / 362880, s, -1.0f / 5040), s, 1.0f / 120), s, -1.0f / 6), s, 1.0f);
  const f32 cosine =
      fma(fma(fma(fma(fma(-1.0f / 3628800, s, 1.0f / 40320), s, -1.0f / 720), s, 1.0f / 24), s, -0.5f), s, 1.0f);
  const i32 quadrant = (i32)n + quarter_turns;
  const f32 magnitude = (quadrant & 1) != 0 ? cosine : sine;
  return (quadrant & 2) != 0 ? -magnitude : magnitude;
}
)"}};
  add_complex(pieces, "c64", "f32");
  add_complex(pieces, "c128", "f64");
  return pieces;
}

}  // namespace

std::string with_support_code(std::string program) {
  static const std::vector<Piece> pieces = all_pieces();
  for (const Piece& piece : std::views::reverse(pieces)) {
    if (program.find(piece.name) != std::string::npos) program.insert(0, piece.code);
  }
  return program;
}

}  // namespace ascus::gpu
