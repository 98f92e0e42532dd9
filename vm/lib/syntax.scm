;;; The derived forms that the expander does not know.
;;;
;;; All files in this folder share one scope, and libraries.sld says what each library exports from it. They
;;; hold only definitions of procedures, macros, record types and constants, so nothing runs at start-up, and
;;; each is compiled when a program first needs it. Each form, and nothing else, starts a line with its
;;; parenthesis. Only a variable with a name like *this* may be assigned.
;;; A procedure that seems to call itself, like the two-argument clause of +, compiles to an instruction.

(define-syntax when
  (syntax-rules () ((_ test body ...) (if test (begin body ...)))))

(define-syntax unless
  (syntax-rules () ((_ test body ...) (if test (if #f #f) (begin body ...)))))

(define-syntax do
  (syntax-rules ()
    ((_ ((variable start step ...) ...) (test result ...) command ...)
     (let do-loop ((variable start) ...)
       (if test
           (begin result ...)
           (begin command ... (do-loop (%step variable step ...) ...)))))))

(define-syntax %step
  (syntax-rules () ((_ variable) variable) ((_ variable step) step)))

(define-syntax let*-values
  (syntax-rules ()
    ((_ () . body) (let () . body))
    ((_ ((formals value) . more) . body)
     (call-with-values (lambda () value) (lambda formals (let*-values more . body))))))

(define-syntax let-values
  (syntax-rules ()
    ((_ (binding) body ...) (let*-values (binding) body ...))
    ((_ (binding ...) body ...) (%let-values (binding ...) () () (body ...)))))

;; Receives the values under fresh names, and binds the real ones at the end.
(define-syntax %let-values
  (syntax-rules ()
    ((_ () (received ...) renames (body ...))
     (let*-values (received ...) (let renames body ...)))
    ((_ ((formals value) more ...) received renames body)
     (%let-values formals () value (more ...) received renames body))
    ((_ () fresh value more (received ...) renames body)
     (%let-values more (received ... (fresh value)) renames body))
    ((_ (name . rest) (fresh ...) value more received renames body)
     (%let-values rest (fresh ... new) value more received ((name new) . renames) body))
    ((_ name (fresh ...) value more (received ...) renames body)
     (%let-values more (received ... ((fresh ... . new) value)) ((name new) . renames) body))))

(define-syntax parameterize
  (syntax-rules ()
    ((_ ((parameter value) ...) body ...)
     (let ((outer (%parameters)))
       (%set-parameters! (%rebound outer (%parameter-binding parameter value) ...))
       (let ((result (let () body ...)))
         (%set-parameters! outer)
         result)))))

(define-syntax %rebound
  (syntax-rules ()
    ((_ entries) entries)
    ((_ entries entry more ...) (%rebound (%rebind entry entries) more ...))))

(define-syntax guard
  (syntax-rules ()
    ((_ (variable clause ...) body ...)
     (%guard (lambda () body ...)
             (lambda (variable raise-again) (%guard-clauses (raise-again) clause ...))))))

(define-syntax %guard-clauses
  (syntax-rules (else)
    ((_ otherwise clause ... (else . body)) (cond clause ... (else . body)))
    ((_ otherwise clause ...) (cond clause ... (else otherwise)))))

(define-syntax delay-force
  (syntax-rules () ((_ expression) (%make-promise (cons #f (lambda () expression))))))

(define-syntax delay
  (syntax-rules () ((_ expression) (%make-promise (cons 'delay (lambda () expression))))))

;; The value of `variable`, if it passes the test.
(define-syntax %checked
  (syntax-rules () ((_ test? variable message) (if (test? variable) variable (error message variable)))))

;; Under the one lock that guards the state of SRFI 18.
(define-syntax %atomically
  (syntax-rules ()
    ((_ body ...) (begin (%enter-monitor) (let ((result (begin body ...))) (%leave-monitor) result)))))

;; A procedure that folds any number of arguments with an instruction.
(define-syntax %folding
  (syntax-rules ()
    ((_ operator identity)
     (case-lambda
       ((a b) (operator a b))
       ((a) (operator identity a) a)
       (() identity)
       ((a b c) (operator (operator a b) c))
       ((a . rest) (%fold-left operator a rest))))))

;; A procedure that tests each argument against the next. All are checked, even after one has failed.
(define-syntax %chaining
  (syntax-rules ()
    ((_ (a b) test)
     (case-lambda
       ((a b) test)
       ((a) (let ((b a)) test #t))
       ((a b c) (let* ((first test) (a b) (b c)) (and test first)))
       ((first . rest)
        (let next ((a first) (rest rest) (holds #t))
          (if (null? rest)
              holds
              (let ((b (car rest))) (next b (cdr rest) (and test holds))))))))))

;; (%define (name required ... (optional default) ...) body ...). A default may use the arguments before it.
(define-syntax %define
  (syntax-rules () ((_ (name . formals) . body) (define name (%defaulting name () formals () body)))))

(define-syntax %defaulting
  (syntax-rules ()
    ((_ name (given ...) () (clause ...) body) (case-lambda clause ... ((given ...) . body)))
    ((_ name (given ...) ((optional default) . more) (clause ...) body)
     (%defaulting name (given ... optional) more (clause ... ((given ...) (name given ... default))) body))
    ((_ name (given ...) (required . more) clauses body)
     (%defaulting name (given ... required) more clauses body))))

;; A variable whose value is computed at its first use. The expander makes each reference to it a call.
(define-syntax %define-computed
  (syntax-rules ()
    ((_ name expression)
     (begin (define *value* #f)
            (define name (%computed (or *value* (let ((value expression)) (set! *value* value) value))))))))

(define-syntax %computed (syntax-rules () ((_ expression) (lambda () expression))))
