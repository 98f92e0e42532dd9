;;; SRFI 13: strings. The procedures that share a name with one of R7RS take the arguments of both.

(import (only (srfi 14) char-set? char-set-contains? char-set:graphic)
        (prefix (only (scheme base) string-map string-for-each) r7rs-)
        (prefix (only (scheme char) string-upcase string-downcase) r7rs-))

(define (substring-spec-ok? s start end)
  (and (string? s) (%fixnum? start) (%fixnum? end) (<= 0 start end) (<= end (string-length s))))

(define (check-substring-spec who s start end)
  (unless (substring-spec-ok? s start end) (error "expected a string and a range of it, but got" s start end)))

;; Like %define, for a procedure whose last arguments are an optional range of the string `s`, or one of each
;; of two strings.
(define-syntax %define-on
  (syntax-rules ()
    ((_ (s start end) (name formal ...) . body)
     (%define (name formal ... (start 0) (end (string-length s))) (check-substring-spec #f s start end) . body))
    ((_ (a start end b from to) (name formal ...) . body)
     (%define-on (b from to) (name formal ... (start 0) (end (string-length a)))
                 (check-substring-spec #f a start end) . body))))

(define (%matcher criterion)
  (cond ((char? criterion) (lambda (c) (eq? c criterion)))
        ((char-set? criterion) (lambda (c) (char-set-contains? criterion c)))
        (else (%checked procedure? criterion "expected a character, a set or a predicate, but got"))))

(define (%opposite criterion) (let ((matches? (%matcher criterion))) (lambda (c) (not (matches? c)))))

;;; Predicates and constructors

(define (string-null? s) (eq? (string-length s) 0))

(%define-on (s start end) (string-every criterion s)
  (let ((matches? (%matcher criterion)))
    (or (= start end)
        (let next ((i start))
          (if (= (+ i 1) end) (matches? (string-ref s i)) (and (matches? (string-ref s i)) (next (+ i 1))))))))

(%define-on (s start end) (string-any criterion s)
  (let ((matches? (%matcher criterion)))
    (and (< start end)
         (let next ((i start))
           (if (= (+ i 1) end) (matches? (string-ref s i)) (or (matches? (string-ref s i)) (next (+ i 1))))))))

(define (string-tabulate f count) (%tabulated (make-string string-set! string-copy) (i count) (f i)))
(define (reverse-list->string chars) (list->string (reverse chars)))

(%define (string-join strings (delimiter " ") (grammar 'infix))
  (define (each-after) (fold-right (lambda (s rest) (cons* delimiter s rest)) '() strings))
  (string-concatenate
   (case grammar
     ((infix) (if (null? strings) '() (cdr (each-after))))
     ((strict-infix) (if (null? strings) (error "string-join: strict-infix needs a string") (cdr (each-after))))
     ((prefix) (each-after))
     ((suffix) (fold-right (lambda (s rest) (cons* s delimiter rest)) '() strings))
     (else (error "string-join: expected infix, strict-infix, prefix or suffix, but got" grammar)))))

;;; Selection

(define substring/shared string-copy)
(define (string-take s count) (substring s 0 count))
(define (string-drop s count) (string-copy s count))
(define (string-take-right s count) (string-copy s (- (string-length s) count)))
(define (string-drop-right s count) (substring s 0 (- (string-length s) count)))

(%define-on (s start end) (string-pad s width (fill #\space))
  (string-append (make-string (max 0 (- (%as-index width) (- end start))) fill)
                 (substring s (max start (- end width)) end)))

(%define-on (s start end) (string-pad-right s width (fill #\space))
  (string-append (substring s start (min end (+ start width)))
                 (make-string (max 0 (- width (- end start))) fill)))

(%define-on (s start end) (string-trim s (criterion char-whitespace?))
  (substring s (or (string-skip s criterion start end) end) end))

(%define-on (s start end) (string-trim-right s (criterion char-whitespace?))
  (substring s start (+ (or (string-skip-right s criterion start end) (- start 1)) 1)))

(%define-on (s start end) (string-trim-both s (criterion char-whitespace?))
  (string-trim-right s criterion (or (string-skip s criterion start end) end) end))

;;; Prefixes, suffixes and order

(define (%common-run same? a i b j step most)
  (do ((n 0 (+ n 1)) (i i (+ i step)) (j j (+ j step)))
      ((or (= n most) (not (same? (string-ref a i) (string-ref b j)))) n)))

(define-syntax %define-affixes
  (syntax-rules ()
    ((_ same? less? prefix-length suffix-length prefix? suffix? compare)
     (begin
       (%define-on (a start end b from to) (prefix-length a b)
         (%common-run same? a start b from 1 (min (- end start) (- to from))))
       (%define-on (a start end b from to) (suffix-length a b)
         (%common-run same? a (- end 1) b (- to 1) -1 (min (- end start) (- to from))))
       (%define-on (a start end b from to) (prefix? a b) (= (prefix-length a b start end from to) (- end start)))
       (%define-on (a start end b from to) (suffix? a b) (= (suffix-length a b start end from to) (- end start)))
       (%define-on (a start end b from to) (compare a b below equal above)
         (let* ((common (prefix-length a b start end from to)) (i (+ start common)) (j (+ from common)))
           ((cond ((= i end) (if (= j to) equal below))
                  ((and (< j to) (less? (string-ref a i) (string-ref b j))) below)
                  (else above))
            i)))))))

(%define-affixes eq? char<? string-prefix-length string-suffix-length string-prefix? string-suffix?
                 string-compare)
(%define-affixes char-ci=? char-ci<? string-prefix-length-ci string-suffix-length-ci string-prefix-ci?
                 string-suffix-ci? string-compare-ci)

(define (%yes index) #t)
(define (%no index) #f)

(define-syntax %define-orders
  (syntax-rules ()
    ((_ (name name-ci below equal above) ...)
     (begin (define (name a b . ranges) (apply string-compare a b below equal above ranges)) ...
            (define (name-ci a b . ranges) (apply string-compare-ci a b below equal above ranges)) ...))))

(%define-orders (string= string-ci= %no %yes %no) (string<> string-ci<> %yes %no %yes)
                (string< string-ci< %yes %no %no) (string> string-ci> %no %no %yes)
                (string<= string-ci<= %yes %yes %no) (string>= string-ci>= %no %yes %yes))

(define string-hash-ci string-ci-hash)

;;; Searching

(%define-on (s start end) (string-index s criterion)
  (if (char? criterion)
      (%string-search s start end (string criterion) 0 1)
      (let ((matches? (%matcher criterion)))
        (let next ((i start)) (and (< i end) (if (matches? (string-ref s i)) i (next (+ i 1))))))))

(%define-on (s start end) (string-index-right s criterion)
  (let ((matches? (%matcher criterion)))
    (let next ((i (- end 1))) (and (>= i start) (if (matches? (string-ref s i)) i (next (- i 1)))))))

(%define-on (s start end) (string-skip s criterion) (string-index s (%opposite criterion) start end))
(%define-on (s start end) (string-skip-right s criterion) (string-index-right s (%opposite criterion) start end))

(%define-on (s start end) (string-count s criterion)
  (let ((matches? (%matcher criterion))) (string-fold (lambda (c n) (if (matches? c) (+ n 1) n)) 0 s start end)))

(%define-on (s start end pattern from to) (string-contains s pattern)
  (%string-search s start end pattern from to))

(%define-on (s start end pattern from to) (string-contains-ci s pattern)
  (let ((at (string-contains (string-map char-foldcase s start end) (string-map char-foldcase pattern from to))))
    (and at (+ start at))))

;;; Case

(define (string-upcase s . range) (r7rs-string-upcase (apply string-copy s range)))
(define (string-downcase s . range) (r7rs-string-downcase (apply string-copy s range)))
(define (string-upcase! s . range) (apply string-map! char-upcase s range))
(define (string-downcase! s . range) (apply string-map! char-downcase s range))

(%define-on (s start end) (string-titlecase! s)
  (let next ((i start) (in-word? #f))
    (when (< i end)
      (let ((c (string-ref s i)))
        (string-set! s i (if in-word? (char-downcase c) (char-upcase c)))
        (next (+ i 1) (or (char-upper-case? c) (char-lower-case? c)))))))

(define (string-titlecase s . range) (let ((copy (apply string-copy s range))) (string-titlecase! copy) copy))

;;; Reversing and appending

(%define-on (s start end) (string-reverse s)
  (string-tabulate (lambda (i) (string-ref s (- end i 1))) (- end start)))
(%define-on (s start end) (string-reverse! s) (string-copy! s start (string-reverse s start end)))

(define (string-concatenate strings) (apply string-append strings))

(%define (string-concatenate-reverse strings (final "") (end (string-length final)))
  (string-concatenate (append-reverse strings (list (substring final 0 end)))))

(define string-append/shared string-append)
(define string-concatenate/shared string-concatenate)
(define string-concatenate-reverse/shared string-concatenate-reverse)

;;; Folding and mapping

(define (%with-range-or-strings r7rs f s more)
  (cond ((null? more) (r7rs f s))
        ((string? (car more)) (apply r7rs f s more))
        (else (r7rs f (apply string-copy s more)))))

(define (string-map f s . more) (%with-range-or-strings r7rs-string-map f s more))
(define (string-for-each f s . more) (%with-range-or-strings r7rs-string-for-each f s more))
(%define-on (s start end) (string-map! f s) (string-copy! s start (string-map f s start end)))
(%define-on (s start end) (string-for-each-index f s) (do ((i start (+ i 1))) ((= i end)) (f i)))

(%define-on (s start end) (string-fold kons result s)
  (do ((i start (+ i 1)) (result result (kons (string-ref s i) result))) ((= i end) result)))

(%define-on (s start end) (string-fold-right kons result s)
  (do ((i (- end 1) (- i 1)) (result result (kons (string-ref s i) result))) ((< i start) result)))

(define (%unfold-chars stop? element step seed finish)
  (let next ((seed seed) (chars '()))
    (if (stop? seed) (finish seed chars) (let ((chars (cons (element seed) chars))) (next (step seed) chars)))))

(%define (string-unfold stop? element step seed (base "") (final (lambda (seed) "")))
  (%unfold-chars stop? element step seed
                 (lambda (seed chars) (string-append base (reverse-list->string chars) (final seed)))))

(%define (string-unfold-right stop? element step seed (base "") (final (lambda (seed) "")))
  (%unfold-chars stop? element step seed
                 (lambda (seed chars) (string-append (final seed) (list->string chars) base))))

;;; Replicating, replacing and filtering

(%define-on (s start end) (xsubstring s from (to (+ from (string-length s))))
  (when (and (= start end) (not (= from to))) (error "xsubstring: an empty string cannot be replicated"))
  (string-tabulate (lambda (i) (string-ref s (+ start (modulo (+ from i) (- end start))))) (- to from)))

(define (string-xcopy! target at s . more) (string-copy! target at (apply xsubstring s more)))

(define (string-replace s other start end . range)
  (check-substring-spec #f s start end)
  (string-append (substring s 0 start) (apply string-copy other range) (string-copy s end)))

(%define-on (s start end) (string-tokenize s (token char-set:graphic))
  (let next ((end end) (tokens '()))
    (let ((last (string-index-right s token start end)))
      (if last
          (let ((first (+ (or (string-skip-right s token start last) (- start 1)) 1)))
            (next first (cons (substring s first (+ last 1)) tokens)))
          tokens))))

;; An early draft had the string first, and many programs follow it.
(define (%keeping make-test a b range)
  (let ((s (if (string? a) a b)) (keep? (make-test (if (string? a) b a))))
    (list->string (apply string-fold-right (lambda (c kept) (if (keep? c) (cons c kept) kept)) '() s range))))

(define (string-filter criterion s . range) (%keeping %matcher criterion s range))
(define (string-delete criterion s . range) (%keeping %opposite criterion s range))

;;; For those who write more such procedures

(define (string-parse-start+end who s arguments)
  (let ((start (%optional arguments 0 0)) (end (%optional arguments 1 (string-length s))))
    (check-substring-spec who s start end)
    (values (drop arguments (min 2 (length arguments))) start end)))

(define (string-parse-final-start+end who s arguments)
  (let-values (((rest start end) (string-parse-start+end who s arguments)))
    (unless (null? rest) (error "too many arguments for" who))
    (values start end)))

(define-syntax let-string-start+end
  (syntax-rules ()
    ((_ (start end) who s arguments . body)
     (let-values (((start end) (string-parse-final-start+end who s arguments))) . body))
    ((_ (start end rest) who s arguments . body)
     (let-values (((rest start end) (string-parse-start+end who s arguments))) . body))))

;; After a mismatch at index i of the pattern, a search goes on at index (vector-ref restarts i): -1 takes the
;; next character.
(%define-on (pattern start end) (make-kmp-restart-vector pattern (same? char=?))
  (let ((restarts (make-vector (- end start) -1)))
    (define (at i) (string-ref pattern (+ start i)))
    (let next ((i 1) (border 0))
      (when (< i (- end start))
        (vector-set! restarts i (if (same? (at i) (at border)) (vector-ref restarts border) border))
        (next (+ i 1) (kmp-step pattern restarts (at i) border same? start))))
    restarts))

(define (kmp-step pattern restarts c i same? start)
  (cond ((< i 0) 0)
        ((same? c (string-ref pattern (+ start i))) (+ i 1))
        (else (kmp-step pattern restarts c (vector-ref restarts i) same? start))))

(%define-on (s start end) (string-kmp-partial-search pattern restarts s i (same? char=?) (from 0))
  (let next ((at start) (i i))
    (cond ((= i (vector-length restarts)) (- at))
          ((= at end) i)
          (else (next (+ at 1) (kmp-step pattern restarts (string-ref s at) i same? from))))))
