;;; A full heap is an error, and the program goes on once it drops the data. Runs with a small max-heap.
(import (scheme base) (check))

(define (fill make) (let loop ((all '())) (loop (cons (make) all))))

(check-error (fill (lambda () 1)) "out of memory")
(check-error (fill (lambda () (make-vector 10000 0))) "out of memory")
(check-error (fill (let ((n 0)) (lambda () (set! n (+ n 1)) (string->symbol (number->string n)))))
             "out of memory")
(check-error (make-bytevector 1000000000) "out of memory")
(check (length (make-list 100000 0)) => 100000)
(finish)
