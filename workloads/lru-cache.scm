;;; A cache of string-keyed entries, in a hash table and a doubly linked list. Skewed requests arrive at a fixed
;;; rate, and each one's latency counts from when it was due, so a pause delays all that queue behind it.
;;;
;;;     jackdaw lru-cache.scm [ENTRIES [RATE]]     1000000 entries, twice as many requests, 500000 a second

(import (scheme base) (scheme process-context) (scheme time) (scheme write))

(define (argument index default)
  (if (< index (length (command-line))) (string->number (list-ref (command-line) index)) default))

(define capacity (argument 1 1000000))
(define rate (argument 2 500000))
(define requests (* 2 capacity))

(define-record-type entry (make-entry key value newer older) entry?
  (key entry-key) (value entry-value) (newer newer set-newer!) (older older set-older!))

;;; The list is a ring through `ends`, whose older neighbour is the newest entry.

(define ends (make-entry #f #f #f #f))

(define (link! front back)
  (set-older! front back)
  (set-newer! back front))

(define (push-newest! entry)
  (link! entry (older ends))
  (link! ends entry))

;;; The table is a vector of lists of entries.

(define table (make-vector capacity '()))

(define (bucket-of key)
  (do ((i 0 (+ i 1)) (hash 0 (modulo (+ (* hash 131) (char->integer (string-ref key i))) 2147483647)))
      ((= i (string-length key)) (modulo hash capacity))))

(define (lookup key)
  (let search ((bucket (vector-ref table (bucket-of key))))
    (and (pair? bucket) (if (string=? (entry-key (car bucket)) key) (car bucket) (search (cdr bucket))))))

(define (key-of id) (string-append "key-" (number->string id)))

(define (add! id)
  (let* ((entry (make-entry (key-of id) (make-vector 6 id) #f #f))
         (index (bucket-of (entry-key entry))))
    (vector-set! table index (cons entry (vector-ref table index)))
    (push-newest! entry)))

(define (evict-oldest!)
  (let* ((entry (newer ends))
         (index (bucket-of (entry-key entry))))
    (link! (newer entry) ends)
    (vector-set! table index
                 (let without ((bucket (vector-ref table index)))
                   (if (eq? (car bucket) entry) (cdr bucket) (cons (car bucket) (without (cdr bucket))))))))

(define (request! id)
  (let ((entry (lookup (key-of id))))
    (cond ((not entry) (evict-oldest!) (add! id))
          ((= (vector-ref (entry-value entry) 5) id)
           (link! (newer entry) (older entry))
           (push-newest! entry))
          (else (error "lru-cache: wrong value for" id)))))

;;; The load: cubing a uniform number favours the low ids.

(define seed 1)
(define (next-id!)
  (set! seed (modulo (* seed 48271) 2147483647))
  (let ((u (/ seed 2147483647.))) (exact (floor (* 4 capacity u u u)))))

;; How many requests took each number of microseconds. The last element takes all longer ones.
(define histogram (make-vector (+ (min requests 1000000) 1) 0))

(define (serve-all!)
  (let ((start (current-jiffy)) (second (jiffies-per-second)))
    (do ((i 0 (+ i 1))
         (worst 0 (let ((due (+ start (quotient (* i second) rate))))
                    (do () ((>= (current-jiffy) due)))
                    (request! (next-id!))
                    (let* ((latency (quotient (* (- (current-jiffy) due) 1000000) second))
                           (index (min latency (- (vector-length histogram) 1))))
                      (vector-set! histogram index (+ (vector-ref histogram index) 1))
                      (max worst latency)))))
        ((= i requests) worst))))

(define (percentile fraction worst)
  (do ((index 0 (+ index 1)) (seen 0 (+ seen (vector-ref histogram index))))
      ((>= seen (* fraction requests)) (if (= index (vector-length histogram)) worst (- index 1)))))

(define (check-entries)
  (do ((entry (older ends) (older entry)) (size 0 (+ size 1)))
      ((eq? entry ends) (unless (= size capacity) (error "lru-cache: the list has the wrong size" size)))
    (unless (and (eq? (newer (older entry)) entry)
                 (eq? (lookup (key-of (vector-ref (entry-value entry) 0))) entry))
      (error "lru-cache: this entry is damaged" (entry-key entry)))))

(link! ends ends)
(do ((id (- capacity 1) (- id 1))) ((< id 0)) (add! id))
(let ((worst (serve-all!)))
  (check-entries)
  (for-each display (list "lru-cache: ok, median " (/ (percentile 1/2 worst) 1000.) " ms, 99.9th percentile "
                          (/ (percentile 999/1000 worst) 1000.) " ms, worst " (/ worst 1000.) " ms\n")))
