#pragma once

#include <memory>

#include "core/device.h"

namespace ascus::gpu::cuda {

bool has_nccl();
/// As `Device::link`.
std::unique_ptr<DeviceLink> link_by_nccl(std::int32_t rank, std::int32_t size, Sharer share);

}  // namespace ascus::gpu::cuda
