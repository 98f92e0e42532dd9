;;; What a finalizer finds is intact.
(import (scheme base) (scheme file) (scheme process-context) (srfi 124) (jackdaw gc) (check))

(define path (cadr (command-line)))
(define (name i) (string->symbol (string-append "account-" (number->string i))))

;; The symbols were made before any finalizer was registered.
(check (let ((same 0) (accounts (map (lambda (i) (cons (name i) i)) '(1 2 3))))
         (for-each (lambda (account)
                     (register-finalizer! account (lambda (dead) (when (eq? (car dead) (name (cdr dead)))
                                                                   (set! same (+ same 1))))))
                   accounts)
         (collect)
         same)
       => 3)

;; The name is interned again after the collection that found the object dead, and before its finalizer runs.
(check (let ((again #f) (same? #f))
         (register-finalizer! (list 'first) (lambda (dead) (set! again (name 4)) (collect)))
         (register-finalizer! (list (name 4)) (lambda (dead) (set! same? (eq? (car dead) again))))
         (collect)
         same?)
       => #t)

(check (begin
         (register-finalizer! (cons (open-output-file path) "pending")
                              (lambda (writer) (write-string (cdr writer) (car writer))))
         (collect)
         (collect)
         (call-with-input-file path read-line))
       => "pending")

;; Symbols still die, even while finalizers keep coming due.
(check (let ((before (cadr (assq 'symbol (heap-census)))))
         (do ((i 10 (+ i 1))) ((= i 40)) (register-finalizer! (list (name i)) list) (collect))
         (collect)
         (< (cadr (assq 'symbol (heap-census))) (+ before 10)))
       => #t)
(delete-file path)
(finish)
