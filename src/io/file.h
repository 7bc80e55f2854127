#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "io/cipher.h"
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

/// Random access to the plain contents of a regular file. What is read is copied out, so it stays as it is
/// whatever becomes of the file.
class InputFile {
 public:
  explicit InputFile(std::string path, Poll poll = {}, Encryption encryption = {});
  /// Of bytes that outlive it. `name` stands for the path in messages.
  static InputFile in_memory(std::string name, std::string_view bytes, Encryption encryption = {});

  const std::string& path() const { return path_; }
  std::int64_t size() const { return size_; }

  void read(Extent extent, void* destination);

  /// The bytes of `extent`, or as many as the file has, valid until the next call. Neighbouring small
  /// requests share one system call.
  std::string_view view(Extent extent);

 private:
  struct Piece {
    PieceHead head;
    std::int64_t text_offset;
    Extent plain;
  };

  InputFile() = default;
  void read_stored(Extent extent, char* destination);
  void read_block(Extent extent, char* destination) const;
  std::string stored(Extent extent);
  void find_pieces();
  std::int64_t plain_size(const PieceHead& head, std::int64_t text_offset);
  [[noreturn]] void reject_key() const;

  std::string path_;
  Poll poll_;
  Descriptor descriptor_;
  std::string_view memory_;
  std::int64_t size_ = 0;
  std::int64_t bytes_since_poll_ = 0;
  std::string window_;
  std::int64_t window_offset_ = 0;
  Encryption encryption_;
  std::vector<Piece> pieces_;
  const Piece* open_piece_ = nullptr;
  std::string open_text_;
};

struct WriteOptions {
  Encryption encryption;
  /// Whether the file must be on the disk before it gets its name. One that replaces another always is.
  bool is_durable = false;
  Poll poll;
};

/// A file that appears whole or not at all. It grows under a temporary name beside `path`, which keeps
/// its old contents until `commit`; destruction before then leaves nothing behind.
class AtomicFile {
 public:
  explicit AtomicFile(std::string path, WriteOptions options = {});
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(std::string_view bytes);
  /// What follows is encrypted apart from what came before.
  void end_piece();
  /// Gives the file its name, with the permission bits `mode`.
  void commit(unsigned mode);

 private:
  void write_stored(std::string_view bytes);
  void check(std::int64_t result) const;

  std::string path_;
  std::string temporary_path_;  ///< Empty once committed.
  WriteOptions options_;
  Descriptor descriptor_;
  std::int64_t size_ = 0;
  std::int64_t bytes_since_poll_ = 0;
  std::string piece_;
};

}  // namespace ascus::io
