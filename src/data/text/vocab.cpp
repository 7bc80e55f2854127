#include "data/text/vocab.h"

#include <unicode/locid.h>
#include <unicode/unistr.h>

#include "data/text/lines.h"
#include "data/transform.h"

namespace ascus::data {
namespace {

/// The end of the run of whole numbers that `dtype` holds exactly, as far as ids go.
std::int64_t largest_id(DType dtype) {
  if (dtype == DType::Bool) return 1;
  if (dtype == DType::BFloat16) return 1 << 8;
  if (dtype == DType::Float16) return 1 << 11;
  if (dtype == DType::Float32) return 1 << 24;
  return (std::int64_t{1} << (8 * std::min<std::int64_t>(itemsize(dtype), 4) -
                              (is_signed_integer(dtype) ? 1 : 0))) -
         1;
}

std::string_view before_any(std::string_view line, std::string_view delimiters) {
  std::size_t end = line.size();
  for (std::size_t position = 0; position < delimiters.size();) {
    const std::size_t start = position;
    next_character(delimiters, position);
    end = std::min(end, line.find(delimiters.substr(start, position - start)));
  }
  return line.substr(0, end);
}

std::string lower_case(std::string_view word) {
  std::string lower;
  return icu::UnicodeString::fromUTF8(word).toLower(icu::Locale::getRoot()).toUTF8String(lower);
}

}  // namespace

Vocab::Vocab(const Words& words, const std::vector<std::int32_t>& ids) {
  ensure(words.size() == ids.size(), "each word has an id");
  for (std::size_t i = 0; i < words.size(); ++i) {
    ids_.emplace(words[i], ids[i]);
    words_.emplace(ids[i], words[i]);
  }
}

std::optional<std::int32_t> Vocab::id(std::string_view word) const {
  const auto found = ids_.find(word);
  return found == ids_.end() ? std::nullopt : std::optional(found->second);
}

std::string Vocab::word(std::int32_t id) const {
  const auto found = words_.find(id);
  return found == words_.end() ? "" : found->second;
}

Tensor Vocab::look_up(const Tensor& column, std::optional<std::int32_t> unknown, DType dtype) const {
  Tensor result = Tensor::empty({DType::Int32, column.shape()});
  auto* next = result.data<std::int32_t>();
  const std::int64_t largest = largest_id(dtype);
  for (const std::string& token : strings_of(column)) {
    const std::optional<std::int32_t> known = id(token);
    if (!known && !unknown) {
      throw ValueError("{} is not in the vocabulary, and there is no unknown_token", excerpt(token));
    }
    *next = known ? *known : *unknown;
    if (*next > largest) throw ValueError("{} cannot hold {}, the id of {}", dtype, *next, excerpt(token));
    ++next;
  }
  return cast(result, dtype);
}

Words read_words(const std::string& path, std::string_view delimiters, std::int64_t limit) {
  Words words;
  WordMap<std::int64_t> seen_in;
  Lines lines(path);
  while (std::ssize(words) < limit) {
    std::optional<std::string_view> line = lines.next();
    if (!line) break;
    const std::int64_t number = lines.number();
    const auto add = [&](std::string_view word, std::int64_t at) {
      if (const auto [first, is_new] = seen_in.emplace(word, at); !is_new) {
        lines.fail_at(at, text("{} is in line {} too, and a word can have only one id",
                               word.empty() ? "a blank line" : excerpt(word), first->second));
      }
      if (std::ssize(words) < limit) words.emplace_back(word);
    };
    // Ids are line numbers, so only the blank lines at the end can go.
    while (line && line->empty()) line = lines.next();
    if (!line) break;
    for (std::int64_t blank = number; blank < lines.number(); ++blank) add("", blank);
    add(before_any(*line, delimiters), lines.number());
  }
  return words;
}

void WordCounts::add(const Tensor& column) {
  const std::lock_guard lock(mutex_);
  for (const std::string& word : strings_of(column)) {
    if (++counts_[word] == 1) require_utf8(word);
  }
}

Words WordCounts::commonest(std::int64_t least, std::int64_t most, std::int64_t limit) const {
  const std::lock_guard lock(mutex_);
  std::vector<std::pair<std::int64_t, std::string_view>> ranked;
  for (const auto& [word, count] : counts_) {
    if (count >= least && count <= most) ranked.emplace_back(-count, word);
  }
  std::ranges::sort(ranked);
  Words words;
  for (std::int64_t i = 0; i < std::min(limit, std::ssize(ranked)); ++i) words.emplace_back(ranked[i].second);
  return words;
}

Vectors::Vectors(const std::string& path, std::int64_t limit, bool of_ngrams, const io::Poll& poll)
    : of_ngrams_(of_ngrams) {
  Lines lines(path, poll);
  // Published files have a few words that are cut inside a character.
  for (std::optional<std::string_view> line; limit > 0 && (line = lines.next_unchecked());) {
    const auto fields = split(*line);
    if (fields.empty()) continue;
    if (width_ == 0) {
      const bool is_header = fields.size() == 2 && parse_number<std::uint64_t>(fields[0]) &&
                             parse_number<std::uint32_t>(fields[1]).value_or(0) > 0;
      width_ = is_header ? *parse_number<std::uint32_t>(fields[1]) : std::ssize(fields) - 1;
      if (width_ == 0) lines.fail("expected a word and its numbers, separated by spaces");
      if (is_header) continue;
    }
    // A word may hold spaces, as ". . ." does in GloVe.
    const std::int64_t first = std::ssize(fields) - width_;
    if (first < 1 || (first > 1 && parse_number<double>(fields[first - 1]))) {
      lines.fail("expected a word and {} numbers, but got {} after it", width_, fields.size() - 1);
    }
    std::vector<float> vector(width_);
    for (std::int64_t i = 0; i < width_; ++i) {
      const std::optional<double> value = parse_number<double>(fields[first + i]);
      if (!value) lines.fail("{} is not a number", excerpt(fields[first + i]));
      vector[i] = static_cast<float>(*value);
    }
    vectors_.emplace(std::string(fields[0].begin(), fields[first - 1].end()), std::move(vector));
    --limit;
  }
  if (vectors_.empty()) throw RuntimeError("'{}' has no vectors", path);
}

bool Vectors::find(std::string_view word, float* result) const {
  if (of_ngrams_) return find_ngrams(word, result);
  const auto found = vectors_.find(word);
  if (found != vectors_.end()) std::ranges::copy(found->second, result);
  return found != vectors_.end();
}

bool Vectors::find_ngrams(std::string_view word, float* result) const {
  require_utf8(word);
  constexpr std::string_view kBegin = "#BEGIN#";
  const std::string marked = text("{}{}#END#", kBegin, word);
  std::vector<std::size_t> bounds{0, kBegin.size()};
  for (std::size_t position = 0; position < word.size();) {
    next_character(word, position);
    bounds.push_back(kBegin.size() + position);
  }
  bounds.push_back(marked.size());
  std::vector<float> sum(width_);
  float count = 0;
  for (std::size_t n = 2; n <= 4; ++n) {
    for (std::size_t i = 0; i + n < bounds.size(); ++i) {
      const auto found =
          vectors_.find(text("{}gram-{}", n, marked.substr(bounds[i], bounds[i + n] - bounds[i])));
      if (found == vectors_.end()) continue;
      std::ranges::transform(sum, found->second, sum.begin(), std::plus());
      ++count;
    }
  }
  if (count > 0) std::ranges::transform(sum, result, [count](float total) { return total / count; });
  return count > 0;
}

Tensor Vectors::look_up(const Tensor& column, const std::vector<float>& unknown, bool try_lower_case) const {
  const auto words = strings_of(column);
  Tensor result =
      Tensor::empty({DType::Float32, words.size() == 1 ? Shape{width_} : Shape{std::ssize(words), width_}});
  auto* next = result.data<float>();
  for (const std::string& word : words) {
    if (!find(word, next) && !(try_lower_case && find(lower_case(word), next)))
      std::ranges::copy(unknown, next);
    next += width_;
  }
  return result;
}

}  // namespace ascus::data
