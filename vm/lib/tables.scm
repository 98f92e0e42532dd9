;;; Hash tables: what SRFIs 69 and 125 share. Where they give one name, the procedure takes the arguments of both.
;;;
;;; The entries lie in one vector, which builtins/tables.cpp describes. A search gives the index of the value,
;;; with the key just before it; or if there is none, a negative number that holds the key's hash. In a weak table
;;; the key's place has an ephemeron with both.

(define-record-type comparator (%make-comparator test? same? less? hash) comparator?
  (test? comparator-type-test-predicate)
  (same? comparator-equality-predicate)
  (less? %comparator-less?)  ; this and the next may be #f
  (hash %comparator-hash))

(define (comparator-hash-function comparator)
  (or (%comparator-hash comparator) (lambda ignored (error "the comparator has no hash function"))))

(define-record-type hash-table (%make-hash-table entries same? hash kind weakness) hash-table?
  (entries %table-entries %set-table-entries!)  ; the printer and the builtins know its place
  (same? hash-table-equivalence-function)
  (hash hash-table-hash-function)
  (kind %table-kind)                            ; #f unless a builtin can hash and compare the keys; likewise
  (weakness %table-weakness)                    ; #f, keys or values
  (witness %table-witness %set-table-witness!)  ; an ephemeron that breaks at the next collection
  (constant? %table-constant? %set-table-constant!)
  (popped %table-popped %set-table-popped!))    ; where hash-table-pop! last found an entry, or #f

;; SRFIs 13 and 14 take a bound of 0 for none.
(define (%bounded-hash key bound) (if (and bound (not (eq? bound 0))) (hash key bound) (hash key)))

(%define (string-hash string (bound #f) (start 0) (end #f))
  (%checked string? string "string-hash: expected a string, but got")
  (%bounded-hash (if (or end (not (eq? start 0))) (substring string start (or end (string-length string))) string)
                 bound))

(%define (string-ci-hash string (bound #f) (start 0) (end (string-length string)))
  (%bounded-hash (string-foldcase (substring string start end)) bound))

;; The numbers are those of Equivalence.
(define (%builtin-kind same?)
  (cond ((eq? same? eq?) 0) ((eq? same? eqv?) 1) ((or (eq? same? equal?) (eq? same? string=?)) 2) (else #f)))

(define (%default-hash same?)
  (cond ((or (eq? same? eq?) (eq? same? eqv?)) hash-by-identity)
        ((eq? same? string=?) string-hash)
        ((eq? same? string-ci=?) string-ci-hash)
        ((eq? same? char-ci=?) (lambda (c) (hash (char-foldcase c))))
        ((eq? same? =) %number-hash)
        (else hash)))

;; Numbers that are = hash alike.
(define (%number-hash z) (hash (if (and (inexact? z) (finite? z)) (exact z) z)))

(define (%weakness options)
  (let ((keys? (or (memq 'weak-keys options) (memq 'ephemeral-keys options)))
        (values? (or (memq 'weak-values options) (memq 'ephemeral-values options))))
    (when (and keys? values?) (error "make-hash-table: either the keys or the values may be weak, not both"))
    (cond (keys? 'keys) (values? 'values) (else #f))))

(define (make-hash-table . optional)
  (let* ((first (if (and (pair? optional) (%weakness (list (car optional)))) equal? (%equivalence optional)))
         (same? (if (comparator? first) (comparator-equality-predicate first) first))
         (given (if (comparator? first) (comparator-hash-function first) (%optional optional 1 #f)))
         (f (if (procedure? given) given (%default-hash same?)))
         (standard? (or (eq? f hash) (eq? f hash-by-identity) (eq? f string-hash)))
         (weakness (%weakness optional)))
    (%checked procedure? same? "make-hash-table: expected a procedure or a comparator, but got")
    (%make-hash-table (%make-entries) same? f (and standard? (not weakness) (%builtin-kind same?)) weakness)))

(define (%table-like table entries)
  (%make-hash-table entries (hash-table-equivalence-function table) (hash-table-hash-function table)
                    (%table-kind table) (%table-weakness table)))

;;; Entries. The numbers follow the vector's layout.

(define (%entries-end entries) (* 3 (+ (vector-ref entries 1) 1)))
(define (%entry-free? entries at) (< (vector-ref entries (- at 2)) 0))
(define (%entry-broken? weakness entries at) (and weakness (ephemeron-broken? (vector-ref entries (- at 1)))))

(define (%weak-part cell weak?) (if weak? (ephemeron-key cell) (ephemeron-datum cell)))
(define (%weak-cell weakness key value)
  (if (eq? weakness 'keys) (make-ephemeron key value) (make-ephemeron value key)))

(define (%entry-key weakness entries at)
  (if weakness (%weak-part (vector-ref entries (- at 1)) (eq? weakness 'keys)) (vector-ref entries (- at 1))))
(define (%entry-value weakness entries at)
  (if weakness (%weak-part (vector-ref entries (- at 1)) (eq? weakness 'values)) (vector-ref entries at)))

(define (%drop-broken! table)
  (let ((witness (%table-witness table)) (entries (%table-entries table)))
    (when (or (not witness) (ephemeron-broken? witness))
      (%set-table-witness! table (make-ephemeron (list 0) #f))
      (do ((at 5 (+ at 3))) ((>= at (%entries-end entries)))
        (when (and (not (%entry-free? entries at)) (%entry-broken? #t entries at)) (%remove-entry! entries at)))
      (%set-table-entries! table (%fit-entries entries)))))

(define (hash-table-size table)
  (when (%table-weakness table) (%drop-broken! table))
  (vector-ref (%table-entries table) 0))

(define (%add-weakly! table at key value)
  (let ((entries (%table-entries table)))
    (when (= (%entries-end entries) (vector-length entries)) (%make-weak-room! table)))
  (%add-entry! table (%weak-cell (%table-weakness table) key value) #f at))

;; Only when it would otherwise grow, so that the walks cost a constant for each entry added.
(define (%make-weak-room! table)
  (let ((entries (%table-entries table)))
    (when (eq? (vector-ref entries 2) 0)
      (%drop-broken! table)
      (when (> (* 4 (vector-ref entries 0)) (* 3 (vector-ref entries 1)))
        (%set-table-entries! table (%copy-entries entries 2))))))

;;; Searching

;; Programs pass hash functions that need the bound, and others that do not take one.
(define (%search-by-procedures table entries key)
  (let* ((f (hash-table-hash-function table))
         (weakness (%table-weakness table))
         (code (bitwise-and (if (%accepts? f 1) (f key) (f key 1073741789)) #x3fffffff)))
    (let next ((at (%next-entry entries code #f)))
      (if (or (< at 0)
              (let ((other (%entry-key weakness entries at)))
                (and (not (%entry-broken? weakness entries at))
                     ((hash-table-equivalence-function table) key other))))
          at
          (next (%next-entry entries code at))))))

(define-syntax %searching
  (syntax-rules ()
    ((_ (weakness entries at value) (table key) found missing)
     (let ((entries (%table-entries table)))
       (if (%table-kind table)
           (let ((weakness #f) (at (%find-entry table key)))
             (if (< at 0) missing (let ((value (vector-ref entries at))) found)))
           (let retry ((weakness (%table-weakness table)))
             (let ((at (%search-by-procedures table entries key)))
               (if (< at 0)
                   missing
                   (let ((value (%entry-value weakness entries at)))
                     (if (%entry-broken? weakness entries at) (retry weakness) found))))))))))

(define (%set-weakly! weakness entries at value)
  (let ((key (%entry-key weakness entries at)))
    (unless (%entry-broken? weakness entries at) (vector-set! entries (- at 1) (%weak-cell weakness key value)))))

(define (%set-by-procedures! table key value)
  (%searching (weakness entries at old) (table key)
              (if weakness (%set-weakly! weakness entries at value) (vector-set! entries at value))
              (if weakness (%add-weakly! table at key value) (%add-entry! table key value at))))

(define hash-table-set!
  (case-lambda
    ((table key value) (if (%table-kind table) (%put! table key value) (%set-by-procedures! table key value)))
    ((table . more)
     (do ((more more (cddr more))) ((null? more)) (hash-table-set! table (car more) (cadr more))))))

;; Gives how many of the keys were there.
(define hash-table-delete!
  (case-lambda
    ((table key)
     (%searching (weakness entries at old) (table key)
                 (begin (%remove-entry! entries at) (%set-table-entries! table (%fit-entries entries)) 1)
                 0))
    ((table . keys) (fold (lambda (key count) (+ count (hash-table-delete! table key))) 0 keys))))

(define (%ref-by-procedures table key default) (%searching (weakness entries at value) (table key) value default))

(define (hash-table-ref/default table key default)
  (if (%table-kind table) (%look-up table key default) (%ref-by-procedures table key default)))

(define (hash-table-exists? table key) (%searching (weakness entries at value) (table key) #t #f))

(define (%missing-key key) (error "the hash table has no such key" key))

(define hash-table-ref
  (case-lambda
    ((table key) (%searching (weakness entries at value) (table key) value (%missing-key key)))
    ((table key missing) (%searching (weakness entries at value) (table key) value (missing)))
    ((table key missing found) (%searching (weakness entries at value) (table key) (found value) (missing)))))

;; The procedure may have moved or removed the entry.
(define-syntax %updating
  (syntax-rules ()
    ((_ table key update default)
     (%searching (weakness entries at old) (table key)
                 (let* ((stored (vector-ref entries (- at 1))) (value (update old)))
                   (if (and (not weakness) (eq? entries (%table-entries table))
                            (eq? stored (vector-ref entries (- at 1))))
                       (vector-set! entries at value)
                       (hash-table-set! table key value)))
                 (hash-table-set! table key (update default))))))

(define hash-table-update!
  (case-lambda
    ((table key update) (%updating table key update (%missing-key key)))
    ((table key update missing) (%updating table key update (missing)))
    ((table key update missing found)
     (hash-table-set! table key (update (hash-table-ref table key missing found))))))

(define (hash-table-update!/default table key update default) (%updating table key update default))

;;; Whole tables

;; The procedure may change the table. Once that has other entries, the old ones only supply the keys.
(define (%fold-table table f result)
  (let* ((entries (%table-entries table)) (weakness (%table-weakness table)) (end (%entries-end entries)))
    (define (visit at result)
      (let ((key (%entry-key weakness entries at)) (value (%entry-value weakness entries at)))
        (cond ((%entry-broken? weakness entries at) result)
              ((eq? entries (%table-entries table)) (f key value result))
              (else (hash-table-ref table key (lambda () result) (lambda (value) (f key value result)))))))
    (do ((at 5 (+ at 3)) (result result (if (%entry-free? entries at) result (visit at result))))
        ((>= at end) result))))

(define (hash-table-fold a b c) (if (hash-table? a) (%fold-table a b c) (%fold-table c a b)))

(define (hash-table-walk a b)
  (let ((table (if (procedure? a) b a)) (f (if (procedure? a) a b)))
    (%fold-table table (lambda (key value nothing) (f key value) nothing) (if #f #f))))

(define (hash-table->alist table) (%fold-table table alist-cons '()))
(define (hash-table-keys table) (%fold-table table (lambda (key value keys) (cons key keys)) '()))
(define (hash-table-values table) (%fold-table table (lambda (key value all) (cons value all)) '()))

(define (alist->hash-table alist . optional)
  (let ((table (apply make-hash-table optional)))
    (for-each (lambda (entry) (hash-table-set! table (car entry) (cdr entry))) (reverse alist))
    table))

(define (hash-table-copy table . ignored) (%table-like table (%copy-entries (%table-entries table) 1)))

(define (hash-table-merge! table other)
  (hash-table-walk other (lambda (key value) (hash-table-set! table key value)))
  table)
