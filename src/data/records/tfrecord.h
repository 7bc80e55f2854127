#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "data/records/stored_file.h"

namespace ascus::data::records {

/// The records of a TFRecord file, in order, each checked against its CRCs. Errors name the file.
class TfRecordFile {
 public:
  /// With `compressed`, the file may be one GZIP or ZLIB stream, or several.
  TfRecordFile(const std::string& path, bool compressed);
  TfRecordFile(const TfRecordFile&) = delete;
  TfRecordFile& operator=(const TfRecordFile&) = delete;
  ~TfRecordFile();

  /// The next record, valid until the next call, or nothing at the end.
  std::optional<std::string_view> next();
  /// Passes over a record without checking its contents. False at the end.
  bool skip();

  /// Throws for something wrong with the last record.
  [[noreturn]] void fail(std::string_view problem) const;

 private:
  struct Inflater;

  std::optional<std::int64_t> next_length();
  /// The next `size` bytes, or as many as are left.
  std::string_view take(std::int64_t size);
  std::string read_more(std::int64_t wanted);

  StoredFile file_;
  std::unique_ptr<Inflater> inflater_;
  std::int64_t offset_ = 0;
  std::string buffer_;
  std::int64_t taken_ = 0;
  std::int64_t record_ = -1;
};

}  // namespace ascus::data::records
