;;; No primitive keeps a pause waiting, whatever the size of its data.
(import (scheme base) (scheme char) (scheme read) (scheme write) (srfi 13) (srfi 18) (srfi 69) (check) (memory))

(define size 1000000)
(define bytes (make-bytevector size 65))
(define other-bytes (bytevector-copy bytes))
(define text (make-string size #\λ))
(define other-text (string-copy text))
(define big (expt 7 300000))
(define ratios (list (/ big (+ big 2)) (/ (+ big 1) (+ big 3))))
(define (written x) (let ((port (open-output-string))) (write x port) port))
(define source (open-input-string (get-output-string (written bytes))))

;; Work on raw bytes is done parked.
(define (parks? thunk) (let ((before (gc-stat 'parks))) (thunk) (> (gc-stat 'parks) before)))
(define-syntax check-each
  (syntax-rules () ((_ expression ...) (begin (check (parks? (lambda () expression)) => #t) ...))))

(check (parks? (lambda () (bytevector-copy bytes 0 10))) => #f)
(check-each (bytevector-copy! other-bytes 0 bytes) (equal? bytes other-bytes) (hash bytes) (utf8->string bytes)
            (string->utf8 text) (string-copy! other-text 0 text) (string-fill! other-text #\λ)
            (string=? text other-text) (string-upcase text) (string-contains text "λx") (written text)
            (written bytes) (read source) (apply < ratios) (* big big))

;; A recursion that allocates nothing scrubs its frames as it goes, the second time too.
(define (descend n) (if (= n 0) (gc-stat 'longest-scrub-bytes) (let ((bytes (descend (- n 1)))) (max bytes 0))))
(check (thread-join! (thread-start! (make-thread (lambda () (descend size) (< 0 (descend size) 70000))))) => #t)
(finish)
