;;; (jackdaw gc): collecting and finalization. Its other procedures are builtins.

(define collect
  (case-lambda
    (() (collect 'full))
    ((kind) (%collect kind) (run-finalizers!) (if #f #f))))

;; An ephemeron for each finalizer. Those that broke are dropped whenever the list has doubled.
(define *watched* '())
(define *watches-until-pruning* 0)

;; Finalizers that are due, oldest first.
(define *due* '())

(define (register-finalizer! object procedure)
  (%checked procedure? procedure "register-finalizer!: expected a procedure, but got")
  (let ((ephemeron (%watch object procedure)))
    (%atomically
     (set! *watched* (cons ephemeron *watched*))
     (set! *watches-until-pruning* (- *watches-until-pruning* 1))
     (when (< *watches-until-pruning* 0)
       (set! *watched* (remove ephemeron-broken? *watched*))
       (set! *watches-until-pruning* (length *watched*))))))

;; One at a time, so that if one raises an exception the rest stay due.
(define (run-finalizers!)
  (let next ((count 0))
    (let ((finalizer (%atomically
                      (when (null? *due*) (set! *due* (reverse (%take-finalizers))))
                      (and (pair? *due*) (let ((first (car *due*))) (set! *due* (cdr *due*)) first)))))
      (cond (finalizer ((%slot@ 1 finalizer) (%slot@ 0 finalizer))
                       (next (+ count 1)))
            (else count)))))
