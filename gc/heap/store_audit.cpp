#include "gc/heap/store_audit.hpp"

#include <cinttypes>

#include "gc/base/error.hpp"

namespace jackdaw {

void StoreAudit::record(std::vector<Word*> objects) {
  objects_ = std::move(objects);
  values_.clear();
  for (Word* object : objects_) {
    const Slots slots = reservation_.traced_slots(object);
    values_.insert(values_.end(), slots.begin(), slots.end());
  }
}

void StoreAudit::check(Types& types) {
  auto before = values_.begin();
  for (Word* object : objects_)
    for (const jd_value& slot : reservation_.traced_slots(object)) {
      if (slot != *before && !noted_.contains(&slot))
        fatal("verify: slot %td of the %s at %p has changed from %#" PRIx64 " to %#" PRIx64
              " without the write barrier. Use jd_store, whatever the value",
              &slot - object - 1, types.name_or_default(jd_header_type(*object)), static_cast<void*>(object),
              *before, slot);
      ++before;
    }
  objects_.clear();
  for (const Span opened : reservation_.opened()) noted_.clear(opened);
}

}  // namespace jackdaw
