;;; Data half a million levels deep, through each kind of slot, is collected, compared, written and read.
(import (scheme base) (scheme file) (scheme process-context) (scheme read) (scheme write) (jackdaw gc)
        (check))

(define depth (if (pair? (cddr (command-line))) (string->number (list-ref (command-line) 2)) 500000))
(define (nest wrap) (do ((i 0 (+ i 1)) (inner '() (wrap inner))) ((= i depth) inner)))

(define (survives? wrap)
  (let ((data (nest wrap)) (port (open-output-string)))
    (collect)
    (write data port)
    (and (equal? data (read (open-input-string (get-output-string port)))) (not (equal? data (wrap data))))))

(check (survives? list) => #t)
(check (survives? (lambda (inner) (cons 1 inner))) => #t)
(check (survives? (lambda (inner) (list 1 inner 2))) => #t)
(check (survives? vector) => #t)
(check (let ((both (lambda (inner) (cons inner inner)))) (equal? (nest both) (nest both))) => #t)
(check (let ((closures (nest (lambda (inner) (lambda () inner)))))
         (write-heap-snapshot (cadr (command-line)))
         (delete-file (cadr (command-line)))
         (do ((f closures (f)) (count 0 (+ count 1))) ((null? f) (= count depth))))
       => #t)
(finish)
