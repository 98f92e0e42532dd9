#include "gc/offload/replica.hpp"

#include <thread>

#include "gc/base/error.hpp"
#include "gc/offload/device_cycle.hpp"

namespace jackdaw {

Replica::Replica(const Options& options, const Space& space) : options_(options), space_(space) {}

Replica::~Replica() = default;

void Replica::open() {
  task_ = Task::refresh;
  try {
    why_closed_ = try_to_open();
  } catch (const std::bad_alloc&) {
    why_closed_ = {gpu::Error::out_of_memory, "no host memory"};
  }
  if (!why_closed_.ok()) close();
}

gpu::Status Replica::try_to_open() {
  device_.emplace(
      gpu::ContextOptions{.backend = options_.emulates_gpu() ? gpu::Backend::emulated : gpu::Backend::cuda,
                          .memory_limit = options_.gpu_memory ? options_.gpu_memory : SIZE_MAX,
                          .seed = options_.seed,
                          .tenancy = demands_device(options_) ? gpu::Tenancy::owner : gpu::Tenancy::guest,
                          .wait_limit = tuning::longest_device_wait});
  device_->preload();
  if (!device_->ok()) return device_->status();

  tree_ = gpu::DecisionTree::standard();
  if (!options_.emulates_gpu())
    if (const gpu::Status status = tree_->load_calibration(device_->info()); !status.ok())
      warn("%s; the built-in decision tree serves instead", status.message.c_str());
  device_->inject_failure(options_.gpu_fail);
  mirror_.emplace(*device_, space_.reservation);
  captured_.emplace();
  link();
  return {};
}

void Replica::close() {
  cycle_.reset();
  captured_.reset();
  mirror_.reset();
  link_.reset();
  device_.reset();
}

kernels::Link& Replica::link() {
  if (!link_is_whole_) {
    link_.emplace(*device_, tuning::staging_bytes);
    link_is_whole_ = device_->ok();
  }
  return *link_;
}

// A slot beyond the mirror's end lies in a span that has yet to be read.
void Replica::send_log(uint64_t end) {
  if (stale_->log().empty()) return;
  const std::span outbox = link().outbox<kernels::Store>();
  if (!outbox.empty()) link().deliver_stores(stale_->log().take(outbox, end), mirror_->view());
}

void Replica::send_some(size_t most, WorkerPool* helpers) {
  transfers(helpers).send_some(pieces_, most, space_.reservation, mirror_->view());
}

void Replica::stop_mirroring() {
  pieces_ = std::vector<Piece>();
  stale_.reset();
  mirror_->clear();
  device_->recover();
}

size_t Replica::backlog_bytes() const {
  size_t words = stale_->backlog_words();
  for (const Piece& piece : pieces_) words += piece.words;
  return words * word_bytes;
}

void Replica::start_cycle(std::unique_ptr<DeviceCycle> cycle) { cycle_ = std::move(cycle); }

bool Replica::take_step() {
  const double start_ms = thread_cpu_ms();
  const bool has_more = do_task();
  cpu_ms_ += thread_cpu_ms() - start_ms;
  return has_more;
}

bool Replica::do_task() {
  try {
    if (task_ == Task::refresh) return refresh();
    if (task_ == Task::open) {
      open();
    } else if (device_ && device_->busy()) {
      std::this_thread::sleep_for(tuning::hung_device_nap);
      return true;
    } else {
      close();
    }
  } catch (const std::bad_alloc&) {
    device_->fail(gpu::Error::out_of_memory, "no host memory");
  }
  return false;
}

bool Replica::refresh() {
  if (cycle_) cycle_->run();
  if (cycle_ && cycle_->is_forgotten()) cycle_.reset();
  if (!stale_) {
    device_->trim();
    return false;
  }
  send_log();
  if (pieces_.empty()) {
    device_->check_share();
    const Extent extent = stale_->take_sealed(pieces_);
    if (mirror_->grow_to(extent) || mirror_->shrink_to(extent)) {
      // The context keeps what is freed, so the next pause will not have to ask the driver for its tables.
      device_->trim();
      if (device_->backend() == gpu::Backend::cuda)
        std::ignore = gpu::Buffer<std::byte>(*device_, mirror_->bytes() / tuning::scratch_divisor);
    }
  } else {
    send_some(tuning::pieces_per_refresh, nullptr);
  }
  return !pieces_.empty();
}

void Replica::send_all(WorkerPool& helpers) {
  send_log();
  stale_->before_full();
  stale_->take_sealed(pieces_);
  stale_->seal();
  mirror_->grow_to(stale_->take_sealed(pieces_));
  while (!pieces_.empty()) send_some(tuning::pieces_per_send, &helpers);
}

}  // namespace jackdaw
