#pragma once

#include <cstddef>
#include <cstdint>

#include "core/primitive.h"

namespace ascus {

/// A sequence of words that identifies a primitive and whatever is appended after it: a cache key.
class Signature {
 public:
  struct Hash {
    std::size_t operator()(const Signature& signature) const { return signature.hash_; }
  };

  void add(std::int64_t word) {
    words_.push_back(word);
    hash_ = (hash_ ^ (hash_ >> 29) ^ static_cast<std::uint64_t>(word)) * 0x9E3779B97F4A7C15ULL;
  }
  void add(const Ints& values);
  void add(const Shape& shape);
  void add(const Type& type);
  void add(const Primitive& primitive);

  bool operator==(const Signature& other) const { return words_ == other.words_; }

 private:
  SmallVector<std::int64_t, 32> words_;
  std::uint64_t hash_ = 1;
};

}  // namespace ascus
