// The `jackdaw` command, as a user runs it: arguments, files, messages and exit statuses.
#include "tests/vm/command.hpp"

namespace {

TEST_F(Command, RunsExpressionsProgramsAndScripts) {
  EXPECT_THAT(shell("jackdaw -e '(define x 2) (display (iota x))'"), Prints("(0 1)"));
  save("script", "#!/usr/bin/env jackdaw\n(write (command-line))");
  EXPECT_THAT(shell("chmod +x script && ./script --stats 'a b'"), Prints(R"(("./script" "--stats" "a b"))"));
  EXPECT_THAT(program(""), Prints(""));
  EXPECT_THAT(shell("jackdaw --help").out, AllOf(StartsWith("Usage:"), HasSubstr("max-heap")));
  EXPECT_THAT(shell("jackdaw --version").out, StartsWith("jackdaw "));
  EXPECT_THAT(shell("jackdaw --stats -e '(collect)'").err, HasSubstr("0 minor, 1 full, 0 cycles"));
}

TEST_F(Command, RefusesHeapOptionsThatWouldChangeItsValues) {
  for (const std::string option : {"align=16", "ref-tag=0", "'seed=1,\nalign=16'"})
    EXPECT_THAT(shell("jackdaw --gc " + option + " -e 1"), Fails(2, HasSubstr("is set by the VM")));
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
  EXPECT_THAT(
      program(failing + "(guard (e (#t (display 'last (current-error-port)))) (thread-join! thread))"),
      Fails(0, testing::EndsWith("last")));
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

TEST_F(Command, NoThreadKeepsAPauseWaiting) {
  EXPECT_THAT(shell("mkfifo pipe && jackdaw -I '" JACKDAW_SCHEME_TESTS "' '" JACKDAW_SCHEME_TESTS
                    "/large/safepoints.scm' <>pipe"),
              Prints(""));
}

TEST_F(Command, ReadsAProgramFromStandardInput) {
  EXPECT_THAT(shell(R"(printf '\357\273\277(write (command-line))' | jackdaw - a)"), Prints(R"(("-" "a"))"));
  EXPECT_THAT(shell("printf '1\\n(car 1)' | jackdaw -"), Fails(1, StartsWith("stdin:2: error: car")));
}

TEST_F(Command, HelpPutsTheTestSwitchesLast) {
  const std::string help = shell("jackdaw --help").out;
  EXPECT_LT(help.find("max-heap=SIZE"), help.find("for testing"));
  EXPECT_LT(help.find("for testing"), help.find("stress="));
  EXPECT_EQ(help.find("ref-mask"), std::string::npos);
}

TEST_F(Command, GivesAnErrorInATailCallItsPlace) {
  EXPECT_THAT(program("(define (one x) x)\n(define (main)\n  (one 1 2))\n(main)"),
              Fails(1,
                    "p.scm:3: error: one: expected 1 argument, but got 2\n  in main at p.scm:3\n  in the top "
                    "level at p.scm:4\n"));
  EXPECT_THAT(program("(define (call f)\n  (f 5))\n(call (car (list length)))"),
              Fails(1, StartsWith("p.scm:2: error: length:")));
}

TEST_F(Command, WarnsOfUnboundNamesBeforeItRuns) {
  const Result result = program(
      "(import (scheme base) (scheme write))\n(define (total x) x)\n"
      "(define (unused) (fold\n toatl\n zzz zzz))\n(display 1)");
  EXPECT_EQ(result.out, "1");
  EXPECT_THAT(result, Fails(0,
                            "p.scm:3: warning: fold is unbound: (srfi 1) exports it\n"
                            "p.scm:4: warning: toatl is unbound: did you mean total?\n"
                            "p.scm:5: warning: zzz is unbound\n"));
}

TEST_F(Command, AFailedTestGivesItsPlaceAndIrritants) {
  EXPECT_THAT(program("(test-begin \"t\")\n(test-equal \"name\" 2\n (error \"no\" 7))\n(test-end)").out,
              AllOf(HasSubstr("p.scm:2: FAIL name\n"), HasSubstr("#<error-object \"no\" 7>")));
}

TEST_F(Command, ALibraryInAFolderGivenFirstWinsOverASrfi) {
  save("mine/srfi/1.sld",
       "(define-library (srfi 1) (import (prefix (srfi 1) old-)) (export (rename old-last first)))");
  save("p.scm", "(import (scheme base) (scheme write) (srfi 1)) (display (first '(1 2)))");
  EXPECT_THAT(shell("jackdaw -I mine p.scm"), Prints("2"));
  EXPECT_THAT(shell("JACKDAW_PATH=mine jackdaw p.scm"), Prints("1"));
  EXPECT_THAT(shell("JACKDAW_PATH=last jackdaw -I mine -e '(import (a b))'"),
              Fails(1, HasSubstr("a/b.sld is in none of these folders: mine, ., last")));
}

TEST_F(Command, LoadsAFormAtATime) {
  save("a.scm", "(define (twice l) (append l l)) (define-syntax m (syntax-rules () ((_ x) 'x)))");
  save("b.scm", "(need \"a.scm\") (display (list (twice '(1)) (m y))) (define (append . x) 'mine)");
  EXPECT_THAT(program("(define (need f) (load f)) (need \"b.scm\")"), Prints("((1 1) y)"));
  save(
      "c.scm",
      "(define (f) (list (cut 1) (late))) (define (cut x) x) (define-syntax late (syntax-rules () ((_) 2)))");
  EXPECT_THAT(program("(load \"c.scm\") (display (f))"), Prints("(1 2)"));
  save("d.scm", "(display (+ x (fold + 0 '(1))))");
  EXPECT_THAT(program("(import (scheme base) (scheme load) (srfi 1)) (define x 1) (load \"d.scm\")"),
              Prints("2"));
}

TEST_F(Command, TheInteractiveScopeMayTakeOverStandardNames) {
  EXPECT_THAT(
      shell("jackdaw -e '(define (f) (sort 1)) (define (sort x) x) (set! gcd -) (display (gcd (f)))'"),
      Prints("-1"));
}

// The writer goes on only once the program has said that it got that far.
TEST_F(Command, ReadingWaitsForNoMoreThanItNeeds) {
  const std::string talk = "mkfifo in said && (jackdaw p.scm <in >said &) && exec 3>in 4<said && ";
  save("p.scm", "(display (read-line)) (newline) (flush-output-port) (display (read-line))");
  EXPECT_THAT(
      shell(talk + "printf 'one\\r' >&3 && read -r a <&4 && printf '\\ntwo\\r' >&3 && echo $a $(cat <&4)"),
      Prints("one two\n"));
  save("p.scm",
       "(peek-u8) (display (list (u8-ready?) (char-ready?))) (newline) (flush-output-port) (display "
       "(read-char))");
  EXPECT_THAT(shell("rm in said && " + talk +
                    "printf '\\316' >&3 && read -r a <&4 && printf '\\273' >&3 && echo $a $(cat <&4)"),
              Prints("(#t #f) λ\n"));
}

// The reader's first byte shows that a write is under way, which the pipe cannot hold, and only then does the
// program end. The sleep gives a wrong exit its chance; a right one passes without it.
TEST_F(Command, AWriteIsNotLostAtTheEnd) {
  save("p.scm",
       "(thread-start! (make-thread (lambda () (write-string (make-string 2000000 #\\.))))) (read-char)");
  EXPECT_THAT(
      shell(
          "mkfifo in && jackdaw p.scm <>in | (dd bs=1 count=1 status=none; echo >in; sleep .5; cat) | wc -c"),
      Prints("2000000\n"));
}

}  // namespace
