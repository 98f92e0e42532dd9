;;; SRFI 133: vectors. It shares the rest of its procedures with R7RS.

(define (%shortest vectors) (apply min (map vector-length vectors)))
(define (%column vectors i) (map (lambda (v) (vector-ref v i)) vectors))

;; A procedure of (f argument ... vector ...). In `body`, `end` is their least length, and (call x ... i) calls
;; `f` on the `x`s and element `i` of each vector.
(define-syntax %over-vectors
  (syntax-rules ()
    ((_ (f argument ...) (v end call) body)
     (case-lambda
       ((f argument ... v)
        (let-syntax ((call (syntax-rules ::: () ((_ x ::: i) (f x ::: (vector-ref v i))))))
          (let ((end (vector-length v))) body)))
       ((f argument ... v . more)
        (let-syntax ((call (syntax-rules ::: () ((_ x ::: i) (apply f x ::: (%column (cons v more) i))))))
          (let ((end (%shortest (cons v more)))) body)))))))

;;; Constructors

(define (%unfold! f v i count step seeds)
  (cond ((<= count 0))
        ((null? seeds) (vector-set! v i (f i)) (%unfold! f v (+ i step) (- count 1) step seeds))
        (else (let-values (((element . seeds) (apply f i seeds)))
                (vector-set! v i element)
                (%unfold! f v (+ i step) (- count 1) step seeds)))))

(define (vector-unfold! f v start end . seeds) (%unfold! f v start (- end start) 1 seeds))
(define (vector-unfold-right! f v start end . seeds) (%unfold! f v (- end 1) (- end start) -1 seeds))
(define (vector-unfold f length . seeds) (let ((v (make-vector length))) (%unfold! f v 0 length 1 seeds) v))
(define (vector-unfold-right f length . seeds)
  (let ((v (make-vector length))) (%unfold! f v (- length 1) length -1 seeds) v))

(define (vector-reverse-copy v . range) (let ((copy (apply vector-copy v range))) (vector-reverse! copy) copy))
(define (vector-concatenate vectors) (apply vector-append vectors))

(define (vector-append-subvectors . arguments)
  (vector-concatenate (unfold null? (lambda (rest) (vector-copy (car rest) (cadr rest) (caddr rest))) cdddr
                              arguments)))

(define (reverse-vector->list v . range) (reverse (apply vector->list v range)))
(define (reverse-list->vector list) (list->vector (reverse list)))

;;; Predicates and iteration

(define (vector-empty? v) (eq? (vector-length v) 0))

(define (vector= same? . vectors)
  (define (both? a b) (and (= (vector-length a) (vector-length b)) (vector-every same? a b) #t))
  (or (null? vectors) (every both? vectors (cdr vectors))))

(define vector-fold
  (%over-vectors (f result) (v end call) (do ((i 0 (+ i 1)) (result result (call result i))) ((= i end) result))))

(define vector-fold-right
  (%over-vectors (f result) (v end call)
                 (do ((i (- end 1) (- i 1)) (result result (call result i))) ((< i 0) result))))

(define vector-map! (%over-vectors (f) (v end call) (do ((i 0 (+ i 1))) ((= i end)) (vector-set! v i (call i)))))

(define vector-count
  (%over-vectors (f) (v end call)
                 (do ((i 0 (+ i 1)) (count 0 (if (call i) (+ count 1) count))) ((= i end) count))))

(define (vector-cumulate f first v)
  (vector-unfold (lambda (i before) (let ((x (f before (vector-ref v i)))) (values x x))) (vector-length v)
                 first))

;;; Searching

(define vector-index
  (%over-vectors (f) (v end call) (let next ((i 0)) (and (< i end) (if (call i) i (next (+ i 1)))))))

(define vector-skip
  (%over-vectors (f) (v end call) (let next ((i 0)) (and (< i end) (if (call i) (next (+ i 1)) i)))))

(define vector-index-right
  (%over-vectors (f) (v end call) (let next ((i (- end 1))) (and (>= i 0) (if (call i) i (next (- i 1)))))))

(define vector-skip-right
  (%over-vectors (f) (v end call) (let next ((i (- end 1))) (and (>= i 0) (if (call i) (next (- i 1)) i)))))

(define vector-any
  (%over-vectors (f) (v end call)
                 (and (> end 0) (let next ((i 0)) (if (= (+ i 1) end) (call i) (or (call i) (next (+ i 1))))))))

(define vector-every
  (%over-vectors (f) (v end call)
                 (or (= end 0) (let next ((i 0)) (if (= (+ i 1) end) (call i) (and (call i) (next (+ i 1))))))))

(define (vector-binary-search v value compare)
  (let search ((low 0) (high (vector-length v)))
    (and (< low high)
         (let* ((middle (quotient (+ low high) 2)) (order (compare (vector-ref v middle) value)))
           (cond ((zero? order) middle) ((positive? order) (search low middle))
                 (else (search (+ middle 1) high)))))))

(define (vector-partition test? v)
  (let-values (((in out) (partition test? (vector->list v))))
    (values (list->vector (append in out)) (length in))))

;;; Mutators

(define (vector-swap! v i j)
  (let ((x (vector-ref v i)) (y (vector-ref v j))) (vector-set! v i y) (vector-set! v j x)))

(%define (vector-reverse! v (start 0) (end (vector-length v)))
  (do ((i start (+ i 1)) (j (- end 1) (- j 1))) ((not (< i j))) (vector-swap! v i j)))

(define (vector-reverse-copy! to at from . range) (vector-copy! to at (apply vector-reverse-copy from range)))
