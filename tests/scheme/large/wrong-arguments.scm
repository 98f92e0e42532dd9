;;; Calls every exported procedure with wrong and extreme arguments. Each call must return or raise, and the heap
;;; must verify afterwards. The second argument is vm/lib/libraries.sld.
(import (scheme base) (scheme eval) (scheme file) (scheme lazy) (scheme process-context) (scheme read)
        (scheme write)
        (srfi 1) (srfi 18) (srfi 69) (srfi 124) (jackdaw gc) (check))

;; These end the process, block, touch files, or never end for some of the samples.
(define excluded
  '(exit emergency-exit load open-output-file open-binary-output-file call-with-output-file
    with-output-to-file
    delete-file write-heap-snapshot thread-sleep! thread-join! mutex-lock! mutex-unlock! heap-census
    unfold unfold-right bitwise-unfold list-tabulate))

(define-record-type thing (make-thing) thing?)

(define (samples)
  (list 0 1 -1 256 2305843009213693951 -2305843009213693952 (expt 10 30) 1/2 -0. 1e300 +nan.0 +inf.0 2+i
        #f '() (eof-object) #\λ 'symbol (string) (string #\a #\b) (string #\λ) (list 1 2) (cons 1 2)
        (list (list #\a))
        (vector) (vector 1 #\a) (bytevector 200 1) (lambda arguments #f) (values 1 2) (make-thing) thing
        (delay 1)
        (open-input-string "a") (open-output-bytevector) (make-hash-table) (make-ephemeron 1 2) (make-mutex)
        (environment '(scheme base)) (guard (e (#t e)) (car 0))))

(define (try procedure arguments)
  (call/cc (lambda (return) (with-exception-handler return (lambda () (apply procedure arguments))))))

(define seed 1)
(define (pick choices)
  (set! seed (modulo (* seed 48271) 2147483647))
  (vector-ref choices (modulo seed (vector-length choices))))

;; All calls with up to two arguments, and random ones with more. Splicing can make a list circular, so a
;; procedure that may do it gets new samples for each argument.
(define (exercise name procedure)
  (let* ((all (samples))
         (choices (list->vector all))
         (fresh (if (memq name '(append! concatenate! set-cdr!))
                    (lambda (x) (if (pair? x) (list-copy x) x))
                    (lambda (x) x))))
    (try procedure '())
    (for-each (lambda (a)
                (try procedure (list (fresh a)))
                (for-each (lambda (b) (try procedure (list (fresh a) (fresh b))))
                          (if (= stride 1) all (some all))))
              all)
    (do ((i 0 (+ i stride))) ((>= i 600))
      (try procedure (list-tabulate (+ 3 (modulo seed 3)) (lambda (i) (fresh (pick choices))))))))

;; Above 1, only one in that many of the calls with several arguments is made.
(define stride (string->number (list-ref (command-line) 3)))
(define (some all)
  (let ((choices (list->vector all)))
    (list-tabulate (quotient (length all) stride) (lambda (i) (pick choices)))))

(define seen (make-hash-table eq?))

(define (exercise-library library)
  (let ((scope (environment (cadr library))))
    (for-each (lambda (name)
                (let ((value (try eval (list name scope))))
                  (when (and (procedure? value) (not (memq name excluded))
                             (not (hash-table-exists? seen value)))
                    (hash-table-set! seen value #t)
                    (parameterize ((current-output-port (open-output-string))
                                   (current-input-port (open-input-string "")))
                      (exercise name value)))))
              (cdr (third library)))))

(call-with-input-file (third (command-line))
  (lambda (port) (do ((library (read port) (read port))) ((eof-object? library)) (exercise-library library))))
(collect)
(check (> (hash-table-size seen) 500) => #t)
(finish)
