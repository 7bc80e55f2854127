#pragma once

#include <cstddef>
#include <unordered_map>
#include <utility>

#include "core/signature.h"

namespace ascus {

/// A bounded map from signatures to cheaply copied values, which forgets those not used lately.
/// Two generations stand in for an exact order, so that a hit writes nothing.
template <class Value>
class LruCache {
 public:
  explicit LruCache(std::size_t generation_size) : generation_size_(generation_size) {}

  /// `make` may use this cache too.
  template <class Make>
  Value get(const Signature& key, const Make& make) {
    if (const auto hit = young_.find(key); hit != young_.end()) return hit->second;
    const auto survivor = old_.find(key);
    Value value = survivor != old_.end() ? survivor->second : make();
    if (young_.size() >= generation_size_) old_ = std::exchange(young_, {});
    young_.emplace(key, value);
    return value;
  }

 private:
  using Map = std::unordered_map<Signature, Value, Signature::Hash>;

  std::size_t generation_size_;
  Map young_;
  Map old_;
};

}  // namespace ascus
