;;; SRFI 64: test suites.

(define-record-type test-runner (%make-test-runner) test-runner?
  (passes test-runner-pass-count %set-passes!)
  (failures test-runner-fail-count %set-failures!)
  (unexpected-passes test-runner-xpass-count %set-unexpected-passes!)
  (expected-failures test-runner-xfail-count %set-expected-failures!)
  (skips test-runner-skip-count %set-skips!)
  (groups %runner-groups %set-runner-groups!)  ; innermost first
  (skipped %runner-skipped %set-runner-skipped!)  ; this and the next two are lists of specifiers
  (failing %runner-failing %set-runner-failing!)
  (selected %runner-selected %set-runner-selected!)
  (results test-result-alist %set-results!)
  (aux test-runner-aux-value test-runner-aux-value!)
  (on-test-begin test-runner-on-test-begin test-runner-on-test-begin!)
  (on-test-end test-runner-on-test-end test-runner-on-test-end!)
  (on-group-begin test-runner-on-group-begin test-runner-on-group-begin!)
  (on-group-end test-runner-on-group-end test-runner-on-group-end!)
  (on-bad-count test-runner-on-bad-count test-runner-on-bad-count!)
  (on-bad-end-name test-runner-on-bad-end-name test-runner-on-bad-end-name!)
  (on-final test-runner-on-final test-runner-on-final!))

(define-record-type test-group-state (%make-group name expected count skipped failing) #f
  (name %group-name) (expected %group-expected) (count %group-count %set-group-count!)
  (skipped %group-skipped) (failing %group-failing))  ; the runner's, to restore at the end

;;; Runners

(define (test-runner-reset runner)
  (for-each (lambda (set!) (set! runner 0))
            (list %set-passes! %set-failures! %set-unexpected-passes! %set-expected-failures! %set-skips!))
  (for-each (lambda (set!) (set! runner '()))
            (list %set-runner-groups! %set-runner-skipped! %set-runner-failing! %set-runner-selected!
                  %set-results!)))

(define (%runner-with . callbacks)
  (let ((runner (%make-test-runner)))
    (test-runner-reset runner)
    (for-each (lambda (set! callback) (set! runner callback))
              (list test-runner-on-test-begin! test-runner-on-test-end! test-runner-on-group-begin!
                    test-runner-on-group-end! test-runner-on-bad-count! test-runner-on-bad-end-name!
                    test-runner-on-final!)
              callbacks)
    runner))

(define (test-runner-null) (apply %runner-with (make-list 7 (lambda ignored #f))))

(define (test-runner-simple)
  (%runner-with test-on-test-begin-simple test-on-test-end-simple test-on-group-begin-simple
                test-on-group-end-simple test-on-bad-count-simple test-on-bad-end-name-simple
                test-on-final-simple))

(define (%say . parts) (for-each display parts) (newline))

(define (test-on-test-begin-simple runner) #f)
(define (test-on-group-end-simple runner) #f)

(define (test-on-group-begin-simple runner name count)
  (when (null? (%runner-groups runner)) (%say "%%%% Starting test " name)))

(define (test-on-test-end-simple runner)
  (when (memq (test-result-kind runner) '(fail xpass))
    (let ((file (test-result-ref runner 'source-file)))
      (when file (for-each display (list file ":" (test-result-ref runner 'source-line) ": "))))
    (%say (if (eq? (test-result-kind runner) 'fail) "FAIL " "XPASS ") (test-runner-test-name runner))
    (for-each (lambda (key)
                (let ((entry (assq key (test-result-alist runner))))
                  (when entry (for-each display (list "  " key ": ")) (write (cdr entry)) (newline))))
              '(source-form expected-value actual-value actual-error))))

(define (test-on-bad-count-simple runner count expected)
  (%say "*** " count " tests ran, but " expected " were expected"))
(define (test-on-bad-end-name-simple runner begin-name end-name)
  (error "test-end: the names differ" begin-name end-name))

(define (test-on-final-simple runner)
  (for-each (lambda (label count) (when (> (count runner) 0) (%say label (count runner))))
            '("# of expected passes      " "# of expected failures    " "# of unexpected successes "
              "# of unexpected failures  " "# of skipped tests        ")
            (list test-runner-pass-count test-runner-xfail-count test-runner-xpass-count
                  test-runner-fail-count test-runner-skip-count)))

(define *runner* #f)
(define *runner-factory* #f)

(define test-runner-current
  (case-lambda
    (() (let ((entry (assq test-runner-current (%parameters)))) (if entry (cdr entry) *runner*)))
    ((runner) (let ((entry (assq test-runner-current (%parameters))))
                (if entry (set-cdr! entry runner) (set! *runner* runner))))
    ((token runner) (%parameter-entry token test-runner-current runner))))

(define test-runner-factory
  (case-lambda (() (or *runner-factory* test-runner-simple)) ((factory) (set! *runner-factory* factory))))

(define (test-runner-create) ((test-runner-factory)))
(define (test-runner-get)
  (or (test-runner-current) (error "no test runner is current: call test-begin first")))

(define-syntax test-with-runner
  (syntax-rules () ((_ runner body ...) (parameterize ((test-runner-current runner)) body ...))))

;;; Results

(define (test-result-ref runner key . default)
  (let ((entry (assq key (test-result-alist runner)))) (if entry (cdr entry) (%optional default 0 #f))))
(define (test-result-remove runner key) (%set-results! runner (alist-delete key (test-result-alist runner))))
(define (test-result-set! runner key value)
  (%set-results! runner (alist-cons key value (alist-delete key (test-result-alist runner)))))
(define (test-result-clear runner) (%set-results! runner '()))
(define (test-result-kind . runner)
  (test-result-ref (if (null? runner) (test-runner-get) (car runner)) 'result-kind))
(define (test-passed? . runner) (and (memq (apply test-result-kind runner) '(pass xpass)) #t))
(define (test-runner-test-name runner) (test-result-ref runner 'test-name ""))
(define (test-runner-group-stack runner) (map %group-name (%runner-groups runner)))
(define (test-runner-group-path runner) (reverse (test-runner-group-stack runner)))

;;; Specifiers. Some count, so all of a list are always called.

(define (test-match-name name) (lambda (runner) (equal? name (test-runner-test-name runner))))

(define (test-match-nth n . count)
  (let ((seen 0))
    (lambda (runner)
      (set! seen (+ seen 1))
      (<= n seen (+ n (%optional count 0 1) -1)))))

(define (%specifier x)
  (cond ((procedure? x) x) ((string? x) (test-match-name x)) (else (test-match-nth 1 x))))
(define (%matches specifiers runner) (map (lambda (specifier) (and (specifier runner) #t)) specifiers))

(define (test-match-any . all)
  (let ((all (map %specifier all))) (lambda (runner) (any values (%matches all runner)))))
(define (test-match-all . all)
  (let ((all (map %specifier all))) (lambda (runner) (every values (%matches all runner)))))

(define (test-skip . all)
  (%set-runner-skipped! (test-runner-get)
                        (cons (apply test-match-all all) (%runner-skipped (test-runner-get)))))
(define (test-expect-fail . all)
  (%set-runner-failing! (test-runner-get)
                        (cons (apply test-match-all all) (%runner-failing (test-runner-get)))))

(define (test-apply first . rest)
  (cond ((test-runner? first) (test-with-runner first (apply test-apply rest)))
        ((test-runner-current)
         => (lambda (runner)
              (let ((outer (%runner-selected runner))
                    (specifiers (drop-right (cons first rest) 1)))
                (unless (null? specifiers)
                  (%set-runner-selected! runner (cons (apply test-match-any specifiers) outer)))
                ((last (cons first rest)))
                (%set-runner-selected! runner outer))))
        (else (let ((runner (test-runner-create)))
                (apply test-apply runner first rest)
                ((test-runner-on-final runner) runner)))))

;;; Groups

(define (%count-test! runner)
  (unless (null? (%runner-groups runner))
    (let ((group (car (%runner-groups runner)))) (%set-group-count! group (+ (%group-count group) 1)))))

;; A runner that nobody asked for serves one suite. It stays current after that, for its counts to be read.
(define *implicit-runner* #f)
(define *finished-runner* #f)

(define (%ensure-runner)
  (when (or (not (test-runner-current)) (eq? (test-runner-current) *finished-runner*))
    (set! *implicit-runner* (test-runner-create))
    (test-runner-current *implicit-runner*))
  (test-runner-current))

(define (test-begin name . count)
  (let ((runner (%ensure-runner)) (count (%optional count 0 #f)))
    ((test-runner-on-group-begin runner) runner name count)
    (%count-test! runner)
    (%set-runner-groups! runner (cons (%make-group name count 0 (%runner-skipped runner)
                                                   (%runner-failing runner))
                                      (%runner-groups runner)))))

(define (test-end . name)
  (let* ((runner (test-runner-get))
         (group (if (null? (%runner-groups runner)) (error "test-end: no group is open")
                    (car (%runner-groups runner)))))
    (unless (equal? (%optional name 0 (%group-name group)) (%group-name group))
      ((test-runner-on-bad-end-name runner) runner (%group-name group) (car name)))
    (when (and (%group-expected group) (not (= (%group-expected group) (%group-count group))))
      ((test-runner-on-bad-count runner) runner (%group-count group) (%group-expected group)))
    ((test-runner-on-group-end runner) runner)
    (%set-runner-skipped! runner (%group-skipped group))
    (%set-runner-failing! runner (%group-failing group))
    (%set-runner-groups! runner (cdr (%runner-groups runner)))
    (when (null? (%runner-groups runner))
      (when (eq? runner *implicit-runner*) (set! *finished-runner* runner))
      ((test-runner-on-final runner) runner))))

(define (%skipped? runner) (any values (%matches (%runner-skipped runner) runner)))

(define (%run-group name thunk)
  (let ((runner (%ensure-runner)))
    (%set-results! runner (list (cons 'test-name name)))
    (if (%skipped? runner)
        (%count-test! runner)
        (dynamic-wind (lambda () (test-begin name)) thunk (lambda () (test-end name))))))

(define-syntax test-group
  (syntax-rules () ((_ name body ...) (%run-group name (lambda () #f body ...)))))

(define-syntax test-group-with-cleanup
  (syntax-rules ()
    ((_ name body ... cleanup)
     (test-group name (dynamic-wind (lambda () #f) (lambda () #f body ...) (lambda () cleanup))))))

;;; Tests

;; `check` takes a procedure that notes a result under a key, and returns that result.
(define (%run-test name form place check)
  (let ((runner (%ensure-runner)))
    (define (note key value) (test-result-set! runner key value) value)
    (define (finish kind count set-count!)
      (note 'result-kind kind)
      (set-count! runner (+ (count runner) 1))
      (%count-test! runner)
      ((test-runner-on-test-end runner) runner))
    (test-result-clear runner)
    (when name (note 'test-name name))
    (note 'source-form form)
    (when place (note 'source-file (car place)) (note 'source-line (cdr place)))
    (let* ((skipped? (or (%skipped? runner) (not (every values (%matches (%runner-selected runner) runner)))))
           (failing? (any values (%matches (%runner-failing runner) runner))))
      (when (or skipped? failing?) (note 'result-kind (if skipped? 'skip 'xfail)))
      ((test-runner-on-test-begin runner) runner)
      (cond (skipped? (finish 'skip test-runner-skip-count %set-skips!))
            ((guard (object (#t (note 'actual-error object) #f)) (check note))
             (if failing?
                 (finish 'xpass test-runner-xpass-count %set-unexpected-passes!)
                 (finish 'pass test-runner-pass-count %set-passes!)))
            (failing? (finish 'xfail test-runner-xfail-count %set-expected-failures!))
            (else (finish 'fail test-runner-fail-count %set-failures!))))))

(define-syntax test-assert
  (syntax-rules ()
    ((_ expression) (test-assert #f expression))
    ((_ name expression)
     (%run-test name 'expression (%source-place) (lambda (note) (note 'actual-value expression))))))

(define-syntax %test-compare
  (syntax-rules ()
    ((_ same? expected expression) (%test-compare same? #f expected expression))
    ((_ same? name expected expression)
     (%run-test name 'expression (%source-place)
                (lambda (note) (same? (note 'expected-value expected) (note 'actual-value expression)))))))

(define-syntax test-eq (syntax-rules () ((_ . operands) (%test-compare eq? . operands))))
(define-syntax test-eqv (syntax-rules () ((_ . operands) (%test-compare eqv? . operands))))
(define-syntax test-equal (syntax-rules () ((_ . operands) (%test-compare equal? . operands))))

(define-syntax test-approximate
  (syntax-rules ()
    ((_ operand ... error)
     (%test-compare (lambda (a b) (or (= a b) (<= (magnitude (- a b)) error))) operand ...))))

;; A procedure given as the error's type must accept what was raised. Anything else accepts all.
(define-syntax test-error
  (syntax-rules ()
    ((_ expression) (test-error #f #t expression))
    ((_ type expression) (let ((given type)) (test-error (and (string? given) given) given expression)))
    ((_ name type expression)
     (%run-test name 'expression (%source-place)
                (lambda (note)
                  (let ((expected (note 'expected-error type)))
                    (guard (object (#t (note 'actual-error object)
                                       (or (not (procedure? expected)) (expected object))))
                      (note 'actual-value expression)
                      #f)))))))

(define (test-read-eval-string text)
  (let* ((port (open-input-string text)) (form (read port)))
    (unless (eof-object? (read-char port)) (error "test-read-eval-string: text follows the expression" text))
    (eval form (interaction-environment))))
