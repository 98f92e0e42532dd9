#include "gc/mutator/native_stack.hpp"

#include <pthread.h>

#include <array>
#include <system_error>

#include "gc/base/error.hpp"

// AddressSanitizer may keep a program's locals in frames of its own, which the native ones point to.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::weak, gnu::visibility("default")]] void* __asan_get_current_fake_stack();
extern "C" [[gnu::weak, gnu::visibility("default")]] void* __asan_addr_is_in_fake_stack(void* stack,
                                                                                        void* address,
                                                                                        void** start,
                                                                                        void** end);
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace jackdaw {
namespace {

// Volatile, or the loop would become a memcpy, which a sanitizer checks.
__attribute__((noinline, no_sanitize("address", "thread"))) void copy_unchecked(const volatile Word* from,
                                                                                size_t count, Word* to) {
  for (size_t i = 0; i < count; ++i) to[i] = from[i];
}

void visit_copies(std::span<const Word> words, FunctionRef<void(std::span<const Word>)> visit) {
  std::array<Word, 512> piece;
  for (size_t count = 0; (count = std::min(words.size(), piece.size())) != 0; words = words.subspan(count)) {
    copy_unchecked(words.data(), count, piece.data());
    visit(std::span(piece).first(count));
  }
}

std::span<const Word> whole_words(const void* memory, size_t bytes) {
  const auto start = reinterpret_cast<uintptr_t>(memory);
  const uintptr_t first = round_up(start, word_bytes);
  return {reinterpret_cast<const Word*>(first), saturating_minus(start + bytes, first) / word_bytes};
}

}  // namespace

NativeStack::NativeStack() {
  pthread_attr_t attributes;
  if (const int error = pthread_getattr_np(pthread_self(), &attributes))
    throw std::system_error(error, std::generic_category(), "cannot find this thread's stack");
  void* memory = nullptr;
  size_t bytes = 0;
  pthread_attr_getstack(&attributes, &memory, &bytes);
  pthread_attr_destroy(&attributes);
  low_ = whole_words(memory, bytes).data();
  high_ = low_ + whole_words(memory, bytes).size();
}

NativeStack::NativeStack(const void* memory, size_t bytes)
    : low_(whole_words(memory, bytes).data()), high_(low_ + whole_words(memory, bytes).size()) {}

bool NativeStack::starts_at(const void* memory) const { return whole_words(memory, 0).data() == low_; }

bool NativeStack::is_in(const void* memory, size_t bytes) const {
  return starts_at(memory) && low_ + whole_words(memory, bytes).size() == high_;
}

[[gnu::noinline]] void NativeStack::copy_newest_frames() {
  const auto* newest = static_cast<const Word*>(__builtin_frame_address(0));
  if (newest < low_ || newest >= high_)
    fatal("this thread is not on its own stack. With stacks=conservative, call jd_switch_native_stack first");
  copied_ = std::min<size_t>(high_ - newest, tuning::copied_stack_words);
  copy_unchecked(newest, copied_, copy_.get());
  older_ = {newest + copied_, high_};
}

[[gnu::noinline]] void NativeStack::capture() {
  __builtin_unwind_init();  // saves, in this frame, every register that callers expect to be kept
  copy_newest_frames();
  fake_stack_ = __asan_get_current_fake_stack ? __asan_get_current_fake_stack() : nullptr;
}

size_t NativeStack::scan(FunctionRef<void(std::span<const Word>)> visit) const {
  const auto with_fake_frames = [&](std::span<const Word> words) {
    visit(words);
    for (size_t i = 0; fake_stack_ && i < words.size(); ++i)
      if (void *start = nullptr, *end = nullptr;
          __asan_addr_is_in_fake_stack(fake_stack_, reinterpret_cast<void*>(words[i]), &start, &end))
        visit_copies({static_cast<const Word*>(start), static_cast<const Word*>(end)}, visit);
  };
  with_fake_frames({copy_.get(), copied_});
  const Word* captured = copy_.get();
  visit_copies({older_.data() - copied_, copied_}, [&](std::span<const Word> words) {
    for (const Word& word : words)
      if (word != *captured++) with_fake_frames({&word, 1});
  });
  visit_copies(older_, with_fake_frames);
  return copied_ + older_.size();
}

}  // namespace jackdaw
