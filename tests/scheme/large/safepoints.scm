;;; No thread keeps a collection waiting. These threads never end, so the test would hang if one did not yield.
;;; Standard input is a pipe that stays open and empty.
(import (scheme base) (srfi 18) (jackdaw gc) (check))

(define (forever thunk)
  (let ((started (make-mutex)))
    (mutex-lock! started)
    (thread-start! (make-thread (lambda () (mutex-unlock! started) (let loop () (thunk) (loop)))))
    (mutex-lock! started)))
(define (fib n) (if (< n 2) n (+ (fib (- n 1)) (fib (- n 2)))))
(define huge (make-vector 4000000 0))

(for-each forever
          (list (lambda () (let spin () (spin)))
                (lambda () (fib 100))
                (lambda () (vector-fill! huge 1))
                (lambda () (read-char))
                (lambda () (thread-sleep! 1000))))

(check (let ((data (list 1 2 3)))
         (do ((i 0 (+ i 1))) ((= i 10) data)
           (thread-yield!)
           (collect (if (even? i) 'minor 'full))))
       => (1 2 3))
(finish)
