#include "data/text/jieba.h"

#include <cmath>
#include <limits>

#include "data/text/lines.h"

namespace ascus::data {
namespace {

using ByState = JiebaModel::ByState;

/// How the model's files write the logarithm of zero.
constexpr double kImpossible = -3.14e100;
constexpr ByState kNeverSeen{kImpossible, kImpossible, kImpossible, kImpossible};
constexpr int kEnd = 1;
constexpr int kSingle = 3;

void add_word(Lexicon& lexicon, std::string_view word, double weight) {
  for (std::size_t end = 0; end < word.size();) {
    next_character(word, end);
    std::optional<double>& entry = lexicon[std::string(word.substr(0, end))];
    if (end == word.size()) entry = weight;
  }
}

void read_dictionary(JiebaModel& model, const std::string& path) {
  std::vector<double> counts;
  Lines lines(path);
  while (const std::optional<std::string_view> line = lines.next_filled()) {
    const auto fields = split(*line);
    const double count = fields.size() > 1 ? parse_number<double>(fields[1]).value_or(0) : 0;
    if (!(count > 0) || std::isinf(count))
      lines.fail("expected a word and its count, but got {}", excerpt(*line));
    add_word(model.words, fields[0], count);
    counts.push_back(count);
    model.total_count += count;
  }
  if (counts.empty()) throw RuntimeError("'{}' has no words", path);
  const auto weight = [&](double count) { return std::log(count / model.total_count); };
  for (auto& [word, entry] : model.words) {
    if (entry) entry = weight(*entry);
  }
  std::ranges::sort(counts);
  model.least_weight = weight(counts.front());
  model.median_weight = weight(counts[counts.size() / 2]);
}

void read_markov_model(JiebaModel& model, const std::string& path) {
  Lines lines(path);
  const auto next_line = [&] {
    std::optional<std::string_view> line = lines.next_filled();
    while (line && trimmed(*line).starts_with('#')) line = lines.next_filled();
    if (!line) lines.fail("the hidden Markov model ends too early");
    return trimmed(*line);
  };
  const auto number = [&](std::string_view field) {
    const std::optional<double> value = parse_number<double>(field);
    if (!value) lines.fail("{} is not a number", excerpt(field));
    return *value;
  };
  const auto read_row = [&](ByState& row) {
    const auto fields = split(next_line());
    if (fields.size() != row.size())
      lines.fail("expected the four numbers of a hidden Markov model's states");
    std::ranges::transform(fields, row.begin(), number);
  };
  read_row(model.start);
  std::ranges::for_each(model.transition, read_row);
  for (std::size_t state = 0; state < model.start.size(); ++state) {
    for (const std::string_view entry : split(next_line(), ",")) {
      std::size_t position = 0;
      const char32_t character = next_character(entry, position);
      if (!entry.substr(position).starts_with(':')) lines.fail("{} is not character:number", excerpt(entry));
      model.emission.emplace(character, kNeverSeen).first->second[state] = number(entry.substr(position + 1));
    }
  }
}

bool is_digit(char32_t c) { return c >= '0' && c <= '9'; }
bool is_letter(char32_t c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
bool is_separator(char32_t c) {
  return std::u32string_view(U" \t\n\uFF0C\u3002").find(c) != std::u32string_view::npos;
}

/// Cuts one string. Positions count characters.
class Segmenter {
 public:
  Segmenter(const JiebaModel& model, const Lexicon& added, std::string_view string, Tokens& tokens)
      : model_(model), added_(added), string_(string), tokens_(tokens) {
    for (std::size_t offset = 0; offset < string.size(); offsets_.push_back(offset)) {
      characters_ += next_character(string, offset);
    }
  }

  void cut(bool by_dictionary, bool by_markov) {
    for (std::size_t start = 0; start < characters_.size();) {
      const std::size_t end =
          std::max(start + 1, end_of_run(start, characters_.size(), std::not_fn(is_separator)));
      if (by_dictionary) {
        cut_by_dictionary(start, end, by_markov);
      } else {
        cut_unknown(start, end);
      }
      start = end;
    }
  }

 private:
  template <class Belongs>
  std::size_t end_of_run(std::size_t start, std::size_t limit, const Belongs& belongs) const {
    while (start < limit && belongs(characters_[start])) ++start;
    return start;
  }

  void add(std::size_t start, std::size_t end) {
    add_slice(tokens_, string_, offsets_[start], offsets_[end]);
  }

  /// Null if no word begins with these characters.
  const std::optional<double>* entry(std::size_t start, std::size_t end) const {
    const std::string_view word = string_.substr(offsets_[start], offsets_[end] - offsets_[start]);
    const auto own = added_.find(word);
    if (own != added_.end() && own->second) return &own->second;
    if (const auto known = model_.words.find(word); known != model_.words.end()) return &known->second;
    return own == added_.end() ? nullptr : &own->second;
  }

  /// Takes the likeliest sequence of words.
  void cut_by_dictionary(std::size_t start, std::size_t end, bool join_singles) {
    // For each position, the best weight of all that follows, and where its first word ends.
    std::vector<std::pair<double, std::size_t>> best(end - start + 1,
                                                     {-std::numeric_limits<double>::infinity(), 0});
    best.back().first = 0;
    for (std::size_t from = end; from-- > start;) {
      for (std::size_t to = from + 1; to <= end; ++to) {
        const std::optional<double>* found = entry(from, to);
        const bool is_word = found != nullptr && found->has_value();
        const double weight = best[to - start].first + (is_word ? **found : model_.least_weight);
        if ((is_word || to == from + 1) && weight > best[from - start].first)
          best[from - start] = {weight, to};
        if (!found) break;
      }
    }
    std::size_t singles = start;
    for (std::size_t from = start; from < end; from = best[from - start].second) {
      const std::size_t to = best[from - start].second;
      if (join_singles && to == from + 1) continue;
      cut_unknown(singles, from);
      add(from, to);
      singles = to;
    }
    cut_unknown(singles, end);
  }

  /// Latin words and numbers go by rule, and all else by the Markov model.
  void cut_unknown(std::size_t start, std::size_t limit) {
    while (start < limit) {
      const char32_t first = characters_[start];
      std::size_t end = start + 1;
      if (first >= 0x80) {
        end = end_of_run(start, limit, [](char32_t c) { return c >= 0x80; });
        cut_by_markov(start, end);
      } else {
        if (is_letter(first))
          end = end_of_run(start, limit, [](char32_t c) { return is_letter(c) || is_digit(c); });
        if (is_digit(first))
          end = end_of_run(start, limit, [](char32_t c) { return is_digit(c) || c == '.'; });
        add(start, end);
      }
      start = end;
    }
  }

  /// Viterbi's algorithm.
  void cut_by_markov(std::size_t start, std::size_t end) {
    std::vector<std::array<int, 4>> came_from(end - start, {kEnd, kEnd, kEnd, kEnd});
    ByState weights{};
    for (std::size_t i = start; i < end; ++i) {
      const auto found = model_.emission.find(characters_[i]);
      const ByState& emission = found == model_.emission.end() ? kNeverSeen : found->second;
      const ByState before = weights;
      for (int state = 0; state < 4; ++state) {
        weights[state] = i == start ? model_.start[state] + emission[state] : kImpossible;
        for (int earlier = 0; earlier < 4 && i > start; ++earlier) {
          const double weight = before[earlier] + model_.transition[earlier][state] + emission[state];
          if (weight <= weights[state]) continue;
          weights[state] = weight;
          came_from[i - start][state] = earlier;
        }
      }
    }
    std::vector<std::size_t> ends;
    int state = weights[kEnd] >= weights[kSingle] ? kEnd : kSingle;
    for (std::size_t i = end; i-- > start; state = came_from[i - start][state]) {
      if (state == kEnd || state == kSingle) ends.push_back(i + 1);
    }
    for (; !ends.empty(); ends.pop_back()) add(std::exchange(start, ends.back()), ends.back());
  }

  const JiebaModel& model_;
  const Lexicon& added_;
  std::string_view string_;
  Tokens& tokens_;
  std::u32string characters_;
  std::vector<std::size_t> offsets_{0};
};

}  // namespace

JiebaModel::JiebaModel(const std::string& markov_path, const std::string& dictionary_path) {
  read_markov_model(*this, markov_path);
  read_dictionary(*this, dictionary_path);
}

UserWords read_user_words(const std::string& path) {
  UserWords words;
  Lines lines(path);
  while (const std::optional<std::string_view> line = lines.next_filled()) {
    const auto fields = split(*line);
    const auto count = fields.size() > 1 ? parse_number<std::uint32_t>(fields[1]) : std::nullopt;
    const std::size_t read = count ? 2 : 1;
    if (fields.size() > read + 1 ||
        (fields.size() > read && !std::ranges::all_of(fields.back(), is_letter))) {
      lines.fail("expected a word, and perhaps its count and its part of speech, but got {}", excerpt(*line));
    }
    words.emplace_back(fields[0], count.value_or(0));
  }
  return words;
}

Tokenizer jieba_tokenizer(std::shared_ptr<const JiebaModel> model, const UserWords& added, bool by_dictionary,
                          bool by_markov) {
  const auto own = std::make_shared<Lexicon>();
  for (const auto& [word, count] : added) {
    add_word(*own, word,
             count > 0 ? std::log(static_cast<double>(count) / model->total_count) : model->median_weight);
  }
  return {[=, model = std::move(model)](std::string_view string, Tokens& tokens) {
    Segmenter(*model, *own, string, tokens).cut(by_dictionary, by_markov);
  }};
}

}  // namespace ascus::data
