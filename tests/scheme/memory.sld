;;; Measures of memory, each taken after a full collection.

(define-library (memory)
  (import (scheme base) (scheme file) (scheme read) (jackdaw gc))
  (export gc-stat live-mib resident-mib count-of)
  (begin
    (define (gc-stat name) (cdr (assq name (gc-stats))))
    (define (live-mib) (collect) (/ (gc-stat 'live-bytes) 1048576.))

    (define (resident-mib)
      (collect)
      (call-with-input-file "/proc/self/status"
        (lambda (port)
          (let next ((line (read-line port)))
            (if (string=? (substring line 0 (min 6 (string-length line))) "VmRSS:")
                (/ (read (open-input-string (string-copy line 6))) 1024.)
                (next (read-line port)))))))

    (define (count-of type) (cond ((assq type (heap-census)) => cadr) (else 0)))))
