#pragma once

#include <string>

namespace ascus::gpu {

/// `program`, after the types and functions of ours that it names.
std::string with_support_code(std::string program);

}  // namespace ascus::gpu
