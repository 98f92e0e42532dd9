;;; Builds balanced trees of many sizes, top-down and bottom-up, beside a tree and an array that stay alive.
;;; After the benchmark of Ellis, Kovac and Boehm.
;;;
;;;     jackdaw gcbench.scm [DEPTH]     of the largest tree: 18

(import (scheme base) (scheme process-context) (scheme write))

(define depth (if (pair? (cdr (command-line))) (string->number (cadr (command-line))) 18))
(define kept-depth (- depth 2))
(define array-length (quotient (* 500000 (expt 2 depth)) (expt 2 18)))

(define-record-type node (make-node left right i j) node?
  (left node-left set-node-left!) (right node-right set-node-right!) (i node-i) (j node-j))

(define (leaf) (make-node #f #f 0 0))
(define (tree-size depth) (- (expt 2 (+ depth 1)) 1))
(define (count tree) (if tree (+ 1 (count (node-left tree)) (count (node-right tree))) 0))

(define (bottom-up depth)
  (if (= depth 0) (leaf) (make-node (bottom-up (- depth 1)) (bottom-up (- depth 1)) 0 0)))

(define (top-down depth)
  (define (populate! node depth)
    (when (> depth 0)
      (set-node-left! node (leaf))
      (set-node-right! node (leaf))
      (populate! (node-left node) (- depth 1))
      (populate! (node-right node) (- depth 1))))
  (let ((root (leaf)))
    (populate! root depth)
    root))

(define (check-tree tree depth)
  (unless (= (count tree) (tree-size depth)) (error "gcbench: a tree has lost nodes, at depth" depth)))

;; Checks the last of the trees.
(define (churn build tree-depth)
  (do ((left (quotient (* 2 (tree-size depth)) (tree-size tree-depth)) (- left 1)))
      ((= left 1) (check-tree (build tree-depth) tree-depth))
    (build tree-depth)))

(define (element i) (/ 1. (+ i 1)))

(check-tree (bottom-up depth) depth)
(let ((tree (top-down kept-depth))
      (array (make-vector array-length 0.)))
  (do ((i 0 (+ i 1))) ((= i array-length)) (vector-set! array i (element i)))
  (do ((d 4 (+ d 2))) ((> d kept-depth))
    (churn top-down d)
    (churn bottom-up d))
  (check-tree tree kept-depth)
  (do ((i 0 (+ i 1))) ((= i array-length))
    (unless (= (vector-ref array i) (element i)) (error "gcbench: the array has changed, at" i))))

(for-each display (list "gcbench: ok, " (tree-size kept-depth) " nodes kept\n"))
