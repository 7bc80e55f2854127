#include "data/records/stored_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "core/error.h"
#include "io/bytes.h"
#include "io/cipher.h"

// An encrypted file is a series of io/cipher.h's pieces in AES-GCM, each after its length as four big-endian
// bytes; then a zero length, and the trailer.

namespace ascus::data::records {
namespace {

using std::int64_t;

constexpr std::string_view kTrailer = "AES-GCMENCRYPT";
constexpr int64_t kLengthBytes = 4;
constexpr int64_t kChunkBytes = int64_t{1} << 20;
constexpr int kNonceBytes = 12;

std::string last_error() { return std::generic_category().message(errno); }

std::shared_ptr<const io::Descriptor> open_to_read(const std::string& path, struct stat& status) {
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  const int number = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (number < 0) throw RuntimeError("'{}' cannot be opened: {}", path, last_error());
  auto descriptor = std::make_shared<const io::Descriptor>(io::opened(number, path));
  if (::fstat(number, &status) < 0 || !S_ISREG(status.st_mode)) {
    throw RuntimeError("'{}' is not a regular file", path);
  }
  return descriptor;
}

int open_to_write(const std::string& path) {
  const int number = ::open(path.c_str(), O_WRONLY | O_CLOEXEC);
  if (number < 0) throw OSError("'{}' cannot be opened for writing: {}", path, last_error());
  return number;
}

}  // namespace

StoredFile::StoredFile(std::string path, std::string key, bool keep_open)
    : path_(std::move(path)), key_(std::move(key)) {
  struct stat status{};
  held_ = open_to_read(path_, status);
  inode_ = status.st_ino;
  stored_size_ = status.st_size;
  if (is_encrypted()) {
    find_pieces();
  } else {
    size_ = stored_size_;
  }
  if (!keep_open) held_.reset();
}

std::shared_ptr<const io::Descriptor> StoredFile::descriptor() const {
  if (held_) return held_;
  struct stat status{};
  auto opened = open_to_read(path_, status);
  if (status.st_ino != inode_) throw RuntimeError("'{}' was replaced while it was being read", path_);
  return opened;
}

std::string StoredFile::read_stored(io::Extent extent) const {
  if (extent.size > stored_size_ - extent.offset) {
    throw RuntimeError("'{}' is truncated: it has {} bytes, but needs {}", path_, stored_size_, extent.end());
  }
  const auto file = descriptor();
  std::string bytes(extent.size, 0);
  for (int64_t done = 0; done < extent.size;) {
    const int64_t count = TEMP_FAILURE_RETRY(
        ::pread(file->number(), bytes.data() + done, extent.size - done, extent.offset + done));
    if (count < 0) throw RuntimeError("'{}' cannot be read: {}", path_, last_error());
    if (count == 0) throw RuntimeError("'{}' became shorter while it was being read", path_);
    done += count;
  }
  return bytes;
}

void StoredFile::find_pieces() {
  int64_t offset = 0;
  while (const auto length = static_cast<int64_t>(io::big_endian(read_stored({offset, kLengthBytes})))) {
    const auto head = io::PieceHead::parse(read_stored({offset + kLengthBytes, io::kLongestPieceHead}));
    if (!head || head->tag.empty() || length != head->head_bytes + head->text_bytes) {
      throw RuntimeError("failed to decrypt '{}': it has no AES-GCM block at byte {}", path_, offset);
    }
    pieces_.push_back({{size_, head->text_bytes},
                       offset + kLengthBytes + head->head_bytes,
                       head->start.substr(0, kNonceBytes)});
    authenticate(pieces_.back(), head->tag);
    size_ += head->text_bytes;
    offset += kLengthBytes + length;
  }
}

void StoredFile::authenticate(const Piece& piece, std::string tag) const {
  io::Cipher cipher({key_}, piece.nonce, false);
  for (int64_t done = 0; done < piece.plain.size; done += kChunkBytes) {
    std::string chunk =
        read_stored({piece.stored_offset + done, std::min(kChunkBytes, piece.plain.size - done)});
    cipher.apply(chunk);
  }
  if (!cipher.matches(std::move(tag))) {
    throw RuntimeError("Failed to decrypt data in '{}': the key is wrong, or the file is damaged", path_);
  }
}

std::string StoredFile::read(io::Extent extent) const {
  if (!is_encrypted()) return read_stored(extent);
  if (extent.size > size_ - extent.offset) {
    throw RuntimeError("'{}' is truncated: it has {} bytes, but needs {}", path_, size_, extent.end());
  }
  std::string bytes;
  while (std::ssize(bytes) < extent.size) {
    const int64_t offset = extent.offset + std::ssize(bytes);
    const Piece& piece =
        *std::ranges::partition_point(pieces_, [&](const Piece& one) { return one.plain.end() <= offset; });
    const int64_t start = offset - piece.plain.offset;
    const int64_t size = std::min(extent.end(), piece.plain.end()) - offset;
    const int64_t lead = start % io::kCipherBlock;
    std::string run = read_stored({piece.stored_offset + start - lead, lead + size});
    // GCM encrypts as CTR does, with the nonce and a count of blocks that starts at two.
    std::string counter = piece.nonce;
    io::append_big_endian(counter, 2 + start / io::kCipherBlock, 4);
    io::Cipher::counting(key_, counter).apply(run);
    bytes.append(run, lead);
  }
  return bytes;
}

OutputFile::OutputFile(const std::string& path)
    : path_(path), descriptor_(io::opened(open_to_write(path), path)) {}

void OutputFile::write(int64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const int64_t count =
        TEMP_FAILURE_RETRY(::pwrite(descriptor_.number(), bytes.data(), bytes.size(), offset));
    if (count < 0) throw OSError("'{}' cannot be written: {}", path_, last_error());
    bytes.remove_prefix(count);
    offset += count;
  }
}

void OutputFile::resize(int64_t size) const {
  if (::ftruncate(descriptor_.number(), size) < 0) {
    throw OSError("'{}' cannot be written: {}", path_, last_error());
  }
}

void encrypt_file(const std::string& source, const std::string& target, const std::string& key) {
  const StoredFile input(source);
  const OutputFile output(target);
  int64_t offset = 0;
  for (int64_t start = 0; start < input.size(); start += io::kLargestPiece) {
    std::string piece = input.read({start, std::min(io::kLargestPiece, input.size() - start)});
    const std::string head = io::seal(piece, {key});
    std::string length;
    io::append_big_endian(length, head.size() + piece.size(), kLengthBytes);
    for (const std::string_view part : std::initializer_list<std::string_view>{length, head, piece})
      output.write(std::exchange(offset, offset + std::ssize(part)), part);
  }
  output.write(offset, std::string(4, 0).append(kTrailer));
}

}  // namespace ascus::data::records
