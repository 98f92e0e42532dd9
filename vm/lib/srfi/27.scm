;;; SRFI 27: sources of random bits. A state is the 32 bytes that builtins/random.cpp steps.

(define-record-type random-source (%make-source state) random-source? (state %source-state))

(define (%seed! source . numbers)
  (%seed-random! (%source-state source) (string->utf8 (apply string-append (map %seed-text numbers)))))
(define (%seed-text n) (string-append (number->string n 16) " "))

(define (make-random-source)
  (let ((source (%make-source (make-bytevector 32)))) (%seed! source) source))

(%define-computed default-random-source (make-random-source))

(define (random-source-state-ref source)
  (cons 'xoshiro256 (list-tabulate 32 (lambda (i) (bytevector-u8-ref (%source-state source) i)))))

(define (random-source-state-set! source state)
  (unless (and (list? state) (= (length state) 33) (eq? (car state) 'xoshiro256) (any positive? (cdr state)))
    (error "random-source-state-set!: expected a state from random-source-state-ref, but got" state))
  (bytevector-copy! (%source-state source) 0 (apply bytevector (cdr state))))

(define (random-source-randomize! source) (%seed! source (%entropy) (%entropy) (%entropy) (%entropy)))

(define (%natural? n) (and (exact-integer? n) (>= n 0)))

(define (random-source-pseudo-randomize! source i j)
  (%seed! source (%checked %natural? i "expected a natural number, but got")
          (%checked %natural? j "expected a natural number, but got")))

;; By halves, so that the time is nearly linear.
(define (%random-bits state count)
  (if (<= count 60)
      (%random-below state (arithmetic-shift 1 count))
      (let* ((low (quotient count 2)) (high (%random-bits state (- count low))))
        (+ (arithmetic-shift high low) (%random-bits state low)))))

(define (%random-integer state n)
  (cond ((and (%fixnum? n) (> n 0)) (%random-below state n))
        ((and (exact-integer? n) (> n 0))
         (let retry () (let ((x (%random-bits state (integer-length n)))) (if (< x n) x (retry)))))
        (else (error "random-integer: expected a positive exact integer, but got" n))))

(define (random-source-make-integers source)
  (let ((state (%source-state source))) (lambda (n) (%random-integer state n))))

;; The results are exact if the unit is.
(%define (random-source-make-reals source (unit .5))
  (let ((state (%source-state source)))
    (unless (and (real? unit) (< 0 unit 1)) (error "expected a unit between 0 and 1, but got" unit))
    (if (exact? unit)
        (let ((steps (+ (ceiling (/ unit)) 1))) (lambda () (/ (+ (%random-integer state (- steps 1)) 1) steps)))
        (lambda () (%random-real state)))))

(define (random-integer n) (%random-integer (%source-state default-random-source) n))
(define (random-real) (%random-real (%source-state default-random-source)))
