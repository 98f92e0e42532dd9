;;; SRFI 128: comparators, with the additions of SRFI 162. Their record type is in tables.scm.

(define (make-comparator test? same? less? hash)
  (%make-comparator (if (eq? test? #t) (lambda (x) #t) test?)
                    (if (eq? same? #t) (lambda (a b) (not (or (less? a b) (less? b a)))) same?)
                    less? hash))

(define (comparator-ordered? comparator) (and (%comparator-less? comparator) #t))
(define (comparator-hashable? comparator) (and (%comparator-hash comparator) #t))

(define (comparator-ordering-predicate comparator)
  (or (%comparator-less? comparator) (lambda ignored (error "the comparator has no ordering"))))

(define (comparator-test-type comparator x) ((comparator-type-test-predicate comparator) x))
(define (comparator-check-type comparator x)
  (or (comparator-test-type comparator x) (error "the comparator does not take" x)))
(define (comparator-hash comparator x) ((comparator-hash-function comparator) x))

;;; Comparing

(define (%same? comparator a b) ((comparator-equality-predicate comparator) a b))
(define (%less? comparator a b) ((comparator-ordering-predicate comparator) a b))

(define-syntax %comparing
  (syntax-rules ()
    ((_ (comparator a b) test)
     (case-lambda
       ((comparator a b) test)
       ((comparator first . rest) (every (lambda (a b) test) (cons first rest) rest))))))

(define =? (%comparing (c a b) (%same? c a b)))
(define <? (%comparing (c a b) (%less? c a b)))
(define >? (%comparing (c a b) (%less? c b a)))
(define <=? (%comparing (c a b) (or (%same? c a b) (%less? c a b))))
(define >=? (%comparing (c a b) (or (%same? c a b) (%less? c b a))))

(define-syntax comparator-if<=>
  (syntax-rules ()
    ((_ a b less equal greater) (comparator-if<=> default-comparator a b less equal greater))
    ((_ comparator a b less equal greater)
     (let ((c comparator) (x a) (y b)) (cond ((%same? c x y) equal) ((%less? c x y) less) (else greater))))))

(define (comparator-min-in-list c list)
  (fold (lambda (x least) (if (%less? c x least) x least)) (car list) (cdr list)))
(define (comparator-max-in-list c list)
  (fold (lambda (x most) (if (%less? c most x) x most)) (car list) (cdr list)))
(define (comparator-min comparator . all) (comparator-min-in-list comparator all))
(define (comparator-max comparator . all) (comparator-max-in-list comparator all))

;;; Hashing

(define-syntax hash-bound (syntax-rules () ((_) 2305843009213693952)))
(define-syntax hash-salt (syntax-rules () ((_) 16064047)))

(define (boolean-hash x) (hash (%checked boolean? x "boolean-hash: expected a boolean, but got")))
(define (symbol-hash x) (hash (%checked symbol? x "symbol-hash: expected a symbol, but got")))
(define (char-hash c) (hash (char->integer c)))
(define (char-ci-hash c) (char-hash (char-foldcase c)))
(define number-hash %number-hash)

(define (%mix sum code) (bitwise-and (+ (* 1000003 sum) code) #xffffffffff))

;;; Comparators of compound data

(define (%compound parts test? same? less? hash)
  (make-comparator test? same? (and (every comparator-ordered? parts) less?)
                   (and (every comparator-hashable? parts) hash)))

(define (make-pair-comparator first rest)
  (%compound (list first rest)
             (lambda (x) (and (pair? x) (comparator-test-type first (car x)) (comparator-test-type rest (cdr x))))
             (lambda (a b) (and (%same? first (car a) (car b)) (%same? rest (cdr a) (cdr b))))
             (lambda (a b)
               (if (%same? first (car a) (car b)) (%less? rest (cdr a) (cdr b)) (%less? first (car a) (car b))))
             (lambda (x) (%mix (%mix 0 (comparator-hash first (car x))) (comparator-hash rest (cdr x))))))

;; Of sequences that `elements` makes into lists.
(define (%sequence-comparator element test? elements shorter-first?)
  (define (less? a b)
    (and (pair? b)
         (or (null? a)
             (if (%same? element (car a) (car b)) (less? (cdr a) (cdr b)) (%less? element (car a) (car b))))))
  (%compound (list element)
             (lambda (x) (and (test? x) (every (comparator-type-test-predicate element) (elements x)) #t))
             (lambda (a b) (list= (comparator-equality-predicate element) (elements a) (elements b)))
             (lambda (a b)
               (let ((a (elements a)) (b (elements b)))
                 (if (and shorter-first? (not (= (length a) (length b)))) (< (length a) (length b)) (less? a b))))
             (lambda (x) (fold (lambda (x sum) (%mix sum (comparator-hash element x))) 0 (elements x)))))

(define (make-list-comparator element test? empty? head tail)
  (%sequence-comparator element test? (lambda (x) (unfold empty? head tail x)) #f))

(define (make-vector-comparator element test? length ref)
  (%sequence-comparator element test? (lambda (x) (list-tabulate (length x) (lambda (i) (ref x i)))) #t))

;;; The default comparator

(define *registered* '())

(define (comparator-register-default! comparator)
  (%checked comparator? comparator "comparator-register-default!: expected a comparator, but got")
  (%atomically (set! *registered* (append *registered* (list comparator)))))

;; Values of different kinds are in the order of these numbers.
(define (%kind x)
  (cond ((null? x) 0) ((pair? x) 1) ((boolean? x) 2) ((char? x) 3) ((string? x) 4) ((symbol? x) 5) ((number? x) 6)
        ((vector? x) 7) ((bytevector? x) 8)
        ((list-index (lambda (comparator) (comparator-test-type comparator x)) *registered*)
         => (lambda (i) (+ i 10)))
        (else 9)))

(define (%order less? a b) (cond ((less? a b) -1) ((less? b a) 1) (else 0)))

(define (%order-elements length ref a b)
  (if (= (length a) (length b))
      (let next ((i 0))
        (if (= i (length a))
            0
            (let ((order (%default-order (ref a i) (ref b i)))) (if (eq? order 0) (next (+ i 1)) order))))
      (%order < (length a) (length b))))

;; NaN comes after all other numbers.
(define (%real<? a b) (if (nan? b) (not (nan? a)) (< a b)))

;; Negative, zero or positive.
(define (%default-order a b)
  (let ((kind (%kind a)))
    (if (eq? kind (%kind b))
        (case kind
          ((0) 0)
          ((1) (let ((order (%default-order (car a) (car b))))
                 (if (eq? order 0) (%default-order (cdr a) (cdr b)) order)))
          ((2) (- (if a 1 0) (if b 1 0)))
          ((3) (%order char<? a b))
          ((4) (%order string<? a b))
          ((5) (%order string<? (symbol->string a) (symbol->string b)))
          ((6) (let ((order (%order %real<? (real-part a) (real-part b))))
                 (if (eq? order 0) (%order %real<? (imag-part a) (imag-part b)) order)))
          ((7) (%order-elements vector-length vector-ref a b))
          ((8) (%order-elements bytevector-length bytevector-u8-ref a b))
          ((9) (if (eqv? a b) 0 (if (< (hash-by-identity a) (hash-by-identity b)) -1 1)))
          (else (let ((comparator (list-ref *registered* (- kind 10))))
                  (cond ((%same? comparator a b) 0) ((%less? comparator a b) -1) (else 1)))))
        (- kind (%kind b)))))

(define (%default=? a b)
  (cond ((eq? a b) #t)
        ((or (%fixnum? a) (symbol? a)) (and (number? a) (number? b) (= a b)))
        ((pair? a) (and (pair? b) (%default=? (car a) (car b)) (%default=? (cdr a) (cdr b))))
        ((>= (%kind a) 10) (and (eq? (%kind a) (%kind b)) (%same? (list-ref *registered* (- (%kind a) 10)) a b)))
        (else (eq? (%default-order a b) 0))))

(define (%default<? a b) (if (and (%fixnum? a) (%fixnum? b)) (< a b) (< (%default-order a b) 0)))

(define (default-hash x)
  (let ((kind (if (%fixnum? x) 0 (%kind x))))
    (case kind
      ((1) (do ((x x (cdr x)) (sum 1 (%mix sum (default-hash (car x)))))
               ((not (pair? x)) (%mix sum (default-hash x)))))
      ((3) (char-hash x))
      ((6) (number-hash x))
      ((7) (%mix 7 (default-hash (vector->list x))))
      (else (if (< kind 10) (hash x) (comparator-hash (list-ref *registered* (- kind 10)) x))))))

(define (make-default-comparator) (make-comparator #t %default=? %default<? default-hash))
(%define-computed default-comparator (make-default-comparator))

;; Their hash functions are those that a hash table has built in.
(define (make-eq-comparator) (make-comparator #t eq? %default<? hash-by-identity))
(define (make-eqv-comparator) (make-comparator #t eqv? %default<? hash-by-identity))
(define (make-equal-comparator) (make-comparator #t equal? %default<? hash))

(%define-computed eq-comparator (make-eq-comparator))
(%define-computed eqv-comparator (make-eqv-comparator))
(%define-computed equal-comparator (make-equal-comparator))
(%define-computed boolean-comparator (make-comparator boolean? eq? %default<? boolean-hash))
(%define-computed real-comparator (make-comparator real? = < number-hash))
(%define-computed char-comparator (make-comparator char? char=? char<? char-hash))
(%define-computed char-ci-comparator (make-comparator char? char-ci=? char-ci<? char-ci-hash))
(%define-computed string-comparator (make-comparator string? string=? string<? string-hash))
(%define-computed string-ci-comparator (make-comparator string? string-ci=? string-ci<? string-ci-hash))
(%define-computed pair-comparator (make-pair-comparator default-comparator default-comparator))
(%define-computed list-comparator (make-list-comparator default-comparator list? null? car cdr))
(%define-computed vector-comparator (make-vector-comparator default-comparator vector? vector-length vector-ref))
