;;; What lies outside the heap goes back too. The system's count of resident memory is the judge.
(import (scheme base) (scheme eval) (scheme file) (scheme load) (scheme process-context) (scheme repl)
        (scheme write) (check) (memory))

(define path (cadr (command-line)))
(define (fresh i) (string->symbol (string-append "a-name-of-some-length-" (number->string i))))

;; Two batches warm up. Over the next three, a leak of 100 bytes a call would add about 3 MiB.
(define (flat? action)
  (define (batches from to)
    (do ((i (* from 10000) (+ i 1))) ((= i (* to 10000)) (used-mib))
      (when (= 0 (modulo i 10000)) (used-mib))
      (action i)))
  (let* ((before (batches 0 2)) (after (batches 2 5))) (or (< (- after before) 2) (list before after))))

(define (flat-eval? make)
  (flat? (lambda (i) (guard (e ((error-object? e) #f)) (eval (make i) (interaction-environment))))))

(check (flat-eval? (lambda (i) '(define-record-type point (make-point x) point? (x point-x)))) => #t)
(check (flat-eval? (lambda (i) `(begin (define-syntax m (syntax-rules () ((_) ,i))) (m)))) => #t)
(check (flat-eval? (lambda (i) '(define-values (a b) (values 1 2)))) => #t)
(check (flat-eval? fresh) => #t)
(check (flat-eval? (lambda (i)
                     `(let () (define-record-type t (make x) #f (x ,(fresh i))) (,(fresh i) (make 1))))) => #t)
(check (flat-eval? (lambda (i) `(begin (define-library (again) (import (only (scheme base) define)) (export f)
                                         (begin (define (f) ,i)))
                                       (import (again))
                                       (f))))
       => #t)
(check (flat? (lambda (i) (environment `(rename (only (scheme base) car) (car ,(fresh i)))))) => #t)

(check (flat? (lambda (i)
                (let ((name (string-append path (symbol->string (fresh i)))))
                  (call-with-output-file name (lambda (port) (write '(define (loaded) (car (list 1))) port)))
                  (load name)
                  (delete-file name))))
       => #t)

(define (depth n) (if (= n 0) 0 (+ 1 (depth (- n 1)))))
(check (let ((before (used-mib))) (depth 5000000) (< (- (used-mib) before) 8)) => #t)
(finish)
