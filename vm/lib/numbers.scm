;;; The numeric procedures, on top of the instructions and builtins/numbers.cpp.

(define + (%folding + 0))
(define * (%folding * 1))
(define - (case-lambda ((a b) (- a b)) ((a) (* a -1)) ((a . rest) (%fold-left - a rest))))
(define / (case-lambda ((a b) (/ a b)) ((a) (/ 1 a)) ((a . rest) (%fold-left / a rest))))

(define = (%chaining (a b) (= a b)))
(define < (%chaining (a b) (< a b)))
(define > (%chaining (a b) (> a b)))
(define <= (%chaining (a b) (<= a b)))
(define >= (%chaining (a b) (>= a b)))

(define (number? x) (or (%fixnum? x) (%flonum? x) (and (not (pair? x)) (not (symbol? x)) (%number? x))))
(define complex? number?)
(define (rational? x) (and (real? x) (finite? x)))
(define (integer? x) (or (%fixnum? x) (%integer? x)))
(define (exact-integer? x) (or (%fixnum? x) (%type? x %bignum)))
(define (inexact? z) (not (exact? z)))
(define (finite? z) (not (or (nan? z) (infinite? z))))
(define exact->inexact inexact)
(define inexact->exact exact)

(define (zero? z) (= z 0))
(define (positive? x) (> x 0))
(define (negative? x) (< x 0))
(define (even? n) (if (%fixnum? n) (eq? (bitwise-and n 1) 0) (= (remainder n 2) 0)))
(define (odd? n) (not (even? n)))

(define (abs x) (if (< x 0) (- x) (if (= x 0) (* x x) x)))
(define (square z) (* z z))

;; max or min: inexact if any argument is, and NaN if any is.
(define-syntax %extremum
  (syntax-rules ()
    ((_ self beats?)
     (case-lambda
       ((a b) (if (and (%fixnum? a) (%fixnum? b)) (if (beats? b a) b a) (%choose (beats? b a) b a)))
       ((a) (self a a))
       ((a b c) (self (self a b) c))
       ((a . rest) (%fold-left self a rest))))))

(define (%choose first? a b)
  (let ((chosen (if first? a b)) (other (if first? b a)))
    (cond ((not (%flonum? other)) chosen)
          ((not (= other other)) other)
          ((%flonum? chosen) chosen)
          (else (inexact chosen)))))

(define max (%extremum max >))
(define min (%extremum min <))

;;; Division

(define truncate-quotient quotient)
(define truncate-remainder remainder)
(define floor-remainder modulo)
(define (floor-quotient n d)
  (let ((rest (modulo n d)))
    (if (%flonum? rest)  ; subtracting it could round
        (inexact (floor-quotient (exact n) (exact d)))
        (quotient (- n rest) d))))
(define (floor/ n d) (values (floor-quotient n d) (modulo n d)))
(define (truncate/ n d) (values (quotient n d) (remainder n d)))

(define gcd (case-lambda ((a b) (%gcd a b)) (all (%fold-left %gcd 0 all))))
(define lcm
  (case-lambda
    ((a b) (let ((common (%gcd a b))) (if (zero? common) common (abs (* a (quotient b common))))))
    (all (%fold-left lcm 1 all))))

(define (numerator q)
  (cond ((%type? q %ratnum) (%slot@ 0 q))
        ((integer? q) q)
        (else (%checked rational? q "numerator: expected a rational, but got")
              (inexact (numerator (exact q))))))

(define (denominator q)
  (cond ((%type? q %ratnum) (%slot@ 1 q))
        ((exact-integer? q) 1)
        (else (%checked rational? q "denominator: expected a rational, but got")
              (inexact (denominator (exact q))))))

;; A macro, so that each of the four calls its own builtin directly.
(define-syntax %rounded
  (syntax-rules ()
    ((_ x on-ratio on-flonum)
     (cond ((exact-integer? x) x)
           ((%type? x %ratnum) (on-ratio (%slot@ 0 x) (%slot@ 1 x)))
           (else (on-flonum x))))))

(define (%round-ratio n d)
  (let ((nearest (floor-quotient (+ n n d) (+ d d))))
    (if (and (eq? d 2) (odd? nearest)) (- nearest 1) nearest)))

(define (floor x) (%rounded x floor-quotient %floor))
(define (ceiling x) (%rounded x (lambda (n d) (+ (floor-quotient n d) 1)) %ceiling))
(define (truncate x) (%rounded x quotient %truncate))
(define (round x) (%rounded x %round-ratio %round))

(define (rationalize x tolerance)
  (define (simplest low high)
    (let ((whole (floor low)))
      (cond ((= whole low) whole)
            ((< whole (floor high)) (+ whole 1))
            (else (+ whole (/ (simplest (/ (- high whole)) (/ (- low whole)))))))))
  (cond ((not (rational? tolerance)) (if (and (rational? x) (> (abs tolerance) 0)) 0. +nan.0))
        ((not (rational? x)) (+ (abs tolerance) (max x)))
        ((or (inexact? x) (inexact? tolerance)) (inexact (rationalize (exact x) (exact tolerance))))
        ((<= (abs x) (abs tolerance)) 0)
        ((< x 0) (- (rationalize (- x) tolerance)))
        (else (simplest (- x (abs tolerance)) (+ x (abs tolerance))))))

;;; Powers and angles

(define (exp z) (if (eq? z 0) 1 (%exp z)))
(define (cos z) (if (eq? z 0) 1 (%cos z)))
(define (%exact-complex-log z)
  (make-rectangular (* .5 (%log (+ (square (real-part z)) (square (imag-part z))))) (angle z)))

(define log
  (case-lambda
    ((z) (if (and (%type? z %compnum) (exact? z)) (%exact-complex-log z) (%log z)))
    ((z base) (/ (inexact (%log z)) (%log base)))))

;; Below -i, R7RS's arc tangent is continuous with the left half plane. C would take an exact zero for the right.
(define (%on-lower-cut? z) (and (%type? z %compnum) (eq? (real-part z) 0) (< (imag-part z) -1)))

(define atan
  (case-lambda
    ((z) (if (%on-lower-cut? z) (- (%atan (- z))) (%atan z)))
    ((y x) (if (and (eq? y 0) (exact? x) (> x 0)) 0 (%atan2 y x)))))

(define (sqrt z) (if (%type? z %compnum) (%complex-sqrt z) (%sqrt z)))

(define (%complex-sqrt z)
  (let* ((size (magnitude z))
         (real (%sqrt (/ (+ size (real-part z)) 2))))
    (cond ((exact? real) (make-rectangular real (/ (imag-part z) real 2)))
          ((%beyond-flonums? z) (%scaled-sqrt (real-part z) (imag-part z)))
          (else (%sqrt z)))))

;; Whether an exact number would overflow as a flonum, or lose digits to underflow.
(define (%beyond-flonums? z) (and (exact? z) (not (zero? z)) (not (< 1e-307 (magnitude (inexact z)) +inf.0))))

;; Of x + yi, which is exact. Each part is found from a sum, in which no digits cancel.
(define (%scaled-sqrt x y)
  (let* ((scale (max (abs x) (abs y)))
         (sum (+ (abs x) (* scale (exact (%hypot (make-rectangular (/ x scale) (/ y scale)))))))
         (larger (inexact (%sqrt (/ sum 2))))
         (smaller (inexact (%sqrt (/ (square y) sum 2))))
         (sign (if (< y 0) -1 1)))
    (if (< x 0) (make-rectangular smaller (* sign larger)) (make-rectangular larger (* sign smaller)))))

(define (exact-integer-sqrt n)
  (unless (and (exact-integer? n) (>= n 0))
    (error "exact-integer-sqrt: expected a natural number, but got" n))
  (let ((root (%integer-root n))) (values root (- n (* root root)))))

(define (expt base power)
  (if (and (eq? base 2) (%fixnum? power) (>= power 0) (< power 64)) (arithmetic-shift 1 power) (%expt base power)))

(define (%expt base power)
  (define (by-squaring base power)
    (cond ((eq? power 0) 1)
          ((eq? power 1) base)
          ((even? power) (by-squaring (* base base) (quotient power 2)))
          (else (* base (by-squaring base (- power 1))))))
  (cond ((and (eq? power 2) (real? base)) (* base base))
        ((and (%fixnum? base) (%fixnum? power) (>= power 0) (< power 64)) (by-squaring base power))
        ((and (%flonum? base) (> base 0) (or (%fixnum? power) (%flonum? power))) (%inexact-power base power))
        ((not (exact-integer? power))
         (cond ((not (and (zero? base) (positive? (real-part power))))
                (let ((root (and (%type? power %ratnum) (eq? (denominator power) 2) (sqrt base))))
                  (cond ((and root (exact? root)) (expt root (numerator power)))
                        ((%beyond-flonums? base) (%power-beyond-flonums base power))
                        ((and (zero? base) (zero? power)) 1.)
                        (else (%inexact-power base power)))))
               ((exact? power) base)
               (else 0.)))
        ((and (inexact? base) (real? base) (odd? power) (or (< base 0) (eqv? base -0.)))
         (- (%inexact-power (- base) power)))  ; rounding the exponent could make it even
        ((and (inexact? base) (or (real? base) (eq? power 0) (not (%fixnum? power))))
         (%inexact-power (if (real? base) base (if (eq? power 0) 1. base)) power))
        ((< power 0) (/ (expt base (- power))))
        ((memv base '(0 1 -1 +i -i)) (by-squaring base (if (eq? power 0) 0 (+ (modulo power 4) 4))))
        ((not (%fixnum? power)) (error "expt: the result would be too large, with the exponent" power))
        ((real? base) (%exact-power base power))
        ((and (exact? base) (> power 268435456))
         (error "expt: the result would be too large, with the exponent" power))
        (else (by-squaring base power))))

(define (%power-beyond-flonums base power)
  (cond ((not (and (real? base) (real? power))) (exp (* power (log base))))
        ((not (finite? power)) (%inexact-power base power))
        ((> base 0) (%scaled-power base (exact power)))
        ((integer? power) (* (if (odd? power) -1 1) (%scaled-power (- base) (exact power))))
        (else (make-polar (%scaled-power (- base) (exact power)) (* power (angle base))))))

;; The base's power of two is raised apart, with an exact exponent. Going through a logarithm near 1,000 would
;; lose ten bits.
(define (%scaled-power base power)
  (let* ((shift (- (integer-length (numerator base)) (integer-length (denominator base))))
         (whole (round (* shift power))))
    (cond ((> (abs whole) 1100) (if (> whole 0) +inf.0 0.))  ; well past either end of the flonums
          ((= power 1/2) (inexact (%sqrt base)))
          (else (inexact (* (exact (%inexact-power (/ base (expt 2 shift)) power))
                            (exact (%inexact-power 2 (- (* shift power) whole)))
                            (expt 2 whole)))))))

(define (make-polar size angle)
  (make-rectangular (* size (cos angle)) (if (eq? angle 0) 0 (* size (sin angle)))))
(define (angle z) (atan (imag-part z) (real-part z)))

(define (magnitude z)
  (cond ((real? z) (abs z))
        ((exact? z) (%sqrt (+ (square (real-part z)) (square (imag-part z)))))
        (else (%hypot z))))
