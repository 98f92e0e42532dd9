;;; Measures of memory, each taken after a full collection.

(define-library (memory)
  (import (scheme base) (scheme file) (scheme read) (jackdaw gc))
  (export gc-stat live-mib used-mib count-of)
  (begin
    (define (gc-stat name) (cdr (assq name (gc-stats))))
    (define (live-mib) (collect) (/ (gc-stat 'live-bytes) 1048576.))

    (define (resident-mib)
      (call-with-input-file "/proc/self/status"
        (lambda (port)
          (let next ((line (read-line port)))
            (if (string=? (substring line 0 (min 6 (string-length line))) "VmRSS:")
                (/ (read (open-input-string (string-copy line 6))) 1024.)
                (next (read-line port)))))))

    ;; In a heap of a fixed size, what lives there adds nothing to the resident memory.
    (define (used-mib) (let ((live (live-mib))) (+ live (resident-mib))))

    (define (count-of type) (cond ((assq type (heap-census)) => cadr) (else 0)))))
