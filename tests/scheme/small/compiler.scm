;;; Shapes of code that the compiler treats specially. Values are opaque, so that the code really runs.
(import (scheme base) (scheme case-lambda) (scheme eval) (check))

;; Tail calls move their arguments all at once.
(define (rotate n a b c) (if (= n 0) (list a b c) (rotate (- n 1) b c a)))
(check (rotate (opaque 4) 1 2 3) => (2 3 1))
(define (grow a) (if (pair? a) (rotate 0 (cdr a) a (car a)) (grow (cons a a))))
(check (grow (opaque 1)) => (1 (1 . 1) 1))
(define (call-first f a b) (f b a f))
(check (call-first (lambda (x y f) (list x y)) 1 2) => (2 1))
(define (fibonacci n a b) (if (= n 0) a (let ((next (+ a b)) (left (- n 1))) (fibonacci left (* b 1) next))))
(check (fibonacci (opaque 10) 0 1) => 55)
(define (in-order a b) (if (= a 0) (in-order (begin (set-car! b 1) 1) (list (car b))) b))
(check (in-order 0 (list 0)) => (1))

;; Loops: nested, mutual, and in a position that is not the tail.
(check (+ 1 (let outer ((i (opaque 3)) (sum 0))
              (if (= i 0) sum
                  (let inner ((j i) (sum sum)) (if (= j 0) (outer (- i 1) sum) (inner (- j 1) (+ sum j)))))))
       => 11)
(check (let () (define (a n) (if (= n 0) 'a (b (- n 1)))) (define (b n) (if (= n 0) 'b (a (- n 1))))
         (a (opaque 3))) => b)
(check (if (let loop ((l (opaque '(1 2)))) (and (pair? l) (or (= (car l) 2) (loop (cdr l))))) 'yes 'no)
       => yes)
(check (let ((l '(1 2))) (let copy ((l l)) (if (null? l) '() (cons (car l) (copy (cdr l)))))) => (1 2))

;; Closures that refer to one another, and to a variable further out.
(define (pair-of k)
  (define (f n) (if (= n 0) (cons k g) (list (g (- n 1)))))
  (define (g n) (if (= n 0) (lambda () (car (f 0))) (f (- n 1))))
  f)
(check ((car ((pair-of (opaque 9)) 1))) => 9)
(check (let ((n 0))
         (let ((up (lambda () (set! n (+ n 1)))) (get (lambda () (lambda () n)))) (up) (up) ((get)))) => 2)

;; Inlining evaluates each argument once, and keeps a binding's place among effects.
(define (twice x) (+ x x))
(check (let* ((n 0) (r (twice (begin (set! n (+ n 1)) n)))) (list r n)) => (2 1))
(check (let* ((p (list 1)) (a (car p))) (list (begin (set-car! p 2) 0) a)) => (0 1))
(check (let ((x 1)) (let ((y x)) (set! x 2) y)) => 1)

;; More registers than liveness tracks, with allocation while they are in use.
(define (numbers n) (if (= n 0) '() (cons n (numbers (- n 1)))))
(define (run form) (eval form (environment '(scheme base))))
(check (run `(apply + (map car (list ,@(map (lambda (n) `((lambda l l) ,n)) (numbers 70)))))) => 2485)
(check (run (let ((names (map (lambda (n) (string->symbol (string (integer->char (+ 256 n))))) (numbers 70))))
              `(let loop ((n 3) ,@(map list names (numbers 70)))
                 (if (= n 0) (+ ,(car names) (car (list ,(cadr names))))
                     (loop (- n 1) ,@(cdr names) ,(car names))))))
       => 133)

(check (list (not (< (opaque +nan.0) 1)) (>= (opaque +nan.0) 1) (< 1 (opaque 2)) (<= 2. (opaque 2)))
       => (#t #f #t #t))
(check-error undefined-name "unbound variable")
(check-error (set! undefined-name 1) "unbound variable")
;; A long chain of tests becomes a table. A jump may still land in its middle, and a variable that only the last
;; clause needs stays alive.
(define (classify key skip? kept)
  (cond ((and (not skip?) (eq? key 'a)) 'first)
        (else (case key
                ((a b) 'letter) ((0 1 2) (list key)) ((#\a #t ()) 'other) ((b -1 1.5) 'late) ((c) #f)
                ((d) (car kept))
                ((1/2) 'ratio) ((e) 'beyond) (else kept)))))
(check (map (lambda (key) (classify key (eq? key 'a) (list 'kept))) '(a b 2 #\a () -1 1.5 c d 1/2 e 3 "a"))
       => (letter letter (2) other other late late #f kept ratio beyond (kept) (kept)))
(define (vowel? c strict?)
  (if (or (and strict? (eq? c #\y))
          (case c ((#\a #\e #\i #\o #\u #\A #\E #\I #\O #\U) #t) (else #f)))
      1
      0))
(check (map vowel? '(#\y #\y #\U #\a #\b) '(#t #f #t #f #f)) => (1 0 1 1 0))
;; Inlined procedures keep their meaning: literals stay one object, and a continuation may return twice.
(check (let () (define (constant) '(1)) (define (call f) (f)) (eq? (call constant) (call constant))) => #t)
(check (let ((again #f) (results '()))
         (let ((result (map (lambda (x) (call/cc (lambda (k) (when (= x 2) (set! again k)) x))) '(1 2 3))))
           (set! results (cons result results))
           (if (null? (cdr results)) (again 20) results)))
       => ((1 20 3) (1 2 3)))
(check (let () (define (counter f) (let ((n 0)) (lambda () (set! n (f n)) n)))
         (let ((a (counter (lambda (n) (+ n 1)))) (b (counter (lambda (n) (- n 1))))) (a) (b) (list (a) (b))))
       => (2 -2))

;; A record's type is checked again wherever the register may hold something else.
(define-record-type link (make-link next) link? (next link-next))
(define-record-type other (make-other x) other? (x other-x))
(check-error (let next ((x (opaque (make-link (make-link 5))))) (link-next x) (next (link-next x))) "type link")
(check-error (let ((x (opaque (make-other 1)))) (when (link? x) (link-next x)) (link-next x)) "type link")
(check-error (let ((x (opaque (make-link 1)))) (link-next x) (other-x x)) "type other")
;; A loaded value is reused only until something may have changed it, whatever name the store goes by.
(define (reload p alias change!) (let* ((a (car p)) (b (begin (set-car! alias 2) (car p)))) (change!) (list a b (car p))))
(check (let ((p (list 1))) ((opaque reload) p p (lambda () (set-car! p 3)))) => (1 2 3))
(check (let* ((v (vector 1)) (w (opaque v)) (a (vector-ref v 0)) (b (begin (vector-set! w 0 2) (vector-ref v 0))))
         (vector-fill! w 3)
         (list a b (vector-ref v 0)))
       => (1 2 3))
(check (let* ((a (list 1)) (b (opaque (list 1))))
         (and (equal? a b) (begin (set-car! b 2) (if (equal? a b) 'same 'changed))))
       => changed)
(check-error (let ((x (opaque '(1)))) (if (pair? x) (car (cdr x)) 0)) "a pair")
;; It stays alive in a register that its own expression has given up.
(define (kept-across p) (if (pair? (car p)) (cons (cons 1 2) (car p)) #f))
(check ((opaque kept-across) (list (list 3))) => ((1 . 2) 3))

;; A test whose outcome is known on only one of the paths to it.
(define (either a b) (let ((found (or (and (pair? a) (null? (cdr a))) b))) (if found (list found) 'neither)))
(check (map (opaque either) '((1) (1 2) 5 5) '(#f #f 7 #f)) => ((#t) neither (7) neither))

;; An assigned variable stays in a register unless a continuation or a closure could see it.
(check (let ((sum 0) (a 1) (b 2))
         (do ((i 0 (+ i 1))) ((= i 3) (list sum a b)) (let ((old a)) (set! a b) (set! b old) (set! sum (+ sum a)))))
       => (5 2 1))
(check (let ((again (list #f)))
         (let ((count 0))
           (call/cc (lambda (k) (set-car! again k)))
           (set! count (+ count 1))
           (if (< count 3) ((car again) #f) count)))
       => 3)

;; A loop keeps free variables in registers, and its way out may move arguments over them.
(define (scanner v step total)
  (lambda () (let next ((i 0)) (if (< i (vector-length v))
                                   (begin (set! total (+ total (vector-ref v i))) (next (+ i step)))
                                   (rotate 0 step total (vector-ref v 0))))))
(check (((opaque scanner) (vector 5 6 7) 2 100)) => (2 112 5))

;; The caller of a known procedure makes its rest list.
(define (optional a . more) (if (pair? more) (cons a more) a))
(define clauses (case-lambda ((a) 'one) ((a b . more) more) (none (list 'none none))))
(check (list (optional 1) (optional 1 2 3) (clauses) (clauses 1) (clauses 1 2) (clauses 1 2 3))
       => (1 (1 2 3) (none ()) one () (3)))
(check (let next ((n 2) (seen '())) (define (step . all) (next (- n 1) (cons all seen))) (if (= n 0) seen (step n n)))
       => ((1 1) (2 2)))
(check-error (optional) "at least 1 argument")

;; A definition that turns out to be a constant or a procedure.
(define (getter index) (lambda (v) (vector-ref v index)))
(define second-of (getter 1))
(define also-second-of (getter 1))
(define mask (- (expt 2 32) 1))
(check (list (second-of (opaque #(a b))) (eq? second-of also-second-of) mask) => (b #f 4294967295))
(check (list (expt 2 61) (* 2147483648 2147483648) (quotient -7 2) (expt -3 3) (expt 2 -1) (< 1 2))
       => (2305843009213693952 4611686018427387904 -3 -27 1/2 #t))
(check-error (quotient 1 0) "division by zero")
(define adders (list (lambda (x) (+ x folded-later))))
(define folded-later (* 2 3))
(check ((car adders) 1) => 7)

;; A field that has been loaded for one local record type proves nothing for another.
(define (two-types)
  (define-record-type a (make-a x) a? (x a-x))
  (define-record-type b (make-b y) b? (y b-y))
  (cons (make-a 1) (lambda (r) (let ((x 0) (y 0)) (when (a? r) (set! x (a-x r)) (set! y (b-y r))) (list x y)))))
(check-error (let ((both (two-types))) ((cdr both) (car both))) "b-y")
(finish)
