;;; Booleans, symbols, lists, characters, strings and vectors: what is not an instruction or a builtin.

(define (not x) (if x #f #t))
(define (null? x) (eq? x '()))
(define (eof-object) %eof)
(define (eof-object? x) (eq? x %eof))
(define (boolean? x) (or (eq? x #t) (eq? x #f)))
(define (symbol? x) (%type? x %symbol))
(define (string? x) (%type? x %string))
(define (vector? x) (%type? x %vector))
(define (bytevector? x) (%type? x %bytevector))

(define (%as-boolean x) (%checked boolean? x "boolean=?: expected a boolean, but got"))
(define (%as-symbol x) (%checked symbol? x "symbol=?: expected a symbol, but got"))
(define boolean=? (%chaining (a b) (eq? (%as-boolean a) (%as-boolean b))))
(define symbol=? (%chaining (a b) (eq? (%as-symbol a) (%as-symbol b))))

(define (%index? x) (and (%fixnum? x) (>= x 0)))
(define (%as-index x) (%checked %index? x "expected an index or a count, but got"))

;; An element of a rest list.
(define (%optional arguments index default)
  (cond ((null? arguments) default)
        ((eq? index 0) (car arguments))
        (else (%optional (cdr arguments) (- index 1) default))))

;;; Lists

(define (caaar x) (car (caar x)))
(define (caadr x) (car (cadr x)))
(define (cadar x) (car (cdar x)))
(define (caddr x) (car (cddr x)))
(define (cdaar x) (cdr (caar x)))
(define (cdadr x) (cdr (cadr x)))
(define (cddar x) (cdr (cdar x)))
(define (cdddr x) (cdr (cddr x)))
(define (caaaar x) (caar (caar x)))
(define (caaadr x) (caar (cadr x)))
(define (caadar x) (caar (cdar x)))
(define (caaddr x) (caar (cddr x)))
(define (cadaar x) (cadr (caar x)))
(define (cadadr x) (cadr (cadr x)))
(define (caddar x) (cadr (cdar x)))
(define (cadddr x) (cadr (cddr x)))
(define (cdaaar x) (cdar (caar x)))
(define (cdaadr x) (cdar (cadr x)))
(define (cdadar x) (cdar (cdar x)))
(define (cdaddr x) (cdar (cddr x)))
(define (cddaar x) (cddr (caar x)))
(define (cddadr x) (cddr (cadr x)))
(define (cdddar x) (cddr (cdar x)))
(define (cddddr x) (cddr (cddr x)))

(define make-list
  (case-lambda
    ((count) (make-list count 0))
    ((count fill)
     (unless (and (%index? count) (<= count 2147483648))
       (error "make-list: expected a length from 0 to 2147483648, but got" count))
     (do ((count count (- count 1)) (list '() (cons fill list))) ((eq? count 0) list)))))

(define (list-tail list count)
  (do ((count (%as-index count) (- count 1)) (list list (cdr list))) ((eq? count 0) list)))

(define (list-ref list index) (car (list-tail list index)))
(define (list-set! list index value) (set-car! (list-tail list index) value))

(define (list-copy list)
  (cond ((list? list) (append list '()))
        ((circular-list? list) (error "list-copy: the list is circular"))
        (else (let copy ((list list)) (if (pair? list) (cons (car list) (copy (cdr list))) list)))))

(define member
  (case-lambda
    ((x list) (%member x list))
    ((x list same?) (find-tail (lambda (element) (same? x element)) list))))

(define assoc
  (case-lambda
    ((key list) (%assoc key list))
    ((key list same?) (find (lambda (entry) (same? key (car entry))) list))))

(define (%fold-left combine result list)
  (if (null? list) result (%fold-left combine (combine result (car list)) (cdr list))))

;; For an associative `combine` and a list that is not empty. Each element goes through log n calls, not n.
(define (%reduce-in-pairs combine list)
  (define (paired list)
    (if (and (pair? list) (pair? (cdr list))) (cons (combine (car list) (cadr list)) (paired (cddr list))) list))
  (if (null? (cdr list)) (car list) (%reduce-in-pairs combine (paired list))))

;; Shares what follows the element.
(define (%without element list)
  (cond ((null? list) list)
        ((eq? (car list) element) (cdr list))
        (else (cons (car list) (%without element (cdr list))))))

(define (%end-of-list tail)
  (if (null? tail) tail (error "expected a list, but it ends in" tail)))

;; The cars of all the lists, followed by `tail`; or #f if one has ended.
(define (%cars lists tail)
  (cond ((null? lists) tail)
        ((pair? (car lists)) (let ((rest (%cars (cdr lists) tail))) (and rest (cons (caar lists) rest))))
        (else (%end-of-list (car lists)) #f)))

(define (%cdrs lists) (if (null? lists) '() (cons (cdar lists) (%cdrs (cdr lists)))))

;; It changes no pair, so that a continuation that returns twice leaves the first result alone. Here and in
;; their like, the loop is inside, where the compiler can specialise it to the procedure.
(define map
  (case-lambda
    ((f list)
     (let next ((list list) (results '()))
       (cond ((pair? list) (let ((first (f (car list)))) (next (cdr list) (cons first results))))
             ((null? list) (reverse results))
             (else (%end-of-list list)))))
    ((f a b)
     (let next ((a a) (b b) (results '()))
       (if (and (pair? a) (pair? b))
           (let ((first (f (car a) (car b)))) (next (cdr a) (cdr b) (cons first results)))
           (begin (%end-of-list (if (pair? a) b a)) (reverse results)))))
    ((f a b c)
     (if (and (pair? a) (pair? b) (pair? c))
         (let* ((first (f (car a) (car b) (car c))) (rest (map f (cdr a) (cdr b) (cdr c)))) (cons first rest))
         (%end-of-list (if (pair? a) (if (pair? b) c b) a))))
    ((f list . more)
     (let next ((lists (cons list more)))
       (let ((arguments (%cars lists '())))
         (if arguments
             (let* ((first (apply f arguments)) (rest (next (%cdrs lists)))) (cons first rest))
             '()))))))

(define for-each
  (case-lambda
    ((f list)
     (let next ((list list))
       (cond ((pair? list) (f (car list)) (next (cdr list)))
             ((not (null? list)) (%end-of-list list)))))
    ((f a b)
     (let next ((a a) (b b))
       (cond ((and (pair? a) (pair? b)) (f (car a) (car b)) (next (cdr a) (cdr b)))
             (else (%end-of-list (if (pair? a) b a)) (if #f #f)))))
    ((f list . more)
     (let next ((lists (cons list more)))
       (let ((arguments (%cars lists '())))
         (when arguments
           (apply f arguments)
           (next (%cdrs lists))))))))

;;; Characters and strings

(define char=? (%chaining (a b) (eq? (char->integer a) (char->integer b))))
(define char<? (%chaining (a b) (< (char->integer a) (char->integer b))))
(define char>? (%chaining (a b) (> (char->integer a) (char->integer b))))
(define char<=? (%chaining (a b) (<= (char->integer a) (char->integer b))))
(define char>=? (%chaining (a b) (>= (char->integer a) (char->integer b))))

(define char-ci=? (%chaining (a b) (eq? (char-foldcase a) (char-foldcase b))))
(define char-ci<? (%chaining (a b) (char<? (char-foldcase a) (char-foldcase b))))
(define char-ci>? (%chaining (a b) (char>? (char-foldcase a) (char-foldcase b))))
(define char-ci<=? (%chaining (a b) (char<=? (char-foldcase a) (char-foldcase b))))
(define char-ci>=? (%chaining (a b) (char>=? (char-foldcase a) (char-foldcase b))))

(define string-ci=? (%chaining (a b) (string=? (string-foldcase a) (string-foldcase b))))
(define string-ci<? (%chaining (a b) (string<? (string-foldcase a) (string-foldcase b))))
(define string-ci>? (%chaining (a b) (string>? (string-foldcase a) (string-foldcase b))))
(define string-ci<=? (%chaining (a b) (string<=? (string-foldcase a) (string-foldcase b))))
(define string-ci>=? (%chaining (a b) (string>=? (string-foldcase a) (string-foldcase b))))

(define (string->vector string . range) (list->vector (apply string->list string range)))
(define (vector->string vector . range) (list->string (apply vector->list vector range)))

;; A new string or vector of `element` for each `i`. Each place is written once: a continuation that returns
;; for a second time goes on in a copy.
(define-syntax %tabulated
  (syntax-rules ()
    ((_ (make set! copy) (i count) element)
     (let ((end count))
       (let next ((i 0) (result (make end)) (written (list 0)))
         (if (eq? i end)
             result
             (let store ((value element) (result result) (written written))
               (cond ((eq? (car written) i)
                      (set! result i value)
                      (set-car! written (+ i 1))
                      (next (+ i 1) result written))
                     (else (store value (copy result) (list i)))))))))))

(define string-map
  (case-lambda
    ((f string)
     (%tabulated (make-string string-set! string-copy) (i (string-length string)) (f (string-ref string i))))
    ((f string . more) (list->string (apply map f (string->list string) (map string->list more))))))

(define string-for-each
  (case-lambda
    ((f string) (do ((i 0 (+ i 1))) ((= i (string-length string))) (f (string-ref string i))))
    ((f string . more) (apply for-each f (string->list string) (map string->list more)))))

;;; Vectors

(define vector-map
  (case-lambda
    ((f vector)
     (%tabulated (make-vector vector-set! vector-copy) (i (vector-length vector)) (f (vector-ref vector i))))
    ((f a b)
     (%tabulated (make-vector vector-set! vector-copy) (i (min (vector-length a) (vector-length b)))
                 (f (vector-ref a i) (vector-ref b i))))
    ((f vector . more) (list->vector (apply map f (vector->list vector) (map vector->list more))))))

(define vector-for-each
  (case-lambda
    ((f vector) (do ((i 0 (+ i 1))) ((= i (vector-length vector))) (f (vector-ref vector i))))
    ((f a b)
     (do ((end (min (vector-length a) (vector-length b))) (i 0 (+ i 1))) ((= i end))
       (f (vector-ref a i) (vector-ref b i))))
    ((f vector . more) (apply for-each f (vector->list vector) (map vector->list more)))))

;;; Ports

(define-syntax %standard-port
  (syntax-rules ()
    ((_ number test? message)
     (case-lambda
       (() (%current-port number))
       ((port) (let ((entry (assq number (%parameters))))
                 (%checked test? port message)
                 (if entry (set-cdr! entry port) (%set-standard-port! number port))))
       ((token port) (%parameter-entry token number (%checked test? port message)))))))

(define current-input-port (%standard-port 0 input-port? "expected an input port, but got"))
(define current-output-port (%standard-port 1 output-port? "expected an output port, but got"))
(define current-error-port (%standard-port 2 output-port? "expected an output port, but got"))

(define (call-with-port port receiver)
  (let ((result (receiver (%checked port? port "call-with-port: expected a port, but got"))))
    (close-port port)
    result))

(define (call-with-input-file path receiver) (call-with-port (open-input-file path) receiver))
(define (call-with-output-file path receiver) (call-with-port (open-output-file path) receiver))

(define (with-input-from-file path thunk)
  (call-with-input-file path (lambda (port) (parameterize ((current-input-port port)) (thunk)))))

(define (with-output-to-file path thunk)
  (call-with-output-file path (lambda (port) (parameterize ((current-output-port port)) (thunk)))))
