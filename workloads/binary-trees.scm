;;; Builds and counts many short-lived trees while one large tree stays alive.
;;;
;;;     jackdaw binary-trees.scm [DEPTH]     of the tree that is kept: 20

(import (scheme base) (scheme process-context) (scheme write))

(define depth (if (pair? (cdr (command-line))) (string->number (cadr (command-line))) 20))

(define (tree depth)
  (if (= depth 0) (cons #f #f) (cons (tree (- depth 1)) (tree (- depth 1)))))

(define (count tree)
  (if (car tree) (+ 1 (count (car tree)) (count (cdr tree))) 1))

(define (checked-count tree depth)
  (let ((nodes (count tree)))
    (unless (= nodes (- (expt 2 (+ depth 1)) 1))
      (error "binary-trees: a tree has lost nodes, at depth" depth))
    nodes))

(define (churn tree-depth)
  (let ((trees (expt 2 (+ (- depth tree-depth) 4))))
    (do ((left trees (- left 1))
         (nodes 0 (+ nodes (count (tree tree-depth)))))
        ((= left 0)
         (unless (= nodes (* trees (- (expt 2 (+ tree-depth 1)) 1)))
           (error "binary-trees: trees have lost nodes, at depth" tree-depth))
         nodes))))

(let* ((stretched (checked-count (tree (+ depth 1)) (+ depth 1)))
       (kept (tree depth))
       (churned (do ((d 4 (+ d 4)) (nodes 0 (+ nodes (churn d)))) ((> d depth) nodes))))
  (for-each display (list "binary-trees: ok, " (+ stretched churned (checked-count kept depth)) " nodes\n")))
