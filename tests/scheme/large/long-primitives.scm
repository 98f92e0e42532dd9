;;; Pauses go on during any one call of a primitive on huge data. Each is called until another thread has finished
;;; several collections within a single call, so the test would hang if one kept them waiting.
(import (scheme base) (scheme char) (scheme write) (srfi 13) (srfi 18) (srfi 69) (jackdaw gc) (check))

(define collections 0)
(define (collect-for-ever) (do () (#f) (collect 'minor) (set! collections (+ collections 1)) (thread-sleep! 1e-4)))
(thread-start! (make-thread collect-for-ever))

(define (during-pauses thunk)
  (let* ((before collections) (result (thunk))) (if (> collections (+ before 3)) result (during-pauses thunk))))

(define size 30000000)
(define bytes (make-bytevector size 65))
(define other-bytes (bytevector-copy bytes))
(define text (make-string (/ size 4) #\λ))
(define other-text (string-copy text))
(define big (expt 7 3000000))
(define ratios (list (/ big (+ big 2)) (/ (+ big 1) (+ big 3))))
(define (written x) (let ((port (open-output-string))) (write x port) port))

(define-syntax check-each
  (syntax-rules ()
    ((_ expression ...) (begin (check (and (during-pauses (lambda () expression)) #t) => #t) ...))))

(check-each (bytevector-copy! other-bytes 0 bytes) (equal? bytes other-bytes) (hash bytes) (utf8->string bytes)
            (string->utf8 text) (string-copy! other-text 0 text) (string-fill! other-text #\λ)
            (string=? text other-text)
            (string-upcase text) (not (string-contains text "λx")) (written text) (written bytes)
            (apply < ratios) (* big big))
(finish)
