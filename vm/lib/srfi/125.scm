;;; SRFI 125: what it adds to the hash tables of tables.scm.

;; Like a literal, an immutable table is not protected against change.
(define (hash-table comparator . entries)
  (let ((table (make-hash-table comparator)))
    (apply hash-table-set! table entries)
    (unless (= (* 2 (hash-table-size table)) (length entries))
      (error "hash-table: a key is given twice in" entries))
    (%set-table-constant! table #t)
    table))

(%define (hash-table-copy table (mutable? #f))
  (let ((copy (%table-like table (%copy-entries (%table-entries table) 1))))
    (%set-table-constant! copy (not mutable?))
    copy))

(define (hash-table-unfold stop? entry step seed . options)
  (do ((table (apply make-hash-table options)) (seed seed (step seed))) ((stop? seed) table)
    (let-values (((key value) (entry seed))) (hash-table-set! table key value))))

(define hash-table-contains? hash-table-exists?)
(define (hash-table-empty? table) (eq? (hash-table-size table) 0))
(define (hash-table-mutable? table) (not (%table-constant? table)))
(define (hash-table-empty-copy table) (%table-like table (%make-entries)))
(define (hash-table-clear! table) (%set-table-entries! table (%make-entries)))

(define (hash-table-find f table missing)
  (or (call/cc (lambda (return)
                 (%fold-table table (lambda (key value none) (cond ((f key value) => return) (else #f))) #f)))
      (missing)))

(define (hash-table=? comparator a b)
  (let ((same? (if (comparator? comparator) (comparator-equality-predicate comparator) comparator)))
    (define (differs? key value) (hash-table-ref b key (lambda () #t) (lambda (other) (not (same? value other)))))
    (and (= (hash-table-size a) (hash-table-size b)) (not (hash-table-find differs? a (lambda () #f))))))

(define (hash-table-intern! table key make)
  (hash-table-ref table key (lambda () (let ((value (make))) (hash-table-set! table key value) value))))

;; The search goes on from where the last one ended, so emptying a table takes linear time.
(define (%entry-to-pop table entries)
  (when (eq? (vector-ref entries 0) 0) (error "hash-table-pop!: the table is empty"))
  (let next ((at (or (%table-popped table) 5)))
    (cond ((>= at (%entries-end entries)) (next 5))
          ((%entry-free? entries at) (next (+ at 3)))
          (else (%set-table-popped! table at) at))))

(define (hash-table-pop! table)
  (let* ((entries (%table-entries table)) (weakness (%table-weakness table)) (at (%entry-to-pop table entries)))
    (let* ((key (%entry-key weakness entries at))
           (value (%entry-value weakness entries at))
           (broken? (%entry-broken? weakness entries at)))
      (%remove-entry! entries at)
      (%set-table-entries! table (%fit-entries entries))
      (if broken? (hash-table-pop! table) (values key value)))))

(define (hash-table-entries table)
  (let ((entries (hash-table->alist table))) (values (map car entries) (map cdr entries))))

(define hash-table-count
  (case-lambda
    ((test? table) (%fold-table table (lambda (key value count) (if (test? key value) (+ count 1) count)) 0))
    ((table) (hash-table-size table))))

(define hash-table-for-each hash-table-walk)
(define (hash-table-map->list f table) (%fold-table table (lambda (key value all) (cons (f key value) all)) '()))
(define (hash-table-map! f table)
  (hash-table-walk table (lambda (key value) (hash-table-set! table key (f key value)))))

;; A draft took the new table's comparator too, and programs follow it.
(define hash-table-map
  (case-lambda
    ((f table) (%map-into (hash-table-empty-copy table) f table))
    ((f comparator table) (%map-into (make-hash-table comparator) f table))))

(define (%map-into result f table)
  (hash-table-walk table (lambda (key value) (hash-table-set! result key (f value))))
  result)

(define (hash-table-prune! drop? table)
  (hash-table-walk table (lambda (key value) (when (drop? key value) (hash-table-delete! table key)))))

;;; Tables as sets

(define (hash-table-union! a b)
  (hash-table-walk b (lambda (key value) (unless (hash-table-exists? a key) (hash-table-set! a key value))))
  a)

(define hash-table-merge! hash-table-union!)

(define (hash-table-intersection! a b)
  (hash-table-prune! (lambda (key value) (not (hash-table-exists? b key))) a) a)
(define (hash-table-difference! a b) (hash-table-prune! (lambda (key value) (hash-table-exists? b key)) a) a)

(define (hash-table-xor! a b)
  (hash-table-walk b (lambda (key value) (when (eq? (hash-table-delete! a key) 0) (hash-table-set! a key value))))
  a)
