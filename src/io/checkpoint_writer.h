#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "io/checkpoint_format.h"
#include "io/file.h"

namespace ascus::io {

/// Writes a `.ckpt` file an entry at a time. The file appears, read-only, only when `finish` succeeds.
class CheckpointWriter {
 public:
  /// Protocol Buffers readers cannot parse a record of 2 GiB, so larger tensors are cut into slices.
  static constexpr std::int64_t kSliceBytes = std::int64_t{512} << 20;

  struct Options {
    bool checksum = false;
    std::int64_t slice_bytes = kSliceBytes;
  };

  CheckpointWriter(std::string path, Options options, WriteOptions writing = {});

  void write(std::string_view name, const CheckpointValue& value);
  void finish();

 private:
  void write_tensor(std::string_view name, const Tensor& tensor);
  void write_text(std::string_view name, std::u32string text);
  void write_slices(std::string_view name, std::string_view type, const Shape& dims, std::string_view content,
                    std::int64_t item_bytes);
  void append(std::string_view bytes);

  AtomicFile file_;
  std::int64_t slice_bytes_;
  std::optional<ckpt::Checksum> checksum_;
};

}  // namespace ascus::io
