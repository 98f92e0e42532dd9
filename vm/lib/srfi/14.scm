;;; SRFI 14: character sets. A set is a vector of the codes at which its ranges start and end, in order. A
;;; standard set is a predicate, and finds its ranges only when they are needed. No set is ever changed.

(import (only (srfi 132) list-sort))

(define-record-type <char-set> (%make-char-set bounds test?) char-set?
  (bounds %known-bounds %set-bounds!)
  (test? %set-test))

(define (%from-bounds list) (%make-char-set (list->vector list) #f))

;; Unicode assigns nothing but private use outside these ranges.
(define (%bounds set)
  (unless (%known-bounds set)
    (%set-bounds! set (%bounds (%filter-bounds (%set-test set) '#(0 #xd800 #xe000 #x40000 #xe0000 #xe1000)))))
  (%known-bounds set))

;; Folds over the codes from the highest down.
(define (%fold-codes kons result bounds)
  (do ((i (- (vector-length bounds) 2) (- i 2))
       (result result (do ((code (- (vector-ref bounds (+ i 1)) 1) (- code 1)) (result result (kons code result)))
                          ((< code (vector-ref bounds i)) result))))
      ((< i 0) result)))

;; The code is at most the first of the bounds.
(define (%add-below code bounds)
  (cond ((or (null? bounds) (< code (- (car bounds) 1))) (cons* code (+ code 1) bounds))
        (else (cons code (cdr bounds)))))

(define (%filter-bounds test? bounds)
  (%from-bounds
   (%fold-codes (lambda (code kept) (if (test? (integer->char code)) (%add-below code kept) kept)) '() bounds)))

;; How many bounds are at most the code.
(define (%rank bounds code)
  (let search ((low 0) (high (vector-length bounds)))
    (if (= low high)
        low
        (let ((middle (arithmetic-shift (+ low high) -1)))
          (if (<= (vector-ref bounds middle) code) (search (+ middle 1) high) (search low middle))))))

(define (char-set-contains? set c)
  (if (%set-test set) ((%set-test set) c) (odd? (%rank (%known-bounds set) (char->integer c)))))

;; The characters for which (keep? in-a? in-b?) holds.
(define (%combine keep? a b)
  (let ((a (%bounds a)) (b (%bounds b)))
    (define (bound bounds i) (if (< i (vector-length bounds)) (vector-ref bounds i) #x110001))
    (let next ((i 0) (j 0) (inside? #f) (result '()))
      (let ((code (min (bound a i) (bound b j))))
        (if (> code #x110000)
            (%from-bounds (reverse result))
            (let* ((i (if (= code (bound a i)) (+ i 1) i))
                   (j (if (= code (bound b j)) (+ j 1) j))
                   (now? (keep? (odd? i) (odd? j))))
              (next i j now? (if (eq? now? inside?) result (cons code result)))))))))

(define (%combine-all keep? first sets)
  (%reduce-in-pairs (lambda (a b) (%combine keep? a b)) (cons (char-set-copy first) sets)))

;;; Algebra

(define (char-set-union . sets) (%combine-all (lambda (a b) (or a b)) char-set:empty sets))
(define (char-set-intersection . sets) (%combine-all (lambda (a b) (and a b)) char-set:full sets))
(define (char-set-difference set . sets)
  (if (null? sets)
      (char-set-copy set)
      (%combine (lambda (a b) (and a (not b))) set (apply char-set-union sets))))
(define (char-set-xor . sets) (%combine-all (lambda (a b) (not (eq? a b))) char-set:empty sets))
(define (char-set-complement set) (char-set-difference char-set:full set))
(define (char-set-adjoin set . chars) (list->char-set chars set))
(define (char-set-delete set . chars) (char-set-difference set (list->char-set chars)))

(define (char-set-diff+intersection set . sets)
  (let ((others (apply char-set-union sets)))
    (values (char-set-difference set others) (char-set-intersection set others))))

(define (%chain holds? sets) (or (null? sets) (every holds? sets (cdr sets))))
(define (char-set= . sets) (%chain equal? (map %bounds sets)))
(define (char-set<= . sets) (%chain (lambda (a b) (char-set= (char-set-difference a b) char-set:empty)) sets))
(%define (char-set-hash set (bound 0)) (%bounded-hash (%bounds set) bound))

;;; Making sets

(define (char-set-copy set) (%make-char-set (%known-bounds set) (%set-test set)))

(%define (list->char-set chars (base char-set:empty))
  (char-set-union base (%from-bounds (fold %add-below '() (list-sort > (map char->integer chars))))))

(define (char-set . chars) (list->char-set chars))
(define (string->char-set string . base) (apply list->char-set (string->list string) base))
(%define (char-set-filter test? set (base char-set:empty))
  (char-set-union base (%filter-bounds test? (%bounds set))))

(%define (ucs-range->char-set lower upper (error? #f) (base char-set:empty))
  (unless (and (exact-integer? lower) (exact-integer? upper) (<= 0 lower upper)
               (not (and error? (> upper #x110000))))
    (error "ucs-range->char-set: expected a range of code points, but got" lower upper))
  (let ((range (%from-bounds (if (< lower (min upper #x110000)) (list lower (min upper #x110000)) '()))))
    (char-set-union base (char-set-intersection range))))

(define (->char-set x)
  (cond ((string? x) (string->char-set x)) ((char? x) (char-set x))
        (else (%checked char-set? x "->char-set: expected a string, a character or a set, but got"))))

(define (char-set-unfold stop? element step seed . base)
  (apply list->char-set (unfold stop? element step seed) base))

;;; Walking. A cursor is a code, or #f at the end.

(define (%cursor-from set code)
  (let* ((bounds (%bounds set)) (rank (%rank bounds code)))
    (cond ((odd? rank) code) ((< rank (vector-length bounds)) (vector-ref bounds rank)) (else #f))))

(define (char-set-cursor set) (%cursor-from set 0))
(define (char-set-cursor-next set cursor) (%cursor-from set (+ cursor 1)))
(define (char-set-ref set cursor) (integer->char cursor))
(define (end-of-char-set? cursor) (not cursor))

(define (char-set-fold kons result set)
  (%fold-codes (lambda (code result) (kons (integer->char code) result)) result (%bounds set)))

(define (char-set->list set) (char-set-fold cons '() set))
(define (char-set->string set) (list->string (char-set->list set)))
(define (char-set-for-each f set) (for-each f (char-set->list set)))
(define (char-set-map f set) (list->char-set (map f (char-set->list set))))
(define (char-set-count test? set) (char-set-fold (lambda (c n) (if (test? c) (+ n 1) n)) 0 set))
(define (char-set-every test? set) (every test? (char-set->list set)))
(define (char-set-any test? set) (any test? (char-set->list set)))
(define (char-set-size set) (fold - 0 (vector->list (%bounds set))))

(define char-set-unfold! char-set-unfold)
(define list->char-set! list->char-set)
(define string->char-set! string->char-set)
(define char-set-filter! char-set-filter)
(define ucs-range->char-set! ucs-range->char-set)
(define char-set-adjoin! char-set-adjoin)
(define char-set-delete! char-set-delete)
(define char-set-complement! char-set-complement)
(define char-set-union! char-set-union)
(define char-set-intersection! char-set-intersection)
(define char-set-difference! char-set-difference)
(define char-set-xor! char-set-xor)
(define char-set-diff+intersection! char-set-diff+intersection)

;;; The standard sets

(define (%category c)
  (vector-ref '#(Cn Lu Ll Lt Lm Lo Mn Mc Me Nd Nl No Pc Pd Ps Pe Pi Pf Po Sm Sc Sk So Zs Zl Zp Cc Cf Cs Co)
              (%char-category c)))

(define (%where test?) (%make-char-set #f test?))
(define (%in-categories . names) (%where (lambda (c) (and (memq (%category c) names) #t))))
(define (%graphic? c) (not (memq (%category c) '(Zs Zl Zp Cc Cf Cs Co Cn))))

(%define-computed char-set:empty (%from-bounds '()))
(%define-computed char-set:full (%from-bounds '(0 #xd800 #xe000 #x110000)))
(%define-computed char-set:ascii (%from-bounds '(0 128)))
(%define-computed char-set:iso-control (%from-bounds '(0 32 127 160)))
(%define-computed char-set:hex-digit (string->char-set "0123456789abcdefABCDEF"))
(%define-computed char-set:lower-case (%where char-lower-case?))
(%define-computed char-set:upper-case (%where char-upper-case?))
(%define-computed char-set:title-case (%in-categories 'Lt))
(%define-computed char-set:letter (%where char-alphabetic?))
(%define-computed char-set:digit (%where char-numeric?))
(%define-computed char-set:letter+digit (%where (lambda (c) (or (char-alphabetic? c) (char-numeric? c)))))
(%define-computed char-set:whitespace (%where char-whitespace?))
(%define-computed char-set:blank (char-set-adjoin (%in-categories 'Zs) #\tab))
(%define-computed char-set:punctuation (%in-categories 'Pc 'Pd 'Ps 'Pe 'Pi 'Pf 'Po))
(%define-computed char-set:symbol (%in-categories 'Sm 'Sc 'Sk 'So))
(%define-computed char-set:graphic (%where %graphic?))
(%define-computed char-set:printing (%where (lambda (c) (or (%graphic? c) (char-whitespace? c)))))
