#include "io/file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "core/error.h"
#include "core/threads.h"

namespace ascus::io {
namespace {

constexpr std::int64_t kWindowBytes = 4096;
constexpr std::int64_t kWorthMapping = std::int64_t{2} << 20;
constexpr std::int64_t kWorthReserving = std::int64_t{1} << 20;
constexpr std::string_view kTemporarySuffix = ".tmp";

/// Copies through a mapping of the file, and returns how many bytes it could. The kernel does the copying,
/// because a page that a shrinking file has lost would kill a process that touched it.
std::int64_t copy_mapped(int file, Extent extent, char* destination) {
  const std::int64_t lead = extent.offset % ::sysconf(_SC_PAGESIZE);
  void* const mapped =
      ::mmap(nullptr, lead + extent.size, PROT_READ, MAP_SHARED | MAP_POPULATE, file, extent.offset - lead);
  if (mapped == MAP_FAILED) return 0;
  const iovec to{destination, static_cast<std::size_t>(extent.size)};
  const iovec from{static_cast<char*>(mapped) + lead, to.iov_len};
  const std::int64_t count = ::process_vm_readv(::getpid(), &to, 1, &from, 1, 0);
  ::munmap(mapped, lead + extent.size);
  return std::max<std::int64_t>(count, 0);
}

}  // namespace

Descriptor opened(int number, const std::string& path) {
  if (number < 0) throw FileError(errno, path);
  return Descriptor(number);
}

InputFile::InputFile(std::string path, Poll poll, Encryption encryption)
    : path_(std::move(path)),
      poll_(std::move(poll)),
      // Without O_NONBLOCK, opening a named pipe would wait for a writer.
      descriptor_(opened(::open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK), path_)),
      encryption_(std::move(encryption)) {
  struct stat status{};
  if (::fstat(descriptor_.number(), &status) < 0) throw FileError(errno, path_);
  if (!S_ISREG(status.st_mode)) {
    throw ValueError("'{}' is {}", path_, S_ISDIR(status.st_mode) ? "a directory" : "not a regular file");
  }
  size_ = status.st_size;
  if (encryption_) find_pieces();
}

InputFile InputFile::in_memory(std::string name, std::string_view bytes, Encryption encryption) {
  InputFile file;
  file.path_ = std::move(name);
  file.memory_ = bytes;
  file.size_ = std::ssize(bytes);
  file.encryption_ = std::move(encryption);
  if (file.encryption_) file.find_pieces();
  return file;
}

void InputFile::read_block(Extent extent, char* destination) const {
  if (!descriptor_) {
    memory_.copy(destination, extent.size, extent.offset);
    return;
  }
  std::int64_t done =
      extent.size < kWorthMapping ? 0 : copy_mapped(descriptor_.number(), extent, destination);
  while (done < extent.size) {
    const std::int64_t count = TEMP_FAILURE_RETRY(
        ::pread(descriptor_.number(), destination + done, extent.size - done, extent.offset + done));
    if (count < 0) throw FileError(errno, path_);
    if (count == 0) throw ValueError("'{}' became shorter while it was being read", path_);
    done += count;
  }
}

void InputFile::read_stored(Extent extent, char* destination) {
  for (std::int64_t done = 0; done < extent.size; done += kBytesBetweenPolls) {
    const std::int64_t size = std::min(extent.size - done, kBytesBetweenPolls);
    parallel_for(size, kWorthMapping, [&](std::int64_t first, std::int64_t last) {
      read_block({extent.offset + done + first, last - first}, destination + done + first);
    });
    bytes_since_poll_ += size;
    if (bytes_since_poll_ >= kBytesBetweenPolls) {
      bytes_since_poll_ = 0;
      if (poll_) poll_();
    }
  }
}

std::string InputFile::stored(Extent extent) {
  std::string bytes(extent.size, '\0');
  read_stored(extent, bytes.data());
  return bytes;
}

void InputFile::find_pieces() {
  encryption_.check();
  const std::int64_t end = std::exchange(size_, 0);
  const std::optional<std::string_view> mode = mode_of(stored({0, std::min(end, kLongestPieceHead)}));
  if (!mode) throw ValueError("'{}' is not encrypted, but a key was given", path_);
  if (*mode != encryption_.mode)
    throw ValueError("'{}' is encrypted with {}, but the mode given is {}", path_, *mode, encryption_.mode);
  for (std::int64_t offset = 0; offset < end;) {
    const auto head = PieceHead::parse(stored({offset, std::min(end - offset, kLongestPieceHead)}));
    if (!head || head->mode != *mode || head->head_bytes + head->text_bytes > end - offset)
      throw ValueError("'{}' is truncated or damaged: no whole encrypted piece starts at byte {}", path_,
                       offset);
    offset += head->head_bytes;
    pieces_.push_back({*head, offset, {size_, plain_size(*head, offset)}});
    size_ = pieces_.back().plain.end();
    offset += head->text_bytes;
  }
}

std::int64_t InputFile::plain_size(const PieceHead& head, std::int64_t text_offset) {
  if (encryption_.is_authenticated()) return head.text_bytes;
  // The last block has the padding, and in CBC it depends only on the block before it.
  const std::int64_t before = head.text_bytes - kCipherBlock;
  PieceHead tail = head;
  if (before > 0) tail.start = stored({text_offset + before - kCipherBlock, kCipherBlock});
  std::string last = stored({text_offset + before, kCipherBlock});
  if (!unseal(last, tail, encryption_)) reject_key();
  return before + std::ssize(last);
}

void InputFile::reject_key() const {
  throw ValueError("cannot decrypt '{}': the key is wrong, or the file is damaged", path_);
}

void InputFile::read(Extent extent, void* destination) {
  auto* position = static_cast<char*>(destination);
  if (!encryption_) {
    read_stored(extent, position);
    return;
  }
  while (extent.size > 0) {
    const Piece& piece = *std::ranges::partition_point(
        pieces_, [&](const Piece& one) { return one.plain.end() <= extent.offset; });
    if (open_piece_ != &piece) {
      open_piece_ = nullptr;
      open_text_.resize(piece.head.text_bytes);
      read_stored({piece.text_offset, piece.head.text_bytes}, open_text_.data());
      if (!unseal(open_text_, piece.head, encryption_) || std::ssize(open_text_) != piece.plain.size)
        reject_key();
      open_piece_ = &piece;
    }
    const auto count =
        static_cast<std::int64_t>(open_text_.copy(position, extent.size, extent.offset - piece.plain.offset));
    position += count;
    extent = {extent.offset + count, extent.size - count};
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

AtomicFile::AtomicFile(std::string path, WriteOptions options)
    : path_(std::move(path)), options_(std::move(options)) {
  if (options_.encryption) options_.encryption.check();
  options_.is_durable = options_.is_durable || ::access(path_.c_str(), F_OK) == 0;
  const std::string ending = text(".XXXXXX{}", kTemporarySuffix);
  // A name may be as long as the file system allows, and the temporary one can be no longer.
  const std::size_t name_start = path_.rfind('/') + 1;
  temporary_path_ = path_.substr(0, name_start + NAME_MAX - ending.size()) + ending;
  descriptor_ = opened(::mkostemps(temporary_path_.data(), kTemporarySuffix.size(), O_CLOEXEC), path_);
}

AtomicFile::~AtomicFile() {
  if (!temporary_path_.empty()) ::unlink(temporary_path_.c_str());
}

void AtomicFile::write(std::string_view bytes) {
  if (!options_.encryption) {
    write_stored(bytes);
    return;
  }
  while (!bytes.empty()) {
    const std::string_view part = bytes.substr(0, kLargestPiece - piece_.size());
    // Growing for the padding alone would double it.
    if (std::ssize(piece_) + std::ssize(part) > kLargestPiece / 4)
      piece_.reserve(kLargestPiece + kCipherBlock);
    piece_ += part;
    bytes.remove_prefix(part.size());
    if (std::ssize(piece_) == kLargestPiece) end_piece();
  }
}

void AtomicFile::end_piece() {
  if (piece_.empty()) return;
  write_stored(seal(piece_, options_.encryption));
  write_stored(piece_);
  piece_.clear();
}

void AtomicFile::write_stored(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::string_view block = bytes.substr(0, kBytesBetweenPolls);
    // The file system would otherwise book the space page by page. If it cannot be had, the write says so.
    if (std::ssize(block) >= kWorthReserving)
      static_cast<void>(::fallocate(descriptor_.number(), FALLOC_FL_KEEP_SIZE, size_, std::ssize(block)));
    const std::int64_t count = TEMP_FAILURE_RETRY(::write(descriptor_.number(), block.data(), block.size()));
    check(count);
    bytes.remove_prefix(count);
    size_ += count;
    bytes_since_poll_ += count;
    if (bytes_since_poll_ >= kBytesBetweenPolls) {
      bytes_since_poll_ = 0;
      // A flush cannot be interrupted, so the last one must not be left with gigabytes to do.
      if (options_.is_durable) check(::fdatasync(descriptor_.number()));
      if (options_.poll) options_.poll();
    }
  }
}

void AtomicFile::commit(unsigned mode) {
  end_piece();
  // Some file systems have no permission bits; the contents matter more.
  static_cast<void>(::fchmod(descriptor_.number(), mode));
  if (options_.is_durable) check(::fdatasync(descriptor_.number()));
  // A network's file system may tell of a full disk only when the file is closed.
  check(::close(::dup(descriptor_.number())));
  check(std::rename(temporary_path_.c_str(), path_.c_str()));
  temporary_path_.clear();
}

void AtomicFile::check(std::int64_t result) const {
  if (result < 0) throw FileError(errno, path_);
}

}  // namespace ascus::io
