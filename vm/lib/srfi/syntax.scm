;;; The SRFIs that are one or two macros each: 2, 8, 26, 31 and 145.

(define-syntax and-let*
  (syntax-rules ()
    ((_ ()) #t)
    ((_ () . body) (let () . body))
    ((_ ((variable value))) (let ((variable value)) variable))
    ((_ ((test))) test)
    ((_ (variable)) variable)
    ((_ ((variable value) . more) . body) (let ((variable value)) (and variable (and-let* more . body))))
    ((_ ((test) . more) . body) (and test (and-let* more . body)))
    ((_ (variable . more) . body) (and variable (and-let* more . body)))))

(define-syntax receive
  (syntax-rules () ((_ formals producer . body) (call-with-values (lambda () producer) (lambda formals . body)))))

;; Gathers the bindings, the parameters and the call. `cute` binds each expression first.
(define-syntax %cut
  (syntax-rules (<> <...>)
    ((_ early? bindings formals call) (let bindings (lambda formals call)))
    ((_ early? bindings (formal ...) (part ...) <...>)
     (let bindings (lambda (formal ... . rest) (apply part ... rest))))
    ((_ early? bindings (formal ...) (part ...) <> . more)
     (%cut early? bindings (formal ... x) (part ... x) . more))
    ((_ #f bindings formals (part ...) expression . more) (%cut #f bindings formals (part ... expression) . more))
    ((_ #t (binding ...) formals (part ...) expression . more)
     (%cut #t (binding ... (x expression)) formals (part ... x) . more))))

(define-syntax cut (syntax-rules () ((_ . parts) (%cut #f () () () . parts))))
(define-syntax cute (syntax-rules () ((_ . parts) (%cut #t () () () . parts))))

(define-syntax rec
  (syntax-rules ()
    ((_ (name . formals) . body) (letrec ((name (lambda formals . body))) name))
    ((_ name value) (letrec ((name value)) name))))

(define-syntax assume
  (syntax-rules () ((_ test message ...) (or test (error "this assumption is false:" 'test message ...)))))
