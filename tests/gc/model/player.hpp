// One random mutator. Each step does the same thing to the heap and to the model.
#pragma once

#include <mutex>
#include <vector>

#include "tests/gc/model/root_set.hpp"

namespace jackdaw::model {

// What the mutators of one run share.
struct Table {
  jd_heap* heap;
  const Scenario& scenario;
  jd_type types[3];   // of the objects that the models hold
  jd_type untracked;  // of all others
  jd_value* board;    // see RootSet
  jd_value* parcels;  // an array of objects that any mutator may replace and read

  size_t raw_slots_of_kind(size_t kind) const { return scenario.layouts ? std::array{0, 1, 3}.at(kind) : 0; }

  // Any mutator may take another's object from the finalization queue, and leaves it here in a handle.
  std::mutex lock{};
  std::vector<std::vector<jd_value*>> finalized{scenario.mutators};
};

class Player {
 public:
  Player(Table& table, jd_mutator* mutator, unsigned index);

  // Throws Mismatch.
  void play();
  void add_counts_to(Outcome& outcome) const;

 private:
  struct Size {
    size_t slots, raw_bytes;
  };

  void step();

  // Choosing. None of these collects.
  Edge immediate();
  Edge any_value();
  Edge any_object();  // its node is 0 if none was found
  Size any_size();
  jd_object* object(const Edge& edge) const { return shadow_.object(edge.word); }
  size_t slot_count(const Edge& edge);
  size_t raw_slot_count(const Edge& edge);

  // Changing the graph.
  Edge allocate(Size size, jd_type type, bool pinned = false);
  Edge make_ephemeron(const Edge& key, const Edge& value);
  Edge load(const Edge& from, size_t slot);
  void store(const Edge& to, size_t slot, const Edge& value);
  void attach(const Edge& edge);
  void add_object();
  void add_garbage();
  void add_shape();
  void add_ephemeron_chain();
  void copy_slots();
  void set_ephemeron_value();
  void set_weak_entries();
  void register_finalizer();
  void suspend_stack();
  void switch_away();
  void build_without_collecting();
  void ask_for_cycle();
  void trade_parcels();

  // Checking.
  void check_hash();
  void check();
  void check_exactly();
  void check_in_child();
  std::vector<Edge> take_finalized();
  void keep_some(const std::vector<Edge>& finalized);

  Table& table_;
  const Scenario& scenario_;
  jd_mutator* mutator_;
  unsigned index_;
  Random random_;
  Shadow shadow_;
  RootSet roots_;
  std::vector<NodeId> registered_;  // for finalization, in order
  uint64_t objects_finalized_ = 0, times_out_of_memory_ = 0;
};

}  // namespace jackdaw::model
