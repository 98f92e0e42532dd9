;;; A collection between the closures of a recursive group must find no stale pointer in the first.
;;; It needs inline allocation, which `stress` and `verify` turn off, and a nursery of 32 KiB.
(import (scheme base) (srfi 124) (jackdaw gc) (check))

(define (make x)
  (define (a) (cons x b))
  (define (b) (cons x a))
  (cons a b))
(define (make-at-depth depth)
  (if (= depth 0) (car (make 0)) (or (make-at-depth (- depth 1)) (make 1))))

;; The list and the shift decide where the nursery ends. The ephemeron has the list copied last.
(define (list-survives? shift length)
  (collect 'minor)
  (make-bytevector (* 8 shift))
  (apply vector (make-list 200 (string #\a)))  ; leaves pointers above the stack's top
  (collect 'minor)
  (let* ((kept (make-list length 0.1)) (key (list 0)) (ephemeron (make-ephemeron key kept)))
    (make-at-depth 10)
    (let ((whole (equal? (ephemeron-datum ephemeron) (make-list length 0.1))))
      (reference-barrier key)
      whole)))

(define damaged 0)
(do ((shift 0 (+ shift 1))) ((= shift 12))
  (do ((length 1300 (+ length 1))) ((= length 1400))
    (unless (list-survives? shift length) (set! damaged (+ damaged 1)))))
(check damaged => 0)
(finish)
