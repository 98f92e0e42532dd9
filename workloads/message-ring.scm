;;; Pushes fresh messages into a large ring, each replacing the oldest. The figure is the slowest push.
;;;
;;;     jackdaw message-ring.scm [SLOTS]     200000 slots, and 25 pushes for each

(import (scheme base) (scheme process-context) (scheme time) (scheme write))

(define slots (if (pair? (cdr (command-line))) (string->number (cadr (command-line))) 200000))
(define pushes (* 25 slots))
(define ring (make-vector slots #f))

(define (message number) (make-bytevector 1024 (modulo number 251)))

(define (timed-push! number)
  (let ((start (current-jiffy)))
    (vector-set! ring (modulo number slots) (message number))
    (- (current-jiffy) start)))

(define worst
  (do ((number 0 (+ number 1)) (worst 0 (max worst (timed-push! number)))) ((= number pushes) worst)))

(do ((number (- pushes slots) (+ number 1))) ((= number pushes))
  (unless (equal? (vector-ref ring (modulo number slots)) (message number))
    (error "message-ring: this message is damaged" number)))

(for-each display (list "message-ring: ok, worst push "
                        (/ (round (/ (* worst 1e6) (jiffies-per-second))) 1000) " ms\n"))
