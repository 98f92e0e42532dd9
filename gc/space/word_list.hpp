// A list of words that may grow as long as the heap. It lies in chunks, so it never copies itself, joins
// another in constant time, and splits among workers or steps. Its memory counts toward `max-heap`.
#pragma once

#include <atomic>
#include <span>

#include "gc/base/function_ref.hpp"
#include "gc/base/tuning.hpp"
#include "gc/base/words.hpp"
#include "gc/scheduler/worker_pool.hpp"

namespace jackdaw {

// The bytes that a heap's lists and tables of roots take.
using ListAccount = std::atomic<size_t>;

class WordList {
 public:
  class Chunk {
   public:
    std::span<Word> words() { return {items_ + begin_, items_ + end_}; }
    Chunk* next() const { return next_; }
    Chunk* previous() const { return previous_; }

    // Keeps the words for which `keep(word)` is true, which may change them. Then the list needs tidying.
    // `look_ahead(word)` is called some way before, to prefetch.
    template <class LookAhead, class Keep>
    void filter(LookAhead look_ahead, Keep keep) {
      const std::span all = words();
      end_ = begin_;
      for (size_t i = 0; i < all.size(); ++i) {
        if (i + tuning::items_ahead < all.size()) look_ahead(all[i + tuning::items_ahead]);
        if (Word word = all[i]; keep(word)) items_[end_++] = word;
      }
    }
    template <class Keep>
    void filter(Keep keep) {
      filter([](Word) {}, keep);
    }

   private:
    friend class WordList;
    static constexpr size_t capacity = tuning::list_chunk_bytes / word_bytes - 4;  // and malloc's header

    Chunk *previous_ = nullptr, *next_ = nullptr;
    uint16_t begin_ = 0, end_ = 0, counted_ = 0;
    Word items_[capacity];
  };

  explicit WordList(ListAccount& account) : account_(account) {}
  WordList(const WordList&) = delete;
  WordList& operator=(const WordList&) = delete;
  ~WordList() { clear(); }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  Chunk* first() const { return first_; }
  Chunk* last() const { return last_; }

  // Throws std::bad_alloc, as FallbackAllocator does.
  void push_back(Word word) {
    if (!last_ || last_->end_ == Chunk::capacity) add_chunk();
    last_->items_[last_->end_++] = word;
    ++last_->counted_;
    ++size_;
  }

  Word front() const { return first_->words().front(); }
  Word pop_front();

  // Moves all of `other` to the end of this one.
  void append(WordList& other);

  void drop_first_chunk() { remove(first_); }
  void clear() {
    while (first_) drop_first_chunk();
  }

  // After a chunk has been filtered: moves its words into the room before it. Returns the next chunk.
  Chunk* tidy(Chunk* chunk);
  void tidy() {
    for (Chunk* chunk = first_; chunk;) chunk = tidy(chunk);
  }

  // In order.
  template <class Visit>
  void for_each(Visit visit) const {
    for (Chunk* chunk = first_; chunk; chunk = chunk->next_)
      for (Word& word : chunk->words()) visit(word);
  }

  // On the workers, if the list is long enough.
  void for_each_chunk(WorkerPool& pool, FunctionRef<void(Chunk&)> visit) const;

 private:
  void add_chunk();
  void remove(Chunk* chunk);

  ListAccount& account_;
  Chunk *first_ = nullptr, *last_ = nullptr;
  size_t size_ = 0;
};

}  // namespace jackdaw
