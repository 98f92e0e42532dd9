// The `jackdaw` command, as a user runs it: arguments, files, messages and exit statuses.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <poll.h>
#include <pty.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

struct Result {
  int status;
  std::string out, err;
};

// Each test has a folder of its own, with a space in its name.
class Command : public testing::Test {
 protected:
  Command() {
    std::string pattern = testing::TempDir() + "jackdaw test XXXXXX";
    folder_ = mkdtemp(pattern.data());
  }
  ~Command() override { std::filesystem::remove_all(folder_); }

  void save(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories((folder_ / name).parent_path());
    std::ofstream(folder_ / name, std::ios::binary) << text;
  }

  std::string load(const std::string& name) const {
    return (std::ostringstream() << std::ifstream(folder_ / name).rdbuf()).str();
  }

  Result shell(const std::string& line) const {
    const std::string script = "cd '" + folder_.string() + "' && PATH='" JACKDAW_BIN_FOLDER "':$PATH && (" +
                               line + ") >out 2>err </dev/null";
    const int status = std::system(script.c_str());
    return {WEXITSTATUS(status), load("out"), load("err")};
  }

  Result program(const std::string& text) const {
    save("p.scm", text);
    return shell("jackdaw p.scm");
  }

  std::filesystem::path folder_;
};

MATCHER_P(Prints, text, "") {
  *result_listener << arg.status << ", " << arg.out << arg.err;
  return arg.status == 0 && arg.out == text && arg.err.empty();
}

MATCHER_P2(Fails, status, message, "") {
  *result_listener << arg.status << ", " << arg.err;
  return arg.status == status && testing::Value(arg.err, message);
}

TEST_F(Command, RunsExpressionsProgramsAndScripts) {
  EXPECT_THAT(shell("jackdaw -e '(define x 2) (display (iota x))'"), Prints("(0 1)"));
  save("script", "#!/usr/bin/env jackdaw\n(write (command-line))");
  EXPECT_THAT(shell("chmod +x script && ./script --stats 'a b'"), Prints(R"(("./script" "--stats" "a b"))"));
  EXPECT_THAT(program(""), Prints(""));
  EXPECT_THAT(shell("jackdaw --help").out, AllOf(StartsWith("Usage:"), HasSubstr("max-heap")));
  EXPECT_THAT(shell("jackdaw --version").out, StartsWith("jackdaw "));
  EXPECT_THAT(shell("jackdaw --stats -e '(collect)'").err, HasSubstr("0 minor, 1 full"));
}

TEST_F(Command, ExitsAsTheProgramSays) {
  EXPECT_EQ(program("(exit 7)").status, 7);
  EXPECT_EQ(program("(exit #f)").status, 1);
  EXPECT_THAT(program("(dynamic-wind list exit (lambda () (display 'after)))"), Prints("after"));
  EXPECT_THAT(program("(dynamic-wind list emergency-exit (lambda () (display 'after)))"), Prints(""));
  EXPECT_EQ(program("(thread-start! (make-thread (lambda () (exit 3)))) (let spin () (spin))").status, 3);
  EXPECT_THAT(shell("jackdaw -e '(display 1)' >/dev/full"), Fails(1, HasSubstr("cannot write stdout")));
}

TEST_F(Command, NamesWhatIsWrongWithTheCommandLine) {
  EXPECT_THAT(shell("jackdaw --nonsense"), Fails(2, HasSubstr("--nonsense")));
  EXPECT_THAT(shell("jackdaw absent.scm"), Fails(2, HasSubstr("absent.scm: No such file")));
  EXPECT_THAT(shell("jackdaw ."), Fails(2, HasSubstr("directory")));
  EXPECT_THAT(shell("jackdaw --gc colour=red -e 1"), Fails(2, HasSubstr("colour")));
  EXPECT_THAT(shell("jackdaw --gc 'workers=1, ref-tag=0' -e 1"), Fails(2, HasSubstr("ref-tag")));
}

TEST_F(Command, ShowsWhereAnErrorHappened) {
  const Result result = program(
      "(define (inner x)\n"
      "  (display 'before)\n"
      "  (+ (outer #f) (vector-ref x 5)))\n"
      "(define (outer x) (if x (list (inner x)) 0))\n"
      "(display (outer (vector 1)))\n");
  EXPECT_EQ(result.out, "before");
  EXPECT_THAT(result, Fails(1,
                            "p.scm:3: error: vector-ref: expected an index below 1, but got 5\n"
                            "  in inner at p.scm:3\n"
                            "  in outer at p.scm:4\n"
                            "  in the top level at p.scm:5\n"));
  EXPECT_THAT(program("\n(error \"too many:\" 1 \"two\")"),
              Fails(1, StartsWith("p.scm:2: error: too many: 1 \"two\"")));
  EXPECT_THAT(
      program("(define (small x) (car x))\n(define (wrapper x) (+ 1 (small x)))\n(wrapper 5)"),
      Fails(1, HasSubstr("  in small at p.scm:1\n  in wrapper at p.scm:2\n  in the top level at p.scm:3\n")));
  EXPECT_THAT(program("(define (f) (car 1))\n(thread-join! (thread-start! (make-thread f)))"),
              Fails(1, AllOf(StartsWith("p.scm:1: error: car: expected a pair, but got 1\n  in f"),
                             HasSubstr("p.scm:2:"))));
  EXPECT_THAT(program("\n(raise '(a))"), Fails(1, StartsWith("p.scm:2: error: uncaught exception: (a)")));
  EXPECT_THAT(program("\n(map car 5)"), Fails(1, StartsWith("p.scm:2: error:")));
  EXPECT_THAT(program("\n(let ((x)) x)"), Fails(1, "p.scm:2: error: expected a name and a value: (x)\n"));
  EXPECT_THAT(program("\n(display (+ 1 2)\n\n"),
              Fails(1, "p.scm:2: error: this parenthesis is never closed\n"));
  EXPECT_THAT(program("\n\n; caf\xe9\n"), Fails(1, "p.scm:3: error: invalid UTF-8\n"));
  EXPECT_THAT(program("(display x)\n(define x 1)"),
              Fails(1, StartsWith("p.scm:1: error: unbound variable x")));
  EXPECT_THAT(program(std::string(100000, '(') + std::string(100000, ')')),
              Fails(1, HasSubstr("10000 levels")));
  EXPECT_THAT(shell("jackdaw --gc max-heap=32m -e '(let loop ((l 0)) (loop (list l)))'"),
              Fails(1, HasSubstr("out of memory")));
}

TEST_F(Command, ReportsAThreadThatFailsAndIsNotJoined) {
  const std::string failing =
      "(define mutex (make-mutex))\n"
      "(define thread (thread-start! (make-thread (lambda () (mutex-lock! mutex) (car 1)))))\n"
      "(do () ((eq? (mutex-state mutex) 'abandoned)) (thread-yield!))\n";
  const auto report = AllOf(StartsWith("p.scm:2: error: car: expected a pair"), HasSubstr("not been joined"));
  EXPECT_THAT(program(failing), Fails(0, report));
  EXPECT_THAT(
      program(failing + "(do () ((char? (call-with-input-file \"err\" read-char))) (thread-sleep! .1))"),
      Fails(0, report));
  EXPECT_THAT(program(failing + "(guard (e (#t #f)) (thread-join! thread))"), Prints(""));
}

TEST_F(Command, ReadsSourceAsPeopleSaveIt) {
  EXPECT_THAT(program("\xef\xbb\xbf(import (scheme base)\r\n\t(scheme write))\f\r\n(define größe \"a\r\nb\") "
                      "; note\r\n(write größe)"),
              Prints("\"a\\nb\""));
  EXPECT_THAT(program("1\r\n2\r(car 3)"), Fails(1, StartsWith("p.scm:3:")));
}

TEST_F(Command, FindsLibrariesAndIncludedFiles) {
  const auto library = [](const std::string& name, const std::string& body) {
    return "(define-library (a " + name + ") (export " + name + ") (import (scheme base)) " + body + ")";
  };
  save("first/a/x.sld", library("x", "(include \"parts/x.scm\")"));
  save("first/a/parts/x.scm", "(include-ci \"deeper.scm\")");
  save("first/a/parts/deeper.scm", "(DEFINE X 1)");
  save("app/a/x.sld", library("x", "(begin (define x 'hidden))"));
  save("app/a/y.sld", library("y", "(begin (define y 2))"));
  save("last/a/y.sld", library("y", "(begin (define y 'hidden))"));
  save("last/a/z.sld", library("z", "(begin (define z 3))"));
  save("app/main.scm", "(import (scheme base) (scheme write) (a x) (a y) (a z)) (display (list x y z))");
  EXPECT_THAT(shell("JACKDAW_PATH=none:last jackdaw -I first app/main.scm"), Prints("(1 2 3)"));
  EXPECT_THAT(shell("jackdaw app/main.scm"),
              Fails(1, AllOf(StartsWith("app/main.scm:1:"), HasSubstr("a/z.sld"))));
}

TEST_F(Command, LoadsMacrosAndRedefinitions) {
  save("more.scm", "(define-syntax twice (syntax-rules () ((_ e) (list e e)))) (define (f) 2)");
  EXPECT_THAT(program("(define (f) 1) (define (g) (f)) (load \"more.scm\") (display (twice (g)))"),
              Prints("(2 2)"));
  EXPECT_THAT(program("(load \"more.scm\") (define (g) (last 1)) (define (last x) x) (display (g))"),
              Prints("1"));
}

TEST_F(Command, ReclaimsTheDescriptorsOfDeadPorts) {
  save("p.scm", "(do ((i 0 (+ i 1))) ((= i 500)) (open-input-file \"p.scm\"))");
  EXPECT_THAT(shell("ulimit -n 40 && jackdaw p.scm"), Prints(""));
}

TEST_F(Command, NoThreadKeepsAPauseWaiting) {
  EXPECT_THAT(shell("mkfifo pipe && jackdaw -I '" JACKDAW_SCHEME_TESTS "' '" JACKDAW_SCHEME_TESTS
                    "/large/safepoints.scm' <>pipe"),
              Prints(""));
}

TEST_F(Command, ReplGoesOnAfterAnError) {
  save("input", "(define x\n 2)\n(car x)\n(values x \"s\")");
  const Result result = shell("jackdaw <input");
  EXPECT_EQ(result.out, "2\n\"s\"\n");
  EXPECT_THAT(result, Fails(0, StartsWith("stdin:3: error: car")));
}

TEST_F(Command, ReplOnATerminalEditsRemembersAndInterrupts) {
  int terminal = 0;
  const pid_t child = forkpty(&terminal, nullptr, nullptr, nullptr);
  ASSERT_GE(child, 0);
  if (child == 0) {
    setenv("HOME", folder_.c_str(), 1);
    setenv("TERM", "vt100", 1);
    execl(JACKDAW_BIN_FOLDER "/jackdaw", "jackdaw", nullptr);
    _exit(127);
  }
  const auto type = [&](const std::string& keys, const std::string& awaited) {
    EXPECT_EQ(write(terminal, keys.data(), keys.size()), std::ssize(keys));
    std::string seen;
    char byte = 0;
    for (pollfd request{terminal, POLLIN, 0};
         !seen.ends_with(awaited) && poll(&request, 1, 60000) > 0 && read(terminal, &byte, 1) > 0;)
      seen += byte;
    EXPECT_THAT(seen, testing::EndsWith(awaited));
  };
  type("", "> ");
  type("(* 6\n", "\n  ");
  type(
      "9\x7f"
      "7)\n",
      "42\r\n> ");
  type("(+ 50 5)\n", "55\r\n> ");
  type("\x10\n", "55\r\n> ");
  type("(begin (display (* 11 11)) (let spin () (spin)))\n", "121");
  type("\x03", "interrupted");
  type("", "> ");
  type("(exit 4)\n", "\n");
  int status = 0;
  waitpid(child, &status, 0);
  close(terminal);
  EXPECT_EQ(WEXITSTATUS(status), 4);
  EXPECT_THAT(load(".jackdaw_history"), HasSubstr("exit"));
}

}  // namespace
