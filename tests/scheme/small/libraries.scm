;;; define-library and import sets.
(import (scheme base) (scheme eval) (scheme repl) (check))

(define-library (counter)
  (import (scheme base))
  (export (rename get count) bump! replace! greet)
  (cond-expand (jackdaw (begin (define n 0))) (else))
  (begin
    (define (get) n)
    (define (greeting) 'hello)
    (define (greet) (greeting))
    (define-syntax bump! (syntax-rules () ((_) (set! n (+ n 1)))))
    (define-syntax replace! (syntax-rules () ((_ new) (set! greeting (lambda () new)))))))

(import (prefix (except (counter) greet) c:) (rename (only (counter) greet) (greet hi)))

(check (begin (c:bump!) (c:bump!) (c:count)) => 2)
(check (let ((before (hi))) (c:replace! 'bye) (list before (hi))) => (hello bye))
(check (eval '(begin (bump!) (count)) (environment '(counter) '(only (scheme base) begin))) => 3)
(check-error c:greet "unbound")
(check-error (environment '(no such)) "no/such.sld")
(check-error (environment '(only (counter) absent)) "no such name")

(define (run form) (eval form (interaction-environment)))
(run '(define (f) (g)))
(run '(define (g) 1))
(check (run '(f)) => 1)
(run '(define (g) 2))
(check (run '(f)) => 2)
(check-error (run '(define-library (broken) (export absent))) "not defined")
(check-error (run '(define-library (self) (import (self)))) "imports itself")
(check (eval '(receive (x) (first '(1)) x) (environment '(scheme base) '(srfi 1 lists) '(srfi 8 receive))) => 1)
(finish)
