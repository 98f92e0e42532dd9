;;; A wide frame that a continuation has restored returns while another thread collects. The registers of
;;; the call that it made last are then stale, which the verifier would name.
(import (scheme base) (scheme lazy) (srfi 18) (check))

;; Adds ten copies of the other arguments to the first.
(define-syntax ten-times
  (syntax-rules ()
    ((_ (head ...) x ...) (head ... x ... x ... x ... x ... x ... x ... x ... x ... x ... x ...))))
(define-syntax force-after
  (syntax-rules () ((_ promise value ...) (let* ((unused value) ...) (force promise)))))
(define-syntax list-before (syntax-rules () ((_ last value ...) (list value ... last))))

(define resume #f)
(define turns 0)
(define done? #f)
(define (wide p) (ten-times (force-after p) (list p) (list p) (list p) (list p) (list p) (list p) (list p)))
(define (repeat)
  (wide (delay (call/cc (lambda (k) (set! resume k)))))
  (set! turns (+ turns 1))
  (unless done? (resume 0)))
(set! wide wide)  ; so that neither is inlined
(set! repeat repeat)

(define allocator
  (thread-start! (make-thread (lambda ()
                                (let wait () (when (= turns 0) (wait)))
                                (do ((i 0 (+ i 1))) ((= i 100000)) (make-vector 100 -1))
                                (set! done? #t)))))
(check (length (let ((x (list turns))) (ten-times (list-before (repeat)) x x x x x x x x x x))) => 101)
(thread-join! allocator)
(finish)
