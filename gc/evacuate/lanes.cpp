#include "gc/evacuate/lanes.hpp"

namespace jackdaw {

// Pieces grow, so that a small collection wastes little.
void Lanes::Lane::renew(size_t index, size_t least_words) {
  to_space->fill_unused(index, pieces[index]);
  const Span piece = pieces[index] = to_space->cut(index, least_words, piece_words);
  piece_words = std::min(2 * piece_words, tuning::longest_piece_words);
  for (size_t word = 0; word < std::min(piece.words(), tuning::copy_ahead_words); word += line_words)
    __builtin_prefetch(piece.top + word, 1);
}

void Lanes::Lane::give_oldest(size_t given, TaskStack& stack) {
  stack.reserve(given);
  stack.top = std::copy_n(tasks.begin(), given, stack.top);
  std::shift_left(tasks.begin(), tasks.begin() + count, static_cast<ptrdiff_t>(given));
  count -= given;
}

void Lanes::Lane::finish() {
  for (size_t index = 0; index < pieces.size(); ++index)
    to_space->fill_unused(index, std::exchange(pieces[index], {}));
  piece_words = tuning::first_piece_words;
}

void Lanes::start(TraceWorker& worker) {
  worker.empty_ring();
  running_ = has_run_ = true;
  scattered_turns_ = 0;
}

void Lanes::stop(TraceWorker& worker) {
  for (Lane& lane : lanes_) {
    lane.give_oldest(lane.count, worker.stack);
    if (lane.edge.task) worker.stack.push(std::exchange(lane.edge.task, 0));
  }
  worker.busy_lanes = 0;
  running_ = false;
}

// Moves the oldest task of some lane to the stack. False if none has one to spare.
bool Lanes::share_one(TaskStack& stack) {
  for (size_t tries = 0; tries < lanes_.size(); ++tries) {
    Lane& lane = lanes_[next_giver_++ % lanes_.size()];
    if (lane.count == 0) continue;
    lane.give_oldest(1, stack);
    return true;
  }
  return false;
}

// Other workers are offered only what is on the stack.
void Lanes::end_turn(TraceWorker& worker, size_t steps) {
  worker.busy_lanes = std::ranges::count_if(lanes_, [](const Lane& lane) { return lane.edge.task != 0; });
  const bool hoards = worker.stack.size() == 0 && scheduler_.wanting() != 0 && !share_one(worker.stack);
  bool futile = false;
  steps_ += steps;
  if (steps_ >= tuning::judged_lane_steps) {
    futile = std::exchange(steps_, 0) < std::exchange(takes_, 0) * tuning::least_lane_run;
    turns_to_start_ = futile ? std::max(turns_to_start_, tuning::scattered_turns) * tuning::chain_backoff : 1;
  }
  if (futile || hoards || worker.busy_lanes <= tuning::narrow_frontier) stop(worker);
}

}  // namespace jackdaw
