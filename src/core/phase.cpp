#include "core/phase.h"

namespace ascus {

Phase& current_phase() {
  thread_local Phase phase;
  return phase;
}

}  // namespace ascus
