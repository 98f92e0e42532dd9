;;; In a heap of 64 MiB, what is dead makes room again.
(import (scheme base) (srfi 1) (jackdaw gc) (check))

;; A few symbols that stay must not hold the space of the many that were made among them.
(define (some-symbols)
  (define (name i) (string->symbol (string-append (make-string 180 #\u) (number->string i))))
  (let ((all (list-tabulate 140000 (lambda (i) (cons i (name i))))))
    (filter (lambda (entry) (= 0 (modulo (car entry) 500))) all)))

(check (let ((kept (some-symbols)))
         (collect)
         (collect)
         (let ((size (bytevector-length (make-bytevector 40000000)))) (list (length kept) size)))
       => (280 40000000))

;; Finalizers run though their objects fill the heap.
(define made 0)
(define ran 0)
(define (count-one object) (set! ran (+ ran 1)))
(check-error (do () (#f) (register-finalizer! (vector 1 2) count-one) (set! made (+ made 1))) "out of memory")
(check (begin (collect) (and (> made 100000) (- made ran))) => 0)
(finish)
