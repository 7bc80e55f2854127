#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

// Where ops come from.

namespace ascus {

/// The part of a pipelined step that an op belongs to. A derivative has the phase of what it differentiates.
struct Phase {
  static constexpr std::int16_t kNone = -1;

  std::int16_t stage = kNone;
  std::int16_t micro_batch = kNone;
  /// How often the micro-batch has moved from one stage to another so far.
  std::int16_t leg = 0;
  bool is_backward = false;
};

/// That of the ops which this thread applies.
Phase& current_phase();

enum class Direction : std::uint8_t {
  Forward,
  Backward,
  Again,  ///< A forward op that a derivative repeats, to save memory.
};

/// The user's line that made an op, and when. A derivative has the line of what it differentiates.
/// The texts are null where they are unknown, and otherwise never freed.
struct SourceLine {
  const char* file = nullptr;
  /// The Cells that were running, as in "Net/conv1-Conv2d".
  const char* cells = nullptr;
  int line = 0;
  Direction direction = Direction::Forward;
  bool is_marked = false;  ///< By `set_dump`.
  Phase phase;
};

/// A copy that is never freed.
const char* interned(std::string_view characters);

/// Gives the file and the line that the calling thread is at.
using Locator = SourceLine (*)();
void set_locator(Locator locator);
/// Says which Cells this thread is in.
void set_cells(const char* cells, bool is_marked);
/// Lines are looked for in traces, and on all threads while more have asked for them than have withdrawn.
void want_sources(bool wants);

/// That of the ops which this thread applies.
SourceLine current_source();

/// While one lives, this thread's ops are credited to a line that it is no longer at.
class Crediting {
 public:
  /// What `source` leaves unknown stays as it was.
  explicit Crediting(const SourceLine& source);
  Crediting(const Crediting&) = delete;
  Crediting& operator=(const Crediting&) = delete;
  ~Crediting();

  /// For code that the engine calls back: lines of the user's in it take the credit.
  static Crediting for_callback() { return Crediting(nullptr); }

 private:
  friend SourceLine current_source();
  explicit Crediting(std::nullptr_t);

  const Crediting* outer_;
  SourceLine source_;
  /// In a callback, where the thread was when that began.
  SourceLine caller_;
  bool is_in_callback_ = false;
};

/// While one lives, this thread looks for lines afresh, as a trace must.
class Locating {
 public:
  Locating();
  Locating(const Locating&) = delete;
  Locating& operator=(const Locating&) = delete;
  ~Locating();

 private:
  const Crediting* outer_;
};

}  // namespace ascus
