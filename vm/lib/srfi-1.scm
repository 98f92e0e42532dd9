;;; SRFI 1, the list library. The linear-update procedures are the pure ones, as the SRFI allows, but for
;;; append! and its like, which programs rely on to splice.

(define (xcons d a) (cons a d))
(define (list-tabulate count make)
  (do ((i (- (%as-index count) 1) (- i 1)) (list '() (cons (make i) list))) ((< i 0) list)))
(define (circular-list . elements)
  (if (null? elements) '() (begin (set-cdr! (last-pair elements) elements) elements)))

(define iota
  (case-lambda
    ((count) (iota count 0 1))
    ((count start) (iota count start 1))
    ((count start step)
     (let ((list (make-list count)))
       (do ((rest list (cdr rest)) (i 0 (+ i 1))) ((null? rest) list)
         (set-car! rest (if (eq? i 0) start (+ start (* i step)))))))))

;;; Predicates and selectors

(define proper-list? list?)
(define (circular-list? x)
  (let next ((slow x) (fast x))
    (and (pair? fast) (pair? (cdr fast)) (or (eq? (cdr slow) (cddr fast)) (next (cdr slow) (cddr fast))))))
(define (dotted-list? x) (not (or (list? x) (circular-list? x))))
(define (not-pair? x) (not (pair? x)))
(define (null-list? list) (if (pair? list) #f (null? (%end-of-list list))))

(define (list= same? . lists)
  (or (null? lists)
      (every (lambda (a b) (and (= (length a) (length b)) (every same? a b) #t)) lists (cdr lists))))

(define first car)
(define second cadr)
(define third caddr)
(define fourth cadddr)
(define (fifth list) (list-ref list 4))
(define (sixth list) (list-ref list 5))
(define (seventh list) (list-ref list 6))
(define (eighth list) (list-ref list 7))
(define (ninth list) (list-ref list 8))
(define (tenth list) (list-ref list 9))
(define (car+cdr pair) (values (car pair) (cdr pair)))

(define (take list count) (if (eq? (%as-index count) 0) '() (cons (car list) (take (cdr list) (- count 1)))))
(define drop list-tail)
(define (take-right list count)
  (do ((lead (drop list count) (cdr lead)) (list list (cdr list))) ((not (pair? lead)) list)))
(define (drop-right list count)
  (let next ((lead (drop list count)) (list list))
    (if (pair? lead) (cons (car list) (next (cdr lead) (cdr list))) '())))
(define (split-at list count) (values (take list count) (drop list count)))
(define (last-pair list) (if (pair? (cdr list)) (last-pair (cdr list)) list))
(define (last list) (car (last-pair list)))

;;; Length, append, zip

(define (length+ list) (and (not (circular-list? list)) (length list)))
(define (concatenate lists) (apply append lists))
(define (concatenate! lists)
  (reduce-right (lambda (front rest) (if (null? front) rest (begin (set-cdr! (last-pair front) rest) front)))
                '() lists))
(define (append! . lists) (concatenate! lists))
(define (append-reverse reversed tail) (fold cons tail reversed))
(define (zip first . more) (apply map list first more))
(define (unzip1 list) (map car list))
(define (unzip2 list) (values (map car list) (map cadr list)))
(define (unzip3 list) (values (map car list) (map cadr list) (map caddr list)))
(define (unzip4 list) (values (map car list) (map cadr list) (map caddr list) (map cadddr list)))
(define (unzip5 list)
  (values (map car list) (map cadr list) (map caddr list) (map cadddr list) (map fifth list)))

(define count
  (case-lambda
    ((test? list) (do ((list list (cdr list)) (n 0 (if (test? (car list)) (+ n 1) n))) ((null-list? list) n)))
    ((test? list . more) (count values (apply map test? list more)))))

;;; Fold, unfold, map

(define fold
  (case-lambda
    ((kons result list)
     (let next ((result result) (list list))
       (if (null-list? list) result (next (kons (car list) result) (cdr list)))))
    ((kons result a b)
     (if (or (null-list? a) (null-list? b)) result (fold kons (kons (car a) (car b) result) (cdr a) (cdr b))))
    ((kons result list . more)
     (let next ((result result) (lists (cons list more)))
       (let ((arguments (%cars lists (cons result '()))))
         (if arguments (next (apply kons arguments) (%cdrs lists)) result))))))

(define fold-right
  (case-lambda
    ((kons result list) (fold kons result (reverse list)))
    ((kons result list . more)
     (fold-right (lambda (arguments result) (apply kons (append arguments (cons result '()))))
                 result (apply zip list more)))))

(define (pair-fold kons result first . more)
  (let next ((result result) (lists (cons first more)))
    (if (any null-list? lists)
        result
        (let ((tails (%cdrs lists))) (next (apply kons (append lists (list result))) tails)))))

(define (pair-fold-right kons result first . more)
  (let next ((lists (cons first more)))
    (if (any null-list? lists) result (apply kons (append lists (list (next (%cdrs lists))))))))

(define (reduce f identity list) (if (null-list? list) identity (fold f (car list) (cdr list))))
(define (reduce-right f identity list) (reduce f identity (reverse list)))

(define (unfold stop? element step seed . tail)
  (let next ((seed seed))
    (cond ((not (stop? seed)) (let* ((first (element seed)) (rest (next (step seed)))) (cons first rest)))
          ((null? tail) '())
          (else ((car tail) seed)))))

(define (unfold-right stop? element step seed . tail)
  (let next ((seed seed) (list (%optional tail 0 '())))
    (if (stop? seed) list (let ((list (cons (element seed) list))) (next (step seed) list)))))

(define (append-map f list . more) (concatenate (apply map f list more)))

(define filter-map
  (case-lambda
    ((f list)
     (cond ((null-list? list) '())
           ((f (car list)) => (lambda (value) (cons value (filter-map f (cdr list)))))
           (else (filter-map f (cdr list)))))
    ((f list . more) (filter values (apply map f list more)))))

(define map-in-order map)
(define (map! f list . more)
  (pair-for-each (lambda (pair results) (set-car! pair (car results))) list (apply map f list more))
  list)

(define (pair-for-each f list . more)
  (let next ((lists (cons list more)))
    (unless (any null-list? lists)
      (let ((tails (%cdrs lists))) (apply f lists) (next tails)))))

;;; Filtering and searching

(define (filter keep? list)
  (let next ((list list))
    (cond ((null-list? list) '())
          ((keep? (car list)) (cons (car list) (next (cdr list))))
          (else (next (cdr list))))))

(define (remove drop? list) (filter (lambda (x) (not (drop? x))) list))

(define (partition test? list)
  (let next ((list list) (in '()) (out '()))
    (cond ((null-list? list) (values (reverse in) (reverse out)))
          ((test? (car list)) (next (cdr list) (cons (car list) in) out))
          (else (next (cdr list) in (cons (car list) out))))))

(define (find-tail test? list)
  (let next ((list list)) (and (not (null-list? list)) (if (test? (car list)) list (next (cdr list))))))
(define (find test? list) (let ((tail (find-tail test? list))) (and tail (car tail))))
(define (drop-while test? list) (or (find-tail (lambda (x) (not (test? x))) list) '()))
(define (take-while test? list) (let-values (((front rest) (span test? list))) front))
(define (break test? list) (span (lambda (x) (not (test? x))) list))

(define (span test? list)
  (do ((list list (cdr list)) (front '() (cons (car list) front)))
      ((or (null-list? list) (not (test? (car list)))) (values (reverse front) list))))

;; `any` is this with `or`, and `every` with `and`. The last call is a tail call.
(define-syntax %quantifier
  (syntax-rules ()
    ((_ connective)
     (case-lambda
       ((test? list)
        (if (null-list? list)
            (connective)
            (let next ((list list))
              (if (null-list? (cdr list)) (test? (car list))
                  (connective (test? (car list)) (next (cdr list)))))))
       ((test? list . more)
        (let next ((arguments (%cars (cons list more) '())) (lists (cons list more)))
          (let* ((tails (and arguments (%cdrs lists)))
                 (following (and tails (%cars tails '()))))
            (cond (following (connective (apply test? arguments) (next following tails)))
                  (arguments (apply test? arguments))
                  (else (connective))))))))))

(define any (%quantifier or))
(define every (%quantifier and))

(define list-index
  (case-lambda
    ((test? list)
     (let next ((list list) (index 0))
       (and (not (null-list? list)) (if (test? (car list)) index (next (cdr list) (+ index 1))))))
    ((test? list . more)
     (let next ((lists (cons list more)) (index 0))
       (let ((arguments (%cars lists '())))
         (and arguments (if (apply test? arguments) index (next (%cdrs lists) (+ index 1)))))))))

;;; Deletion and association lists

(define (%equivalence optional) (%optional optional 0 equal?))

(define (delete x list . same?) (let ((same? (%equivalence same?))) (remove (lambda (y) (same? x y)) list)))

;; With a standard equivalence, a long list is worth a hash table.
(define (delete-duplicates list . same?)
  (let* ((same? (%equivalence same?))
         (seen (and (%builtin-kind same?) (> (length list) 32) (make-hash-table same?))))
    (define (new? y kept)
      (if seen
          (and (not (hash-table-exists? seen y)) (begin (hash-table-set! seen y #t) #t))
          (not (any (lambda (x) (same? x y)) kept))))
    (reverse (fold (lambda (y kept) (if (new? y kept) (cons y kept) kept)) '() list))))

(define (alist-cons key value alist) (cons (cons key value) alist))
(define (alist-copy alist)
  (map (lambda (entry) (if (pair? entry) (cons (car entry) (cdr entry)) entry)) alist))
(define (alist-delete key alist . same?)
  (let ((same? (%equivalence same?))) (remove (lambda (entry) (same? key (car entry))) alist)))

;;; Lists as sets

(define (%subset? same? a b) (every (lambda (x) (and (member x b same?) #t)) a))

(define (lset<= same? . lists)
  (or (null? lists) (every (lambda (a b) (%subset? same? a b)) lists (cdr lists))))

(define (lset= same? . lists)
  (and (apply lset<= same? lists) (apply lset<= (lambda (y x) (same? x y)) (reverse lists))))

(define (lset-adjoin same? list . elements)
  (fold (lambda (y list) (if (any (lambda (x) (same? x y)) list) list (cons y list))) list elements))

(define (lset-union same? . lists)
  (reduce (lambda (b a) (if (null? a) b (apply lset-adjoin same? a b))) '() lists))

(define (lset-intersection same? list . others)
  (filter (lambda (x) (every (lambda (other) (member x other same?)) others)) list))

(define (lset-diff+intersection same? list . others)
  (partition (lambda (x) (not (any (lambda (other) (member x other same?)) others))) list))

(define (lset-difference same? list . others)
  (let-values (((outside inside) (apply lset-diff+intersection same? list others))) outside))

(define (lset-xor same? . lists)
  (reduce (lambda (b a) (append-reverse (lset-difference same? b a) (lset-difference same? a b))) '() lists))

(define take! take)
(define drop-right! drop-right)
(define split-at! split-at)
(define reverse! reverse)
(define append-reverse! append-reverse)
(define append-map! append-map)
(define filter! filter)
(define partition! partition)
(define remove! remove)
(define take-while! take-while)
(define span! span)
(define break! break)
(define delete! delete)
(define delete-duplicates! delete-duplicates)
(define alist-delete! alist-delete)
(define lset-union! lset-union)
(define lset-intersection! lset-intersection)
(define lset-difference! lset-difference)
(define lset-xor! lset-xor)
(define lset-diff+intersection! lset-diff+intersection)
