// The card that all of a process's emulated contexts share. Tests use it to play the card's other users, and
// to make it hang. Any thread may read and write these at any time.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace jackdaw::gpu {

struct EmulatedCard {
  // What other programs leave of its memory. It has as much as the host, at most.
  std::atomic<size_t> available_bytes{SIZE_MAX};

  // Each copy counts this down. At zero the card hangs: that copy and all later ones wait until it is raised
  // again, and fills and launches are lost. Only a context with a `wait_limit` notices.
  std::atomic<uint64_t> copies_until_hang{UINT64_MAX};

  // What the contexts hold.
  std::atomic<size_t> contexts{0}, used_bytes{0};
};

inline constinit EmulatedCard emulated_card;

}  // namespace jackdaw::gpu
