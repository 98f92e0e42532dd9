#include "bench/pauses/blueprint.hpp"

#include <jackdaw/jackdaw.h>

#include "bench/lab/text.hpp"

namespace jackdaw::bench {

size_t Form::heap_bytes() const { return sizeof(jd_value) * jd_words_for(slots(), raw_bytes()); }

NodeId Blueprint::add(Form form) {
  forms.push_back(form);
  first_link.push_back(static_cast<int32_t>(links.size()));
  links.insert(links.end(), form.slots(), kNull);
  return size() - 1;
}

size_t Blueprint::allocated_bytes() const {
  size_t bytes = 0;
  for (const NodeId allocation : allocations) bytes += form_of(allocation).heap_bytes();
  return bytes;
}

void Blueprint::save(const std::string& path) const {
  std::string bytes;
  const auto append = [&](const auto& array) {
    static_assert(sizeof array[0] == sizeof(int32_t));
    const auto length = static_cast<int32_t>(array.size());
    bytes.append(reinterpret_cast<const char*>(&length), sizeof length);
    bytes.append(reinterpret_cast<const char*>(array.data()), array.size() * sizeof(int32_t));
  };
  append(forms);
  append(first_link);
  append(links);
  append(allocations);
  append(roots);
  write_file(path, bytes);
}

}  // namespace jackdaw::bench
