#include "data/records/stored_file.h"

#include <fcntl.h>
#include <openssl/evp.h>
#include <openssl/rand.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "core/error.h"
#include "data/records/bytes.h"

// An encrypted file is a series of pieces, a zero length, and the trailer. A piece is:
//
//   4 bytes   the length of the rest, big-endian; the other integers are little-endian
//   4         kMagic
//   16        the authentication tag
//   4, 4      24 + n, and 16
//   16        random bytes, of which the first 12 are the nonce
//   4, n      n, and the cipher text

namespace ascus::data::records {
namespace {

using std::int64_t;

constexpr std::uint32_t kMagic = 0x7F3A5ED8;
constexpr std::string_view kTrailer = "AES-GCMENCRYPT";
constexpr int64_t kPieceHead = 52;
constexpr int64_t kPieceBytes = int64_t{64} << 20;
constexpr int64_t kChunkBytes = int64_t{1} << 20;
constexpr int kTagBytes = 16;
constexpr int kNonceBytes = 12;
constexpr int kAesBlock = 16;

std::string last_error() { return std::generic_category().message(errno); }

unsigned char* as_unsigned(std::string& bytes) { return reinterpret_cast<unsigned char*>(bytes.data()); }

class Aes {
 public:
  Aes(std::string_view mode, std::string key, std::string start, bool encrypt)
      : context_(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free) {
    const EVP_CIPHER* cipher = EVP_get_cipherbyname(text("aes-{}-{}", 8 * key.size(), mode).c_str());
    if (cipher == nullptr) throw ValueError("a key has 16, 24 or 32 bytes, but got {}", key.size());
    check(EVP_CipherInit_ex(context_.get(), cipher, nullptr, as_unsigned(key), as_unsigned(start),
                            encrypt ? 1 : 0));
  }

  void apply(std::string& bytes) {
    int count = 0;
    check(EVP_CipherUpdate(context_.get(), as_unsigned(bytes), &count, as_unsigned(bytes), bytes.size()));
  }

  std::string final_tag() {
    std::string tag(kTagBytes, 0);
    check(finish());
    check(EVP_CIPHER_CTX_ctrl(context_.get(), EVP_CTRL_GCM_GET_TAG, kTagBytes, tag.data()));
    return tag;
  }

  bool matches(std::string tag) {
    check(EVP_CIPHER_CTX_ctrl(context_.get(), EVP_CTRL_GCM_SET_TAG, kTagBytes, tag.data()));
    return finish() == 1;
  }

 private:
  static void check(int status) {
    if (status != 1) throw RuntimeError("OpenSSL refused to run AES");
  }

  int finish() {
    std::string rest(kAesBlock, 0);
    int count = 0;
    return EVP_CipherFinal_ex(context_.get(), as_unsigned(rest), &count);
  }

  std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX*)> context_;
};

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
  while (const auto length = static_cast<int64_t>(big_endian(read_stored({offset, 4})))) {
    const std::string head = read_stored({offset, kPieceHead});
    const auto size = static_cast<int64_t>(little_endian(head.substr(48, 4)));
    if (little_endian(head.substr(4, 4)) != kMagic || length != size + kPieceHead - 4) {
      throw RuntimeError("failed to decrypt '{}': it has no AES-GCM block at byte {}", path_, offset);
    }
    pieces_.push_back({{size_, size}, offset + kPieceHead, head.substr(32, kNonceBytes)});
    authenticate(pieces_.back(), head.substr(8, kTagBytes));
    size_ += size;
    offset += kPieceHead + size;
  }
}

void StoredFile::authenticate(const Piece& piece, std::string tag) const {
  Aes cipher("gcm", key_, piece.nonce, false);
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
    const int64_t lead = start % kAesBlock;
    std::string run = read_stored({piece.stored_offset + start - lead, lead + size});
    // GCM encrypts as CTR does, with the nonce and a count of blocks that starts at two.
    std::string counter = piece.nonce;
    append_big_endian(counter, 2 + start / kAesBlock, 4);
    Aes("ctr", key_, counter, false).apply(run);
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
  for (int64_t start = 0; start < input.size(); start += kPieceBytes) {
    const int64_t size = std::min(kPieceBytes, input.size() - start);
    std::string random(kAesBlock, 0);
    if (RAND_bytes(as_unsigned(random), kAesBlock) != 1) throw RuntimeError("OpenSSL has no random bytes");
    Aes cipher("gcm", key, random, true);
    for (int64_t done = 0; done < size; done += kChunkBytes) {
      std::string chunk = input.read({start + done, std::min(kChunkBytes, size - done)});
      cipher.apply(chunk);
      output.write(offset + kPieceHead + done, chunk);
    }
    std::string head;
    append_big_endian(head, size + kPieceHead - 4, 4);
    append_little_endian(head, kMagic, 4);
    head += cipher.final_tag();
    append_little_endian(head, 24 + size, 4);
    append_little_endian(head, kAesBlock, 4);
    head += random;
    append_little_endian(head, size, 4);
    output.write(offset, head);
    offset += kPieceHead + size;
  }
  output.write(offset, std::string(4, 0).append(kTrailer));
}

}  // namespace ascus::data::records
