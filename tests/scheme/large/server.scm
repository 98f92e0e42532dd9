;;; A server that uses a little of everything. Ten times as many requests leave its memory where it was.
;;;
;;;     server.scm SCRATCH-FILE REQUESTS [TOLERANCE]
(import (scheme base) (scheme eval) (scheme file) (scheme load) (scheme process-context) (scheme read)
        (scheme repl) (scheme write) (srfi 1) (srfi 18) (srfi 41) (srfi 125) (jackdaw gc) (check) (memory))

(define path (second (command-line)))
(define requests (string->number (third (command-line))))
(define tolerance (and (pair? (cdddr (command-line))) (string->number (fourth (command-line)))))

(call-with-output-file path
  (lambda (port)
    (for-each (lambda (form) (write form port))
              '((define-record-type reply (make-reply n) reply? (n reply-n))
                (define-syntax twice (syntax-rules () ((_ e) (* 2 e))))
                (define (answer n) (reply-n (make-reply (twice n))))))))

(define lock (make-mutex))
(define (locked thunk) (dynamic-wind (lambda () (mutex-lock! lock)) thunk (lambda () (mutex-unlock! lock))))
(define sessions (make-hash-table eq? 'weak-keys))
(define closed 0)
(define (session-name i) (string->symbol (string-append "session-" (number->string i))))

(define (close-session! session)
  (write (car session) (third session))
  (when (eq? (car session) (session-name (second session))) (locked (lambda () (set! closed (+ closed 1))))))

;; Gives twice its argument, the long way.
(define (serve i)
  (let ((session (list (session-name i) i (open-output-string))))
    (register-finalizer! session close-session!)
    (locked (lambda () (hash-table-set! sessions session (make-vector 20 i))))
    (open-input-file path)
    (guard (e ((number? e) e))
      (let ((n (read (open-input-string (number->string (stream-ref (stream-from (- i 20)) 20))))))
        (raise (locked (lambda ()
                         (when (= 0 (modulo i 10)) (load path))
                         (eval `(let ((,(car session) ,n))
                                  (if (< ,(car session) 0) ,(session-name (- i)) (answer ,n)))
                               (interaction-environment)))))))))

(define (serve-range from to)
  (do ((i from (+ i 1)) (right 0 (if (= (serve i) (* 2 i)) (+ right 1) right))) ((= i to) right)
    (run-finalizers!)))

;; Two new threads take each hundred. Gives how many answers were right.
(define (serve-all from to)
  (do ((i from (+ i 100))
       (right 0 (fold + right (map thread-join!
                                   (map (lambda (i)
                                          (thread-start! (make-thread (lambda () (serve-range i (+ i 50))))))
                                        (list i (+ i 50)))))))
      ((>= i to) right)
    (when (= 0 (modulo i 1000)) (collect))))

(load path)
(check (= (serve-all 0 requests) requests) => #t)
(define before (used-mib))
(check (= (serve-all requests (* 10 requests)) (* 9 requests)) => #t)
(define after (used-mib))
(check (- (* 10 requests) closed) => 0)
(when tolerance (check (or (< after (* before (+ 1 tolerance))) (list before after)) => #t))
(delete-file path)
(finish)
