/* binary-trees: builds and counts many trees beside one that lives throughout. */

#include "bench/workloads/programs/programs.h"
#include "bench/workloads/programs/trees.h"

enum { MAX_DEPTH = 20, MIN_DEPTH = 4, DEPTH_STEP = 4 };

bool run_binary_trees(mutator* m, int shrink) {
  const int max_depth = MAX_DEPTH - shrink;
  bool right = build_count_and_drop(m, max_depth + 1, 0) == tree_size(max_depth + 1);

  ref kept = build_bottom_up(m, max_depth, 0);
  root_frame frame;
  push_roots(m, &frame, &kept, 1);
  for (int depth = MIN_DEPTH; depth <= max_depth; depth += DEPTH_STEP)
    for (long trees = 1L << (max_depth - depth + MIN_DEPTH); trees > 0; --trees)
      right &= build_count_and_drop(m, depth, 0) == tree_size(depth);
  right &= count_nodes(kept) == tree_size(max_depth);
  release_tree(kept);
  pop_roots(m, &frame);
  return right;
}
