;;; syntax-rules and hygiene.
(import (scheme base) (scheme eval) (check))

(define-syntax swap! (syntax-rules () ((_ a b) (let ((tmp a)) (set! a b) (set! b tmp)))))
(check (let ((tmp 1) (let 2)) (swap! tmp let) (list tmp let)) => (2 1))
(check (let ((x 'outer)) (let-syntax ((get (syntax-rules () ((_) x)))) (let ((x 'inner)) (get)))) => outer)
(check (letrec-syntax ((count (syntax-rules () ((_) 0) ((_ a b ...) (+ 1 (count b ...)))))) (count a b c))
       => 3)
(check (let ((else #f)) (cond (else 1) (#t 2))) => 2)

(define-syntax shapes
  (syntax-rules (in)
    ((_ in) 'literal)
    ((_ "s" 1 #\c) 'data)
    ((_ #(a b ... c)) '(c b ... a))
    ((_ (k v ...) ...) '((k ...) (v ... ...) ((k v) ...) ...))
    ((_ a ... y z . tail) '(z y tail))))
(check (list (shapes in) (shapes "s" 1 #\c) (shapes #(1 2 3 4)) (shapes 1 2 3 . 4))
       => (literal data (4 2 3 1) (3 2 4)))
(check (shapes (a 1 2) (b 3)) => ((a b) (1 2 3) ((a 1) (a 2)) ((b 3))))
(define-syntax product (syntax-rules () ((_ (a ...) (b ...)) '((a b ...) ...))))
(check (product (1 2) (x y z)) => ((1 x y z) (2 x y z)))

(define-syntax define-lister
  (syntax-rules () ((_ name) (define-syntax name (syntax-rules () ((_ x (... ...)) (list x (... ...))))))))
(define-lister listed)
(check (listed 1 2) => (1 2))
(define-syntax custom (syntax-rules ::: () ((_ x :::) '(x ::: ...))))
(check (custom 1 2) => (1 2 ...))

;; A definition that a macro inserts is private to that use, at the top level too.
(define-syntax define-counter
  (syntax-rules () ((_ next) (begin (define n 0) (define (next) (set! n (+ n 1)) n)))))
(define-counter a)
(define-counter b)
(check (let* ((x (a)) (y (a)) (z (b))) (list x y z)) => (1 2 1))

;; Earlier forms keep the earlier meaning; procedures see the program's own definition of an imported name.
(define-syntax version (syntax-rules () ((_) 1)))
(define (old-version) (version))
(define-syntax version (syntax-rules () ((_) 2)))
(check (list (old-version) (version)) => (1 2))
(define imported-square square)
(define (use-square) (square 3))
(define (square x) (list (imported-square x)))
(check (use-square) => (9))

(check (cond-expand ((and r7rs (not no-such) (library (scheme char))) 1) (else 2)) => 1)
(check (cond-expand ((or (library (no such))) 1) (else 2)) => 2)

(define (run form) (eval form (environment '(scheme base))))
(check-error (run '(let-syntax ((m (syntax-rules () ((_ a) a)))) (m))) "no rule")
(check-error (run '(let-syntax ((m (syntax-rules () ((_ a a) a)))) 1)) "twice")
(check-error (run '(let-syntax ((m (syntax-rules () ((_ a ...) a)))) (m 1))) "needs an ellipsis")
(check-error (run '(syntax-error "no good:" (1 2))) "no good: (1 2)")
(check-error (run '(lambda (x x) x)) "bound twice")
(check-error (run '(if)) "bad syntax")
(check-error (run '(list if)) "keyword")
(check-error (run '(set! car 1)) "imported")
(check-error (run '(define x 1)) "nothing can be defined")
(check (let ((l (list 1))) (eq? l (run (list 'quote l)))) => #t)
(check (run (list car ''(1))) => 1)

(define-syntax each-with-all (syntax-rules () ((_ a ...) '((a a ...) ...))))
(check (each-with-all 1 2) => ((1 1 2) (2 1 2)))
(check (let ((... 2)) (let-syntax ((m (syntax-rules () ((_ x ...) 'repeats) ((_ . r) 'plain)))) (m a b c)))
       => plain)
(check-error (run '(let-syntax ((m (syntax-rules () ((_ a b ...) '((b a ...) ...))))) (m 1 2))) "nothing to")
(check `#(unquote x) => #(unquote x))
;; A datum in a pattern matches whatever is equal? to it, however it is spelt.
(define-syntax name-of
  (syntax-rules ()
    ((_ 1/2) 'half) ((_ 2) 'two) ((_ 100000000000000000000) 'big) ((_ 1+2i) 'complex) ((_ 1e300) 'huge)
    ((_ #u8()) 'empty) ((_ any) 'other)))
(check (list (name-of 2/4) (name-of #e.5) (name-of 4/2) (name-of #e1e20) (name-of 2/2+2i) (name-of 10e299)
             (name-of #u8()) (name-of .5) (name-of 2.) (name-of #u8(0)) (name-of "") (name-of ()))
       => (half half two big complex huge empty other other other other other))
;; An escaped ellipsis repeats nothing, so the variable before it belongs to the ellipsis outside.
(define-syntax each-escaped (syntax-rules () ((_ a ...) '((... (a ...)) ...))))
(check (each-escaped 1 2) => ((1 ...) (2 ...)))
(finish)
