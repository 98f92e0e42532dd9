;;; SRFI 69: hash tables, as vectors of association lists. Identity hashes survive moves, so no collection
;;; makes a table rehash.

(define-record-type hash-table (%make-hash-table same? hash kind buckets size) hash-table?
  (same? hash-table-equivalence-function)
  (hash hash-table-hash-function)
  (kind %table-kind)  ; eq, eqv or equal if builtins can hash and search, or else #f
  (buckets %table-buckets %set-table-buckets!)  ; a power of two of them
  (size hash-table-size %set-table-size!))

(define (string-hash string . bound)
  (apply hash (%checked string? string "string-hash: expected a string, but got") bound))
(define (string-ci-hash string . bound) (apply hash (string-foldcase string) bound))

(define (make-hash-table . optional)
  (let* ((same? (%equivalence optional))
         (given (%optional optional 1 #f))
         (identity? (or (eq? same? eq?) (eq? same? eqv?)))
         (kind (cond ((eq? same? eq?) 'eq) (identity? 'eqv)
                     ((or (eq? same? equal?) (eq? same? string=?)) 'equal) (else #f))))
    (%make-hash-table (%checked procedure? same? "make-hash-table: expected a procedure, but got")
                      (cond ((procedure? given) given)
                            (identity? hash-by-identity)
                            ((eq? same? string=?) string-hash)
                            ((eq? same? string-ci=?) string-ci-hash)
                            (else hash))
                      (and (or (not (procedure? given)) (memq given (list hash hash-by-identity string-hash)))
                           kind)
                      (make-vector 8 '())
                      0)))

;; Programs pass hash functions that need the bound, and others that do not take one.
(define (%bucket-index table key buckets)
  (bitwise-and (case (%table-kind table)
                 ((equal) (hash key))
                 ((eq eqv) (hash-by-identity key))
                 (else (let ((f (hash-table-hash-function table)))
                         (if (%accepts? f 1) (f key) (f key 1073741789)))))
               (- (vector-length buckets) 1)))

(define (%bucket-entry table key bucket)
  (case (%table-kind table)
    ((equal) (%assoc key bucket))
    ((eq) (assq key bucket))
    ((eqv) (assv key bucket))
    (else (assoc key bucket (hash-table-equivalence-function table)))))

(define (%table-entry table key)
  (let ((buckets (%table-buckets table)))
    (%bucket-entry table key (vector-ref buckets (%bucket-index table key buckets)))))

;; Moves the buckets' pairs, and so allocates only the vector.
(define (%grow-table! table)
  (let* ((old (%table-buckets table))
         (new (make-vector (* 2 (vector-length old)) '())))
    (do ((i 0 (+ i 1))) ((= i (vector-length old)))
      (let move ((link (vector-ref old i)))
        (when (pair? link)
          (let ((rest (cdr link)) (index (%bucket-index table (caar link) new)))
            (set-cdr! link (vector-ref new index))
            (vector-set! new index link)
            (move rest)))))
    (%set-table-buckets! table new)))

(define (hash-table-set! table key value)
  (let* ((buckets (%table-buckets table))
         (index (%bucket-index table key buckets))
         (entry (%bucket-entry table key (vector-ref buckets index))))
    (cond (entry (set-cdr! entry value))
          (else
           (vector-set! buckets index (cons (cons key value) (vector-ref buckets index)))
           (%set-table-size! table (+ (hash-table-size table) 1))
           (when (> (hash-table-size table) (vector-length buckets)) (%grow-table! table))))))

(define (hash-table-delete! table key)
  (let* ((buckets (%table-buckets table))
         (index (%bucket-index table key buckets))
         (entry (%bucket-entry table key (vector-ref buckets index))))
    (when entry
      (vector-set! buckets index
                   (let without ((rest (vector-ref buckets index)))
                     (if (eq? (car rest) entry) (cdr rest) (cons (car rest) (without (cdr rest))))))
      (%set-table-size! table (- (hash-table-size table) 1)))))

(define (%missing-key key) (error "the hash table has no such key" key))

(define hash-table-ref
  (case-lambda
    ((table key) (cdr (or (%table-entry table key) (%missing-key key))))
    ((table key missing) (let ((entry (%table-entry table key))) (if entry (cdr entry) (missing))))))

(define (hash-table-ref/default table key default)
  (let ((entry (%table-entry table key))) (if entry (cdr entry) default)))

(define (hash-table-exists? table key) (and (%table-entry table key) #t))

(define (hash-table-update! table key update . missing)
  (let ((entry (%table-entry table key)))
    (if entry
        (set-cdr! entry (update (cdr entry)))
        (hash-table-set! table key (update (if (null? missing) (%missing-key key) ((car missing))))))))

(define (hash-table-update!/default table key update default)
  (let ((entry (%table-entry table key)))
    (if entry (set-cdr! entry (update (cdr entry))) (hash-table-set! table key (update default)))))

(define (hash-table-fold table f result)
  (let ((buckets (%table-buckets table)))
    (do ((i 0 (+ i 1))
         (result result (do ((rest (vector-ref buckets i) (cdr rest))
                             (result result (f (caar rest) (cdar rest) result)))
                            ((null? rest) result))))
        ((= i (vector-length buckets)) result))))

(define (hash-table->alist table) (hash-table-fold table alist-cons '()))
(define (hash-table-keys table) (hash-table-fold table (lambda (key value keys) (cons key keys)) '()))
(define (hash-table-values table) (hash-table-fold table (lambda (key value all) (cons value all)) '()))

;; Over a copy, so that the procedure may change the table.
(define (hash-table-walk table f)
  (for-each (lambda (entry) (f (car entry) (cdr entry))) (hash-table->alist table)))

(define (alist->hash-table alist . optional)
  (let ((table (apply make-hash-table optional)))
    (for-each (lambda (entry) (hash-table-set! table (car entry) (cdr entry))) (reverse alist))
    table))

(define (hash-table-copy table . ignored)
  (%make-hash-table (hash-table-equivalence-function table) (hash-table-hash-function table)
                    (%table-kind table)
                    (vector-map alist-copy (%table-buckets table)) (hash-table-size table)))

(define (hash-table-merge! table other)
  (hash-table-walk other (lambda (key value) (hash-table-set! table key value)))
  table)
