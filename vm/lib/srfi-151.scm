;;; SRFI 151: bitwise operations.

(define bitwise-and (%folding bitwise-and -1))
(define bitwise-ior (%folding bitwise-ior 0))
(define bitwise-xor (%folding bitwise-xor 0))
(define (bitwise-not i) (bitwise-xor i -1))
(define (bitwise-eqv . all) (%fold-left (lambda (a b) (bitwise-not (bitwise-xor a b))) -1 all))
(define (bitwise-nand a b) (bitwise-not (bitwise-and a b)))
(define (bitwise-nor a b) (bitwise-not (bitwise-ior a b)))
(define (bitwise-andc1 a b) (bitwise-and (bitwise-not a) b))
(define (bitwise-andc2 a b) (bitwise-and a (bitwise-not b)))
(define (bitwise-orc1 a b) (bitwise-ior (bitwise-not a) b))
(define (bitwise-orc2 a b) (bitwise-ior a (bitwise-not b)))
(define (bitwise-if mask a b) (bitwise-ior (bitwise-and mask a) (bitwise-andc1 mask b)))

;;; Single bits

(define (bit-set? index i)
  (if (%fixnum? i) (odd? (arithmetic-shift i (- (%as-index index)))) (%bit-set? (%as-index index) i)))
(define (copy-bit index i set?) (bitwise-if (arithmetic-shift 1 (%as-index index)) (if set? -1 0) i))
(define (bit-swap a b i) (copy-bit a (copy-bit b i (bit-set? a i)) (bit-set? b i)))
(define (any-bit-set? bits i) (not (zero? (bitwise-and bits i))))
(define (every-bit-set? bits i) (= bits (bitwise-and bits i)))
(define (first-set-bit i) (- (integer-length (bitwise-and i (- i))) 1))

;;; Fields

(define (%field-mask start end)
  (arithmetic-shift (- (arithmetic-shift 1 (%as-index (- end start))) 1) (%as-index start)))

(define (bit-field i start end) (arithmetic-shift (bitwise-and i (%field-mask start end)) (- start)))
(define (bit-field-any? i start end) (any-bit-set? (%field-mask start end) i))
(define (bit-field-every? i start end) (every-bit-set? (%field-mask start end) i))
(define (bit-field-clear i start end) (bitwise-andc2 i (%field-mask start end)))
(define (bit-field-set i start end) (bitwise-ior i (%field-mask start end)))
(define (bit-field-replace-same to from start end) (bitwise-if (%field-mask start end) from to))
(define (bit-field-replace to from start end)
  (bit-field-replace-same to (arithmetic-shift from start) start end))

(define (bit-field-rotate i count start end)
  (let* ((field (bit-field i start end))
         (count (if (= start end) 0 (modulo count (- end start)))))
    (bit-field-replace i (bitwise-ior (arithmetic-shift field count)
                                      (arithmetic-shift field (- count (- end start))))
                       start end)))

(define (bit-field-reverse i start end)
  (bit-field-replace i (list->bits (reverse (bits->list (bit-field i start end) (- end start)))) start end))

;;; Conversions, through binary numerals so that they take linear time

(define (bits->list i . count)
  (let* ((count (%optional count 0 (integer-length i)))
         (digits (number->string (bit-field-set (bit-field i 0 count) count (+ count 1)) 2)))
    (reverse (map (lambda (digit) (char=? digit #\1)) (string->list digits 1)))))

(define (list->bits list)
  (string->number (list->string (cons #\0 (reverse (map (lambda (set?) (if set? #\1 #\0)) list)))) 2))

(define (bits->vector i . count) (list->vector (apply bits->list i count)))
(define (vector->bits vector) (list->bits (vector->list vector)))
(define (bits . list) (list->bits list))
(define (bitwise-fold f seed i) (fold f seed (bits->list i)))
(define (bitwise-for-each f i) (for-each f (bits->list i)))
(define (bitwise-unfold stop? bit step seed) (list->bits (unfold stop? bit step seed)))

(define (make-bitwise-generator i)
  (let ((index -1))
    (lambda ()
      (set! index (+ index 1))
      (bit-set? index i))))
