#pragma once

#include <string>
#include <utility>
#include <vector>

#include "data/sources/file_reader.h"

// The formats of text sources.

namespace ascus::data {

/// The column `text`: one row for each line, or for each that is not empty.
FileReader line_reader(bool keep_empty);

/// One row for each block of lines, with a vector of strings for each field. Blank lines end blocks.
FileReader block_reader(const Names& columns, char separator);

/// The columns `text` and `translation`, from the lines of a file and of the one that `pairs` gives it.
/// With `from_talks`, the files are IWSLT's: lines among tags, or `<seg>` elements if they end in ".xml".
FileReader translation_reader(const std::vector<std::pair<std::string, std::string>>& pairs, bool from_talks);

struct CsvFormat {
  char delimiter = ',';
  /// Empty: the header of the first file gives them.
  Names columns;
  bool has_header = true;
  /// String, Int32 or Float32 for the first columns. The others are strings.
  std::vector<DType> types;
  /// How many fields at the start of each record are left out.
  std::size_t skipped = 0;
  /// Whether the user chose the format, so that messages can name arguments.
  bool is_users = true;
};
FileReader csv_reader(CsvFormat format, const std::string& first_path);

/// One JSON object a line. Each column is the last part of a path such as "target/span1_text".
FileReader json_lines_reader(const Names& paths);

/// `context`, `question`, and the answers' `text` and `answer_start`, for each question in SQuAD's format.
FileReader question_reader();

}  // namespace ascus::data
