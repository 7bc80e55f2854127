#pragma once

#include <exception>
#include <string>

#include "core/error.h"
#include "data/row.h"

// The bytes of a file remember its path wherever the row goes, so that whatever fails on them can name it.

namespace ascus::data {

/// The same elements, marked as the contents of `path`.
Tensor from_file(const Tensor& contents, std::string path);

/// The path of the first column of `row` that was marked, or nothing.
std::string file_of(const Row& row);

/// An error from the user's code, whose message is made elsewhere.
struct ForeignError : std::exception {
  /// The file that the code was working on, if any.
  std::string path;
};

/// Calls `work`. An error gains the `path`, unless that is empty.
template <class Work>
void naming_file(const std::string& path, const Work& work) {
  try {
    work();
  } catch (const Error& error) {
    if (path.empty()) throw;
    throw Error(error.kind(), text("{} (in the file '{}')", error.what(), path));
  } catch (ForeignError& error) {
    if (error.path.empty()) error.path = path;
    throw;
  }
}

}  // namespace ascus::data
