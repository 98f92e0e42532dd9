// Wyllie's and the recursive Helman-JaJa list ranking, and reachability by pointer doubling.
//
// Both rankings work on a weighted copy of the list, and check it the same way. A path that ends repeats no
// node. So if the head's path ends and weighs n, it holds every node, and the input was one list.
#include <jackdaw/gpu/rank/rank.hpp>
#include <jackdaw/gpu/simt/grid_barrier.hpp>
#include <jackdaw/gpu/simt/launch.hpp>

namespace jackdaw::gpu {
namespace {

// A link and a weight in one word: one memory transaction moves both, and no reader sees half a change.
using Cell = uint64_t;
constexpr uint32_t no_link = max_items + 1;
// Once a walk has passed, a cell's link is this bit plus its sublist, and its weight the weight before it
// there.
constexpr uint32_t walked = no_link + 1;

JACKDAW_DEVICE Cell make_cell(uint32_t link, uint32_t weight) { return Cell{weight} << 32 | link; }
JACKDAW_DEVICE uint32_t link_of(Cell cell) { return static_cast<uint32_t>(cell); }
JACKDAW_DEVICE uint32_t weight_of(Cell cell) { return cell >> 32; }

// A grid barrier costs an atomic per block.
constexpr uint32_t doubling_threads = 512;
// Wyllie's extra work is free while each node has a thread of its own.
constexpr uint32_t wyllie_nodes_per_multiprocessor = 512;
// About log2 n for the lists that need a GPU.
constexpr uint32_t nodes_per_splitter = 32;

struct List {
  Span<Cell> cells;
  uint32_t head;
  uint32_t total_weight;
  Alarm alarm;

  // One splitter in each group of indices, found without touching memory. Its place in the group is hashed,
  // because a list with a regular stride could miss every fixed one. The head stands for its own group.
  JACKDAW_DEVICE uint32_t splitter(uint32_t group) const {
    if (group == head / nodes_per_splitter) return head;
    uint32_t hash = group * 0x9E3779B1U;
    hash = (hash ^ hash >> 15) * 0x85EBCA6BU;
    const uint32_t place = (hash >> 24) % nodes_per_splitter;
    return std::min(group * nodes_per_splitter + place, static_cast<uint32_t>(cells.size() - 1));
  }
};

struct MakeCells {
  Span<const uint32_t> next;
  List list;

  JACKDAW_DEVICE void operator()(size_t i) const {
    const uint32_t link = next[i];
    if (link >= next.size() && link != end_of_list) list.alarm.raise(Error::bad_list);
    list.cells[i] = make_cell(link < next.size() ? link : no_link, 1);
  }
};

// Jumps in place. A cell always holds the weight from its node up to its link, and each round at least
// doubles that distance, whether a thread reads its successor's old cell or its new one.
struct Wyllie {
  static constexpr uint32_t threads = doubling_threads;
  List list;
  Span<uint32_t> ranks;

  JACKDAW_DEVICE void operator()() const {
    const Span<Cell> cells = list.cells;
    for (size_t distance = 1; distance < cells.size(); distance *= 2) {
      grid_for(cells.size(), [&](size_t i) {
        const Cell own = cells[i];  // Only this thread writes it.
        if (link_of(own) == no_link) return;
        const Cell ahead = atomic_load(cells[link_of(own)]);
        atomic_store(cells[i], make_cell(link_of(ahead), weight_of(own) + weight_of(ahead)));
      });
      sync_grid();
    }
    if (grid_thread_index() == 0 && cells[list.head] != make_cell(no_link, list.total_weight)) {
      list.alarm.raise(Error::bad_list);
    }
    grid_for(cells.size(), [&](size_t i) { ranks[i] = list.total_weight - weight_of(cells[i]); });
  }
};

// A thread walks from its splitter to the next. It overwrites each cell that it has just read, so a node
// costs one random access to memory, and a walk that runs into a cycle or another walk finds out.
struct WalkSublists {
  List list;
  Span<Cell> sublists;

  JACKDAW_DEVICE void operator()() const {
    if (grid_thread_index() >= sublists.size()) return;
    const auto sublist = static_cast<uint32_t>(grid_thread_index());
    uint32_t node = list.splitter(sublist), weight = 0;
    do {
      const Cell cell = atomic_load(list.cells[node]);
      if (link_of(cell) >= walked) {
        list.alarm.raise(Error::bad_list);
        node = no_link;
        break;
      }
      atomic_store(list.cells[node], make_cell(walked + sublist, weight));
      weight += weight_of(cell);
      node = link_of(cell);
    } while (node != no_link && node != list.splitter(node / nodes_per_splitter));
    sublists[sublist] = make_cell(node == no_link ? no_link : node / nodes_per_splitter, weight);
  }
};

struct AddOffsets {
  Span<const Cell> cells;
  Span<const uint32_t> offsets;
  Span<uint32_t> ranks;

  JACKDAW_DEVICE void operator()(size_t i) const {
    const Cell cell = cells[i];
    // Only a bad list has a cell that no walk passed.
    ranks[i] = link_of(cell) >= walked ? offsets[link_of(cell) - walked] + weight_of(cell) : 0;
  }
};

// Sets ranks[i] to the weight before node i, and destroys the cells.
void rank_cells(Context& context, const List& list, Span<uint32_t> ranks, RankMethod method) {
  const size_t count = list.cells.size();
  if (method == RankMethod::wyllie ||
      count <= context.info().multiprocessors * wyllie_nodes_per_multiprocessor) {
    const Wyllie kernel{list, ranks};
    launch_resident(context, resident_blocks(context, kernel, count), kernel);
    return;
  }
  const size_t splitters = divide_up(count, nodes_per_splitter);
  const Buffer<Cell> sublists(context, splitters);
  const Buffer<uint32_t> offsets(context, splitters);
  // Walks differ widely in length, so the hardware deals out the blocks as others end.
  launch(context, divide_up(splitters, threads_of<WalkSublists>), WalkSublists{list, sublists});
  rank_cells(context, {sublists, list.head / nodes_per_splitter, list.total_weight, list.alarm}, offsets,
             method);
  for_each(context, count, AddOffsets{list.cells, offsets, ranks});
}

// Before the round for distance d, all that lies within d - 1 steps of a start is reached, and each jump
// spans exactly d steps; so jumps are not updated in place. Seeing a flag set in the same round only helps.
struct Doubling {
  static constexpr uint32_t threads = doubling_threads;
  Span<const uint32_t> next;
  Span<uint32_t> reached;
  Span<uint32_t> even_jumps, odd_jumps;
  Alarm alarm;

  JACKDAW_DEVICE void operator()() const {
    const size_t count = next.size();
    Span<uint32_t> jumps = even_jumps, doubled = odd_jumps;
    grid_for(count, [&](size_t i) {
      jumps[i] = next[i];
      if (next[i] >= count && next[i] != end_of_list) alarm.raise(Error::bad_list);
    });
    for (size_t distance = 1; distance < count; distance *= 2) {
      sync_grid();
      grid_for(count, [&](size_t i) {
        const uint32_t target = jumps[i];
        doubled[i] = target < count ? jumps[target] : end_of_list;
        if (target < count && atomic_load(reached[i]) != 0) atomic_store(reached[target], 1);
      });
      std::swap(jumps, doubled);
    }
  }
};

}  // namespace

void rank_list(Context& context, Span<const uint32_t> next, uint32_t head, Span<uint32_t> ranks,
               RankMethod method) {
  context.require(next.size() == ranks.size(), "a list and its ranks differ in length");
  if (!context.require(next.size() <= max_items, "a list has at most 2^31 - 2 nodes") || next.empty()) return;
  if (head >= next.size()) return context.fail(Error::bad_list, "the list's head is not one of its nodes");
  const Buffer<Cell> cells(context, next.size());
  const List list{cells, head, static_cast<uint32_t>(next.size()), context.alarm()};
  for_each(context, next.size(), MakeCells{next, list});
  rank_cells(context, list, ranks, method);
}

void reach_by_doubling(Context& context, Span<const uint32_t> next, Span<uint32_t> reached) {
  context.require(next.size() == reached.size(), "links and their flags differ in length");
  if (!context.require(next.size() <= max_items, "a list has at most 2^31 - 2 nodes") || next.empty()) return;
  const Buffer<uint32_t> even_jumps(context, next.size()), odd_jumps(context, next.size());
  const Doubling kernel{next, reached, even_jumps, odd_jumps, context.alarm()};
  launch_resident(context, resident_blocks(context, kernel, next.size()), kernel);
}

}  // namespace jackdaw::gpu
