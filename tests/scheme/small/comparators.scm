;;; SRFIs 128 and 125, and weak tables.
(import (scheme base) (scheme write) (srfi 1) (srfi 124) (srfi 125) (srfi 128) (srfi 132) (jackdaw gc) (check))

(define default (make-default-comparator))
(define (keys table) (list-sort (comparator-ordering-predicate default) (hash-table-keys table)))

(check (list-sort (comparator-ordering-predicate default) '(b "s" 2 (1) #(1 1) #(2) a 1.5 () #f))
       => (() (1) #f "s" a b 1.5 2 #(2) #(1 1)))
(check (list (=? default '(1 #(2)) '(1. #(2.))) (= (default-hash '(1 #(2))) (default-hash '(1. #(2.))))
             (<? default 1 2 2))
       => (#t #t #f))
(check (comparator-if<=> string-ci-comparator "a" "A" 'less 'same 'more) => same)
(check-error (comparator-hash (make-comparator #t eq? #f #f) 1) "no hash function")

(check (let ((table (hash-table-copy (hash-table default 1 'a "k" 'b) #t)))
         (list (hash-table-ref table 1. list list) (hash-table-delete! table 1 2)
               (hash-table-intern! table 'x list) (keys table)))
       => ((a) 1 () ("k" x)))
(check (map hash-table-mutable? (list (make-hash-table default) (hash-table default))) => (#t #f))
(check (keys (hash-table-xor! (alist->hash-table '((1 . 1) (2 . 2)) default) (hash-table default 2 2 3 3)))
       => (1 3))
(check (let ((table (hash-table-unfold (lambda (i) (= i 100)) (lambda (i) (values i i)) (lambda (i) (+ i 1)) 0
                                       eqv-comparator)))
         (do ((sum 0 (+ sum (call-with-values (lambda () (hash-table-pop! table)) +))))
             ((hash-table-empty? table) sum)))
       => 9900)

;; A walk does not visit what has been deleted, though the table shrinks under it.
(check (let ((table (alist->hash-table (map cons (iota 100) (iota 100)) eqv?)) (visits 0))
         (hash-table-walk table (lambda (key value)
                                  (set! visits (+ visits 1))
                                  (for-each (lambda (key) (hash-table-delete! table key)) (iota 100))))
         visits)
       => 1)

(check (let ((port (open-output-string))) (write (list (hash-table default 1 2)) port) (get-output-string port))
       => "(#<hash-table of size 1>)")

;; A value that refers to its key does not keep it.
(check (let ((table (make-hash-table equal? 'weak-keys)) (kept (list 'kept)))
         (do ((i 0 (+ i 1))) ((= i 20)) (let ((key (list i))) (hash-table-set! table key (list key))))
         (hash-table-set! table kept 1)
         (hash-table-update! table (list 'kept) (lambda (n) (+ n 1)))
         (collect)
         (let ((result (list (hash-table-size table) (hash-table->alist table)))) (reference-barrier kept)
           result))
       => (1 (((kept) . 2))))
(check (let ((table (make-hash-table eq-comparator 'weak-values)) (kept (list 1)))
         (hash-table-set! table 'kept kept 'dropped (list 2))
         (collect)
         (let ((result (keys table))) (reference-barrier kept) result))
       => (kept))
(finish)
