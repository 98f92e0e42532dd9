// Line editing with libedit, and Ctrl-C.
#include "vm/builtins/console.hpp"

#include <histedit.h>
#include <unistd.h>

#include <cerrno>
#include <clocale>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "vm/runtime/port.hpp"

namespace jackdaw::vm {
namespace {

constexpr int kHistoryLines = 1000;

// Only that thread has the signal unblocked, so it exists whenever the handler runs.
std::atomic<Thread*> interrupted_thread;

void catch_interrupts(Thread& t) {
  interrupted_thread = &t;
  struct sigaction action{};  // without SA_RESTART, so that a read gives up
  action.sa_handler = [](int) { interrupted_thread.load()->request(Thread::kInterrupt); };
  sigaction(SIGINT, &action, nullptr);
  sigaddset(&action.sa_mask, SIGINT);
  pthread_sigmask(SIG_UNBLOCK, &action.sa_mask, nullptr);
}

class Editor {
 public:
  explicit Editor(const Port& port) : port_(port) {
    std::setlocale(LC_CTYPE, "C.UTF-8");
    editor_ = el_init("jackdaw", stdin, stdout, stderr);
    history_ = history_init();
    history(history_, &event_, H_SETSIZE, kHistoryLines);
    history(history_, &event_, H_SETUNIQUE, 1);
    if (const char* home = std::getenv("HOME")) history_file_ = std::string(home) + "/.jackdaw_history";
    history(history_, &event_, H_LOAD, history_file_.c_str());
    el_set(editor_, EL_EDITOR, "emacs");
    el_set(editor_, EL_HIST, history, history_);
    el_set(editor_, EL_CLIENTDATA, this);
    el_set(editor_, EL_PROMPT, prompt);
    el_source(editor_, nullptr);
  }
  Editor(const Editor&) = delete;
  ~Editor() {
    history_end(history_);
    el_end(editor_);
  }

  std::string read_line(Thread& t) {
    const Parked parked(t);
    for (;;) {
      int count = 0;
      if (const char* line = el_gets(editor_, &count)) return remember(line);
      const bool was_interrupted = count < 0 && errno == EINTR;
      std::puts("");
      if (!was_interrupted) return "";
      t.serve_requests();
    }
  }

 private:
  static const char* prompt(EditLine* editor) {
    const Editor* self = nullptr;
    el_get(editor, EL_CLIENTDATA, &self);
    return self->port_.inside_datum ? "  " : "> ";
  }

  std::string remember(std::string line) {
    if (line.size() > 1) {
      history(history_, &event_, H_ENTER, line.c_str());
      history(history_, &event_, H_SAVE, history_file_.c_str());
    }
    return line;
  }

  const Port& port_;
  EditLine* editor_;
  History* history_;
  HistEvent event_{};
  std::string history_file_;
};

}  // namespace

Value open_console(Thread& t) {
  if (!isatty(STDIN_FILENO)) return t.runtime[Shared::Input];
  catch_interrupts(t);
  auto port = std::make_unique<Port>(Port::kInput | Port::kTextual, STDIN_FILENO, "stdin");
  port->editor = [editor = std::make_shared<Editor>(*port)](Thread& thread) {
    return editor->read_line(thread);
  };
  return make_port(t, std::move(port));
}

}  // namespace jackdaw::vm
