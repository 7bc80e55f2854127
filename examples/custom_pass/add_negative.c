// A graph pass that turns `a + (-b)` and `(-b) + a` into `a - b`. docs/custom-operators.md shows how to use
// it.

#include <ascus/pass_plugin.h>
#include <string.h>

static AscusValue add_negative(AscusGraph* g, AscusValue result) {
  if (strcmp(g->op(g, result), "add") != 0) return ASCUS_NONE;
  for (int side = 0; side < 2; ++side) {
    const AscusValue term = g->operand(g, result, side);
    if (strcmp(g->op(g, term), "negative") != 0) continue;
    const AscusValue operands[] = {g->operand(g, result, 1 - side), g->operand(g, term, 0)};
    return g->apply(g, "subtract", operands, 2, NULL, 0);
  }
  return ASCUS_NONE;
}

AscusPass ascus_find_pass(const char* name, int32_t version) {
  return version >= ASCUS_PASS_VERSION && strcmp(name, "AddNegative") == 0 ? add_negative : NULL;
}
