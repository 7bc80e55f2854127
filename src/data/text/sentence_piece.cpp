#include "data/text/sentence_piece.h"

#include <sentencepiece_processor.h>
#include <sentencepiece_trainer.h>
#include <unicode/uchar.h>

#include "data/text/lines.h"

namespace ascus::data {
namespace {

class Sentences : public sentencepiece::SentenceIterator {
 public:
  explicit Sentences(const Words& sentences) : left_(sentences) {}

  bool done() const override { return left_.empty(); }
  void Next() override { left_ = left_.subspan(1); }
  const std::string& value() const override { return left_.front(); }
  sentencepiece::util::Status status() const override { return {}; }

 private:
  std::span<const std::string> left_;
};

void check(const sentencepiece::util::Status& status, std::string_view what) {
  if (status.ok()) return;
  if (std::string_view(status.error_message()).find("[insert_id(") != std::string_view::npos) {
    throw RuntimeError("{}: the ids of <unk>, <s>, </s> and <pad> must differ, and be below vocab_size",
                       what);
  }
  // Messages start with the library's source line and the condition that failed there.
  std::string_view cause = status.error_message();
  const std::size_t end = cause.find("] ");
  if (end != std::string_view::npos && end + 2 < cause.size()) cause.remove_prefix(end + 2);
  throw RuntimeError("{}: {}", what, cause);
}

/// Whether something is left of `sentence` once SentencePiece has normalised it.
bool is_visible(std::string_view sentence) {
  require_utf8(sentence);
  for (std::size_t position = 0; position < sentence.size();) {
    const char32_t character = next_character(sentence, position);
    if (character != U'\u2581' && character != U'\uFFFD' && u_isgraph(static_cast<UChar32>(character)))
      return true;
  }
  return false;
}

}  // namespace

Words read_sentences(const Words& paths) {
  Words sentences;
  for (const std::string& path : paths) {
    Lines lines(path);
    while (const std::optional<std::string_view> line = lines.next_filled()) sentences.emplace_back(*line);
  }
  return sentences;
}

std::string train_sentence_piece(const Words& sentences,
                                 const std::vector<std::pair<std::string, std::string>>& options) {
  const std::unordered_map<std::string, std::string> flags(options.begin(), options.end());
  const auto limit = flags.find("max_sentence_length");
  const std::size_t longest =
      parse_number<std::size_t>(limit == flags.end() ? "" : limit->second).value_or(4192);
  // The trainer ends the process if it is left without a sentence.
  if (std::ranges::none_of(
          sentences, [&](const std::string& line) { return line.size() <= longest && is_visible(line); })) {
    throw RuntimeError(
        "SentencePieceVocab: there is no text to train on in lines of at most {} bytes (max_sentence_length)",
        longest);
  }
  Sentences iterator(sentences);
  std::string model;
  check(sentencepiece::SentencePieceTrainer::Train(flags, &iterator, &model), "SentencePieceVocab");
  return model;
}

Transform sentence_piece_tokenizer(const std::string& model, bool as_ids) {
  const auto processor = std::make_shared<sentencepiece::SentencePieceProcessor>();
  if (!processor->LoadFromSerializedProto(model).ok()) throw RuntimeError("it is not a SentencePiece model");
  return on_one_column("SentencePieceTokenizer", [=](const Tensor& column) {
    const std::string& sentence = only_string(column);
    require_utf8(sentence);
    if (as_ids) {
      std::vector<int> ids;
      check(processor->Encode(sentence, &ids), "cannot encode the text");
      Tensor result = Tensor::empty({DType::Int32, {std::ssize(ids)}});
      std::ranges::copy(ids, result.data<std::int32_t>());
      return result;
    }
    Words pieces;
    check(processor->Encode(sentence, &pieces), "cannot encode the text");
    return string_vector(std::move(pieces));
  });
}

}  // namespace ascus::data
