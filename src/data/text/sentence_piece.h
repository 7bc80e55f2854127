#pragma once

#include <string>
#include <utility>
#include <vector>

#include "data/text/strings.h"
#include "data/transform.h"

namespace ascus::data {

/// The lines of the files that are not blank.
Words read_sentences(const Words& paths);

/// A serialised SentencePiece model. `options` are the flags of its trainer, without dashes.
std::string train_sentence_piece(const Words& sentences,
                                 const std::vector<std::pair<std::string, std::string>>& options);

/// One string becomes its pieces or, `as_ids`, their Int32 ids. Throws if `model` is none.
Transform sentence_piece_tokenizer(const std::string& model, bool as_ids);

}  // namespace ascus::data
