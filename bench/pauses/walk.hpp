// The walk that is timed around a collection, to show the order that the collection left the objects in.
// peers/Shapes.java has the same one.
#pragma once

#include <cstddef>
#include <span>

#include "bench/pauses/blueprint.hpp"

namespace jackdaw::bench {

// Visits depth first, in a loop along each node's last link, so that a chain needs no stack. `graph` has
//
//   size_t slots(Node)
//   Node follow(Node, slot)   `none` for a null slot, or a link that leads to a node with another way in
//
// Returns the number of nodes visited.
template <class Graph, class Node>
size_t walk(Graph& graph, std::span<const int32_t> slot_order, Node node, Node none) {
  size_t visited = 0;
  for (; node != none; ++visited) {
    Node last = none;
    const size_t slots = graph.slots(node);
    for (size_t turn = 0; turn < slots; ++turn) {
      const Node child = graph.follow(node, slots == slot_order.size() ? slot_order[turn] : turn);
      if (child == none) continue;
      if (last != none) visited += walk(graph, slot_order, last, none);
      last = child;
    }
    node = last;
  }
  return visited;
}

}  // namespace jackdaw::bench
