;;; (jackdaw gc): collecting, finalization and timing. Its other procedures are builtins.

(define collect
  (case-lambda
    (() (collect 'full))
    ((kind) (%collect kind) (run-finalizers!) (if #f #f))))

;; One at a time, so that if one raises an exception the rest stay due.
(define (run-finalizers!)
  (let next ((count 0))
    (let ((finalizer (%take-finalizer)))
      (cond (finalizer ((%slot@ 1 finalizer) (%slot@ 0 finalizer))
                       (next (+ count 1)))
            (else count)))))

(define-syntax time (syntax-rules () ((_ expression) (%time (lambda () expression)))))

(define (%time thunk)
  (let* ((before (gc-stats)) (start (current-jiffy)) (result (thunk)) (end (current-jiffy)) (after (gc-stats)))
    (define (change name) (- (cdr (assq name after)) (cdr (assq name before))))
    (define (rounded x) (/ (round (* 1000. x)) 1000))
    (flush-output-port)
    (for-each (lambda (part) (display part (current-error-port)))
              (list (rounded (/ (- end start) (jiffies-per-second))) " s, "
                    (rounded (/ (max 0 (change 'allocated-bytes)) 1048576)) " MiB allocated, "
                    (rounded (change 'total-pause-ms)) " ms in the pauses of " (change 'minor-count) " minor and "
                    (change 'full-count) " full collections, "
                    (rounded (+ (change 'assist-ms) (change 'stall-ms))) " ms in assists and stalls\n"))
    result))
