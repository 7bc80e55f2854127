#pragma once

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <utility>

namespace ascus {

/// A vector that holds its first N elements inline, so shapes and operand lists cost no allocation.
template <class T, std::size_t N>
class SmallVector {
 public:
  using value_type = T;
  using iterator = T*;
  using const_iterator = const T*;

  SmallVector() {}  // NOLINT(modernize-use-equals-default): `= default` would zero the inline bytes.
  explicit SmallVector(std::size_t count, const T& value = T()) { resize(count, value); }
  SmallVector(std::initializer_list<T> items) { append(items.begin(), items.end()); }
  template <std::forward_iterator It>
  SmallVector(It first, It last) {
    append(first, last);
  }
  SmallVector(const SmallVector& other) { append(other.begin(), other.end()); }
  template <std::convertible_to<T> Other>
  SmallVector(const SmallVector<Other, N>& other) {
    append(other.begin(), other.end());
  }
  SmallVector(SmallVector&& other) noexcept { take(other); }
  ~SmallVector() { release(); }

  SmallVector& operator=(const SmallVector& other) {
    if (this != &other) {
      clear();
      append(other.begin(), other.end());
    }
    return *this;
  }
  SmallVector& operator=(SmallVector&& other) noexcept {
    if (this != &other) {
      release();
      take(other);
    }
    return *this;
  }

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* data() { return data_; }
  const T* data() const { return data_; }
  T* begin() { return data_; }
  T* end() { return data_ + size_; }
  const T* begin() const { return data_; }
  const T* end() const { return data_ + size_; }
  T& operator[](std::size_t i) { return *element(i); }
  const T& operator[](std::size_t i) const { return *element(i); }
  T& front() { return *element(0); }
  const T& front() const { return *element(0); }
  T& back() { return *element(size_ - 1); }
  const T& back() const { return *element(size_ - 1); }
  bool contains(const T& value) const { return std::find(begin(), end(), value) != end(); }

  void push_back(T value) {
    reserve(size_ + 1);
    std::construct_at(data_ + size_, std::move(value));
    ++size_;
  }
  void pop_back() {
    std::destroy_at(&back());
    --size_;
  }
  template <class It>
  void append(It first, It last) {
    reserve(size_ + static_cast<std::size_t>(std::distance(first, last)));
    for (; first != last; ++first) std::construct_at(data_ + size_++, *first);
  }
  template <class Range>
  void append(const Range& items) {
    reserve(size_ + std::size(items));  // Before the iterators are taken, as `items` may be this vector.
    append(std::begin(items), std::end(items));
  }
  void insert_at(std::size_t position, T value) {
    push_back(std::move(value));
    for (std::size_t i = size_ - 1; i > position; --i) std::swap(data_[i], data_[i - 1]);
  }
  void erase_at(std::size_t position) {
    for (std::size_t i = position + 1; i < size_; ++i) data_[i - 1] = std::move(data_[i]);
    pop_back();
  }
  /// `value` is a copy, since growing would move an element that it referred to.
  void resize(std::size_t count, T value = T()) {  // NOLINT(performance-unnecessary-value-param)
    reserve(count);
    while (size_ > count) pop_back();
    while (size_ < count) std::construct_at(data_ + size_++, value);
  }
  void clear() {
    std::destroy(begin(), end());
    size_ = 0;
  }
  void reserve(std::size_t count) {
    if (count > capacity_) [[unlikely]] {
      grow(std::max(count, 2 * capacity_));
    }
  }

  /// The elements at positions [first, last).
  SmallVector slice(std::size_t first, std::size_t last) const {
    assert(first <= last && last <= size_);
    return SmallVector(data_ + first, data_ + last);
  }

  friend bool operator==(const SmallVector& a, const SmallVector& b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end());
  }

 private:
  /// AddressSanitizer cannot see a stray index among the inline elements, so its builds keep assertions.
  T* element(std::size_t i) const {
    assert(i < size_);
    return data_ + i;
  }
  T* inline_data() { return reinterpret_cast<T*>(inline_); }

  [[gnu::noinline]] void grow(std::size_t capacity) {
    T* fresh = std::allocator<T>().allocate(capacity);
    std::uninitialized_move(begin(), end(), fresh);
    const std::size_t size = size_;
    release();
    data_ = fresh;
    size_ = size;
    capacity_ = capacity;
  }
  [[gnu::noinline]] void free_heap() { std::allocator<T>().deallocate(data_, capacity_); }
  void release() {
    clear();
    if (capacity_ > N) [[unlikely]] {
      free_heap();
    }
    data_ = inline_data();
    capacity_ = N;
  }
  void take(SmallVector& other) {
    if (other.capacity_ > N) {
      data_ = std::exchange(other.data_, other.inline_data());
      size_ = std::exchange(other.size_, 0);
      capacity_ = std::exchange(other.capacity_, N);
      return;
    }
    for (T& item : other) std::construct_at(data_ + size_++, std::move(item));
    other.clear();
  }

  T* data_ = inline_data();
  std::size_t size_ = 0;
  std::size_t capacity_ = N;
  alignas(T) std::byte inline_[N * sizeof(T)];
};

}  // namespace ascus
