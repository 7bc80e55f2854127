#include "target.h"

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <stdexcept>

#include "core/error.h"
#include "io/file.h"

namespace ascus::fuzz {

bool succeeds(FunctionRef<void()> attempt) {
  try {
    attempt();
    return true;
  } catch (const Error& error) {
    // Messages quote the input. libFuzzer watches `find`, and would learn to put these words there.
    constexpr std::string_view kMark = "internal error in Ascus (";
    const std::string_view message = error.what();
    if (!std::ranges::search(message, kMark).empty()) throw;
    return false;
  } catch (const io::FileError&) {
    return false;
  }
}

std::string file_with(std::string_view bytes, const std::string& name) {
  if (!(std::ofstream(name, std::ios::binary) << bytes << std::flush))
    throw std::runtime_error("the working folder cannot be written");
  return name;
}

unsigned take_options(std::string_view& bytes) {
  if (bytes.empty()) return 0;
  return static_cast<unsigned char>(std::exchange(bytes, bytes.substr(1))[0]);
}

}  // namespace ascus::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  ascus::fuzz::succeeds([&] { ascus::fuzz::parse({reinterpret_cast<const char*>(data), size}); });
  return 0;
}
