#include "tests/gc/model/root_set.hpp"

#include <algorithm>
#include <utility>

namespace jackdaw::model {

RootSet::RootSet(jd_mutator* mutator, jd_heap* heap, const Shadow& shadow, const jd_value* board,
                 unsigned index, unsigned mutators)
    : mutator_(mutator),
      heap_(heap),
      shadow_(shadow),
      board_(board),
      index_(index),
      mutators_(mutators),
      values_(board_start + jd_slot_count(shadow.object(*board)) / mutators),
      stack_start_(values_.size()) {
  // The frames overlap, as those of a caller and its callee may.
  jd_push_frame(mutator, &frames_[0], &cells_[2], 6);
  jd_push_frame(mutator, &frames_[1], &cells_[5], cells_.size() - 5);
  jd_push_frame(mutator, &frames_[2], &cells_[6], 1);
  for (jd_value*& handle : handles_) handle = jd_handle_new(mutator, 0);
  for (jd_global*& global : globals_) global = jd_global_new(mutator, 0);
  const auto list_cells = [](jd_root_list* list, void* cells) {
    jd_list_roots(list, static_cast<jd_value*>(cells), 3);
  };
  jd_on_roots(mutator, list_cells, cells_.data());
  owner_ = jd_handle_new(mutator, 0);
  jd_add_stack(mutator, &stack_);
}

RootSet::~RootSet() {
  unpin_all();
  jd_on_roots(mutator_, nullptr, nullptr);
  jd_remove_stack(mutator_, &stack_);
  jd_handle_free(heap_, owner_);
  for (jd_value* handle : handles_) jd_handle_free(heap_, handle);
  for (jd_global* global : globals_) jd_global_free(heap_, global);
  jd_pop_frame(mutator_, &frames_[0]);
}

Edge RootSet::get(size_t root) const {
  const Value value = values_[root];
  if (root < cell_count) return {value, cells_[root]};
  if (root < globals_start) return {value, *handles_[root - cell_count]};
  if (root < board_start) return {value, jd_global_get(globals_[root - globals_start])};
  if (root < stack_start_) return {value, jd_load(shadow_.object(*board_), board_slot(root))};
  return {value, stack_words_[root - stack_start_]};
}

void RootSet::set(size_t root, const Edge& edge) {
  values_[root] = edge.value;
  if (root < cell_count) {
    cells_[root] = edge.word;
  } else if (root < globals_start) {
    *handles_[root - cell_count] = edge.word;
  } else if (root < board_start) {
    jd_global_set(mutator_, globals_[root - globals_start], edge.word);
  } else if (root < stack_start_) {
    jd_store(mutator_, shadow_.object(*board_), board_slot(root), edge.word);
  } else {
    resume();
    jd_value* slot = &stack_words_[root - stack_start_];
    stack_.clean = std::min(stack_.clean, slot);
    *slot = edge.word;
  }
}

void RootSet::replace_any(Random& random, const Edge& edge) { set(any_root(random), edge); }

void RootSet::suspend(jd_value new_owner) {
  resume();
  *owner_ = new_owner;
  jd_suspend_stack(mutator_, &stack_, owner(), 0);
  suspended_ = true;
}

void RootSet::resume() {
  if (std::exchange(suspended_, false)) jd_resume_stack(mutator_, &stack_, owner(), 0);
}

void RootSet::point_into(Random& random, const Edge& edge) {
  const size_t index = random.below(addresses_.size());
  const jd_object* object = shadow_.object(edge.word);
  addresses_[index] = reinterpret_cast<const char*>(object) + random.below(jd_size_of(object));
  pointed_into_[index] = edge;
  require(jd_object_at(mutator_, addresses_[index]) == object, "jd_object_at has found another object");
}

void RootSet::push(const Edge& edge) {
  resume();
  const ptrdiff_t clean = std::min(stack_.clean, stack_.top) - stack_.base;
  values_.push_back(edge.value);
  stack_words_.push_back(edge.word);
  jd_value* base = stack_words_.data();
  stack_ = {base, base + clean, base + stack_words_.size()};
}

// It leaves `clean` above the top, as an interpreter's return may.
void RootSet::pop(size_t count) {
  resume();
  count = std::min(count, stack_words_.size());
  values_.resize(values_.size() - count);
  stack_words_.resize(stack_words_.size() - count);
  stack_.top -= count;
}

void RootSet::pin(const Edge& edge) {
  if (pins_.size() == 4) {
    jd_unpin(mutator_, shadow_.object(pins_.front().word));
    pins_.erase(pins_.begin());
  }
  jd_pin(mutator_, shadow_.object(edge.word));
  pins_.push_back(edge);
}

void RootSet::unpin_all() {
  for (const Edge& pin : pins_) jd_unpin(mutator_, shadow_.object(pin.word));
  pins_.clear();
}

void RootSet::thin_out(Random& random) {
  unpin_all();
  std::ranges::fill(addresses_, nullptr);
  std::ranges::fill(pointed_into_, Edge{});
  for (size_t root = 0; root < values_.size(); ++root)
    if (random.one_in(2)) set(root, {});
}

std::vector<Edge> RootSet::all() {
  resume();
  std::vector<Edge> edges = pins_;
  edges.insert(edges.end(), pointed_into_.begin(), pointed_into_.end());
  edges.push_back(held());
  for (size_t root = 0; root < values_.size(); ++root) edges.push_back(get(root));
  return edges;
}

void RootSet::hold(const Edge& edge) {
  held_ = edge.value;
  cells_.back() = edge.word;
}

}  // namespace jackdaw::model
