// The plugin of test_passes.py. Its passes change results, so that a test can see them run.

#include <ascus/pass_plugin.h>
#include <string.h>

static int is(AscusGraph* g, AscusValue value, const char* op) { return strcmp(g->op(g, value), op) == 0; }

// softmax(x * c, axis) becomes softmax(x * c, axis) + (c + 10 * axis + 100 * the first size), in Float64
// only.
static AscusValue inspect(AscusGraph* g, AscusValue result) {
  const AscusValue product = g->operand(g, result, 0);
  double factor = 0;
  double axis = 0;
  int64_t size = 0;
  if (!is(g, result, "softmax") || !is(g, product, "multiply") ||
      strcmp(g->dtype(g, result), "Float64") != 0 || !g->scalar(g, g->operand(g, product, 1), &factor) ||
      g->attribute(g, result, "axis", &axis, 1) != 1 || g->shape(g, result, &size, 1) != 2) {
    return ASCUS_NONE;
  }
  const AscusValue operands[] = {result, g->constant(g, factor + 10 * axis + 100 * (double)size, result)};
  return g->apply(g, "add", operands, 2, NULL, 0);
}

// x + x becomes the row sums of x + x, added to it. Were it shown what it adds, it might never end.
static AscusValue grow(AscusGraph* g, AscusValue result) {
  if (!is(g, result, "add") || g->operand(g, result, 0) != g->operand(g, result, 1)) return ASCUS_NONE;
  const int64_t axis = 1;
  const AscusValue operands[] = {result, g->apply(g, "sum", &result, 1, &axis, 1)};
  return g->apply(g, "add", operands, 2, NULL, 0);
}

static AscusValue blunder(AscusGraph* g, AscusValue result) {
  if (is(g, result, "sin")) return g->apply(g, "sine", &result, 1, NULL, 0);
  if (is(g, result, "cos")) return g->apply(g, "add", &result, 1, NULL, 0);
  if (is(g, result, "tan")) return g->constant(g, 1, result);
  if (is(g, result, "tanh")) return 99;
  return g->operand(g, g->operand(g, result, 9), 0);
}

AscusPass ascus_find_pass(const char* name, int32_t version) {
  if (version < ASCUS_PASS_VERSION) return NULL;
  if (strcmp(name, "Inspect") == 0) return inspect;
  if (strcmp(name, "Grow") == 0) return grow;
  return strcmp(name, "Blunder") == 0 ? blunder : NULL;
}
