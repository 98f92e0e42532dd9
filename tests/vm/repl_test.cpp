// The REPL, on a pipe and on a terminal.
#include <pty.h>
#include <unistd.h>

#include <csignal>

#include "tests/vm/command.hpp"

namespace {

TEST_F(Command, ReplGoesOnAfterAnError) {
  save("input", "(define x\n 2)\n(car x)\n(values x \"s\")");
  const Result result = shell("jackdaw <input");
  EXPECT_EQ(result.out, "2\n\"s\"\n");
  EXPECT_THAT(result, Fails(0, StartsWith("stdin:3: error: car")));
}

TEST_F(Command, ReplLoadsAFileAndStays) {
  save("p.scm", "(define x 2) (car x)");
  const Result result = shell("echo '(+ x 1)' | jackdaw -l p.scm");
  EXPECT_EQ(result.out, "3\n");
  EXPECT_THAT(result, Fails(0, StartsWith("p.scm:1: error: car")));
}

// The REPL is a job of a shell, so that it can be suspended.
class Terminal : public Command {
 protected:
  void SetUp() override {
    child_ = forkpty(&terminal_, nullptr, nullptr, nullptr);
    ASSERT_GE(child_, 0);
    if (child_ == 0) {
      setenv("HOME", folder_.c_str(), 1);
      setenv("TERM", "vt100", 1);
      setenv("PS1", "shell$ ", 1);
      execlp("bash", "bash", "--norc", "--noediting", "-i", nullptr);
      _exit(127);
    }
    type("", "shell$ ");
    type("'" JACKDAW_BIN_FOLDER "/jackdaw'\n", "\n> ");
  }

  void TearDown() override {
    close(terminal_);
    waitpid(child_, nullptr, 0);
  }

  void type(const std::string& keys, const std::string& awaited) const {
    EXPECT_EQ(write(terminal_, keys.data(), keys.size()), std::ssize(keys));
    std::string seen;
    char byte = 0;
    while (!seen.ends_with(awaited) && read(terminal_, &byte, 1) > 0) seen += byte;
    EXPECT_THAT(seen, testing::EndsWith(awaited));
  }

  int terminal_ = 0;
  pid_t child_ = 0;
};

TEST_F(Terminal, AnInterruptedWaitTakesNoOtherThreadsWakeUp) {
  type("(define m (make-mutex)) (mutex-lock! m) (begin (display (* 11 11)) (mutex-lock! m))\n", "121");
  type("\x03", "interrupted");
  type("(guard (caught (#t (* 14 14))) (display (* 15 15)) (mutex-lock! m))\n", "225");
  type("\x03", "196");
  type("(define w (thread-start! (make-thread (lambda () (display (* 12 12)) (mutex-lock! m) (* 13 13)))))\n",
       "144");
  type("(mutex-unlock! m) (thread-join! w)\n", "169");
}

TEST_F(Terminal, EditsRecallsWholeFormsAndInterrupts) {
  type("(* 6\n", "\n  ");
  type(
      "9\x7f"
      "7)\n",
      "42\r\n> ");
  type("\x10\n", "42\r\n> ");
  type("(begin (display (* 11 11)) (let spin () (spin)))\n", "121");
  type("\x03", "interrupted");
  type("", "> ");
  type("(exit 4)\n", "shell$ ");
  type("echo status $?\n", "status 4");
  EXPECT_THAT(load(".jackdaw_history"), HasSubstr("exit"));
}

TEST_F(Terminal, CompletesNames) {
  type("(define größe-of-it 77)\n", "\n> ");
  type("(vector-bin\t #(1 77) größ\t -)\n", "1\r\n> ");
  type("string-pa\t\t", "string-pad string-pad-right");
}

TEST_F(Terminal, GoesOnEditingAfterASuspension) {
  type("(vector-len\t", "gth");  // only the editor can answer that
  type("\x1a", "shell$ ");
  type("fg\n", "> (vector-length");
  type(" #(1 2))\x01(- \x05)\n", "-2\r\n> ");
}

}  // namespace
