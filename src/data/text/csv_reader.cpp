#include <cmath>

#include "data/text/lines.h"
#include "data/text/readers.h"
#include "data/text/strings.h"

namespace ascus::data {
namespace {

/// The records of a file, quoted as in RFC 4180. A quote inside an unquoted field stands for itself.
class CsvFile {
 public:
  CsvFile(const std::string& path, const CsvFormat& format)
      : lines_(path), delimiter_(format.delimiter), is_users_(format.is_users) {}

  /// Reads a record into `fields`, unless the file has ended.
  bool next() {
    std::optional<std::string_view> line = lines_.next();
    if (line && lines_.number() == 1 && line->size() == 5 && line->starts_with("sep=")) {
      delimiter_ = line->back();  // Excel's way to name it.
      line = lines_.next();
    }
    while (line && trimmed(*line).empty() && line->find(delimiter_) == std::string_view::npos) {
      line = lines_.next();
    }
    if (!line) return false;
    first_line_ = lines_.number();
    fields_.clear();
    for (std::string_view rest = *line;; rest.remove_prefix(1)) {
      ends_quoted_ = rest.starts_with('"');
      fields_.push_back(ends_quoted_ ? quoted_field(rest) : plain_field(rest));
      if (rest.empty()) return true;
    }
  }

  const Words& fields() const { return fields_; }

  /// The usual delimiter that the record has most of, if it is one field that no quotes hold together.
  std::optional<char> likelier_delimiter() const {
    if (fields_.size() != 1 || ends_quoted_) return std::nullopt;
    const auto count = [&](char delimiter) { return std::ranges::count(fields_.front(), delimiter); };
    const char likeliest = std::ranges::max({';', '\t', ',', '|'}, {}, count);
    return count(likeliest) > 0 ? std::optional(likeliest) : std::nullopt;
  }

  std::string advice_on(char delimiter) const {
    const std::string shown = delimiter == '\t' ? "\\t" : std::string(1, delimiter);
    return text("the fields seem to be separated by '{}'", shown) +
           (is_users_ ? text(": pass field_delim='{}'", shown) : "");
  }

  [[noreturn]] void fail(std::string_view cause) const { lines_.fail_at(first_line_, cause); }

 private:
  std::string plain_field(std::string_view& rest) const {
    const std::string_view field = rest.substr(0, rest.find(delimiter_));
    rest.remove_prefix(field.size());
    return std::string(field);
  }

  std::string quoted_field(std::string_view& rest) {
    const std::int64_t opened = lines_.number();
    std::string field;
    for (rest.remove_prefix(1);;) {
      const std::size_t quote = rest.find('"');
      field += rest.substr(0, quote);
      if (quote == std::string_view::npos) {
        const std::optional<std::string_view> more = lines_.next();
        if (!more) lines_.fail_at(opened, "a quote opens here and is never closed");
        field += '\n';
        rest = *more;
        continue;
      }
      rest.remove_prefix(quote + 1);
      if (!rest.starts_with('"')) break;
      field += '"';
      rest.remove_prefix(1);
    }
    while (rest.starts_with(' ') && delimiter_ != ' ') rest.remove_prefix(1);
    if (rest.empty() || rest.front() == delimiter_) return field;
    const bool is_delimiter = std::string_view(";\t,|").find(rest.front()) != std::string_view::npos;
    lines_.fail("{} follows the quoted field that opens in line {}; {}", excerpt(rest), opened,
                is_delimiter && fields_.empty() ? advice_on(rest.front())
                                                : "a quote inside such a field is written twice");
  }

  Lines lines_;
  char delimiter_;
  bool is_users_;
  Words fields_;
  std::int64_t first_line_ = 0;
  bool ends_quoted_ = false;
};

constexpr std::string_view kTitleAdvice = "a title above the table must be removed";

Names header_of(const std::string& path, const CsvFormat& format) {
  CsvFile file(path, format);
  if (!file.next()) throw RuntimeError("'{}' is empty, so it names no columns", path);
  Names names = file.fields();
  // One type says that one column is meant.
  if (const auto delimiter = file.likelier_delimiter(); delimiter && format.types.size() != 1) {
    file.fail(text("{}, or, if there is only one column, its type as column_defaults=['']; {}",
                   file.advice_on(*delimiter), kTitleAdvice));
  }
  for (std::size_t i = 0; i < names.size(); ++i) {
    // pandas leaves the first column, its index, without a name.
    if (names[i].empty() && i > 0) {
      file.fail(text("the header gives column {} no name; {}, as must a delimiter at the end of each line",
                     i + 1, kTitleAdvice));
    }
    if (std::ranges::count(names, names[i]) > 1 && !names[i].empty()) {
      file.fail(text("the header names two columns {}; if the file has no header, pass column_names",
                     excerpt(names[i])));
    }
  }
  if (format.types.size() > names.size()) {
    file.fail(text("the header names {} columns, but column_defaults has {}; {}", names.size(),
                   format.types.size(), kTitleAdvice));
  }
  if (file.next() && file.fields().size() > names.size()) {
    file.fail(
        text("there are {} fields, but the header has {}; {}, and a field that holds the delimiter quoted",
             file.fields().size(), names.size(), kTitleAdvice));
  }
  return names;
}

/// The rows of one file.
class CsvRows {
 public:
  CsvRows(const std::string& path, CsvFormat format) : file_(path, format), format_(std::move(format)) {
    if (!format_.has_header || !advance()) return;
    const Names header(file_.fields().begin() + static_cast<std::ptrdiff_t>(format_.skipped),
                       file_.fields().end());
    // Copies of a corpus name its text in several ways, but all have the label last.
    if (format_.is_users ? header != format_.columns : trimmed(header.back()) != format_.columns.back()) {
      file_.fail(text("the header is {}, but {} {}", quoted(header),
                      format_.is_users ? "that of the first file is" : "should be", quoted(format_.columns)));
    }
  }

  bool advance() {
    bool found = file_.next();
    while (found && is_spacer()) found = file_.next();
    if (!found) return false;
    const Words& fields = file_.fields();
    const std::size_t wanted = format_.skipped + format_.columns.size();
    if (fields.size() != wanted) {
      const std::optional<char> delimiter = file_.likelier_delimiter();
      const std::string advice = delimiter ? file_.advice_on(*delimiter) : std::string(kTitleAdvice);
      file_.fail(text("expected {} fields, but got {}, starting with {}{}", wanted, fields.size(),
                      excerpt(fields.front()), records_ == 0 && fields.size() < wanted ? "; " + advice : ""));
    }
    if (records_ == 0 && !format_.is_users && !parse_number<int>(fields.front()) && is_empty_from(1)) {
      file_.fail(text("{} is no row of this corpus; {}", excerpt(fields.front()), kTitleAdvice));
    }
    ++records_;
    return true;
  }

  std::optional<Row> operator()() {
    if (!advance()) return std::nullopt;
    Row row;
    for (std::size_t i = 0; i < format_.columns.size(); ++i) row.push_back(cell(i));
    return row;
  }

 private:
  bool is_empty_from(std::size_t first) const {
    return std::ranges::all_of(std::span(file_.fields()).subspan(first), &std::string::empty);
  }

  /// Spreadsheets save an empty row as delimiters alone. In a user's table of text, that can be data too.
  bool is_spacer() const {
    return file_.fields().size() > 1 && is_empty_from(0) &&
           (!format_.is_users || !std::ranges::all_of(format_.types, holds_strings));
  }

  Tensor cell(std::size_t column) const {
    const std::string& field = file_.fields()[format_.skipped + column];
    const DType dtype = column < format_.types.size() ? format_.types[column] : DType::String;
    if (dtype == DType::String) return string_scalar(field);
    if (dtype == DType::Int32) {
      if (const auto value = parse_number<std::int32_t>(field)) return Tensor::copy_of(&*value, {dtype, {}});
    } else if (const auto wide = parse_number<double>(field)) {
      const auto value = static_cast<float>(*wide);
      if (std::isinf(value) == std::isinf(*wide)) return Tensor::copy_of(&value, {dtype, {}});
    }
    file_.fail(text("column '{}' has {}, which is not a number that {} can hold{}", format_.columns[column],
                    excerpt(field), dtype,
                    records_ == 1 ? "; with column_names, a header is read as a row" : ""));
  }

  CsvFile file_;
  CsvFormat format_;
  std::int64_t records_ = 0;
};

}  // namespace

FileReader csv_reader(CsvFormat format, const std::string& first_path) {
  if (format.columns.empty()) format.columns = header_of(first_path, format);
  const auto count = [format](const std::string& path) {
    std::int64_t total = 0;
    for (CsvRows rows(path, format); rows.advance();) ++total;
    return total;
  };
  return {format.columns, [format](const std::string& path) -> Stream { return CsvRows(path, format); },
          count};
}

}  // namespace ascus::data
