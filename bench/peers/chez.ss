;;; Runs an R7RS program on Chez Scheme, which has no R7RS libraries, and prints a transcript of its pauses (see
;;; lab/transcript.hpp). Of R7RS, it adds only what most programs need and Chez lacks or spells otherwise.
;;;
;;;     chezscheme --script chez.ss PROGRAM

(optimize-level 2)

;; The wall clock, since Chez's monotonic one counts from its own start.
(define (current-jiffy)
  (let ((now (current-time 'time-utc)))
    (+ (* (time-second now) 1000000000) (time-nanosecond now))))

(define r7rs-definitions
  '((define-syntax define-record-type
      (syntax-rules ()
        ((_ type (constructor argument ...) predicate (field accessor . modifier) ...)
         (define-r6rs-record type constructor (argument ...) predicate ((field accessor . modifier) ...) ()))))
    (define-syntax define-r6rs-record
      (syntax-rules ()
        ((_ type constructor (argument ...) predicate () ((kind field . procedures) ...))
         (r6rs:define-record-type (type constructor predicate)
           (sealed #t)
           (fields (kind field . procedures) ...)
           (protocol (lambda (new) (let ((field #f) ...) (lambda (argument ...) (new field ...)))))))
        ((_ type constructor arguments predicate ((field accessor) . rest) (done ...))
         (define-r6rs-record type constructor arguments predicate rest (done ... (immutable field accessor))))
        ((_ type constructor arguments predicate ((field accessor modifier) . rest) (done ...))
         (define-r6rs-record type constructor arguments predicate rest
           (done ... (mutable field accessor modifier))))))
    (define (error message . irritants) (apply r6rs:error #f message irritants))
    (define (jiffies-per-second) 1000000000)
    (define (current-second) (/ (current-jiffy) 1e9))
    (define (square x) (* x x))
    (define (exact-integer? x) (and (integer? x) (exact? x)))
    (define write-string display)
    (define (collect) (timed (lambda () (chez:collect (collect-maximum-generation)))))
    (define make-ephemeron ephemeron-cons)
    (define (ephemeron-broken? ephemeron) (bwp-object? (car ephemeron)))
    (define (ephemeron-key ephemeron) (and (not (ephemeron-broken? ephemeron)) (car ephemeron)))
    (define (ephemeron-datum ephemeron) (and (not (ephemeron-broken? ephemeron)) (cdr ephemeron)))))

(define pauses '())

(define (timed collection)
  (let ((start (current-jiffy)))
    (collection)
    (set! pauses (cons (list start (- (current-jiffy) start) (bytes-allocated)) pauses))))

(define (read-without-imports path)
  (with-input-from-file path
    (lambda ()
      (let more ((form (read)))
        (cond ((eof-object? form) '())
              ((and (pair? form) (eq? (car form) 'import)) (more (read)))
              (else (cons form (more (read)))))))))

;; One body, so that the compiler sees every definition, as it would in a library. R7RS lets expressions come
;; before definitions, so each becomes one.
(define (as-body forms)
  (define (as-definition form)
    (if (and (pair? form) (memq (car form) '(define define-values define-syntax define-record-type begin)))
        form
        `(define ,(gensym) (begin ,form #f))))
  `(let ()
     (import (rename (only (chezscheme) define-record-type error collect)
                     (define-record-type r6rs:define-record-type) (error r6rs:error) (collect chez:collect)))
     ,@r7rs-definitions
     (let () ,@(map as-definition forms) #f)))

(collect-request-handler (lambda () (timed collect)))
(command-line (command-line-arguments))
(call/cc (lambda (done)
           (parameterize ((exit-handler (lambda status (if (member status '(() (0) (#t))) (done #f) (abort 1)))))
             (eval (as-body (read-without-imports (car (command-line))))))))
(for-each (lambda (pause) (apply printf "~%@pause ~a ~a 0 ~a other" pause)) (reverse pauses))
