#pragma once

// The interface of a graph pass in a shared library, which `ascus.graph.register_custom_pass` loads.
// It is plain C, and a plugin links to nothing. Later versions only add members at the end of AscusGraph.

// NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C.
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ASCUS_PASS_VERSION 1

/// A tensor of the graph, valid until the pass returns. Equal handles are the same tensor.
typedef int32_t AscusValue;
/// No tensor. Every function takes it, and answers with "", 0 or ASCUS_NONE, so calls can be nested
/// unchecked.
#define ASCUS_NONE (-1)

/// What a pass can ask and do. Each function takes the graph itself first.
typedef struct AscusGraph AscusGraph;
struct AscusGraph {
  /// The op that makes `value`, as the saved IR names it; "" for an input or a constant.
  const char* (*op)(AscusGraph*, AscusValue value);
  /// Operand `index` of that op; ASCUS_NONE past the last.
  AscusValue (*operand)(AscusGraph*, AscusValue value, int32_t index);
  /// Writes up to `capacity` numbers of that op's attribute `name`, and returns how many it has.
  int32_t (*attribute)(AscusGraph*, AscusValue value, const char* name, double* numbers, int32_t capacity);

  /// "Float32", "Int64", "Bool" and so on.
  const char* (*dtype)(AscusGraph*, AscusValue value);
  /// Writes up to `capacity` sizes, and returns the rank.
  int32_t (*shape)(AscusGraph*, AscusValue value, int64_t* sizes, int32_t capacity);
  /// If `value` is a real constant of one element, writes that to `number` and returns 1.
  int32_t (*scalar)(AscusGraph*, AscusValue value, double* number);

  /// A scalar in the dtype of `like`.
  AscusValue (*constant)(AscusGraph*, double number, AscusValue like);
  /// Applies the op `name`. `settings` are its axes or sizes, if it has any. On a mistake this returns
  /// ASCUS_NONE, and the compilation fails once the pass has returned.
  AscusValue (*apply)(AscusGraph*, const char* name, const AscusValue* operands, int32_t operand_count,
                      const int64_t* settings, int32_t setting_count);
};

/// Sees the `result` of each op that has one, operands first. Returns a value of the same dtype and shape to
/// use in its place, or ASCUS_NONE. It is not shown the ops that it adds, and may run on several threads.
typedef AscusValue (*AscusPass)(AscusGraph* graph, AscusValue result);

/// The one function that a plugin defines: its pass of that name, or null. It should also return null if
/// the framework's `version` is below the ASCUS_PASS_VERSION that it was built with.
__attribute__((visibility("default"))) AscusPass ascus_find_pass(const char* name, int32_t version);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*,readability-identifier-naming)
