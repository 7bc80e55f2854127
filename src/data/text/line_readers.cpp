#include <unicode/unistr.h>

#include "data/text/lines.h"
#include "data/text/readers.h"
#include "data/text/strings.h"

namespace ascus::data {
namespace {

std::optional<std::string_view> next_line(Lines& lines, bool keep_empty) {
  std::optional<std::string_view> line = lines.next();
  while (line && line->empty() && !keep_empty) line = lines.next();
  return line;
}

/// The character that XML writes as `&name;`.
std::optional<std::string> entity(std::string_view name) {
  static const WordMap<std::string> named{
      {"amp", "&"}, {"lt", "<"}, {"gt", ">"}, {"quot", "\""}, {"apos", "'"}};
  if (const auto found = named.find(name); found != named.end()) return found->second;
  if (!name.starts_with('#')) return std::nullopt;
  const bool is_hex = name.starts_with("#x");
  const char* end = std::to_address(name.end());
  UChar32 code = 0;
  if (std::from_chars(name.data() + (is_hex ? 2 : 1), end, code, is_hex ? 16 : 10).ptr != end) return {};
  if (code <= 0 || code > 0x10FFFF) return {};
  std::string character;
  return icu::UnicodeString(code).toUTF8String(character);
}

/// The talks are not well-formed XML, which is why no parser reads them: a bare `&` stands for itself.
std::string unescaped(std::string_view markup) {
  std::string plain;
  for (std::size_t i = 0; i < markup.size(); ++i) {
    const std::size_t end = markup[i] == '&' ? markup.substr(i, 12).find(';') : std::string_view::npos;
    const auto character =
        end == std::string_view::npos ? std::nullopt : entity(markup.substr(i + 1, end - 1));
    plain += character ? *character : markup.substr(i, 1);
    if (character) i += end;
  }
  return plain;
}

bool describes_a_talk(std::string_view line) {
  if (!line.starts_with('<')) return false;
  line.remove_prefix(line.starts_with("</") ? 2 : 1);
  static constexpr std::array<std::string_view, 9> kTags{
      "url", "keywords", "speaker", "talkid", "title", "description", "reviewer", "translator", "doc"};
  return std::ranges::find(kTags, line.substr(0, line.find_first_of(" >"))) != kTags.end();
}

/// One side of a translation.
class Sentences {
 public:
  Sentences(const std::string& path, bool from_talks)
      : lines_(path), from_talks_(from_talks), is_xml_(from_talks && path.ends_with(".xml")) {}

  std::optional<std::string> next() {
    while (const std::optional<std::string_view> line = lines_.next()) {
      if (!from_talks_) return std::string(*line);
      if (!is_xml_ && !describes_a_talk(trimmed(*line))) return std::string(trimmed(*line));
      if (is_xml_ && line->find("<seg") != std::string_view::npos) return segment(std::string(*line));
    }
    return std::nullopt;
  }

  const Lines& lines() const { return lines_; }

 private:
  std::string segment(std::string element) {
    const std::int64_t first = lines_.number();
    while (element.find("</seg>") == std::string::npos) {
      const std::optional<std::string_view> more = lines_.next();
      if (!more) lines_.fail_at(first, "<seg> is never closed");
      element.append("\n").append(*more);
    }
    const std::size_t start = element.find('>', element.find("<seg")) + 1;
    const std::size_t end = element.find("</seg>");
    if (start > end || element.find("<seg", start) != std::string::npos) {
      lines_.fail_at(first, "expected one <seg>...</seg> to a line");
    }
    return unescaped(trimmed(std::string_view(element).substr(start, end - start)));
  }

  Lines lines_;
  bool from_talks_;
  bool is_xml_;
};

}  // namespace

FileReader line_reader(bool keep_empty) {
  const auto open = [keep_empty](const std::string& path) -> Stream {
    return [keep_empty, lines = Lines(path)]() mutable -> std::optional<Row> {
      const std::optional<std::string_view> line = next_line(lines, keep_empty);
      if (!line) return std::nullopt;
      return Row{string_scalar(*line)};
    };
  };
  const auto count = [keep_empty](const std::string& path) {
    std::int64_t rows = 0;
    for (Lines lines(path); next_line(lines, keep_empty);) ++rows;
    return rows;
  };
  return {{"text"}, open, count};
}

FileReader block_reader(const Names& columns, char separator) {
  const auto open = [columns, separator](const std::string& path) -> Stream {
    return [columns, separator, lines = Lines(path)]() mutable -> std::optional<Row> {
      std::optional<std::string_view> line = lines.next_filled();
      if (!line) return std::nullopt;
      std::vector<Words> block(columns.size());
      for (; line && !trimmed(*line).empty(); line = lines.next()) {
        auto fields = split(trimmed(*line), {&separator, 1});
        if (fields.size() != columns.size()) fields = split(*line);
        if (fields.size() != columns.size()) {
          lines.fail("expected the fields {}, but got {}", quoted(columns), excerpt(*line));
        }
        for (std::size_t i = 0; i < fields.size(); ++i) block[i].emplace_back(fields[i]);
      }
      Row row;
      for (Words& words : block) row.push_back(string_vector(std::move(words)));
      return row;
    };
  };
  return {columns, open};
}

FileReader translation_reader(const std::vector<std::pair<std::string, std::string>>& pairs,
                              bool from_talks) {
  const auto open = [pairs, from_talks](const std::string& path) -> Stream {
    const std::string other =
        std::ranges::find(pairs, path, &std::pair<std::string, std::string>::first)->second;
    return [path, other, source = Sentences(path, from_talks),
            target = Sentences(other, from_talks)]() mutable -> std::optional<Row> {
      while (true) {
        const std::optional<std::string> original = source.next();
        const std::optional<std::string> translation = target.next();
        if (!original && !translation) return std::nullopt;
        // A sentence that is blank on one side alone stays, or all later ones would be paired wrongly.
        if (trimmed(original.value_or("")).empty() && trimmed(translation.value_or("")).empty()) continue;
        if (!original) target.lines().fail("'{}' has ended, and has no sentence for this one", path);
        if (!translation) source.lines().fail("'{}' has ended, and has no sentence for this one", other);
        return Row{string_scalar(*original), string_scalar(*translation)};
      }
    };
  };
  return {{"text", "translation"}, open};
}

}  // namespace ascus::data
