#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/checkpoint_format.h"
#include "io/file.h"

namespace ascus::io {

/// One name in a checkpoint, and where its contents lie.
struct CheckpointEntry {
  std::string name;
  std::string type;  ///< As the file spells it.
  Shape dims;
  std::vector<Extent> slices;
};

/// Reads a `.ckpt` file an entry at a time. Nothing is allocated for contents that the file does not
/// have, whatever sizes it claims. A faulty file throws a ValueError that names it and the fault.
class CheckpointReader {
 public:
  /// Lists the entries, without reading their contents.
  explicit CheckpointReader(std::string path, Poll poll = {});

  const std::vector<CheckpointEntry>& entries() const { return entries_; }
  CheckpointValue read(const CheckpointEntry& entry);

  bool has_checksum() const { return has_checksum_; }
  /// Throws if the file has a checksum and does not match it.
  void verify_checksum();

  /// Throws the ValueError that says this file is `fault`.
  [[noreturn]] void reject(std::string_view fault) const;

 private:
  void list_entries();
  bool is_trailer(Extent rest);
  void add(CheckpointEntry record);
  Tensor read_tensor(const CheckpointEntry& entry);
  std::u32string read_text(const CheckpointEntry& entry);
  void read_slices(const CheckpointEntry& entry, void* destination);

  InputFile file_;
  std::vector<CheckpointEntry> entries_;
  bool has_checksum_ = false;
};

}  // namespace ascus::io
