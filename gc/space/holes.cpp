#include "gc/space/holes.hpp"

#include "gc/base/error.hpp"

namespace jackdaw {

Holes::Holes(const Reservation& reservation, const SideTable& table)
    : reservation_(reservation),
      bits_(table.as<uint64_t>()),
      regions_(reservation.region_count()),
      lists_{IndexSet(reservation.region_count()), IndexSet(reservation.region_count()),
             IndexSet(reservation.region_count())} {}

void Holes::list(RegionIndex region) {
  check(!is_listed(region), "no hole is listed twice");
  lists_[index_of(size_class(region))].insert(region);
  Account& account = accounts_[index_of(size_class(region))];
  account.bytes += usable_bytes(region);
  if (usable_bytes(region) >= tuning::sparse_hole_bytes) account.sparse_bytes += usable_bytes(region);
}

void Holes::unlist(RegionIndex region) {
  lists_[index_of(size_class(region))].erase(region);
  Account& account = accounts_[index_of(size_class(region))];
  account.bytes -= usable_bytes(region);
  if (usable_bytes(region) >= tuning::sparse_hole_bytes) account.sparse_bytes -= usable_bytes(region);
}

void Holes::list_if_roomy(RegionIndex region) {
  if (usable_bytes(region) >= region_bytes / tuning::listed_holes_divisor) list(region);
}

void Holes::add(Span gap) {
  if (gap.words() * word_bytes < tuning::min_gap_bytes) return;
  const RegionIndex region = reservation_.region_of(gap.top);
  if (is_listed(region)) {
    unlist(region);
  } else {
    clear_bits(region);
    regions_[region] = {.usable_words = 0, .size_class = SizeClass::small};
  }
  set_bits(gap);
  regions_[region].usable_words += gap.words();
  list(region);
}

std::optional<RegionIndex> Holes::take(SizeClass size_class) {
  IndexSet& regions = lists_[index_of(size_class)];
  if (regions.empty()) return std::nullopt;
  const RegionIndex region = regions.first();
  unlist(region);
  accounts_[index_of(size_class)].taken_bytes += usable_bytes(region);
  return region;
}

void Holes::clear() {
  for (IndexSet& regions : lists_) regions.clear();
  for (Account& account : accounts_) account = {.taken_before_bytes = account.taken_bytes};
  passed_over_bytes_ /= 2;
}

}  // namespace jackdaw
