#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <system_error>

#include "io/descriptor.h"

namespace ascus::io {

/// The operating system refused to open, read or write `path`.
struct FileError : std::system_error {
  FileError(int number, const std::string& file)
      : std::system_error(number, std::generic_category(), file), path(file) {}
  std::string path;
};

/// Called between the blocks of a long transfer. It cancels the transfer by throwing.
using Poll = std::function<void()>;
inline constexpr std::int64_t kBytesBetweenPolls = std::int64_t{16} << 20;

/// Takes the result of the call that just opened `path`, and throws if that failed.
Descriptor opened(int number, const std::string& path);

/// A run of a file's bytes.
struct Extent {
  std::int64_t offset = 0;
  std::int64_t size = 0;

  std::int64_t end() const { return offset + size; }
};

/// Random access to a regular file. It is read, not mapped: a mapped file that shrinks kills the process.
class InputFile {
 public:
  explicit InputFile(std::string path, Poll poll = {});

  const std::string& path() const { return path_; }
  std::int64_t size() const { return size_; }

  void read(Extent extent, void* destination);

  /// The bytes of `extent`, or as many as the file has, valid until the next call. Neighbouring small
  /// requests share one system call.
  std::string_view view(Extent extent);

 private:
  std::string path_;
  Poll poll_;
  Descriptor descriptor_;
  std::int64_t size_ = 0;
  std::int64_t bytes_since_poll_ = 0;
  std::string window_;
  std::int64_t window_offset_ = 0;
};

/// A file that appears whole or not at all. It grows under a temporary name beside `path`, which keeps
/// its old contents until `commit`; destruction before then leaves nothing behind.
class AtomicFile {
 public:
  explicit AtomicFile(std::string path, Poll poll = {});
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(std::string_view bytes);
  /// Flushes the file to the disk and gives it its name, with the permission bits `mode`.
  void commit(unsigned mode);

 private:
  void check(std::int64_t result) const;

  std::string path_;
  std::string temporary_path_;  ///< Empty once committed.
  Poll poll_;
  Descriptor descriptor_;
  std::int64_t bytes_since_poll_ = 0;
};

}  // namespace ascus::io
