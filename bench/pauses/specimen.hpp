// A blueprint built in a Jackdaw heap, through the public API.
#pragma once

#include <jackdaw/heap.hpp>

#include <array>
#include <string>
#include <vector>

#include "bench/lab/result.hpp"
#include "bench/pauses/blueprint.hpp"

namespace jackdaw::bench {

class Specimen {
 public:
  // Throws if a collection runs meanwhile. The blueprint must outlive the specimen.
  Specimen(Heap& heap, Mutator& mutator, const Blueprint& blueprint);
  Specimen(const Specimen&) = delete;
  Specimen& operator=(const Specimen&) = delete;
  ~Specimen() { jd_pop_frame(mutator_, &frame_); }

  // Throws unless the roots reach the blueprint's graph: its types, sizes, raw bytes, links and sharing.
  void check() const;

  // The milliseconds of one walk. Throws unless it visits as many nodes as planned.
  double time_walk() const;

  jd_object* root() const { return jd_deref(roots_.front()); }

 private:
  jd_type type_of(Form form) const { return types_[static_cast<size_t>(form.kind())]; }
  bool has_contents_of(jd_object* object, NodeId node) const;

  jd_mutator* mutator_;
  const Blueprint& blueprint_;
  std::array<jd_type, 5> types_;
  std::vector<jd_value> roots_;
  jd_frame frame_{};
};

// Makes a heap, warms it up on `warm_up`, builds `blueprint`, lets it survive `age` minor collections, and
// times one more collection, with a walk before and after. Then it checks the survivors.
Run time_pause(const std::string& options, const Blueprint& warm_up, const Blueprint& blueprint,
               jd_collection kind, int age = 0);

}  // namespace jackdaw::bench
