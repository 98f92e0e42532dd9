/* Complete binary trees, for gcbench and binary-trees. */
#ifndef JACKDAW_BENCH_TREES_H
#define JACKDAW_BENCH_TREES_H

#include "bench/workloads/memory/memory.h"

enum { LEFT, RIGHT, CHILDREN };

static inline long tree_size(int depth) { return (2L << depth) - 1; }

static inline ref build_bottom_up(mutator* m, int depth, size_t raw_bytes) {
  if (depth == 0) return allocate(m, CHILDREN, raw_bytes);
  ref children[CHILDREN] = {0};
  root_frame frame;
  push_roots(m, &frame, children, CHILDREN);
  children[LEFT] = build_bottom_up(m, depth - 1, raw_bytes);
  children[RIGHT] = build_bottom_up(m, depth - 1, raw_bytes);
  ref node = allocate(m, CHILDREN, raw_bytes);
  fill(node, LEFT, children[LEFT]);
  fill(node, RIGHT, children[RIGHT]);
  pop_roots(m, &frame);
  return node;
}

static inline long count_nodes(ref node) {
  return load(node, LEFT) ? 1 + count_nodes(load(node, LEFT)) + count_nodes(load(node, RIGHT)) : 1;
}

static inline void release_tree(ref node) {
  if (!MEMORY_IS_MANUAL) return;
  if (load(node, LEFT)) {
    release_tree(load(node, LEFT));
    release_tree(load(node, RIGHT));
  }
  release(node);
}

/* Not inlined, so that no dead reference to the tree stays in the caller's registers for bdwgc to find. */
static __attribute__((noinline, unused)) long build_count_and_drop(mutator* m, int depth, size_t raw_bytes) {
  ref tree = build_bottom_up(m, depth, raw_bytes);
  long nodes = count_nodes(tree);
  release_tree(tree);
  return nodes;
}

#endif
