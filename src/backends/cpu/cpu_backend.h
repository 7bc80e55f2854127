#pragma once

#include "core/backend.h"

namespace ascus::cpu {

const Backend& cpu_backend();

}  // namespace ascus::cpu
