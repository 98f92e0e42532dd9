// Marks the whole heap on the workers of a pause. Whoever marked first, this also finishes the marks that
// ephemerons and finalizers add.
#pragma once

#include "gc/mark/mark_visitor.hpp"
#include "gc/trace/tracer.hpp"

namespace jackdaw {

class CpuMarker {
 public:
  using Visitor = MarkVisitor<Marking::whole_heap>;

  explicit CpuMarker(Context& context);

  // The marks start clear.
  void mark(std::span<const Slots> roots);
  PauseTrace& trace() { return tracer_; }

  // Since the last call. An object that two workers have scanned counts twice.
  size_t take_marked_bytes();

  // For the tracer.
  Visitor operator()(unsigned worker) const { return {context_.space, context_.workers[worker], overflow_}; }

 private:
  Context& context_;
  mutable GreyOverflow overflow_;
  Tracer<Visitor> tracer_;
};

}  // namespace jackdaw
