// One mutator's roots of every kind, each beside the value that it should hold.
#pragma once

#include <array>
#include <vector>

#include "tests/gc/model/random.hpp"
#include "tests/gc/model/shadow.hpp"

namespace jackdaw::model {

class RootSet {
 public:
  // `board` is an array that all mutators share. This one owns every `mutators`th slot from `index` on, so
  // their stores race for the same words of the remembered set.
  RootSet(jd_mutator* mutator, jd_heap* heap, const Shadow& shadow, const jd_value* board, unsigned index,
          unsigned mutators);
  RootSet(const RootSet&) = delete;
  RootSet& operator=(const RootSet&) = delete;
  ~RootSet();

  // While the stack is suspended, these two pass it over.
  Edge any(Random& random) const { return get(any_root(random)); }
  void replace_any(Random& random, const Edge& edge);
  void push(const Edge& edge);
  void pop(size_t count);

  // Until the stack is next needed. The owner, which may be zero, has one slot.
  void suspend(jd_value owner);

  // Keeps an object only through an address within it, in this RootSet, which is on the native stack.
  void point_into(Random& random, const Edge& edge);

  void pin(const Edge& edge);
  void unpin_all();

  // Clears about half of the roots, and drops all pins.
  void thin_out(Random& random);
  std::vector<Edge> all();

  // Holds what one step is building. No other step sees it.
  void hold(const Edge& edge);
  Edge held() const { return {held_, cells_.back()}; }

 private:
  static constexpr size_t cell_count = 12, handle_count = 4, global_count = 4;
  static constexpr size_t globals_start = cell_count + handle_count,
                          board_start = globals_start + global_count;

  size_t any_root(Random& random) const { return random.below(suspended_ ? stack_start_ : values_.size()); }
  jd_object* owner() const { return shadow_.object(*owner_); }
  void resume();
  Edge get(size_t root) const;
  void set(size_t root, const Edge& edge);
  size_t board_slot(size_t root) const { return (root - board_start) * mutators_ + index_; }

  jd_mutator* mutator_;
  jd_heap* heap_;
  const Shadow& shadow_;
  const jd_value* board_;
  unsigned index_, mutators_;

  // The cells, the handles, the globals, the board's slots and then the stack.
  std::vector<Value> values_;
  size_t stack_start_;
  Value held_;

  std::array<jd_value, cell_count + 1> cells_{};
  std::array<jd_frame, 3> frames_{};  // the first cells are listed by a callback instead
  std::array<jd_value*, handle_count> handles_{};
  std::array<jd_global*, global_count> globals_{};
  bool suspended_ = false;
  jd_value* owner_ = nullptr;
  std::vector<jd_value> stack_words_;
  jd_stack stack_{};
  std::vector<Edge> pins_;
  std::array<const char* volatile, 6> addresses_{};
  std::vector<Edge> pointed_into_{addresses_.size()};
};

}  // namespace jackdaw::model
