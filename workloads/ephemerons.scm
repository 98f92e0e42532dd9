;;; A chain of ephemerons in which each value holds the next key. All survive while the first key does, and one
;;; collection breaks them all once it is dropped.
;;;
;;;     jackdaw ephemerons.scm [LENGTH]     1000000

(import (scheme base) (scheme process-context) (scheme write) (srfi 124) (only (jackdaw gc) collect))

(define size (if (pair? (cdr (command-line))) (string->number (cadr (command-line))) 1000000))
(define chain (make-vector size #f))

;; The vector holds the last link first, which is the worst order for a collector that makes passes over it.
(define first-key
  (do ((i 0 (+ i 1))
       (next (list 'end) (let ((key (list i)))
                           (vector-set! chain i (make-ephemeron key (vector next)))
                           key)))
      ((= i size) next)))

(define (count-links key i)
  (cond ((< i 0) size)
        ((eq? (ephemeron-key (vector-ref chain i)) key)
         (count-links (vector-ref (ephemeron-datum (vector-ref chain i)) 0) (- i 1)))
        (else (error "ephemerons: a link broke while its key lived" i))))

(collect)
(count-links first-key (- size 1))
(set! first-key #f)
(collect)
(vector-for-each (lambda (link) (unless (ephemeron-broken? link) (error "ephemerons: a link outlived its key")))
                 chain)

(for-each display (list "ephemerons: ok, " size " links\n"))
