#pragma once

#include "core/backend.h"
#include "ops/window_means.h"

namespace ascus::cpu {

/// Whether pooling each plane where it lies beats moving the channels innermost for a convolution.
bool pools_by_plane(const WindowMeans& composite, const Tensor& images);
KernelPtr lower(const WindowMeans& composite, Lowering& lowering);

}  // namespace ascus::cpu
