;;; (jackdaw gc) and SRFI 124: what lives, and what dies.
(import (scheme base) (scheme eval) (scheme file) (scheme process-context) (srfi 124) (jackdaw gc) (check))

(define (stat name) (cdr (assq name (gc-stats))))
(define (dies? make) (let ((ephemeron (make-ephemeron (make) #t))) (collect) (ephemeron-broken? ephemeron)))

(check (let ((before (stat 'full-count))) (collect) (> (stat 'full-count) before)) => #t)
(check (let ((before (stat 'minor-count))) (collect 'minor) (> (stat 'minor-count) before)) => #t)
(check-error (collect 'major) "minor or full")

(check (let* ((key (list 1)) (e (make-ephemeron key (list key)))) (collect)
         (let ((datum (ephemeron-datum e))) (reference-barrier key) datum))
       => ((1)))
;; The variable is still in scope, but nothing will read it.
(check (let* ((key (list 1)) (e (make-ephemeron key (list key)))) (collect)
         (list (ephemeron-broken? e) (ephemeron-key e))) => (#t #f))
(check (dies? (lambda () (string->symbol "used nowhere else"))) => #t)
(check (dies? (lambda () 'in-this-code)) => #f)
(check (dies? (lambda () (eval '(lambda () 1) (environment '(scheme base))))) => #t)
(check (eval '(let loop ((i 0)) (collect) (if (< i 2) (loop (+ i 1)) "still here"))
             (environment '(scheme base) '(jackdaw gc)))
       => "still here")

(check (let ((finalized '()))
         (define (watch! name)
           (register-finalizer! (list name) (lambda (object) (set! finalized (cons object finalized)))))
         (watch! 'first)
         (watch! 'second)
         (collect)
         (collect)
         finalized)
       => ((second) (first)))

(define-record-type widget (make-widget a) widget? (a widget-a))
(check (let* ((kept (list (make-widget 1) (make-widget 2))) (census (heap-census))) (reference-barrier kept)
         (assq 'widget census))
       => (widget 2 48))

;; A port that nothing reaches is flushed and closed.
(define path (cadr (command-line)))
(write-string "written" (open-output-file path))
(collect)
(check (call-with-input-file path read-line) => "written")

(write-heap-snapshot path)
(check (call-with-input-file path read-char) => #\{)
(check-error (write-heap-snapshot "no such folder/snapshot") "no such folder")
(delete-file path)
(check-error (write-heap-snapshot "a\x0;b") "a file's name")
(finish)
