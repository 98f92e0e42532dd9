// What the threads of one VM share.
#pragma once

#include <atomic>
#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "vm/runtime/value.hpp"

namespace jackdaw::vm {

class Compiler;
class Port;
class Thread;

// The roots that belong to no thread. Each is a handle; what is bulky hangs from them, in the heap.
enum class Shared {
  Input,  // the three standard ports, numbered as their descriptors
  Output,
  ErrorOutput,
  Raise,
  Symbols,  // see symbols.cpp
  Held,     // see held.hpp
  Watches,  // for this and the next two, see finalization.cpp
  FirstDue,
  LastDue,
  Count
};

enum class Activity { Scheme, Collector, Compiler };

// What threads tell a profiler. See vm/inspect/.
struct Profiler {
  virtual ~Profiler() = default;

  virtual void sample(Thread&, Activity) {}  // in answer to Thread::kSample; does not collect

  // Around the heap's slow path. The second does not collect.
  virtual void before_allocation(Thread&) {}
  virtual void after_allocation(Thread&, Value) {}

  virtual void at_end(Thread&) {}  // while the program's data is still alive
  virtual void report() = 0;

  bool samples_time = false;
  std::atomic<size_t> time_samples = 0;
};

// The heap options that the layout of values depends on.
inline constexpr std::string_view kLayoutOptionNames[] = {"ref-mask", "ref-tag", "address-mask", "align"};

// Whether heap options, as `--gc` takes them, set that one.
bool sets_option(std::string_view options, std::string_view name);

struct Runtime {
  // Throws std::invalid_argument, with the heap's message, for a bad option.
  explicit Runtime(const std::string& heap_options);
  ~Runtime();

  Value& operator[](Shared root) { return *roots[static_cast<size_t>(root)]; }

  // Gives the roots their handles. The first thread calls it.
  void make_roots(jd_mutator*);

  // Before code with frames of that size may run.
  void allow_frames(size_t registers);

  // Ends the program, unless it has ended already.
  void finish(int status);

  jd_heap* heap;
  Value* roots[static_cast<size_t>(Shared::Count)] = {};
  Compiler* compiler = nullptr;
  Profiler* profiler = nullptr;
  std::vector<std::string> command_line, preloads;

  // False until a second thread starts. Until then, Lock does nothing.
  std::atomic<bool> threaded = false;

  // The registers of the largest frame in any code. Each stack has room for such frames past its limit.
  std::atomic<size_t> largest_frame = 256;

  std::mutex symbols_mutex;
  size_t symbol_count = 0;  // the dead ones too
  std::atomic<bool> guards_symbols = false;

  std::vector<size_t> free_held;  // see held.cpp
  size_t cleared_held = 0;

  std::mutex ports_mutex;
  std::vector<std::unique_ptr<Port>> ports;

  std::mutex finalizers_mutex;
  std::mutex monitor;  // SRFI 18 is written in Scheme, under this one lock

  std::mutex threads_mutex;  // for the rest; nothing collects while it is held
  std::condition_variable threads_changed;
  std::unordered_map<int64_t, Thread*> threads;  // null while one starts or ends
  std::map<int64_t, std::string> failures;       // the reports of failed threads that none has joined yet
  int64_t next_thread_id = 0;
  bool finished = false;
  int exit_status = 0;
};

}  // namespace jackdaw::vm
