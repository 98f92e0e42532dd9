;;; Calls every exported procedure with wrong and extreme arguments. Each call must raise, or return something that
;;; can be written; a call that the compiler sees must do as one through `apply` does; and the heap must verify.
;;;
;;;     wrong-arguments.scm LIBRARIES.sld CALLS [SEED]
;;;
;;; Each procedure gets no argument, each sample alone, and that many calls with 2 to 5 samples. Those about files
;;; write in the working folder.
(import (scheme base) (scheme eval) (scheme file) (scheme lazy) (scheme process-context) (scheme read)
        (scheme write) (srfi 1) (srfi 18) (srfi 64) (srfi 69) (srfi 124) (jackdaw gc) (check))

(define calls (string->number (third (command-line))))
(define seed (if (= (length (command-line)) 4) (string->number (fourth (command-line))) 1))
(define (random below)
  (set! seed (modulo (* seed 48271) 2147483647))
  (modulo seed below))

(define-record-type thing (make-thing) thing?)

;; It gives up in the end, so that no loop around it is endless.
(define (returning value)
  (let ((left 50))
    (lambda arguments
      (set! left (- left 1))
      (if (< left 0) (raise 'enough) value))))

(define (closed port) (close-port port) port)
(define scope (environment '(scheme base)))
(define ended-thread (let ((thread (thread-start! (make-thread list)))) (thread-join! thread) thread))

;; Each call gets new samples.
(define-syntax makers (syntax-rules () ((_ sample ...) (vector (lambda () sample) ...))))
(define samples
  (makers 0 1 2 -1 256 #xd800 2147483649 4294967296 2305843009213693951 -2305843009213693952
          1000000000000000000000000000000 -18446744073709551616 1/2 -0. 1. 1e300 5e-324 +nan.0 +inf.0 2+i 1.-2.i
          #f #t '() (eof-object) #\null #\λ #\x10ffff 'symbol
          (string) (string #\a #\b) (string #\λ) (string #\a #\null) (list 1 2) (cons 1 2) (list (list #\a))
          (list #\a #\λ) (vector) (vector 1 #\a) (bytevector) (bytevector 200 1)
          (returning #f) (returning 1) (returning (values 1 2)) (values) (make-thing) thing (delay 1)
          (open-input-string "a") (open-output-string) (open-input-bytevector (bytevector 1))
          (open-output-bytevector) (closed (open-input-string "a")) (alist->hash-table '((1 . 2)))
          (make-ephemeron 1 2) (make-mutex) (make-condition-variable) ended-thread (seconds->time 0)
          (test-runner-null) scope (guard (e (#t e)) (error "a sample"))))

(define (make-arguments choices) (map (lambda (choice) ((vector-ref samples choice))) choices))

;; These calls do just what they should, but the test would not outlive them.
(define (is-fatal? name arguments)
  (define (is-long? timeout) (and (real? timeout) (> timeout 0)))
  (case name
    ((exit emergency-exit) (< (length arguments) 2))
    ((thread-sleep!) (any is-long? arguments))
    ((mutex-unlock!) (and (any condition-variable? arguments)
                          (or (= (length arguments) 2) (any is-long? arguments) (memq #f arguments))))
    (else #f)))

(define (outcome thunk)
  (let ((result (call/cc (lambda (return) (with-exception-handler (lambda (e) (return (cons 'raised e)))
                                                                  (lambda () (cons 'returned (thunk))))))))
    (write result (open-output-string))
    (car result)))

;; What these libraries' procedures do depends on earlier calls.
(define stateful '((scheme file) (scheme load) (scheme read) (srfi 27) (srfi 64)))

(define differing '())

(define (try library environment name choices)
  (define (quoted argument) (list 'quote argument))
  (unless (is-fatal? name (make-arguments choices))
    (let ((applied (outcome (lambda () (apply (eval name environment) (make-arguments choices)))))
          (compiled (outcome (lambda () (eval (cons name (map quoted (make-arguments choices))) environment)))))
      (unless (or (eq? applied compiled) (member library stateful))
        (set! differing (cons (cons name (make-arguments choices)) differing))))))

(define (exercise library environment name)
  (define (try-with choices) (try library environment name choices))
  (parameterize ((current-output-port (open-output-string)) (current-input-port (open-input-string "")))
    (try-with '())
    (for-each try-with (map list (iota (vector-length samples))))
    (do ((i 0 (+ i 1))) ((= i calls))
      (try-with (list-tabulate (max 2 (random 6)) (lambda (i) (random (vector-length samples))))))))

(define seen (make-hash-table eq?))

(define (exercise-library name exports)
  (let ((scope (environment name '(only (scheme base) quote))))
    (for-each (lambda (export)
                (when (and (not (hash-table-exists? seen export))
                           (guard (e (#t #f)) (procedure? (eval export scope))))
                  (hash-table-set! seen export #t)
                  (exercise name scope export)))
              exports)))

(call-with-input-file (second (command-line))
  (lambda (port)
    (do ((library (read port) (read port))) ((eof-object? library))
      (when (eq? (car (third library)) 'export) (exercise-library (second library) (cdr (third library)))))))
(collect)
(check differing => ())
(check (> (hash-table-size seen) 550) => #t)
(finish)
