#include "io/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "core/error.h"

namespace ascus::io {
namespace {

constexpr std::int64_t kWindowBytes = 4096;
constexpr std::string_view kTemporarySuffix = ".tmp";

}  // namespace

Descriptor opened(int number, const std::string& path) {
  if (number < 0) throw FileError(errno, path);
  return Descriptor(number);
}

InputFile::InputFile(std::string path, Poll poll)
    : path_(std::move(path)),
      poll_(std::move(poll)),
      // Without O_NONBLOCK, opening a named pipe would wait for a writer.
      descriptor_(opened(::open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK), path_)) {
  struct stat status{};
  if (::fstat(descriptor_.number(), &status) < 0) throw FileError(errno, path_);
  if (!S_ISREG(status.st_mode)) {
    throw ValueError("'{}' is {}", path_, S_ISDIR(status.st_mode) ? "a directory" : "not a regular file");
  }
  size_ = status.st_size;
}

void InputFile::read(Extent extent, void* destination) {
  for (std::int64_t done = 0; done < extent.size;) {
    const std::int64_t count =
        TEMP_FAILURE_RETRY(::pread(descriptor_.number(), static_cast<char*>(destination) + done,
                                   std::min(extent.size - done, kBytesBetweenPolls), extent.offset + done));
    if (count < 0) throw FileError(errno, path_);
    if (count == 0) throw ValueError("'{}' became shorter while it was being read", path_);
    done += count;
    bytes_since_poll_ += count;
    if (bytes_since_poll_ >= kBytesBetweenPolls) {
      bytes_since_poll_ = 0;
      if (poll_) poll_();
    }
  }
}

std::string_view InputFile::view(Extent extent) {
  const std::int64_t available = size_ - extent.offset;
  extent.size = std::min(extent.size, available);
  if (extent.offset < window_offset_ || extent.end() > window_offset_ + std::ssize(window_)) {
    // A read that throws must not leave a window that looks filled.
    std::string window = std::exchange(window_, {});
    window.resize(std::min(std::max(extent.size, kWindowBytes), available));
    read({extent.offset, std::ssize(window)}, window.data());
    window_ = std::move(window);
    window_offset_ = extent.offset;
  }
  return std::string_view(window_).substr(extent.offset - window_offset_, extent.size);
}

AtomicFile::AtomicFile(std::string path, Poll poll)
    : path_(std::move(path)),
      temporary_path_(text("{}.XXXXXX{}", path_, kTemporarySuffix)),
      poll_(std::move(poll)),
      descriptor_(opened(::mkostemps(temporary_path_.data(), kTemporarySuffix.size(), O_CLOEXEC), path_)) {}

AtomicFile::~AtomicFile() {
  if (!temporary_path_.empty()) ::unlink(temporary_path_.c_str());
}

void AtomicFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::string_view block = bytes.substr(0, kBytesBetweenPolls);
    const std::int64_t count = TEMP_FAILURE_RETRY(::write(descriptor_.number(), block.data(), block.size()));
    check(count);
    bytes.remove_prefix(count);
    bytes_since_poll_ += count;
    if (bytes_since_poll_ >= kBytesBetweenPolls) {
      bytes_since_poll_ = 0;
      // A flush cannot be interrupted, so the last one must not be left with gigabytes to do.
      check(::fdatasync(descriptor_.number()));
      if (poll_) poll_();
    }
  }
}

void AtomicFile::commit(unsigned mode) {
  // Some file systems have no permission bits; the contents matter more.
  static_cast<void>(::fchmod(descriptor_.number(), mode));
  check(::fdatasync(descriptor_.number()));
  check(std::rename(temporary_path_.c_str(), path_.c_str()));
  temporary_path_.clear();
}

void AtomicFile::check(std::int64_t result) const {
  if (result < 0) throw FileError(errno, path_);
}

}  // namespace ascus::io
