#pragma once

#include <string>
#include <string_view>

#include "core/function_ref.h"

namespace ascus::fuzz {

/// Each fuzzer defines it: hands `bytes` to one parser, and uses all that comes out.
void parse(std::string_view bytes);

/// Whether `attempt` ends without an error. One that is not meant for users is a finding, and passes through.
bool succeeds(FunctionRef<void()> attempt);

/// Writes a file in the working folder, and returns its name.
std::string file_with(std::string_view bytes, const std::string& name = "input");

/// Removes and returns the first byte, with which an input chooses among a parser's options.
unsigned take_options(std::string_view& bytes);

}  // namespace ascus::fuzz
