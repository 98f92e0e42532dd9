// Makes the system refuse the heap's requests at random. The linker's --wrap sends them here.
#pragma once

#include <cstdint>

namespace jackdaw::soak {

// From now on one call in `odds` of mmap, madvise and pthread_create fails. Zero for none.
void refuse_one_in(unsigned odds, uint64_t seed);

// Mapped through mmap and mremap, and not yet unmapped.
int64_t mapped_bytes();

}  // namespace jackdaw::soak
