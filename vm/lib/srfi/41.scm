;;; SRFI 41: streams. A stream is a promise of its own type, whose value is () or a pair of a promise and a stream.

(define-record-type <stream> (%make-stream promise) stream? (promise %stream-promise))

(define (%force stream) (force (%stream-promise stream)))

(define-syntax %lazy
  (syntax-rules () ((_ expression) (%make-stream (delay-force (%stream-promise expression))))))

(%define-computed stream-null (%make-stream (make-promise '())))

(define-syntax stream-cons
  (syntax-rules () ((_ first rest) (%make-stream (make-promise (cons (delay first) (%lazy rest)))))))

(define-syntax stream-lambda
  (syntax-rules () ((_ formals . body) (lambda formals (%lazy (let () . body))))))

(define (stream-null? x) (and (stream? x) (null? (%force x))))
(define (stream-pair? x) (and (stream? x) (pair? (%force x))))

(define (%first-pair stream)
  (%force (%checked stream-pair? stream "expected a stream that is not empty, but got")))
(define (stream-car stream) (force (car (%first-pair stream))))
(define (stream-cdr stream) (cdr (%first-pair stream)))

;;; Derived syntax

(define-syntax define-stream
  (syntax-rules () ((_ (name . formals) . body) (define name (stream-lambda formals . body)))))

(define-syntax stream
  (syntax-rules () ((_) stream-null) ((_ first . rest) (stream-cons first (stream . rest)))))

(define-syntax stream-let
  (syntax-rules ()
    ((_ name ((variable value) ...) . body)
     ((letrec ((name (stream-lambda (variable ...) . body))) name) value ...))))

(define-syntax stream-of
  (syntax-rules () ((_ element clause ...) (%stream-of element stream-null clause ...))))

(define-syntax %stream-of
  (syntax-rules (in is)
    ((_ element rest) (stream-cons element rest))
    ((_ element rest (variable in source) . more)
     (stream-let next ((s source))
       (if (stream-null? s)
           rest
           (let ((variable (stream-car s))) (%stream-of element (next (stream-cdr s)) . more)))))
    ((_ element rest (variable is value) . more) (let ((variable value)) (%stream-of element rest . more)))
    ((_ element rest test . more) (if test (%stream-of element rest . more) rest))))

(define-syntax stream-match
  (syntax-rules ()
    ((_ expression clause ...) (let ((s (%as-stream expression))) (%match-clauses s clause ...)))))

(define-syntax %match-clauses
  (syntax-rules ()
    ((_ s) (error "stream-match: no pattern matches"))
    ((_ s (pattern result) . more) (%match-clauses s (pattern #t result) . more))
    ((_ s (pattern fender result) . more)
     (let ((otherwise (lambda () (%match-clauses s . more))))
       (%match-pattern s pattern (if fender result (otherwise)) (otherwise))))))

(define-syntax %match-pattern
  (syntax-rules (_)
    ((match s () yes no) (if (stream-null? s) yes no))
    ((match s (_ . rest) yes no)
     (if (stream-pair? s) (let ((s (stream-cdr s))) (%match-pattern s rest yes no)) no))
    ((match s (variable . rest) yes no)
     (if (stream-pair? s) (let ((variable (stream-car s)) (s (stream-cdr s))) (%match-pattern s rest yes no)) no))
    ((match s _ yes no) yes)
    ((match s variable yes no) (let ((variable s)) yes))))

;;; Derived procedures. Each checks its arguments at once, though it does its work later.

(define (%as-stream x) (%checked stream? x "expected a stream, but got"))
(define (%as-procedure x) (%checked procedure? x "expected a procedure, but got"))
(define (%as-number x) (%checked number? x "expected a number, but got"))
(define (%as-streams all) (if (null? all) (error "expected at least one stream") (map %as-stream all)))

(define (list->stream list)
  (stream-let next ((list (%checked list? list "list->stream: expected a list, but got")))
    (if (null? list) stream-null (stream-cons (car list) (next (cdr list))))))

(%define (port->stream (port (current-input-port)))
  (%checked input-port? port "port->stream: expected an input port, but got")
  (stream-let next () (let ((c (read-char port))) (if (eof-object? c) stream-null (stream-cons c (next))))))

(define stream->list
  (case-lambda
    ((s) (reverse (stream-fold xcons '() s)))
    ((count s) (stream->list (stream-take count s)))))

(define (stream-concat streams)
  (stream-let next ((s stream-null) (more (%as-stream streams)))
    (cond ((stream-pair? s) (stream-cons (stream-car s) (next (stream-cdr s) more)))
          ((stream-null? more) stream-null)
          (else (next (%as-stream (stream-car more)) (stream-cdr more))))))

(define (stream-append . streams)
  (stream-let next ((streams (map %as-stream streams)))
    (cond ((null? streams) stream-null)
          ((null? (cdr streams)) (car streams))
          ((stream-null? (car streams)) (next (cdr streams)))
          (else (stream-cons (stream-car (car streams))
                             (next (cons (stream-cdr (car streams)) (cdr streams))))))))

(define (stream-constant . elements) (if (null? elements) stream-null (%cycle (apply circular-list elements))))
(define-stream (%cycle list) (stream-cons (car list) (%cycle (cdr list))))

(define (stream-drop count s)
  (stream-let next ((count (%as-index count)) (s (%as-stream s)))
    (if (or (eq? count 0) (stream-null? s)) s (next (- count 1) (stream-cdr s)))))

(define (stream-drop-while test? s)
  (stream-let next ((test? (%as-procedure test?)) (s (%as-stream s)))
    (if (and (stream-pair? s) (test? (stream-car s))) (next test? (stream-cdr s)) s)))

(define (stream-take count s)
  (stream-let next ((count (%as-index count)) (s (%as-stream s)))
    (if (or (eq? count 0) (stream-null? s))
        stream-null
        (stream-cons (stream-car s) (next (- count 1) (stream-cdr s))))))

(define (stream-take-while test? s)
  (stream-let next ((test? (%as-procedure test?)) (s (%as-stream s)))
    (if (and (stream-pair? s) (test? (stream-car s)))
        (stream-cons (stream-car s) (next test? (stream-cdr s)))
        stream-null)))

(define (stream-filter test? s)
  (stream-let next ((test? (%as-procedure test?)) (s (%as-stream s)))
    (cond ((stream-null? s) stream-null)
          ((test? (stream-car s)) (stream-cons (stream-car s) (next test? (stream-cdr s))))
          (else (next test? (stream-cdr s))))))

(define (stream-fold f result s)
  (%as-procedure f)
  (do ((s (%as-stream s) (stream-cdr s)) (result result (f result (stream-car s)))) ((stream-null? s) result)))

(define (stream-for-each f . streams)
  (%as-procedure f)
  (do ((streams (%as-streams streams) (map stream-cdr streams))) ((any stream-null? streams))
    (apply f (map stream-car streams))))

(define (stream-map f . streams)
  (stream-let next ((f (%as-procedure f)) (streams (%as-streams streams)))
    (if (any stream-null? streams)
        stream-null
        (stream-cons (apply f (map stream-car streams)) (next f (map stream-cdr streams))))))

(define (stream-zip . streams) (apply stream-map list streams))

(define (stream-iterate f first)
  (stream-let next ((f (%as-procedure f)) (x first)) (stream-cons x (next f (f x)))))

(%define (stream-from first (step 1)) (%as-number step)
  (stream-iterate (lambda (x) (+ x step)) (%as-number first)))

(%define (stream-range first past (step (if (< first past) 1 -1)))
  (let ((before? (if (> step 0) < >)))
    (%as-number past)
    (stream-take-while (lambda (x) (before? x past)) (stream-from first step))))

(define (stream-length s)
  (do ((s (%as-stream s) (stream-cdr s)) (count 0 (+ count 1))) ((stream-null? s) count)))

(define (stream-ref s index) (stream-car (stream-drop index s)))

(define (stream-reverse s)
  (stream-let next ((s (%as-stream s)) (reversed stream-null))
    (if (stream-null? s) reversed (next (stream-cdr s) (stream-cons (stream-car s) reversed)))))

(define (stream-scan f first s)
  (stream-let next ((f (%as-procedure f)) (x first) (s (%as-stream s)))
    (stream-cons x (if (stream-null? s) stream-null (next f (f x (stream-car s)) (stream-cdr s))))))

(define (stream-unfold element go-on? step seed)
  (stream-map element (stream-take-while go-on? (stream-iterate step seed))))

;; Each step gives a seed, and for each stream a list of an element, #f to skip, or () to end.
(define (stream-unfolds generate seed)
  (define-stream (steps seed)
    (let-values (((seed . results) (generate seed))) (stream-cons results (steps seed))))
  (define-stream (column index rows)
    (let ((result (list-ref (stream-car rows) index)))
      (cond ((pair? result) (stream-cons (car result) (column index (stream-cdr rows))))
            (result stream-null)
            (else (column index (stream-cdr rows))))))
  (%as-procedure generate)
  (let ((rows (steps seed)))
    (apply values (list-tabulate (length (stream-car rows)) (lambda (index) (column index rows))))))
