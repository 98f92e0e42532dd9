// A set of numbers below a bound, which finds its members in order and never allocates once it is made.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace jackdaw {

class IndexSet {
 public:
  static constexpr size_t none = SIZE_MAX;

  explicit IndexSet(size_t bound) { bits_.reserve(bound / 64 + 1); }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  bool contains(size_t index) const {
    return index / 64 < bits_.size() && (bits_[index / 64] >> index % 64 & 1);
  }

  // `index` must be absent.
  void insert(size_t index) {
    if (index / 64 >= bits_.size()) bits_.resize(index / 64 + 1);
    bits_[index / 64] |= uint64_t{1} << index % 64;
    floor_ = std::min(floor_, index);
    ++size_;
  }

  // `index` must be present.
  void erase(size_t index) {
    bits_[index / 64] &= ~(uint64_t{1} << index % 64);
    --size_;
  }

  void clear() {
    bits_.clear();
    size_ = 0;
  }

  size_t first_from(size_t start) const {
    for (size_t word = start / 64; word < bits_.size(); ++word)
      if (const uint64_t bits = word == start / 64 ? bits_[word] >> start % 64 << start % 64 : bits_[word])
        return word * 64 + std::countr_zero(bits);
    return none;
  }
  size_t first() { return floor_ = first_from(floor_); }

 private:
  std::vector<uint64_t> bits_;
  size_t size_ = 0;
  size_t floor_ = none;  // no member is smaller
};

}  // namespace jackdaw
