// The servers of `jackdaw-bench latency`, and the data that they all keep. peers/Servers.java and peers/go/
// have the same programs, and latency.cpp their sizes.
#pragma once

#include <cstdint>
#include <memory>
#include <stdexcept>

#include "bench/workloads/programs/runner.hpp"

namespace jackdaw::bench {

// One mutator's share of the data. Its constructor fills it with a number of items.
class Server {
 public:
  Server() = default;
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  virtual ~Server() = default;

  // Checks all that it reads. The answer is the same in every language.
  virtual uint64_t serve(Random& random) = 0;

  // Checks every item.
  virtual void check() const = 0;
};

std::unique_ptr<Server> make_cache(mutator* m, uint64_t items);
std::unique_ptr<Server> make_tree(mutator* m, uint64_t items);
std::unique_ptr<Server> make_queue(mutator* m, uint64_t items);
std::unique_ptr<Server> make_buffers(mutator* m, uint64_t items);

inline void require(bool is_right) {
  if (!is_right) throw std::runtime_error("the server's result is wrong");
}

inline uint64_t below(Random& random, uint64_t limit) { return (random.next() >> 32) * limit >> 32; }

// The raw words of an object with this many slots.
inline uint64_t* words_of(ref object, size_t slots) { return static_cast<uint64_t*>(raw(object, slots)); }

inline constexpr int kCellWords = 4;
inline constexpr int kValueCells = 4;
inline constexpr int kResponseCells = 32;

// A list of cells whose words count up from `stamp`.
inline ref make_chain(mutator* m, uint64_t stamp, int cells) {
  Roots<1> chain(m);
  while (cells-- > 0) {
    const ref cell = allocate(m, 1, kCellWords * sizeof stamp);
    for (int i = 0; i < kCellWords; ++i) words_of(cell, 1)[i] = stamp + cells * kCellWords + i;
    fill(cell, 0, chain[0]);
    chain[0] = cell;
  }
  return chain[0];
}

inline void check_chain(ref cell, uint64_t stamp, int cells) {
  for (; cell; cell = load(cell, 0), --cells)
    for (int i = 0; i < kCellWords; ++i) require(words_of(cell, 1)[i] == stamp++);
  require(cells == 0);
}

// What a request allocates and drops at once.
inline uint64_t respond(mutator* m, uint64_t answer) {
  check_chain(make_chain(m, answer, kResponseCells), answer, kResponseCells);
  return answer;
}

}  // namespace jackdaw::bench
