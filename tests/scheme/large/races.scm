;;; Threads change shared data with no locks. Any value or error may come of it, but the heap stays sound, which
;;; its verifier checks.
(import (scheme base) (scheme eval) (scheme write) (srfi 18) (srfi 69) (jackdaw gc) (check))

(define shared (make-vector 3))
(define table (make-hash-table))
(define port (open-output-string))

(define (renew!)
  (vector-set! shared 0 (make-list 50 #\a))
  (vector-set! shared 1 (make-string 50 #\a))
  (vector-set! shared 2 (make-vector 50 '())))

(define (meddle i)
  (let ((list (vector-ref shared 0)) (string (vector-ref shared 1)) (vector (vector-ref shared 2)))
    (case (modulo i 11)
      ((0) (renew!))
      ((1) (set-cdr! (list-tail list 20) (if (odd? i) 5 (make-list 90 #\λ))))
      ((2) (vector-set! vector 3 (list->string list)))
      ((3) (string-set! string 7 #\λ))
      ((4) (vector-set! vector 4 (string-append string string)))
      ((5) (vector-copy! vector 1 vector 0 40))
      ((6) (hash-table-delete! table (modulo (* i 7) 1000))
           (hash-table-set! table (modulo i 1000) (apply vector (append list '()))))
      ((7) (hash-table-set! table (string->symbol (number->string (modulo i 500))) (list->vector list)))
      ((8) (write (vector-ref vector 3) port))
      ((9) (equal? vector (vector-copy vector)))
      (else (when (< (modulo i 500) 11) (eval `(* ,i 2) (environment '(scheme base))))))))

(define (work start)
  (do ((i start (+ i 1))) ((= i (+ start 20000)) 'done)
    (guard (e ((error-object? e) #f)) (meddle i))))

(renew!)
(check (map thread-join!
            (map (lambda (start) (thread-start! (make-thread (lambda () (work start))))) '(0 3 5 8)))
       => (done done done done))
(collect)
(finish)
