#include "data/text/unicode.h"

#include <unicode/bytestream.h>
#include <unicode/normalizer2.h>
#include <unicode/regex.h>

#include "core/error.h"
#include "data/text/strings.h"

namespace ascus::data {

std::string normalized(std::string_view string, NormalForm form) {
  if (form == NormalForm::None) return std::string(string);
  using icu::Normalizer2;
  static constexpr std::array kInstances{Normalizer2::getNFCInstance, Normalizer2::getNFKCInstance,
                                         Normalizer2::getNFDInstance, Normalizer2::getNFKDInstance,
                                         Normalizer2::getNFKCCasefoldInstance};
  UErrorCode status = U_ZERO_ERROR;
  const Normalizer2* normalizer = kInstances.at(static_cast<std::size_t>(form) - 1)(status);
  std::string result;
  icu::StringByteSink sink(&result);
  if (normalizer) normalizer->normalizeUTF8(0, string, sink, nullptr, status);
  if (U_FAILURE(status)) throw RuntimeError("ICU cannot normalise the text: {}", u_errorName(status));
  return result;
}

struct Regex::Compiled {
  std::string source;
  std::unique_ptr<icu::RegexPattern> pattern;

  void check(UErrorCode status) const {
    if (status == U_REGEX_TIME_OUT || status == U_REGEX_STACK_OVERFLOW) {
      throw ValueError("the pattern {} backtracks too much on this text", excerpt(source));
    }
    if (status == U_INDEX_OUTOFBOUNDS_ERROR || status == U_REGEX_INVALID_CAPTURE_GROUP_NAME) {
      throw ValueError("a $ in the replacement names no group of {}; a dollar sign is written \\$",
                       excerpt(source));
    }
    if (U_FAILURE(status))
      throw ValueError("the pattern {} failed: {}", excerpt(source), u_errorName(status));
  }

  /// What `use(matcher, status)` gives. The matcher's offsets are those of `string`'s bytes.
  template <class Use>
  auto with_matcher(std::string_view string, const Use& use) const {
    UErrorCode status = U_ZERO_ERROR;
    const icu::LocalUTextPointer input(
        utext_openUTF8(nullptr, std::to_address(string.begin()), std::ssize(string), &status));
    const std::unique_ptr<icu::RegexMatcher> matcher(pattern->matcher(status));
    check(status);
    matcher->reset(input.getAlias());
    // Some seconds, and more for a long text: only a pattern that would all but never end gets there.
    matcher->setTimeLimit(10'000 + std::ssize(string) / 16, status);
    matcher->setStackLimit(1 << 30, status);
    auto result = use(*matcher, status);
    check(status);
    return result;
  }
};

Regex::Regex(const std::string& pattern) {
  UErrorCode status = U_ZERO_ERROR;
  UParseError where{};
  std::unique_ptr<icu::RegexPattern> compiled(
      icu::RegexPattern::compile(icu::UnicodeString::fromUTF8(pattern), where, status));
  if (U_FAILURE(status)) {
    throw RuntimeError("the pattern {} is malformed at character {}: {}", excerpt(pattern), where.offset,
                       u_errorName(status));
  }
  compiled_ = std::make_shared<const Compiled>(Compiled{pattern, std::move(compiled)});
}

bool Regex::matches_whole(std::string_view string) const {
  return compiled_->with_matcher(
      string, [](icu::RegexMatcher& matcher, UErrorCode& status) { return matcher.matches(status) != 0; });
}

void Regex::find_all(std::string_view string,
                     const std::function<void(std::size_t, std::size_t)>& found) const {
  compiled_->with_matcher(string, [&](icu::RegexMatcher& matcher, UErrorCode& status) {
    while (matcher.find(status)) found(matcher.start(status), matcher.end(status));
    return true;
  });
}

std::string Regex::replace(std::string_view string, std::string_view replacement, bool all) const {
  return compiled_->with_matcher(string, [&](icu::RegexMatcher& matcher, UErrorCode& status) {
    const auto pattern = icu::UnicodeString::fromUTF8(replacement);
    icu::UnicodeString changed;
    for (bool more = true; more && matcher.find(status); more = all) {
      matcher.appendReplacement(changed, pattern, status);
    }
    std::string result;
    return matcher.appendTail(changed).toUTF8String(result);
  });
}

std::string plain_wikipedia_text(const std::string& markup) {
  static const Regex element("<.*>");
  static const Regex entity("&[^;]*;");
  std::string visible = markup;
  for (char& c : visible) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  if (visible.find("#redirect") != std::string::npos) return "";
  visible = entity.replace(element.replace(visible, ""), " ");

  static constexpr std::array kDigits{"zero", "one", "two",   "three", "four",
                                      "five", "six", "seven", "eight", "nine"};
  std::string letters;
  for (const char c : visible) {
    if (c >= '0' && c <= '9') {
      letters += text(" {} ", kDigits[c - '0']);
    } else {
      letters += c >= 'a' && c <= 'z' ? c : ' ';
    }
  }
  std::string result;
  for (const std::string_view word : split(letters)) result.append(result.empty() ? "" : " ").append(word);
  return result;
}

}  // namespace ascus::data
