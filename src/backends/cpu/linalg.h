#pragma once

#include <functional>

#include "core/backend.h"
#include "ops/fourier.h"
#include "ops/matrices.h"

namespace ascus {
struct Assignment;
struct MatrixFunction;
}  // namespace ascus

namespace ascus::cpu {

KernelPtr lower(const MatrixPrimitive& primitive, Lowering& lowering);
KernelPtr lower(const Fourier& primitive, Lowering& lowering);

/// Works on one item of a batch, given the addresses of its row-major inputs and then of its outputs.
using MatrixRoutine = std::function<void(std::byte* const* operands)>;

/// For matrices of one type, whose shape is without the batch axes.
MatrixRoutine matrix_function_routine(const MatrixFunction& primitive, const Type& matrix);
MatrixRoutine assignment_routine(const Type& matrix);

}  // namespace ascus::cpu
