#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/checkpoint_format.h"
#include "io/file.h"

namespace ascus::io {

/// Reads a `.ckpt` or a safetensors file an entry at a time. Nothing is allocated for contents that the file
/// does not have, whatever sizes it claims. A faulty file throws a ValueError that names it and the fault.
class CheckpointReader {
 public:
  /// Lists the entries, without reading their contents.
  explicit CheckpointReader(std::string path, Poll poll = {}, const Encryption& encryption = {});

  const std::vector<CheckpointEntry>& entries() const { return entries_; }
  CheckpointValue read(const CheckpointEntry& entry);

  bool has_checksum() const { return has_checksum_; }
  /// Throws if the file has a checksum and does not match it.
  void verify_checksum();

  /// Throws the ValueError that says this file is `fault`.
  [[noreturn]] void reject(std::string_view fault) const;

 private:
  void list_entries();
  void add_to(ckpt::Checksum& checksum, Extent extent);
  bool is_trailer(Extent rest);
  void add(CheckpointEntry record);
  Tensor read_tensor(const CheckpointEntry& entry);
  std::u32string read_text(const CheckpointEntry& entry);
  void read_slices(const CheckpointEntry& entry, void* destination);

  InputFile file_;
  std::vector<CheckpointEntry> entries_;
  bool has_checksum_ = false;
  /// A safetensors file's, in decimal.
  std::string stated_checksum_;
};

}  // namespace ascus::io
