#include "core/source.h"

#include <atomic>
#include <functional>
#include <mutex>
#include <set>
#include <string>
#include <utility>

#include "core/fork.h"

namespace ascus {
namespace {

struct Thread {
  Phase phase;
  const Crediting* credit = nullptr;
  const char* cells = nullptr;
  bool is_marked = false;
  int traces = 0;
};

thread_local Thread thread;
Locator locate = [] { return SourceLine(); };
std::atomic<int> watchers = 0;
std::mutex& texts_mutex = fork_safe_mutex(LockRank::Outer);

SourceLine located() {
  if (thread.traces == 0 && watchers.load(std::memory_order_relaxed) == 0) return {};
  SourceLine source = locate();
  source.cells = thread.cells;
  source.is_marked = thread.is_marked;
  return source;
}

}  // namespace

Phase& current_phase() { return thread.phase; }

const char* interned(std::string_view characters) {
  static auto* const texts = new std::set<std::string, std::less<>>;
  const std::scoped_lock lock(texts_mutex);
  const auto found = texts->find(characters);
  return (found != texts->end() ? found : texts->emplace(characters).first)->c_str();
}

void set_locator(Locator locator) { locate = locator; }

void set_cells(const char* cells, bool is_marked) {
  thread.cells = cells;
  thread.is_marked = is_marked;
}

void want_sources(bool wants) { watchers += wants ? 1 : -1; }

SourceLine current_source() {
  const Crediting* const credit = thread.credit;
  SourceLine source = credit != nullptr && credit->source_.file != nullptr ? credit->source_ : located();
  if (credit != nullptr) source.direction = credit->source_.direction;
  // A function that was compiled outside any Cell may yet be called from one.
  if (source.cells == nullptr) source.cells = thread.cells;
  if (credit != nullptr && credit->is_in_callback_) {
    const SourceLine here = located();
    if (here.file != nullptr && (here.file != credit->caller_.file || here.line != credit->caller_.line)) {
      source.file = here.file;
      source.line = here.line;
    }
  }
  source.phase = thread.phase;
  return source;
}

Crediting::Crediting(const SourceLine& source) : outer_(std::exchange(thread.credit, this)), source_(source) {
  if (outer_ == nullptr) return;
  if (source.file == nullptr) source_ = outer_->source_;
  source_.direction = source.direction == Direction::Forward ? outer_->source_.direction : source.direction;
}

Crediting::Crediting(std::nullptr_t) : Crediting(SourceLine()) {
  caller_ = located();
  is_in_callback_ = true;
}

Crediting::~Crediting() { thread.credit = outer_; }

Locating::Locating() : outer_(std::exchange(thread.credit, nullptr)) { ++thread.traces; }

Locating::~Locating() {
  --thread.traces;
  thread.credit = outer_;
}

}  // namespace ascus
