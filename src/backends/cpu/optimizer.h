#pragma once

#include "core/backend.h"
#include "kernel/joint_update.h"

namespace ascus::cpu {

KernelPtr lower(const JointUpdate& composite, Lowering& lowering);

}  // namespace ascus::cpu
