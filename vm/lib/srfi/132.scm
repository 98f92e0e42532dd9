;;; SRFI 132: sorting. One stable merge sort, on vectors, serves every procedure.

(define (%check-range vector start end)
  (unless (and (%fixnum? start) (%fixnum? end) (<= 0 start end) (<= end (vector-length vector)))
    (error "expected a range of the vector, but got" start end)))

(define-syntax %define-on
  (syntax-rules ()
    ((_ (v start end) (name formal ...) . body)
     (%define (name formal ... (start 0) (end (vector-length v))) (%check-range v start end) . body))))

;; Merges two ranges, neither empty, into `to` from `at` on. The second may lie at the end of that space.
(define-syntax %merge
  (syntax-rules ()
    ((_ less? to at a start end b from stop)
     (let next ((i start) (x (vector-ref a start)) (j from) (y (vector-ref b from)) (k at))
       (if (less? y x)
           (let ((j (+ j 1)))
             (vector-set! to k y)
             (if (< j stop) (next i x j (vector-ref b j) (+ k 1)) (vector-copy! to (+ k 1) a i end)))
           (let ((i (+ i 1)))
             (vector-set! to k x)
             (if (< i end) (next i (vector-ref a i) j y (+ k 1)) (vector-copy! to (+ k 1) b j stop))))))))

;; Leaves a range sorted in `to`, given the same elements in `from`. The halves are sorted the other way round.
(define-syntax %merge-sort
  (syntax-rules ()
    ((_ less? vector spare)
     (let sort! ((to vector) (from spare) (start 0) (end (vector-length vector)))
       (if (<= (- end start) 4)
           (do ((i (+ start 1) (+ i 1))) ((>= i end))
             (let ((x (vector-ref to i)))
               (let insert ((j i))
                 (if (and (> j start) (less? x (vector-ref to (- j 1))))
                     (begin (vector-set! to j (vector-ref to (- j 1))) (insert (- j 1)))
                     (vector-set! to j x)))))
           (let ((middle (arithmetic-shift (+ start end) -1)))
             (sort! from to start middle)
             (sort! from to middle end)
             (if (less? (vector-ref from middle) (vector-ref from (- middle 1)))
                 (%merge less? to start from start middle from middle end)
                 (vector-copy! to start from start end))))))))

;; Returns the vector. The compiler specialises it to an order that it knows.
(define (%sort! less? vector)
  (unless (%sorted-directly! less? vector)
    (let ((spare (vector-copy vector))) (%merge-sort less? vector spare)))
  vector)

(define (%sorted-directly! less? vector)
  (%checked procedure? less? "expected a procedure to sort by, but got")
  (and (or (eq? less? <) (eq? less? >)) (%sort-fixnums! vector (eq? less? >))))

(define (list-sort less? list) (vector->list (%sort! less? (list->vector list))))
(define vector-sort
  (case-lambda
    ((less? vector) (%sort! less? (vector-copy vector)))
    ((less? vector . range) (%sort! less? (apply vector-copy vector range)))))

;; Some systems have the vector first, and programs follow them.
(define vector-sort!
  (case-lambda
    ((a b) (if (vector? a) (vector-copy! a 0 (apply vector-sort b a '())) (vector-copy! b 0 (vector-sort a b))))
    ((less? vector start . end) (vector-copy! vector start (apply vector-sort less? vector start end)))))

(define list-stable-sort list-sort)
(define list-sort! list-sort)
(define list-stable-sort! list-sort)
(define vector-stable-sort vector-sort)
(define vector-stable-sort! vector-sort!)

(define (list-sorted? less? list) (or (null? list) (not (any less? (cdr list) list))))

(%define-on (v start end) (vector-sorted? less? v)
  (let next ((i (+ start 1)))
    (or (>= i end) (and (not (less? (vector-ref v i) (vector-ref v (- i 1)))) (next (+ i 1))))))

;;; Merging

(%define-on (b from stop) (vector-merge! less? to a b (at 0) (start 0) (end (vector-length a)))
  (%check-range a start end)
  (cond ((= start end) (vector-copy! to at b from stop))
        ((= from stop) (vector-copy! to at a start end))
        (else (%merge less? to at a start end b from stop))))

(%define-on (b from stop) (vector-merge less? a b (start 0) (end (vector-length a)))
  (%check-range a start end)
  (let ((to (make-vector (+ (- end start) (- stop from))))) (vector-merge! less? to a b 0 start end from stop)
    to))

(define (list-merge less? a b) (vector->list (vector-merge less? (list->vector a) (list->vector b))))
(define list-merge! list-merge)

;;; Deleting neighbours

(define (list-delete-neighbor-dups same? list)
  (reverse (fold (lambda (x kept) (if (and (pair? kept) (same? (car kept) x)) kept (cons x kept))) '() list)))

(define list-delete-neighbor-dups! list-delete-neighbor-dups)

(define (vector-delete-neighbor-dups same? v . range)
  (list->vector (list-delete-neighbor-dups same? (apply vector->list v range))))

(%define-on (v start end) (vector-delete-neighbor-dups! same? v)
  (let ((kept (vector-delete-neighbor-dups same? v start end)))
    (vector-copy! v start kept)
    (+ start (vector-length kept))))

;;; Selecting

(define (%swap! v i j) (let ((x (vector-ref v i))) (vector-set! v i (vector-ref v j)) (vector-set! v j x)))

;; Puts the k smallest first, and the next smallest after them. It partitions in three around scattered pivots,
;; and sorts what is left if they keep turning out badly.
(%define-on (v start end) (vector-separate! less? v k)
  (let ((wanted (+ start (%as-index k))))
    (let narrow ((start start) (end end) (tries (* 4 (integer-length (- end start)))))
      (cond ((not (and (<= start wanted) (< wanted end))))
            ((eq? tries 0) (vector-sort! less? v start end))
            (else
             (let ((pivot (vector-ref v (+ start (modulo (hash (cons tries end)) (- end start))))))
               (let next ((low start) (i start) (high end))
                 (cond ((= i high)
                        (if (< wanted low) (narrow start low (- tries 1)) (narrow high end (- tries 1))))
                       ((less? (vector-ref v i) pivot) (%swap! v low i) (next (+ low 1) (+ i 1) high))
                       ((less? pivot (vector-ref v i)) (%swap! v i (- high 1)) (next low i (- high 1)))
                       (else (next low (+ i 1) high))))))))))

(%define-on (v start end) (vector-select! less? v k)
  (unless (< (%as-index k) (- end start)) (error "vector-select!: the range has no element number" k))
  (vector-separate! less? v k start end)
  (vector-ref v (+ start k)))

(define (%median count select empty mean)
  (let ((half (quotient count 2)))
    (cond ((eq? count 0) empty)
          ((odd? count) (select half))
          (else (let ((below (select (- half 1)))) (mean below (select half)))))))

(define (%mean a b) (/ (+ a b) 2))

(%define (vector-find-median less? v empty (mean %mean))
  (let ((copy (vector-copy v)))
    (%median (vector-length v) (lambda (k) (vector-select! less? copy k)) empty mean)))

(%define (vector-find-median! less? v empty (mean %mean))
  (vector-sort! less? v)
  (%median (vector-length v) (lambda (k) (vector-ref v k)) empty mean))
