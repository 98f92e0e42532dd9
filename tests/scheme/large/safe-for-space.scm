;;; Nothing stays alive because the VM once saw it.
(import (scheme base) (scheme eval) (scheme lazy) (scheme repl) (srfi 1) (srfi 18) (srfi 41) (srfi 124) (srfi 125)
        (jackdaw gc) (check) (memory))

;; Each of 40 nested calls has a MiB that dies when it returns.
(define (live-at-the-end around)
  (last (map (lambda (i)
               (let ((buffer (make-bytevector 1048576 1)))
                 (around (lambda () (bytevector-u8-set! buffer 0 2)))
                 (let ((live (if (= i 39) (live-mib) 0))) (reference-barrier buffer) live)))
             (iota 40))))

(check (< (live-at-the-end (lambda (thunk) (guard (e (#t #f)) (thunk)))) 3) => #t)
(check (< (live-at-the-end (lambda (thunk) (call/cc (lambda (k) (k (thunk)))))) 3) => #t)

;; The thunk holds the head of a stream, and must not keep it while it walks on.
(define (live-while-walking around)
  (let ((s (stream-from 0)))
    (around (lambda () (let ((rest (stream-drop 200000 s))) (stream-car rest) (live-mib))))))

(define setting (make-parameter 0))
(check (map (lambda (around) (< (live-while-walking around) 2))
            (list (lambda (thunk) (guard (e (#t #f)) (thunk)))
                  (lambda (thunk) (dynamic-wind list thunk list))
                  (lambda (thunk) (parameterize ((setting 1)) (thunk)))
                  (lambda (thunk) (with-exception-handler list thunk))
                  (lambda (thunk) (thread-join! (thread-start! (make-thread thunk))))))
       => (#t #t #t #t #t))

;; The first use of a standard procedure keeps its code, but not the form's constants.
(check (begin (eval `(length (take-right ',(iota 500000) 1)) (interaction-environment)) (< (live-mib) 2)) => #t)

(check (let ((table (make-hash-table eqv?)))
         (do ((i 0 (+ i 1))) ((= i 200000)) (hash-table-set! table i i))
         (do ((i 1 (+ i 1))) ((= i 200000)) (hash-table-delete! table i))
         (let ((live (live-mib))) (list (hash-table->alist table) (< live 1))))
       => (((0 . 0)) #t))

;; A name that is interned again takes its old place, however full the table is.
(check (let ((kept (list-tabulate 20000 (lambda (i) (string->symbol (number->string i))))))
         (define (round!) (do ((i 0 (+ i 1))) ((= i 100)) (string->symbol (number->string (- -1 i)))) (collect))
         (round!)
         (let ((before (count-of 'ephemeron)))
           (do ((i 0 (+ i 1))) ((= i 20)) (round!))
           (let ((more (- (count-of 'ephemeron) before))) (reference-barrier kept) (< more 50))))
       => #t)

;; The stack is measured at its deepest, since it also shrinks once it has been idle for a while.
(define deep 0)
(define (depth n) (if (= n 0) (begin (set! deep (gc-stat 'external-bytes)) 0) (+ 1 (depth (- n 1)))))
(check (let ((before (gc-stat 'external-bytes)))
         (depth 3000000)
         (collect)
         (list (> (- deep before) 50000000) (< (- (gc-stat 'external-bytes) before) 4000000)))
       => (#t #t))
(finish)
