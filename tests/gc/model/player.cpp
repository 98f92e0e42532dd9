#include "tests/gc/model/player.hpp"

#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <numeric>

namespace jackdaw::model {
namespace {

struct RanOut {};

jd_object* or_throw(jd_object* object) {
  if (!object) throw RanOut();
  return object;
}

}  // namespace

Player::Player(Table& table, jd_mutator* mutator, unsigned index)
    : table_(table),
      scenario_(table.scenario),
      mutator_(mutator),
      index_(index),
      random_(scenario_.seed * 256 + index),
      shadow_(mutator, scenario_.tags, index),
      roots_(mutator, table.heap, shadow_, table.board, index, scenario_.mutators) {}

void Player::play() {
  for (size_t steps = 0; steps < scenario_.steps; ++steps) {
    if (scenario_.before_step) scenario_.before_step();
    try {
      step();
    } catch (const RanOut&) {
      require(scenario_.may_run_out, jd_last_error());
      ++times_out_of_memory_;
      roots_.thin_out(random_);
    }
    roots_.hold({});
    if (shadow_.bytes() > scenario_.kept_bytes) check();
  }
  check();
  check_exactly();
}

void Player::add_counts_to(Outcome& outcome) const {
  outcome.objects_checked += shadow_.objects_checked;
  outcome.ephemerons_cleared += shadow_.ephemerons_cleared;
  outcome.objects_finalized += objects_finalized_;
  outcome.times_out_of_memory += times_out_of_memory_;
}

void Player::step() {
  if (scenario_.eager_cycles && random_.one_in(20)) return ask_for_cycle();
  size_t roll = random_.below(2100);
  const auto chosen = [&](size_t weight) { return std::exchange(roll, roll - weight) < weight; };

  if (chosen(700)) return add_object();
  if (chosen(300)) return add_garbage();
  if (chosen(400)) return attach(any_value());
  if (chosen(60)) return roots_.push(any_value());
  if (chosen(15)) return roots_.pop(random_.below(10));
  if (chosen(60)) return suspend_stack();
  if (chosen(6)) return switch_away();
  if (chosen(4)) return build_without_collecting();
  if (chosen(50)) return set_weak_entries();
  if (chosen(40)) {
    const Edge edge =
        random_.one_in(2) ? any_object() : allocate(any_size(), table_.types[1], random_.one_in(8));
    return edge.value.node && scenario_.conservative ? roots_.point_into(random_, edge) : void();
  }
  if (chosen(60)) return copy_slots();
  if (chosen(60)) return check_hash();
  if (chosen(40)) return set_ephemeron_value();
  if (chosen(40)) return register_finalizer();
  if (chosen(80)) return trade_parcels();
  if (chosen(3)) return add_shape();
  if (chosen(2)) return add_ephemeron_chain();
  if (chosen(12)) return jd_collect(mutator_, JD_MINOR);
  if (chosen(1)) return jd_collect(mutator_, JD_FULL);
  if (chosen(3)) return check();
  if (chosen(1)) return check_exactly();
  if (chosen(1)) return check_in_child();
  if (chosen(100)) {
    const Edge key = any_value();
    return attach(make_ephemeron(key, random_.one_in(3) ? key : any_value()));
  }
  if (chosen(15)) {
    const Edge edge = any_object();
    return edge.value.node && scenario_.temporary_pins ? roots_.pin(edge) : void();
  }
  if (chosen(10)) {
    jd_park(mutator_);
    sched_yield();
    return jd_unpark(mutator_);
  }
  jd_poll(mutator_);
}

// Among them are words that a careless test would take for references.
Edge Player::immediate() {
  const Tags& tags = scenario_.tags;
  static const uint64_t foreign = 0;
  jd_value word = 0;
  if (random_.one_in(8)) {
    word = reinterpret_cast<uintptr_t>(&foreign) | tags.ref_tag;
  } else if (!random_.one_in(4)) {
    word = random_.one_in(2) ? random_.next() : roots_.any(random_).word ^ (random_.next() & tags.ref_mask);
    if (tags.is_reference(word))
      word = tags.last_tag == tags.ref_tag ? word ^ (tags.ref_mask & -tags.ref_mask) : word & ~tags.ref_mask;
  }
  return {{0, word}, word};
}

size_t Player::slot_count(const Edge& edge) {
  const Node& node = shadow_[edge.value.node];
  return node.is_ephemeron() || node.is_weak_array ? 0 : node.slots.size();
}

size_t Player::raw_slot_count(const Edge& edge) {
  const auto* type = std::ranges::find(table_.types, shadow_[edge.value.node].type);
  if (type == std::end(table_.types)) return 0;
  return std::min(slot_count(edge), table_.raw_slots_of_kind(type - table_.types));
}

Edge Player::any_object() {
  Edge at = roots_.any(random_);
  for (int tries = 0; tries < 3 && !at.value.node; ++tries) at = roots_.any(random_);
  for (size_t hops = random_.below(8); hops > 0; --hops) {
    const Node& node = shadow_[at.value.node];
    if (node.slots.empty()) break;
    const size_t slot = random_.below(node.slots.size());
    Edge next{node.slots[slot]};
    if (node.is_weak_array) {
      next.word = jd_weak_get(mutator_, object(at), slot);
      if (next.word == Shadow::cleared_entry) break;
    } else if (!node.is_ephemeron()) {
      next = load(at, slot);
    } else if (!jd_ephemeron_get(object(at), slot == 0 ? &next.word : nullptr,
                                 slot == 1 ? &next.word : nullptr)) {
      break;
    }
    if (next.value.node) at = next;
  }
  return at;
}

Edge Player::any_value() { return random_.one_in(5) ? immediate() : any_object(); }

// Mostly small, and often at a size where the collector changes its method.
Player::Size Player::any_size() {
  if (scenario_.long_objects && !random_.one_in(4)) return {random_.below(50), random_.between(400, 6000)};
  if (!random_.one_in(8)) return {random_.below(5), random_.one_in(2) ? 0 : random_.below(25)};
  if (!random_.one_in(5)) return {random_.below(70), random_.below(200)};
  switch (random_.below(8)) {
    case 0:
      return {random_.between(2044, 2049), random_.below(2)};
    case 1:
      return {0, random_.between(JD_LARGE_OBJECT_BYTES - 24, JD_LARGE_OBJECT_BYTES + 8)};
    case 2:
      return {random_.below(scenario_.kept_bytes / 512), random_.below(scenario_.kept_bytes / 64)};
    case 3:
      return {random_.below(600), 0};
    default:
      return {0, random_.below(4000)};
  }
}

Edge Player::allocate(Size size, jd_type type, bool pinned) {
  const bool pads = scenario_.tags.needs_alignment();
  const size_t alignment =
      pinned && !(pads && size.slots % 2 == 0) ? random_.one_of({8, 8, 16, 64, 512, 4096}) : 8;
  jd_object* made =
      or_throw(pinned ? jd_allocate_aligned(mutator_, type, size.slots, size.raw_bytes, alignment)
                      : jd_allocate(mutator_, type, size.slots, size.raw_bytes));
  if (pads && jd_words_for(size.slots, size.raw_bytes) % 2) size.raw_bytes = (size.raw_bytes + 15) / 8 * 8;
  require(jd_type_of(made) == type && jd_slot_count(made) == size.slots &&
              jd_raw_size(made) == size.raw_bytes &&
              reinterpret_cast<uintptr_t>(jd_raw(made)) % alignment == 0,
          "a new object is not what was asked for");
  const NodeId id = shadow_.adopt(made);
  if (pinned) shadow_[id].pinned_at = made;
  return shadow_.edge_to(id, made, random_.next());
}

Edge Player::make_ephemeron(const Edge& key, const Edge& value) {
  const jd_object* made = or_throw(jd_ephemeron(mutator_, key.word, value.word));
  return shadow_.edge_to(shadow_.adopt_ephemeron(key.value, value.value), made, random_.next());
}

Edge Player::load(const Edge& from, size_t slot) {
  return {shadow_[from.value.node].slots[slot], jd_load(object(from), slot)};
}

// A raw slot gets the same word, which must then never change.
void Player::store(const Edge& to, size_t slot, const Edge& value) {
  const bool raw = slot < raw_slot_count(to);
  shadow_[to.value.node].slots[slot] = raw ? Value{0, value.word} : value.value;
  if (raw) {
    jd_slots(object(to))[slot] = value.word;
  } else if (jd_value expected = 0; random_.one_in(10)) {
    require(jd_compare_and_swap(mutator_, object(to), slot, &expected, value.word) ||
                jd_compare_and_swap(mutator_, object(to), slot, &expected, value.word),
            "a compare-and-swap has failed twice");
  } else {
    jd_store(mutator_, object(to), slot, value.word);
  }
}

void Player::attach(const Edge& edge) {
  const Edge parent = any_object();
  if (const size_t slots = slot_count(parent); slots != 0 && !random_.one_in(30))
    store(parent, random_.below(slots), edge);
  else if (edge.value.node && slot_count(edge) != 0)
    roots_.replace_any(random_, edge);
}

void Player::add_object() {
  const Size size = any_size();
  const Edge made = allocate(size, table_.types[random_.below(3)], random_.one_in(12));
  for (size_t filled = 0; filled < std::min<size_t>(size.slots, 6); ++filled)
    store(made, random_.below(size.slots), random_.one_in(20) ? made : any_value());
  attach(made);
}

// It is left dirty, and with references that will dangle.
void Player::add_garbage() {
  for (size_t left = random_.below(scenario_.long_objects ? 2 : 20); left > 0; --left) {
    const Size size = any_size();
    jd_object* made = or_throw(
        random_.one_in(20) ? jd_allocate_pinned(mutator_, table_.untracked, size.slots, size.raw_bytes)
                           : jd_allocate(mutator_, table_.types[0], size.slots, size.raw_bytes));
    std::fill_n(jd_slots(made), size.slots, roots_.any(random_).word);
    std::memset(jd_raw(made), 0xa5, size.raw_bytes);
  }
}

// Something large enough for workers to share: they steal from trees and graphs, skip along lists, and defer
// the bodies of blobs.
void Player::add_shape() {
  enum Shape { list, doubly_linked, tree, graph, blobs };
  const Shape shape = random_.one_of({list, list, doubly_linked, tree, graph, blobs});
  const size_t most = shape == blobs ? scenario_.largest_shape / 40 : scenario_.largest_shape;
  const size_t count = 1 + random_.between(most / 2, most), kinds = random_.between(1, 2);

  roots_.hold(allocate({count, 0}, table_.types[0]));
  for (size_t i = 0; i < count; ++i) {
    const Size size = shape == blobs ? Size{0, random_.between(900, 2000)} : Size{2, i % kinds * 8};
    const Edge made = allocate(size, table_.types[i % kinds]);
    store(roots_.held(), i, made);
  }
  if (shape == blobs) return roots_.replace_any(random_, roots_.held());

  std::vector<size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  if (!random_.one_in(3)) random_.shuffle(order);
  const auto at = [&](size_t i) { return i < count ? load(roots_.held(), order[i]) : any_value(); };
  for (size_t i = 0; i < count; ++i) {
    const size_t first = shape == tree ? 2 * i + 1 : shape == graph ? random_.below(count) : i - 1;
    const size_t second = shape == tree ? 2 * i + 2 : shape == graph ? random_.below(count) : i + 1;
    if (shape != list && first < count) store(at(i), 0, at(first));
    if (second <= count) store(at(i), 1, at(second));
  }
  roots_.replace_any(random_, at(0));
}

// Each value is the next key, and the ephemerons are made in any order.
void Player::add_ephemeron_chain() {
  const size_t count = 1 + random_.below(scenario_.largest_shape / 20 + 1);
  roots_.hold(allocate({2 * count + 1, 0}, table_.types[0]));
  for (size_t i = 0; i <= count; ++i) {
    const Edge key = allocate({1, 8}, table_.types[1]);
    store(roots_.held(), i, key);
  }
  std::vector<size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  random_.shuffle(order);
  for (const size_t i : order) {
    const Edge made = make_ephemeron(load(roots_.held(), i), load(roots_.held(), i + 1));
    store(roots_.held(), count + 1 + i, made);
  }
  const size_t kept_key = random_.below(count + 1);
  for (size_t i = 0; i <= count; ++i)
    if (i != kept_key) store(roots_.held(), i, {});
  roots_.replace_any(random_, roots_.held());
}

void Player::copy_slots() {
  const Edge to = any_object(), from = random_.one_in(3) ? to : any_object();
  const size_t count = random_.below(std::min(slot_count(to), slot_count(from)) + 1);
  if (!to.value.node || !from.value.node) return;
  const size_t at = random_.below(slot_count(to) - count + 1),
               start = random_.below(slot_count(from) - count + 1);
  if (at < raw_slot_count(to) || start < raw_slot_count(from)) return;
  jd_copy_slots(mutator_, object(to), at, object(from), start, count);
  if (count != 0)
    std::memmove(&shadow_[to.value.node].slots[at], &shadow_[from.value.node].slots[start],
                 count * sizeof(Value));
}

void Player::set_ephemeron_value() {
  const Edge value = random_.one_in(2) ? allocate({1, 8}, table_.types[2]) : any_value();
  for (int tries = 0; tries < 10; ++tries) {
    const Edge edge = any_object();
    if (!shadow_[edge.value.node].is_ephemeron()) continue;
    jd_ephemeron_set_value(mutator_, object(edge), value.word);
    if (jd_ephemeron_get(object(edge), nullptr, nullptr)) shadow_[edge.value.node].slots[1] = value.value;
    return;
  }
}

void Player::set_weak_entries() {
  Edge array = any_object();
  for (int tries = 0; tries < 10 && !shadow_[array.value.node].is_weak_array; ++tries) array = any_object();
  if (!shadow_[array.value.node].is_weak_array) {
    const size_t length = random_.one_in(20) ? random_.between(2000, 5000) : random_.between(1, 30);
    const jd_object* made = or_throw(jd_weak_array(mutator_, length, Shadow::cleared_entry));
    attach(array = shadow_.edge_to(shadow_.adopt_weak_array(made, length), made, random_.next()));
  }
  roots_.hold(array);
  for (size_t left = random_.below(6); left > 0; --left) {
    const Edge value = random_.one_in(3) ? allocate({1, 8}, table_.types[0]) : any_value();
    std::vector<Value>& entries = shadow_[array.value.node].slots;
    const size_t index = random_.below(entries.size());
    entries[index] = value.value;
    jd_weak_set(mutator_, object(roots_.held()), index, value.word);
  }
}

void Player::suspend_stack() {
  const jd_object* owner =
      random_.one_in(2) ? or_throw(jd_allocate(mutator_, table_.untracked, 1, 0)) : nullptr;
  roots_.suspend(owner ? jd_ref(owner) | scenario_.tags.ref_tag : 0);
}

// As if another fiber ran for a while.
void Player::switch_away() {
  const jd_object* made =
      random_.one_in(2) ? or_throw(jd_allocate(mutator_, table_.untracked, 1, 0)) : nullptr;
  jd_value* owner = jd_handle_new(mutator_, made ? jd_ref(made) | scenario_.tags.ref_tag : 0);
  jd_frame* frames = jd_suspend_frames(mutator_, shadow_.object(*owner), 0);
  for (size_t left = random_.below(4); left > 0; --left) {
    jd_allocate(mutator_, table_.untracked, 0, random_.below(4000));
    if (random_.one_in(2)) jd_collect(mutator_, random_.one_in(10) ? JD_FULL : JD_MINOR);
  }
  jd_resume_frames(mutator_, frames, shadow_.object(*owner), 0);
  jd_handle_free(table_.heap, owner);
}

// Only with one mutator, since another could run out of memory meanwhile.
void Player::build_without_collecting() {
  if (scenario_.mutators > 1) return;
  jd_disable_collection(mutator_);
  try {
    for (Edge list = any_value(); !random_.one_in(30); attach(list)) {
      const Edge cell = allocate({1, random_.below(100)}, table_.types[0]);
      jd_collect(mutator_, JD_MINOR);
      store(cell, 0, std::exchange(list, cell));
    }
  } catch (const RanOut&) {  // NOLINT(bugprone-empty-catch): a collection might have made room
  }
  jd_enable_collection(mutator_);
}

// Outside memory that has lasted through a pause starts a cycle. Twice as much makes the program wait for it.
void Player::ask_for_cycle() {
  constexpr int64_t step = 160 * MiB;
  const int64_t steps = random_.one_of({2, 3, 3, 4});
  for (int64_t taken = 0; taken < steps; ++taken) {
    jd_adjust_external(mutator_, step);
    jd_allocate(mutator_, table_.untracked, 0, 0);
  }
  jd_adjust_external(mutator_, -steps * step);
}

void Player::register_finalizer() {
  const Edge edge = any_object();
  if (shadow_[edge.value.node].raw_bytes < sizeof(Node::stamp)) return;
  jd_finalize_later(mutator_, object(edge));
  registered_.push_back(edge.value.node);
}

// A parcel holds a number and its mix, and the hash that its first reader saw.
void Player::trade_parcels() {
  jd_object* made = or_throw(jd_allocate(mutator_, table_.untracked, 0, 24));
  auto* words = static_cast<uint64_t*>(jd_raw(made));
  words[0] = random_.next();
  words[1] = mix(words[0]);
  jd_object* parcels = shadow_.object(*table_.parcels);
  jd_store(mutator_, parcels, random_.below(jd_slot_count(parcels)), jd_ref(made) | scenario_.tags.ref_tag);

  const jd_value other =
      __atomic_load_n(jd_slots(parcels) + random_.below(jd_slot_count(parcels)), __ATOMIC_ACQUIRE);
  if (!other) return;
  words = static_cast<uint64_t*>(jd_raw(shadow_.object(other)));
  require(words[1] == mix(words[0]), "another thread's object is damaged");
  const uint64_t hash = jd_identity_hash(mutator_, shadow_.object(other));
  const uint64_t earlier = __atomic_exchange_n(&words[2], hash, __ATOMIC_RELAXED);
  require(earlier == 0 || earlier == hash, "two threads saw different hashes of one object");
}

void Player::check_hash() {
  const Edge edge = any_object();
  if (!edge.value.node) return;
  const uint64_t hash = jd_identity_hash(mutator_, object(edge));
  const uint64_t earlier = std::exchange(shadow_[edge.value.node].hash, hash);
  require(earlier == 0 || earlier == hash, "an identity hash has changed");
}

// An audit must come just before, to tell which objects have been unreachable.
std::vector<Edge> Player::take_finalized() {
  const std::lock_guard guard(table_.lock);
  while (jd_object* next = jd_next_finalizable(mutator_))
    table_.finalized.at(Shadow::owner_of(next))
        .push_back(jd_handle_new(mutator_, jd_ref(next) | scenario_.tags.ref_tag));

  std::vector<Edge> taken;
  for (jd_value* handle : std::exchange(table_.finalized[index_], {})) {
    jd_object* dead = shadow_.object(*handle);
    jd_handle_free(table_.heap, handle);
    const NodeId id = Shadow::node_of(dead);
    const auto entry = std::ranges::find(registered_, id);
    require(entry != registered_.end(), "an object was queued more often than it was registered");
    require(shadow_[id].may_have_died, "an object was queued for finalization while it was alive");
    registered_.erase(entry);
    taken.push_back(shadow_.edge_to(id, dead));
  }
  objects_finalized_ += taken.size();
  return taken;
}

void Player::keep_some(const std::vector<Edge>& finalized) {
  for (const Edge& edge : finalized)
    if (random_.one_in(4)) attach(edge);
}

void Player::check() {
  std::vector<Edge> roots = roots_.all();
  shadow_.audit(roots);
  if (const std::vector<Edge> finalized = take_finalized(); !finalized.empty()) {
    roots.insert(roots.end(), finalized.begin(), finalized.end());
    shadow_.audit(roots);
    keep_some(finalized);
  }
  shadow_.sweep(roots_.all(), registered_);
  for (int tries = 0; tries < 4 && shadow_.bytes() > scenario_.kept_bytes / 4 * 3; ++tries) {
    roots_.thin_out(random_);
    shadow_.sweep(roots_.all(), registered_);
    // What finalization holds is freed only by a collection.
    if (tries == 3) jd_collect(mutator_, JD_FULL);
  }
}

// After a full collection nothing is left to chance, unless another thread collects too, or a stale word
// of the stack may keep something.
void Player::check_exactly() {
  if (scenario_.mutators > 1 || scenario_.conservative) return jd_collect(mutator_, JD_FULL);
  shadow_.audit(roots_.all());
  take_finalized();

  jd_census_row rows[8];
  size_t counted = 0;
  for (const jd_census_row& row : std::span(rows, jd_census(mutator_, rows, std::size(rows))))
    if (row.type != table_.untracked) counted += row.objects;

  std::vector<Edge> roots = roots_.all();
  shadow_.audit(roots);
  const std::vector<bool> alive = shadow_.reachable();
  std::vector<NodeId> dying = registered_;
  std::erase_if(dying, [&](NodeId id) { return alive[id]; });
  const std::vector<Edge> finalized = take_finalized();
  require(std::ranges::equal(finalized, dying, {}, [](const Edge& edge) { return edge.value.node; }),
          "the finalization queue is not the dead objects in the order of their registration");

  roots.insert(roots.end(), finalized.begin(), finalized.end());
  require(shadow_.audit(roots) == counted, "the census differs from the model's count of live objects");
  for (const NodeId key : shadow_.keys()) require(alive[key], "an ephemeron has outlived its key");
  shadow_.sweep(roots, registered_);
  shadow_.forget_deaths();
  keep_some(finalized);
}

void Player::check_in_child() {
  if (!scenario_.forks) return;
  const pid_t child = fork();
  require(child >= 0, "fork failed");
  if (child == 0) {
    try {
      for (const jd_collection kind : {JD_MINOR, JD_FULL}) {
        jd_collect(mutator_, kind);
        shadow_.audit(roots_.all());
      }
    } catch (const Mismatch& mismatch) {
      std::fprintf(stderr, "in a child: %s\n", mismatch.what());
      _exit(1);
    }
    _exit(0);
  }
  int status = -1;
  jd_park(mutator_);
  waitpid(child, &status, 0);
  jd_unpark(mutator_);
  require(status == 0, "a forked child failed");
}

}  // namespace jackdaw::model
