#include "data/text/sentence_piece.h"

#include <sentencepiece_processor.h>
#include <sentencepiece_trainer.h>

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
  // Messages start with the library's source line and the condition that failed there.
  std::string_view cause = status.error_message();
  const std::size_t end = cause.find("] ");
  if (end != std::string_view::npos && end + 2 < cause.size()) cause.remove_prefix(end + 2);
  throw RuntimeError("{}: {}", what, cause);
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
  if (std::ranges::all_of(sentences, [](const std::string& line) { return trimmed(line).empty(); })) {
    throw RuntimeError("SentencePieceVocab: there is no text to train on");
  }
  Sentences iterator(sentences);
  std::string model;
  const std::unordered_map<std::string, std::string> flags(options.begin(), options.end());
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
