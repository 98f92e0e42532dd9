// Line editing with libedit, Ctrl-C and Ctrl-Z.
#include "vm/builtins/console.hpp"

#include <histedit.h>
#include <poll.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <clocale>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cwchar>

#include "vm/runtime/port.hpp"

namespace jackdaw::vm {
namespace {

constexpr int kHistoryLines = 1000;

// Only that thread has the signals unblocked, so it exists whenever a handler runs.
std::atomic<Thread*> interrupted_thread;
termios shell_modes;
volatile sig_atomic_t was_suspended = 0;

// Without SA_RESTART, so that a read gives up.
void handle(int number, void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  sigaction(number, &action, nullptr);
  sigaddset(&action.sa_mask, number);
  pthread_sigmask(SIG_UNBLOCK, &action.sa_mask, nullptr);
}

// The shell gets the terminal as it was, and the editor gets it back.
void suspend(int) {
  const int saved_errno = errno;
  termios own_modes{};
  tcgetattr(STDIN_FILENO, &own_modes);
  tcsetattr(STDIN_FILENO, TCSADRAIN, &shell_modes);
  handle(SIGTSTP, SIG_DFL);
  raise(SIGTSTP);
  handle(SIGTSTP, suspend);
  tcsetattr(STDIN_FILENO, TCSADRAIN, &own_modes);
  was_suspended = 1;
  errno = saved_errno;
}

void catch_signals(Thread& t) {
  interrupted_thread = &t;
  tcgetattr(STDIN_FILENO, &shell_modes);
  handle(SIGINT, [](int) { interrupted_thread.load()->request(Thread::kInterrupt); });
  handle(SIGTSTP, suspend);
}

// False if a signal comes first. After a suspension it shows the line again, and goes on waiting.
bool await_key(EditLine* editor) {
  sigset_t suspension, usual;
  sigemptyset(&suspension);
  sigaddset(&suspension, SIGTSTP);
  pthread_sigmask(SIG_BLOCK, &suspension, &usual);
  int ready = 0;
  do {
    if (was_suspended) was_suspended = 0, el_set(editor, EL_REFRESH);
    pollfd request{STDIN_FILENO, POLLIN, 0};
    ready = ppoll(&request, 1, nullptr, &usual);
  } while (ready < 0 && was_suspended);
  pthread_sigmask(SIG_SETMASK, &usual, nullptr);
  return ready > 0;
}

int read_key(EditLine* editor, wchar_t* key) {
  std::mbstate_t state{};
  for (char byte = 0;;) {
    const ssize_t count = await_key(editor) ? read(STDIN_FILENO, &byte, 1) : -1;
    if (count <= 0) return static_cast<int>(count);
    const auto taken = static_cast<ssize_t>(std::mbrtowc(key, &byte, 1, &state));
    if (taken >= 0) return 1;
    if (taken == -1) state = {};
  }
}

class Editor {
 public:
  Editor(const Port& port, Compiler& compiler) : port_(port), compiler_(compiler) {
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
    el_set(editor_, EL_GETCFN, read_key);
    el_wset(editor_, EL_ADDFN, L"complete", L"Complete a name", complete);
    el_set(editor_, EL_BIND, "^I", "complete", nullptr);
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
      was_suspended = 0;
      if (const char* line = el_gets(editor_, &count)) return remember(line);
      const bool was_interrupted = count < 0 && errno == EINTR;
      std::puts("");
      if (!was_interrupted) return "";
      t.serve_requests();
    }
  }

 private:
  static Editor& of(EditLine* editor) {
    Editor* self = nullptr;
    el_get(editor, EL_CLIENTDATA, &self);
    return *self;
  }

  static const char* prompt(EditLine* editor) { return of(editor).port_.inside_datum ? "  " : "> "; }

  // Adds what all the names that start so have in common, or if that is nothing, lists them. Where no name
  // has begun, as in pasted code, a tab indents.
  static unsigned char complete(EditLine* editor, int) {
    const LineInfo* line = el_line(editor);
    std::string_view word(line->buffer, line->cursor);
    word.remove_prefix(word.find_last_of(" \t\n()[]'`,@\"") + 1);
    if (word.empty()) return el_insertstr(editor, "  "), CC_REFRESH;
    const std::vector<std::string> names = of(editor).compiler_.completions(word);
    if (names.empty()) return CC_ERROR;
    auto common =
        static_cast<size_t>(std::ranges::mismatch(names.front(), names.back()).in1 - names.front().begin());
    while ((names.front()[common] & 0xc0) == 0x80) --common;
    if (common > word.size())
      el_insertstr(editor, names.front().substr(word.size(), common - word.size()).c_str());
    if (common > word.size() || names.size() == 1) return CC_REFRESH;
    std::puts("");
    for (const std::string& name : names) std::printf("%s ", name.c_str());
    std::puts("");
    return CC_REDISPLAY;
  }

  // The lines of one form make one entry.
  std::string remember(std::string line) {
    if (port_.inside_datum) history(history_, &event_, H_FIRST);
    if (port_.inside_datum || line.size() > 1) {
      history(history_, &event_, port_.inside_datum ? H_ADD : H_ENTER, line.c_str());
      history(history_, &event_, H_SAVE, history_file_.c_str());
    }
    return line;
  }

  const Port& port_;
  Compiler& compiler_;
  EditLine* editor_;
  History* history_;
  HistEvent event_{};
  std::string history_file_;
};

}  // namespace

Value open_console(Thread& t, Compiler& compiler) {
  if (!isatty(STDIN_FILENO)) return t.runtime[Shared::Input];
  catch_signals(t);
  auto port = std::make_unique<Port>(Port::kInput | Port::kTextual, STDIN_FILENO, "stdin");
  port->editor = [editor = std::make_shared<Editor>(*port, compiler)](Thread& thread) {
    return editor->read_line(thread);
  };
  return make_port(t, std::move(port));
}

}  // namespace jackdaw::vm
