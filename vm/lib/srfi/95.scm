;;; SRFI 95: sorting and merging, on SRFI 132. The sequences are lists, vectors and strings.

(import (only (srfi 132) list-sort list-sorted? list-merge))

(define (%as-list x) (cond ((vector? x) (vector->list x)) ((string? x) (string->list x)) (else x)))

;; Calls `f` with an order and the lists. A key is found once for each element.
(define (%by-key f less? key . lists)
  (if key
      (map cdr (apply f (lambda (a b) (less? (car a) (car b)))
                      (map (lambda (list) (map (lambda (x) (cons (key x) x)) list)) lists)))
      (apply f less? lists)))

(%define (sorted? sequence less? (key values)) (list-sorted? less? (map key (%as-list sequence))))
(%define (merge a b less? (key #f)) (%by-key list-merge less? key a b))
(define merge! merge)

(%define (sort sequence less? (key #f))
  (let ((sorted (%by-key list-sort less? key (%as-list sequence))))
    (cond ((vector? sequence) (list->vector sorted)) ((string? sequence) (list->string sorted)) (else sorted))))

(%define (sort! sequence less? (key #f))
  (let ((sorted (sort sequence less? key)))
    (cond ((vector? sequence) (vector-copy! sequence 0 sorted))
          ((string? sequence) (string-copy! sequence 0 sorted))
          (else (map! (lambda (old new) new) sequence sorted)))
    sequence))
