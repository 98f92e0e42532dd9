// Builds a tree, and counts its nodes.
#include <cstdio>
#include <jackdaw/heap.hpp>

using jackdaw::Mutator;
using jackdaw::Root;

Root make_tree(Mutator& m, jd_type type, int depth) {
  Root node = m.allocate(type, 2);
  for (size_t slot = 0; depth > 0 && slot < 2; ++slot) m.store(node, slot, make_tree(m, type, depth - 1));
  return node;
}

long count(Mutator& m, const Root& node) {
  return node ? 1 + count(m, m.load(node, 0)) + count(m, m.load(node, 1)) : 0;
}

int main() try {
  jackdaw::Heap heap("max-heap=256m");
  Mutator m(heap);
  const Root tree = make_tree(m, heap.define_type("node"), 18);
  m.collect();
  std::printf("%ld\n", count(m, tree));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
