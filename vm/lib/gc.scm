;;; (jackdaw gc): collecting and finalization. Its other procedures are builtins.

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
