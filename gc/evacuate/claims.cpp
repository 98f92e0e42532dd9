#include "gc/evacuate/claims.hpp"

namespace jackdaw {

Claim Claims::acquire(RegionIndex region, unsigned worker) {
  const std::atomic_ref entry(claims_[region]);
  Claim found = entry.load(std::memory_order_acquire);
  const Claim mine = claim::owned_by(worker) | (found & claim::flags);
  if (claim::holder(found) == claim::unowned &&
      entry.compare_exchange_strong(found, mine, std::memory_order_acquire)) {
    owners_[worker].regions.push_back(region);
    return mine;
  }
  spin_until([&] {
    found = entry.load(std::memory_order_acquire);
    if (claim::holder(found) == claim::shared) return true;
    std::atomic<bool>& asked = owners_[claim::owner(found)].asked;
    if (!asked.load(std::memory_order_relaxed)) asked.store(true, std::memory_order_relaxed);
    answer(worker);
    return false;
  });
  return found;
}

void Claims::release(unsigned worker) {
  Owner& owner = owners_[worker];
  for (const RegionIndex region : owner.regions)
    store_release(claims_[region], claim::shared | (load_relaxed(claims_[region]) & claim::flags));
  owner.regions.clear();
  owner.asked.store(false, std::memory_order_relaxed);
}

void Claims::forget_owners() {
  for (Owner& owner : owners_) {
    owner.regions.clear();
    owner.asked.store(false, std::memory_order_relaxed);
  }
}

}  // namespace jackdaw
