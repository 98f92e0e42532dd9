#include "gc/space/word_list.hpp"

#include <algorithm>
#include <utility>

namespace jackdaw {

void WordList::add_chunk() {
  auto* chunk = new (SpareMemory::allocate(sizeof(Chunk))) Chunk;
  account_ += tuning::list_chunk_bytes;
  chunk->previous_ = last_;
  last_ = (last_ ? last_->next_ : first_) = chunk;
}

// malloc keeps what is freed below memory that is in use. A short list will soon want it again.
void WordList::remove(Chunk* chunk) {
  (chunk->previous_ ? chunk->previous_->next_ : first_) = chunk->next_;
  (chunk->next_ ? chunk->next_->previous_ : last_) = chunk->previous_;
  size_ -= chunk->counted_;
  if (account_.fetch_sub(tuning::list_chunk_bytes) > tuning::kept_list_bytes)
    release_pages(chunk, sizeof(Chunk));
  SpareMemory::free(chunk, sizeof(Chunk));
}

Word WordList::pop_front() {
  const Word word = first_->items_[first_->begin_++];
  --size_;
  if (--first_->counted_ == 0) drop_first_chunk();
  return word;
}

void WordList::append(WordList& other) {
  if (!other.first_) return;
  Chunk* joint = other.first_;
  joint->previous_ = last_;
  (last_ ? last_->next_ : first_) = std::exchange(other.first_, nullptr);
  last_ = std::exchange(other.last_, nullptr);
  size_ += std::exchange(other.size_, 0);
  tidy(joint);
}

WordList::Chunk* WordList::tidy(Chunk* chunk) {
  const auto recount = [&](Chunk& changed) {
    size_ -= std::exchange(changed.counted_, changed.words().size());
    size_ += changed.counted_;
  };
  if (Chunk* before = chunk->previous_; before && before->end_ < Chunk::capacity) {
    const size_t moved = std::min(chunk->words().size(), Chunk::capacity - before->end_);
    std::copy_n(chunk->words().data(), moved, before->items_ + before->end_);
    before->end_ += moved;
    recount(*before);
    chunk->end_ = std::ranges::copy(chunk->words().subspan(moved), chunk->items_).out - chunk->items_;
    chunk->begin_ = 0;
  }
  recount(*chunk);
  Chunk* next = chunk->next_;
  if (chunk->counted_ == 0) remove(chunk);
  return next;
}

void WordList::for_each_chunk(WorkerPool& pool, FunctionRef<void(Chunk&)> visit) const {
  if (!first_) return;
  std::atomic<Chunk*> next{first_};
  pool.run([&](unsigned worker) {
    if (worker == 0) pool.invite(std::min<size_t>(size_ / tuning::items_per_helper, pool.size()));
    for (Chunk* chunk = next.load(std::memory_order_relaxed); chunk;)
      if (next.compare_exchange_weak(chunk, chunk->next_, std::memory_order_relaxed)) visit(*chunk);
  });
}

}  // namespace jackdaw
