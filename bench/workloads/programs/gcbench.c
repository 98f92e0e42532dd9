/* gcbench, after Ellis, Kovac and Boehm: short-lived trees of many sizes, built top-down and bottom-up,
 * beside a long-lived tree and array. */

#include "bench/workloads/programs/programs.h"
#include "bench/workloads/programs/trees.h"

enum {
  STRETCH_DEPTH = 18,
  KEPT_DEPTH = 16,
  MIN_DEPTH = 4,
  ARRAY_LENGTH = 500000,
  NODE_BYTES = 2 * sizeof(int32_t)
};

static void populate(mutator* m, int depth, ref node) {
  root_frame frame;
  push_roots(m, &frame, &node, 1);
  for (int side = LEFT; side < CHILDREN; ++side) {
    ref child = allocate(m, CHILDREN, NODE_BYTES);
    store(m, node, side, child);
  }
  if (depth > 1) {
    populate(m, depth - 1, load(node, LEFT));
    populate(m, depth - 1, load(node, RIGHT));
  }
  pop_roots(m, &frame);
}

static ref build_top_down(mutator* m, int depth) {
  ref root = allocate(m, CHILDREN, NODE_BYTES);
  root_frame frame;
  push_roots(m, &frame, &root, 1);
  populate(m, depth, root);
  pop_roots(m, &frame);
  return root;
}

/* Counts only the first tree of each kind: the work is allocation, not traversal. */
static bool churn(mutator* m, int depth, long trees) {
  bool right = true;
  for (long i = 0; i < 2 * trees; ++i) {
    ref tree = i < trees ? build_top_down(m, depth) : build_bottom_up(m, depth, NODE_BYTES);
    if (i == 0 || i == trees) right &= count_nodes(tree) == tree_size(depth);
    release_tree(tree);
  }
  return right;
}

bool run_gcbench(mutator* m, int shrink) {
  const int stretch_depth = STRETCH_DEPTH - shrink;
  const int kept_depth = KEPT_DEPTH - shrink;
  const long length = ARRAY_LENGTH >> shrink;
  bool right = build_count_and_drop(m, stretch_depth, NODE_BYTES) == tree_size(stretch_depth);

  enum { TREE, ARRAY, KEPT };
  ref kept[KEPT] = {0};
  root_frame frame;
  push_roots(m, &frame, kept, KEPT);
  kept[TREE] = build_top_down(m, kept_depth);
  kept[ARRAY] = allocate(m, 0, length * sizeof(double));
  double* numbers = raw(kept[ARRAY], 0);
  for (long i = 0; i < length; ++i) numbers[i] = 0.5 * i;

  for (int depth = MIN_DEPTH; depth <= kept_depth; depth += 2)
    right &= churn(m, depth, 2 * tree_size(stretch_depth) / tree_size(depth));

  right &= count_nodes(kept[TREE]) == tree_size(kept_depth);
  numbers = raw(kept[ARRAY], 0);
  for (long i = 0; i < length; ++i) right &= numbers[i] == 0.5 * i;
  release_tree(kept[TREE]);
  release(kept[ARRAY]);
  pop_roots(m, &frame);
  return right;
}
