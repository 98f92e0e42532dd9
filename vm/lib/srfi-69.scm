;;; SRFI 69: hash tables. The entries lie in one vector, which builtins/tables.cpp describes. A search gives
;;; the index of the value, with the key just before it; or if there is none, a negative number that holds the
;;; key's hash.

(define-record-type hash-table (%make-hash-table same? hash kind entries) hash-table?
  (same? hash-table-equivalence-function)
  (hash hash-table-hash-function)
  (kind %table-kind)  ; #f unless a builtin can hash and compare the keys
  (entries %table-entries %set-table-entries!))

(define (string-hash string . bound)
  (apply hash (%checked string? string "string-hash: expected a string, but got") bound))
(define (string-ci-hash string . bound) (apply hash (string-foldcase string) bound))

;; The numbers are those of Equivalence.
(define (%builtin-kind same?)
  (cond ((eq? same? eq?) 0) ((eq? same? eqv?) 1) ((or (eq? same? equal?) (eq? same? string=?)) 2) (else #f)))

(define (%default-hash same?)
  (cond ((or (eq? same? eq?) (eq? same? eqv?)) hash-by-identity)
        ((eq? same? string=?) string-hash)
        ((eq? same? string-ci=?) string-ci-hash)
        (else hash)))

(define (make-hash-table . optional)
  (let* ((same? (%equivalence optional))
         (given (%optional optional 1 #f))
         (f (if (procedure? given) given (%default-hash same?)))
         (standard? (or (eq? f hash) (eq? f hash-by-identity) (eq? f string-hash))))
    (%checked procedure? same? "make-hash-table: expected a procedure, but got")
    (%make-hash-table same? f (and standard? (%builtin-kind same?)) (%make-entries))))

(define (hash-table-size table) (vector-ref (%table-entries table) 0))

;; Programs pass hash functions that need the bound, and others that do not take one.
(define (%search-by-procedures table entries key)
  (let* ((f (hash-table-hash-function table))
         (code (bitwise-and (if (%accepts? f 1) (f key) (f key 1073741789)) #x3fffffff)))
    (let next ((at (%next-entry entries code #f)))
      (if (or (< at 0) ((hash-table-equivalence-function table) key (vector-ref entries (- at 1))))
          at
          (next (%next-entry entries code at))))))

(define-syntax %searching
  (syntax-rules ()
    ((_ (entries at) (table key) found missing)
     (let* ((entries (%table-entries table))
            (kind (%table-kind table))
            (at (if kind (%find-entry entries key kind) (%search-by-procedures table entries key))))
       (if (< at 0) missing found)))))

(define (hash-table-set! table key value)
  (%searching (entries at) (table key)
              (vector-set! entries at value)
              (%set-table-entries! table (%add-entry! entries at key value))))

(define (hash-table-delete! table key)
  (%searching (entries at) (table key) (%remove-entry! entries at) (if #f #f)))

(define (hash-table-ref/default table key default)
  (%searching (entries at) (table key) (vector-ref entries at) default))

(define (hash-table-exists? table key) (%searching (entries at) (table key) #t #f))

(define (%missing-key key) (error "the hash table has no such key" key))

(define hash-table-ref
  (case-lambda
    ((table key) (%searching (entries at) (table key) (vector-ref entries at) (%missing-key key)))
    ((table key missing) (%searching (entries at) (table key) (vector-ref entries at) (missing)))))

;; The procedure may have moved or removed the entry.
(define (%update-entry! table entries at update)
  (let* ((key (vector-ref entries (- at 1)))
         (value (update (vector-ref entries at))))
    (if (and (eq? entries (%table-entries table)) (eq? key (vector-ref entries (- at 1))))
        (vector-set! entries at value)
        (hash-table-set! table key value))))

(define (hash-table-update! table key update . missing)
  (%searching (entries at) (table key)
              (%update-entry! table entries at update)
              (hash-table-set! table key (update (if (null? missing) (%missing-key key) ((car missing)))))))

(define (hash-table-update!/default table key update default)
  (%searching (entries at) (table key)
              (%update-entry! table entries at update)
              (hash-table-set! table key (update default))))

;; The procedure may change the table. The numbers follow the vector's layout.
(define (hash-table-fold table f result)
  (let* ((entries (%table-entries table))
         (end (* 3 (+ (vector-ref entries 1) 1))))
    (do ((link 3 (+ link 3))
         (result result (if (< (vector-ref entries link) 0)
                            result
                            (f (vector-ref entries (+ link 1)) (vector-ref entries (+ link 2)) result))))
        ((= link end) result))))

(define (hash-table-walk table f)
  (hash-table-fold table (lambda (key value nothing) (f key value) nothing) (if #f #f)))

(define (hash-table->alist table) (hash-table-fold table alist-cons '()))
(define (hash-table-keys table) (hash-table-fold table (lambda (key value keys) (cons key keys)) '()))
(define (hash-table-values table) (hash-table-fold table (lambda (key value all) (cons value all)) '()))

(define (alist->hash-table alist . optional)
  (let ((table (apply make-hash-table optional)))
    (for-each (lambda (entry) (hash-table-set! table (car entry) (cdr entry))) (reverse alist))
    table))

(define (hash-table-copy table . ignored)
  (%make-hash-table (hash-table-equivalence-function table) (hash-table-hash-function table)
                    (%table-kind table) (%copy-entries (%table-entries table))))

(define (hash-table-merge! table other)
  (hash-table-walk other (lambda (key value) (hash-table-set! table key value)))
  table)
