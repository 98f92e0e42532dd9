;;; What the Scheme tests are written in. A check that fails is reported, and (finish) then exits with 1.

(define-library (check)
  (import (scheme base) (scheme process-context) (scheme write))
  (export check check-error finish opaque)
  (begin
    (define checks 0)
    (define failures 0)

    (define (outcome thunk)
      (guard (object ((error-object? object) (list 'error (error-object-message object)))
                     (else (list 'raised object)))
        (call-with-values thunk (lambda results (cons 'values results)))))

    (define (judge form expected accept? thunk)
      (let ((actual (outcome thunk)))
        (set! checks (+ checks 1))
        (unless (accept? actual)
          (set! failures (+ failures 1))
          (for-each (lambda (label part) (display label) (write part) (newline))
                    '("FAILED   " "expected " "got      ")
                    (list form expected actual)))))

    (define (judge-values form thunk . expected)
      (judge form expected (lambda (actual) (equal? actual (cons 'values expected))) thunk))

    (define (contains? text part)
      (and (>= (string-length text) (string-length part))
           (or (string=? (substring text 0 (string-length part)) part) (contains? (string-copy text 1) part))))

    (define (judge-error form thunk part)
      (judge form part (lambda (actual) (and (eq? (car actual) 'error) (contains? (cadr actual) part))) thunk))

    ;; The expression must return these values, which are not evaluated.
    (define-syntax check
      (syntax-rules (=>)
        ((_ expression => expected ...) (judge-values 'expression (lambda () expression) 'expected ...))))

    ;; It must raise an error whose message has this part.
    (define-syntax check-error
      (syntax-rules () ((_ expression part) (judge-error 'expression (lambda () expression) part))))

    ;; Hides a value from the compiler.
    (define (opaque x) (vector-ref (make-vector 1 x) 0))

    (define (finish) (exit (and (> checks 0) (= failures 0))))))
