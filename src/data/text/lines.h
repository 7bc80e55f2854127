#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"
#include "io/file.h"

namespace ascus::data {

/// The lines of a text file, in UTF-8 and without their ends. Every reader of text is built on it.
///
/// The file is UTF-8, or what its byte-order mark says. Lines end with LF or CRLF, or all with CR.
class Lines {
 public:
  explicit Lines(const std::string& path, io::Poll poll = {});

  /// The result is valid until the next call.
  std::optional<std::string_view> next();
  /// As `next`, but lets bytes through that are not UTF-8.
  std::optional<std::string_view> next_unchecked();
  /// The next line that has more than white space.
  std::optional<std::string_view> next_filled();

  /// Of the last line, from 1.
  std::int64_t number() const { return number_; }
  /// Where in the file the next line starts, unless the file is not UTF-8.
  std::optional<std::int64_t> offset() const;

  /// Throws an error about the last line.
  template <class... Args>
  [[noreturn]] void fail(std::string_view pattern, const Args&... args) const {
    fail_at(number_, text(pattern, args...));
  }
  [[noreturn]] void fail_at(std::int64_t line, std::string_view cause) const;

 private:
  /// Adds a block of the file to `buffer_`, unless there is none left.
  bool refill();

  std::shared_ptr<io::InputFile> file_;
  std::shared_ptr<void> converter_;
  std::int64_t bytes_read_ = 0;
  std::string buffer_;
  std::size_t position_ = 0;
  char line_end_ = '\n';
  std::int64_t number_ = 0;
};

/// Random access to the lines of a text file.
class LineIndex {
 public:
  LineIndex(const std::string& path, const io::Poll& poll);

  std::int64_t size() const { return std::ssize(bounds_) - 1; }
  /// Line `index` from 0, without its end.
  std::string line(std::int64_t index);

 private:
  io::InputFile file_;
  std::vector<std::int64_t> bounds_;
  /// The whole text, if the file is not UTF-8.
  std::optional<std::string> converted_;
};

/// The lines joined by LF, without the empty ones at the end.
std::string whole_text(const std::string& path);

}  // namespace ascus::data
