;;; SRFI 158: generators and accumulators.

;; Returns the variable's value, and sets it to the next.
(define-syntax %advance!
  (syntax-rules () ((_ variable next) (let ((old variable)) (set! variable next) old))))

;; Evaluates `body` with the generator's next value, unless that is the end.
(define-syntax %with-next
  (syntax-rules () ((_ (x generator) . body) (let ((x (generator))) (if (eof-object? x) x (let () . body))))))

(define (%nothing) (eof-object))

;;; Constructors

(define (list->generator list) (lambda () (if (null? list) (eof-object) (car (%advance! list (cdr list))))))
(define (generator . elements) (list->generator elements))
(define (circular-generator first . rest) (list->generator (apply circular-list first rest)))

(%define (make-iota-generator count (start 0) (step 1))
  (let ((i 0) (start (if (exact? step) start (inexact start))))
    (lambda () (if (>= i count) (eof-object) (+ start (* step (%advance! i (+ i 1))))))))

(%define (make-range-generator start (end +inf.0) (step 1))
  (let ((x (if (exact? step) start (inexact start))))
    (lambda () (if (>= x end) (eof-object) (%advance! x (+ x step))))))

(define (make-coroutine-generator body)
  (define return #f)
  (define (resume ignored)
    (body (lambda (value) (call/cc (lambda (rest) (set! resume rest) ((%advance! return #f) value)))))
    (set! resume (lambda (ignored) ((%advance! return #f) (eof-object))))
    (resume #f))
  (lambda () (call/cc (lambda (caller) (set! return caller) (resume (if #f #f))))))

(define (make-for-each-generator for-each collection)
  (make-coroutine-generator (lambda (yield) (for-each yield collection))))

(define (make-unfold-generator stop? element step seed)
  (let ((ended? #f))
    (lambda ()
      (set! ended? (or ended? (stop? seed)))
      (if ended? (eof-object) (let ((x (element seed))) (set! seed (step seed)) x)))))

(define (%indexing ref sequence i end step)
  (lambda () (if (>= (* step i) (* step end)) (eof-object) (ref sequence (%advance! i (+ i step))))))

(%define (vector->generator v (start 0) (end (vector-length v))) (%indexing vector-ref v start end 1))
(%define (string->generator s (start 0) (end (string-length s))) (%indexing string-ref s start end 1))
(%define (bytevector->generator b (start 0) (end (bytevector-length b)))
  (%indexing bytevector-u8-ref b start end 1))
(%define (reverse-vector->generator v (end (vector-length v)) (start 0))
  (%indexing vector-ref v (- end 1) (- start 1) -1))

;;; Operations

(define (gappend . generators)
  (lambda ()
    (let next ()
      (if (null? generators)
          (eof-object)
          (let ((x ((car generators))))
            (if (eof-object? x) (begin (set! generators (cdr generators)) (next)) x))))))

(define (gcons* . arguments) (gappend (list->generator (drop-right arguments 1)) (last arguments)))

(define (gflatten source)
  (let ((pending '()))
    (lambda ()
      (let next ()
        (if (null? pending)
            (%with-next (list source) (set! pending list) (next))
            (car (%advance! pending (cdr pending))))))))

(define (ggroup source count . padding)
  (lambda ()
    (let ((group (generator->list source count)))
      (cond ((null? group) (eof-object))
            ((null? padding) group)
            (else (append group (make-list (- count (length group)) (car padding))))))))

(define (gmerge less? first . rest)
  (define (merge a b)
    (let ((x #f) (y #f) (take-a? #t) (take-b? #t))
      (lambda ()
        (when (%advance! take-a? #f) (set! x (a)))
        (when (%advance! take-b? #f) (set! y (b)))
        (cond ((and (not (eof-object? y)) (or (eof-object? x) (less? y x))) (set! take-b? #t) y)
              (else (set! take-a? (not (eof-object? x))) x)))))
  (%reduce-in-pairs merge (cons first rest)))

(define gmap
  (case-lambda
    ((f source) (lambda () (%with-next (x source) (f x))))
    ((f first . rest)
     (lambda ()
       (let ((all (map (lambda (source) (source)) (cons first rest))))
         (if (any eof-object? all) (eof-object) (apply f all)))))))

(define (gcombine f seed . sources)
  (apply gmap
         (lambda all (let-values (((x next) (apply f (append all (list seed))))) (set! seed next) x))
         sources))

(define (gfilter keep? source) (lambda () (let next () (%with-next (x source) (if (keep? x) x (next))))))
(define (gremove drop? source) (gfilter (lambda (x) (not (drop? x))) source))

(define (gstate-filter f seed source)
  (gfilter (lambda (x) (let-values (((keep? next) (f x seed))) (set! seed next) keep?)) source))

(%define (gtake source count (padding (eof-object)))
  (lambda ()
    (if (<= count 0)
        (eof-object)
        (let ((x (source))) (set! count (- count 1)) (if (eof-object? x) padding x)))))

(define (gdrop source count) (gdrop-while (lambda (x) (> (%advance! count (- count 1)) 0)) source))

(define (gtake-while test? source)
  (lambda () (%with-next (x source) (if (test? x) x (begin (set! source %nothing) (eof-object))))))

(define (gdrop-while test? source)
  (let ((begun? #f)) (gfilter (lambda (x) (set! begun? (or begun? (not (test? x)))) begun?) source)))

(%define (gdelete item source (same? equal?)) (gremove (lambda (x) (same? item x)) source))

(%define (gdelete-neighbor-dups source (same? equal?))
  (gstate-filter (lambda (x last) (if (and last (same? (car last) x)) (values #f last) (values #t (list x))))
                 #f source))

(define (gindex source indices)
  (let ((position 0))
    (lambda ()
      (%with-next (index indices)
        (let next () (%with-next (x source) (if (= (%advance! position (+ position 1)) index) x (next))))))))

(define (gselect source truths) (gmap car (gfilter cdr (gmap cons source truths))))

;;; Consuming

(define generator-fold
  (case-lambda
    ((kons result source)
     (let next ((result result)) (let ((x (source))) (if (eof-object? x) result (next (kons x result))))))
    ((kons result first . rest)
     (generator-fold (lambda (all result) (apply kons (append all (list result)))) result
                     (apply gmap list first rest)))))

(define generator->reverse-list
  (case-lambda
    ((source) (generator-fold cons '() source))
    ((source count) (generator->reverse-list (gtake source count)))))

(define (generator->list source . count) (reverse (apply generator->reverse-list source count)))
(define (generator->vector source . count) (list->vector (apply generator->list source count)))
(define (generator->string source . count) (list->string (apply generator->list source count)))

(define (generator->vector! v at source)
  (generator-fold (lambda (x i) (vector-set! v i x) (+ i 1)) at (gtake source (- (vector-length v) at)))
  v)

(define (generator-for-each f first . rest)
  (generator-fold (lambda (all nothing) (apply f all) nothing) (if #f #f) (apply gmap list first rest)))

(define (generator-map->list f first . rest)
  (reverse (generator-fold (lambda (all results) (cons (apply f all) results)) '() (apply gmap list first rest))))

(define (generator-any test? source)
  (let next () (let ((x (source))) (and (not (eof-object? x)) (or (test? x) (next))))))

(define (generator-every test? source)
  (let next ((last #t))
    (let ((x (and last (source)))) (if (or (not last) (eof-object? x)) last (next (test? x))))))

(define (generator-find test? source) (let ((x ((gfilter test? source)))) (and (not (eof-object? x)) x)))
(define (generator-count test? source) (generator-fold (lambda (x n) (if (test? x) (+ n 1) n)) 0 source))

(define (generator-unfold source unfold . arguments)
  (apply unfold eof-object? values (lambda (x) (source)) (source) arguments))

;;; Accumulators

(define (make-accumulator kons state finish)
  (lambda (x) (if (eof-object? x) (finish state) (set! state (kons x state)))))

(define (%gathering finish) (make-accumulator cons '() (lambda (reversed) (finish (reverse reversed)))))

(define (%filling set! target at)
  (make-accumulator (lambda (x i) (set! target i x) (+ i 1)) at (lambda (end) target)))

(define (count-accumulator) (make-accumulator (lambda (x n) (+ n 1)) 0 values))
(define (sum-accumulator) (make-accumulator + 0 values))
(define (product-accumulator) (make-accumulator * 1 values))
(define (list-accumulator) (%gathering values))
(define (reverse-list-accumulator) (make-accumulator cons '() values))
(define (vector-accumulator) (%gathering list->vector))
(define (reverse-vector-accumulator) (make-accumulator cons '() list->vector))
(define (string-accumulator) (%gathering list->string))
(define (bytevector-accumulator) (%gathering (lambda (bytes) (apply bytevector bytes))))
(define (vector-accumulator! v at) (%filling vector-set! v at))
(define (bytevector-accumulator! b at) (%filling bytevector-u8-set! b at))
