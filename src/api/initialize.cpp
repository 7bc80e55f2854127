#include "api/initialize.h"

#include "backends/cpu/cpu_backend.h"
#include "backends/cpu/vector_target.h"
#include "core/interpreter.h"
#include "runtime/evaluator.h"

namespace ascus {

void initialize() {
  cpu::limit_vector_target();
  set_backend(cpu::cpu_backend());
  set_evaluator(evaluate);
}

}  // namespace ascus
