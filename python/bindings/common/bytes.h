#pragma once

#include <nanobind/nanobind.h>

#include <string>
#include <string_view>
#include <vector>

// Python's bytes. Paths come as such, from `os.fsencode`, since they need not be UTF-8.

namespace ascus::python {

using ManyBytes = nanobind::typed<nanobind::iterable, nanobind::bytes>;

inline std::string_view view_of(const nanobind::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }
inline std::string as_string(const nanobind::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }
inline nanobind::bytes as_bytes(const std::string& string) {
  return nanobind::bytes(string.data(), string.size());
}

inline std::vector<std::string> as_strings(const ManyBytes& all) {
  std::vector<std::string> strings;
  for (const nanobind::handle one : all) strings.push_back(as_string(nanobind::cast<nanobind::bytes>(one)));
  return strings;
}

}  // namespace ascus::python
