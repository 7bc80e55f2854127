#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "io/file.h"

namespace ascus::data::records {

/// Random access to a file, from any number of threads. With a key, to the plain text of an encrypted one:
/// all of it is authenticated here, and then only the bytes asked for are decrypted, never onto the disk.
class StoredFile {
 public:
  /// Unless `keep_open`, each read opens the file anew: a process can hold only about a thousand.
  explicit StoredFile(std::string path, std::string key = {}, bool keep_open = true);

  const std::string& path() const { return path_; }
  std::int64_t size() const { return size_; }
  bool is_encrypted() const { return !key_.empty(); }

  /// Throws if the file does not have all of `extent`.
  std::string read(io::Extent extent) const;

 private:
  /// A run of the plain text that is encrypted under one nonce.
  struct Piece {
    io::Extent plain;
    std::int64_t stored_offset = 0;
    std::string nonce;
  };

  std::shared_ptr<const io::Descriptor> descriptor() const;
  std::string read_stored(io::Extent extent) const;
  void find_pieces();
  void authenticate(const Piece& piece, std::string tag) const;

  std::string path_;
  std::string key_;
  std::shared_ptr<const io::Descriptor> held_;
  std::uint64_t inode_ = 0;
  std::int64_t stored_size_ = 0;
  std::int64_t size_ = 0;
  std::vector<Piece> pieces_;
};

/// Writes anywhere in a file that exists. Failures are OSErrors.
class OutputFile {
 public:
  explicit OutputFile(const std::string& path);

  void write(std::int64_t offset, std::string_view bytes) const;
  void resize(std::int64_t size) const;

 private:
  std::string path_;
  io::Descriptor descriptor_;
};

/// Fills the empty file `target` with `source`, encrypted with AES-GCM under a key of 16, 24 or 32 bytes.
void encrypt_file(const std::string& source, const std::string& target, const std::string& key);

}  // namespace ascus::data::records
