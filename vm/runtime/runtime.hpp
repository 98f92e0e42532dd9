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
  Symbols,     // a vector of ephemerons
  Immortal,    // a list of the variables and code that the compiler knows by address
  Finalizers,  // a list of the Finalizers whose time has come
  Count
};

struct Runtime {
  // Throws std::invalid_argument, with the heap's message, for a bad option.
  explicit Runtime(const std::string& heap_options);
  ~Runtime();

  Value& operator[](Shared root) { return *roots[static_cast<size_t>(root)]; }

  // Ends the program, unless it has ended already.
  void finish(int status);

  jd_heap* heap;
  Value* roots[static_cast<size_t>(Shared::Count)] = {};
  Compiler* compiler = nullptr;
  std::vector<std::string> command_line;

  // False until a second thread starts. Until then, Lock does nothing.
  std::atomic<bool> threaded = false;

  std::mutex symbols_mutex;
  size_t symbol_count = 0;  // the dead ones too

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
