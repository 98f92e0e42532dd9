;;; Threads that have no race of their own use all that the VM shares among them: symbols, ports, the compiler,
;;; finalizers, mutexes and condition variables. So ThreadSanitizer must find nothing here.
(import (scheme base) (scheme eval) (scheme read) (scheme write) (srfi 1) (srfi 18) (srfi 69) (jackdaw gc) (check))

(define workers 4)
(define jobs 4000)

(define mutex (make-mutex))
(define-syntax locked
  (syntax-rules () ((_ body ...) (begin (mutex-lock! mutex) (let ((r (begin body ...))) (mutex-unlock! mutex) r)))))

;; A queue that holds one job.
(define changed (make-condition-variable))
(define held #f)

(define (exchange! new ready?)
  (mutex-lock! mutex)
  (do () ((ready? held)) (mutex-unlock! mutex changed) (mutex-lock! mutex))
  (let ((old held))
    (set! held new)
    (condition-variable-broadcast! changed)
    (mutex-unlock! mutex)
    old))

(define log (open-output-string))
(define counts (make-hash-table eq?))
(define finalized 0)

(define (do-job n)
  (let ((name (string->symbol (string-append "job" (number->string (modulo n 1000))))))
    (write (list name) log)
    (register-finalizer! (list n) (lambda (object) (locked (set! finalized (+ finalized 1)))))
    (when (= (modulo n 500) 0) (collect))
    (do ((i 0 (+ i 1))) ((= i 10)) (locked (hash-table-update!/default counts name (lambda (k) (+ k 1)) 0)))
    (eval (read (open-input-string (string-append "(length (iota " (number->string (modulo n 3)) "))")))
          (environment '(srfi 1)))))

(define (work)
  (do ((job (exchange! #f values) (exchange! #f values)) (sum 0 (+ sum (do-job job)))) ((eq? job 'stop) sum)))

(define threads (list-tabulate workers (lambda (i) (thread-start! (make-thread work)))))
(for-each (lambda (job) (exchange! job not)) (append (iota jobs) (make-list workers 'stop)))

(check (apply + (map thread-join! threads)) => 3999)
(check (delete-duplicates (hash-table-values counts)) => (40))
(check (let ((port (open-input-string (get-output-string log))))
         (do ((n 0 (+ n 1))) ((eof-object? (read port)) n)))
       => 4000)
(check (begin (collect) finalized) => 4000)
(finish)
