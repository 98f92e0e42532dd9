;;; Keeps a splay tree of large payloads, and replaces some at every step, so that old objects keep dying and
;;; keep pointing to new ones.
;;;
;;;     jackdaw splay.scm [KEYS [STEPS]]     8000 keys, and an eighth as many steps

(import (scheme base) (scheme process-context) (scheme write))

(define (argument index default)
  (if (< index (length (command-line))) (string->number (list-ref (command-line) index)) default))

(define keys (argument 1 8000))
(define steps (argument 2 (quotient keys 8)))
(define changes-per-step (max 1 (quotient keys 100)))
(define payload-depth 5)

;; Park and Miller's generator repeats no key within its period.
(define seed 49734321)
(define (next-key!)
  (set! seed (modulo (* seed 48271) 2147483647))
  seed)

(define (payload depth key)
  (if (= depth 0)
      (cons (vector 0 1 2 3 4 5 6 7 8 key) (string-append "leaf of " (number->string key)))
      (cons (payload (- depth 1) key) (payload (- depth 1) key))))

(define (payload-intact? payload depth key)
  (if (= depth 0)
      (and (equal? (car payload) (vector 0 1 2 3 4 5 6 7 8 key))
           (string=? (cdr payload) (string-append "leaf of " (number->string key))))
      (and (payload-intact? (car payload) (- depth 1) key) (payload-intact? (cdr payload) (- depth 1) key))))

(define-record-type node (make-node key value left right) node?
  (key node-key) (value node-value) (left left set-left!) (right right set-right!))

;; Top-down. Returns the new root: the node with that key, or a neighbour of it.
(define (splay! root key)
  (let ((sides (make-node #f #f #f #f)))
    (let descend ((node root) (less sides) (greater sides))
      (cond ((and (< key (node-key node)) (left node))
             (let ((child (left node)))
               (cond ((and (< key (node-key child)) (left child))
                      (set-left! node (right child))
                      (set-right! child node)
                      (set-left! greater child)
                      (descend (left child) less child))
                     (else (set-left! greater node) (descend child less node)))))
            ((and (> key (node-key node)) (right node))
             (let ((child (right node)))
               (cond ((and (> key (node-key child)) (right child))
                      (set-right! node (left child))
                      (set-left! child node)
                      (set-right! less child)
                      (descend (right child) child greater))
                     (else (set-right! less node) (descend child node greater)))))
            (else
             (set-right! less (left node))
             (set-left! greater (right node))
             (set-left! node (right sides))
             (set-right! node (left sides))
             node)))))

(define (insert! root key)
  (let ((node (make-node key (payload payload-depth key) #f #f))
        (near (and root (splay! root key))))
    (cond ((not near))
          ((< key (node-key near)) (set-left! node (left near)) (set-right! node near) (set-left! near #f))
          (else (set-right! node (right near)) (set-left! node near) (set-right! near #f)))
    node))

;; Removes the greatest key below the root's, or the root if it is the least.
(define (remove-neighbour! root)
  (cond ((left root)
         (set-left! root (left (splay! (left root) (node-key root))))
         root)
        (else (right root))))

;; The number of nodes, whose keys must lie between the bounds.
(define (checked-size node low high)
  (cond ((not node) 0)
        ((and (< low (node-key node) high) (payload-intact? (node-value node) payload-depth (node-key node)))
         (+ 1 (checked-size (left node) low (node-key node))
            (checked-size (right node) (node-key node) high)))
        (else (error "splay: a node is damaged, with the key" (node-key node)))))

(define (repeat count change root)
  (if (= count 0) root (repeat (- count 1) change (change root))))

(let* ((grow (lambda (root) (insert! root (next-key!))))
       (root (repeat (* steps changes-per-step) (lambda (root) (remove-neighbour! (grow root)))
                     (repeat keys grow #f))))
  (unless (= (checked-size root 0 2147483647) keys) (error "splay: the tree has the wrong size"))
  (for-each display (list "splay: ok, " keys " keys after " steps " steps\n")))
