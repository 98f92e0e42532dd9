;;; Continuations, exceptions, parameters, promises, eval, and the three ways that the command starts.

;; The thread's state, as numbered in runtime/thread.hpp.
(define (%winds) (%state@ 0))
(define (%handlers) (%state@ 1))
(define (%parameters) (%state@ 2))
(define (%set-winds! winds) (%set-state@ 0 winds))
(define (%set-handlers! handlers) (%set-state@ 1 handlers))
(define (%set-parameters! parameters) (%set-state@ 2 parameters))

(define apply
  (case-lambda
    ((procedure arguments) (%apply procedure arguments))
    ((procedure a arguments) (%apply procedure (cons a arguments)))
    ((procedure a b arguments) (%apply procedure (cons a (cons b arguments))))
    ((procedure first . rest) (%apply procedure (apply cons* (cons first rest))))))

(define (call-with-values producer consumer)
  (let ((result (producer)))
    (if (%type? result %values) (apply consumer (%values->list result)) (consumer result))))

;;; Continuations

(define (call-with-current-continuation receiver)
  (let ((continuation (%capture)))
    (receiver (case-lambda
                ((value) (%throw continuation value))
                (several (%throw continuation (apply values several)))))))

(define call/cc call-with-current-continuation)

(define (%throw continuation value)
  (unless (eq? (%slot@ 0 continuation) (%winds)) (%rewind (%slot@ 0 continuation)))
  (%resume continuation value))

(define-record-type wind (%make-wind depth before after handlers parameters) #f
  (depth %wind-depth) (before %wind-before) (after %wind-after)
  (handlers %wind-handlers) (parameters %wind-parameters))

(define (%winds-depth winds) (if (null? winds) 0 (%wind-depth (car winds))))

(define (dynamic-wind before thunk after)
  (before)
  (let ((outer (%winds)))
    (%set-winds! (cons (%make-wind (+ (%winds-depth outer) 1) before after (%handlers) (%parameters)) outer))
    (let ((result (thunk)))
      (%set-winds! outer)
      (after)
      result)))

;; Each thunk runs in the dynamic environment of its dynamic-wind.
(define (%rewind target)
  (define (run-in wind thunk)
    (%set-handlers! (%wind-handlers wind))
    (%set-parameters! (%wind-parameters wind))
    (thunk))
  (let ((here (%winds)))
    (cond ((eq? here target))
          ((< (%winds-depth here) (%winds-depth target))
           (%rewind (cdr target))
           (run-in (car target) (%wind-before (car target)))
           (%set-winds! target))
          (else
           (%set-winds! (cdr here))
           (run-in (car here) (%wind-after (car here)))
           (%rewind target)))))

;;; Exceptions

(define (with-exception-handler handler thunk)
  (let ((outer (%handlers)))
    (%checked procedure? handler "with-exception-handler: expected a procedure, but got")
    (%set-handlers! (cons handler outer))
    (let ((result (thunk)))
      (%set-handlers! outer)
      result)))

(define (%report object)
  (if (uncaught-exception? object)
      (%write-report (%make-error "a thread ended with the exception above" '()) (%uncaught-report object))
      (%write-report object)))

;; Leaves the outer handlers installed.
(define (%call-handler object)
  (let ((handlers (%handlers)))
    (when (null? handlers)
      (%report object)
      (emergency-exit 1))
    (%set-handlers! (cdr handlers))
    ((car handlers) object)))

(define (raise-continuable object)
  (let* ((handlers (%handlers))
         (result (%call-handler object)))
    (%set-handlers! handlers)
    result))

(define (raise object)
  (%call-handler object)
  (when (null? (%handlers)) (%call-handler object))
  (error "an exception handler returned from raising" object))

(define (error message . irritants) (raise (%make-error message irritants)))

;; The handler goes back to the guard to run its clauses, and if none applies, returns to raise again.
(define (%guard body choose) ((%guarded body choose)))

(define (%guarded body choose)
  (let ((entry (%capture)))
    (with-exception-handler
     (lambda (object)
       ((call/cc
         (lambda (return-to-raise)
           (%throw entry
                   (lambda ()
                     (choose object (lambda () (return-to-raise (lambda () (raise-continuable object)))))))))))
     (lambda () (let ((result (body))) (lambda () result))))))

(define (error-object? object) (%type? object %error-object))
(define (error-object-message e)
  (%slot@ 1 (%checked error-object? e "error-object-message: expected an error object, but got")))
(define (error-object-irritants e)
  (%slot@ 2 (%checked error-object? e "error-object-irritants: expected an error object, but got")))

;; The numbers are those of ErrorKind.
(define (file-error? object) (and (error-object? object) (eq? (%slot@ 0 object) 1)))
(define (read-error? object) (and (error-object? object) (eq? (%slot@ 0 object) 2)))

;;; Parameters. Given the private token and a value, one returns an entry for the thread's list of them.

(define-record-type parameter-token #f #f)

(define (make-parameter value . converter)
  (let* ((convert (%optional converter 0 #f))
         (outermost (cons #f (if convert (convert value) value))))
    (define (entry) (or (assq parameter (%parameters)) outermost))
    (define parameter
      (case-lambda
        (() (cdr (entry)))
        ((value) (let ((value (if convert (convert value) value))) (set-cdr! (entry) value)))
        ((token value) (%parameter-entry token parameter (if convert (convert value) value)))))
    parameter))

;; Wrapped, so that no other procedure's result passes for one.
(define-record-type parameter-entry (%wrap-entry pair) %parameter-entry? (pair %unwrap-entry))

(define (%parameter-entry token key value)
  (unless (eq? token parameter-token) (error "a parameter takes one argument at most"))
  (%wrap-entry (cons key value)))

(define (%parameter-binding parameter value)
  (let ((answer (and (procedure? parameter) (parameter parameter-token value))))
    (if (%parameter-entry? answer)
        (%unwrap-entry answer)
        (error "parameterize: expected a parameter, but got" parameter))))

;; An entry replaces any older one, so lookups do not slow down with depth.
(define (%rebind entry entries)
  (let ((older (assq (car entry) entries)))
    (cons entry (if older (%without older entries) entries))))

;;; Promises. The state is (#t . value), (#f . thunk) for delay-force, or (delay . thunk). A chain of delay-force
;;; comes to share one.

(define-record-type promise (%make-promise state) promise? (state %promise-state %set-promise-state!))

(define (make-promise object) (if (promise? object) object (%make-promise (cons #t object))))

(define (force object)
  (cond ((not (promise? object)) object)
        ((eq? (car (%promise-state object)) #t) (cdr (%promise-state object)))
        (else (%run-promise object))))

(define (%run-promise promise)
  (let* ((gives-value? (car (%promise-state promise)))
         (result ((cdr (%promise-state promise))))
         (state (%promise-state promise)))
    (cond ((eq? (car state) #t) (cdr state))
          (gives-value? (set-cdr! state result) (set-car! state #t) result)
          (else (%checked promise? result "delay-force: expected a promise, but got")
                (set-cdr! state (cdr (%promise-state result)))
                (set-car! state (car (%promise-state result)))
                (%set-promise-state! result state)
                (force promise)))))

;;; Evaluation

(define eval
  (case-lambda
    ((expression environment) ((%compile expression environment)))
    ((expression) (eval expression (interaction-environment)))))

(define (interaction-environment) (%make-environment #f))

;; It holds the text of its imports. The first use runs their libraries, or finds the fault in them.
(define (environment . imports)
  (let ((port (open-output-string)))
    (write (cons 'import imports) port)
    (let ((result (%make-environment (string->symbol (get-output-string port)))))
      (eval #f result)
      result)))

(define (scheme-report-environment version)
  (unless (eqv? version 5) (error "expected version 5 of the report, but got" version))
  (environment '(scheme r5rs)))

(define (null-environment version)
  (scheme-report-environment version)
  (environment '(only (scheme r5rs) ... => _ and begin case cond define define-syntax delay do else if lambda
                      let let* let-syntax letrec letrec-syntax or quasiquote quote set! syntax-rules unquote
                      unquote-splicing)))

(define (%evaluate-each port environment)
  (let ((thunk (%compile-next port environment)))
    (unless (eof-object? thunk)
      (thunk)
      (%evaluate-each port environment))))

(define (load path . optional)
  (let* ((port (%open-source path))
         (environment (if (null? optional) (interaction-environment) (car optional))))
    (when (eqv? environment (interaction-environment)) ((%prepare-load port)))
    (%evaluate-each port environment)))

;;; The process

(define (exit . status)
  (%rewind '())
  (apply emergency-exit status))

(define (get-environment-variable name)
  (%checked string? name "get-environment-variable: expected a string, but got")
  (let ((entry (assoc name (get-environment-variables)))) (and entry (cdr entry))))

;; The program's variables stay alive to the end, where a profiler looks for what survives.
(define (%run-program)
  (for-each load (%preloads))
  (let* ((port (%open-program (car (command-line)))) (program (%compile-program port)))
    (program)
    (%evaluate-each port (interaction-environment))
    (emergency-exit)
    (reference-barrier program)))

(define (%run-expression)
  (for-each load (%preloads))
  (%evaluate-each (%open-expression (car (command-line))) (interaction-environment))
  (emergency-exit))

;; Gives #t after an error, which it reports.
(define (%recovering thunk)
  (call/cc (lambda (recover)
             (with-exception-handler (lambda (object) (%report object) (recover #t)) thunk))))

(define (%run-repl)
  (define console (%open-console))
  (define (show . results)
    (for-each (lambda (result) (unless (eq? result (if #f #f)) (write result) (newline))) results)
    (flush-output-port))
  (define (step)
    (let ((thunk (%compile-next console (interaction-environment))))
      (and (not (eof-object? thunk)) (call-with-values thunk show))))
  (for-each (lambda (path) (%recovering (lambda () (load path) (flush-output-port)))) (%preloads))
  (do () ((not (%recovering step)) (emergency-exit))))
