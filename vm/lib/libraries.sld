;;; What each standard library exports from the scope that this folder's files share.

(define-library (scheme base)
  (export * + - ... / < <= = => > >= _ abs and append apply assoc assq assv begin binary-port? boolean=?
          boolean? bytevector bytevector-append bytevector-copy bytevector-copy! bytevector-length
          bytevector-u8-ref bytevector-u8-set! bytevector? caar cadr call-with-current-continuation
          call-with-port call-with-values call/cc car case cdar cddr cdr ceiling char->integer char-ready?
          char<=? char<? char=? char>=? char>? char? close-input-port close-output-port close-port complex?
          cond cond-expand cons current-error-port current-input-port current-output-port define
          define-record-type define-syntax define-values denominator do dynamic-wind else eof-object
          eof-object? eq? equal? eqv? error error-object-irritants error-object-message error-object? even?
          exact exact-integer-sqrt exact-integer? exact? expt features file-error? floor floor-quotient
          floor-remainder floor/ flush-output-port for-each gcd get-output-bytevector get-output-string guard
          if include include-ci inexact inexact? input-port-open? input-port? integer->char integer? lambda
          lcm length let let* let*-values let-syntax let-values letrec letrec* letrec-syntax list list->string
          list->vector list-copy list-ref list-set! list-tail list? make-bytevector make-list make-parameter
          make-string make-vector map max member memq memv min modulo negative? newline not null?
          number->string number? numerator odd? open-input-bytevector open-input-string open-output-bytevector
          open-output-string or output-port-open? output-port? pair? parameterize peek-char peek-u8 port?
          positive? procedure? quasiquote quote quotient raise raise-continuable rational? rationalize
          read-bytevector read-bytevector! read-char read-error? read-line read-string read-u8 real? remainder
          reverse round set! set-car! set-cdr! square string string->list string->number string->symbol
          string->utf8 string->vector string-append string-copy string-copy! string-fill! string-for-each
          string-length string-map string-ref string-set! string<=? string<? string=? string>=? string>?
          string? substring symbol->string symbol=? symbol? syntax-error syntax-rules textual-port? truncate
          truncate-quotient truncate-remainder truncate/ u8-ready? unless unquote unquote-splicing
          utf8->string values vector vector->list vector->string vector-append vector-copy vector-copy!
          vector-fill! vector-for-each vector-length vector-map vector-ref vector-set! vector? when
          with-exception-handler write-bytevector write-char write-string write-u8 zero?))

(define-library (scheme case-lambda)
  (export case-lambda))

(define-library (scheme char)
  (export char-alphabetic? char-ci<=? char-ci<? char-ci=? char-ci>=? char-ci>? char-downcase char-foldcase
          char-lower-case? char-numeric? char-upcase char-upper-case? char-whitespace? digit-value
          string-ci<=? string-ci<? string-ci=? string-ci>=? string-ci>? string-downcase string-foldcase
          string-upcase))

(define-library (scheme complex)
  (export angle imag-part magnitude make-polar make-rectangular real-part))

(define-library (scheme cxr)
  (export caaaar caaadr caaar caadar caaddr caadr cadaar cadadr cadar caddar cadddr caddr cdaaar cdaadr cdaar
          cdadar cdaddr cdadr cddaar cddadr cddar cdddar cddddr cdddr))

(define-library (scheme eval)
  (export environment eval))

(define-library (scheme file)
  (export call-with-input-file call-with-output-file delete-file file-exists? open-binary-input-file
          open-binary-output-file open-input-file open-output-file with-input-from-file with-output-to-file))

(define-library (scheme inexact)
  (export acos asin atan cos exp finite? infinite? log nan? sin sqrt tan))

(define-library (scheme lazy)
  (export delay delay-force force make-promise promise?))

(define-library (scheme load)
  (export load))

(define-library (scheme process-context)
  (export command-line emergency-exit exit get-environment-variable get-environment-variables))

(define-library (scheme read)
  (export read))

(define-library (scheme repl)
  (export interaction-environment))

(define-library (scheme time)
  (export current-jiffy current-second jiffies-per-second))

(define-library (scheme write)
  (export display write write-shared write-simple))

(define-library (scheme r5rs)
  (export * + - ... / < <= = => > >= _ abs acos and angle append apply asin assoc assq assv atan begin
          boolean? caaaar caaadr caaar caadar caaddr caadr caar cadaar cadadr cadar caddar cadddr caddr cadr
          call-with-current-continuation call-with-input-file call-with-output-file call-with-values car case
          cdaaar cdaadr cdaar cdadar cdaddr cdadr cdar cddaar cddadr cddar cdddar cddddr cdddr cddr cdr
          ceiling char->integer char-alphabetic? char-ci<=? char-ci<? char-ci=? char-ci>=? char-ci>?
          char-downcase char-lower-case? char-numeric? char-ready? char-upcase char-upper-case?
          char-whitespace? char<=? char<? char=? char>=? char>? char? close-input-port close-output-port
          complex? cond cons cos current-input-port current-output-port define define-syntax delay denominator
          display do dynamic-wind else eof-object? eq? equal? eqv? eval even? exact->inexact exact? exp expt
          floor for-each force gcd if imag-part inexact->exact inexact? input-port? integer->char integer?
          interaction-environment lambda lcm length let let* let-syntax letrec letrec-syntax list list->string
          list->vector list-ref list-tail list? load log magnitude make-polar make-rectangular make-string
          make-vector map max member memq memv min modulo negative? newline not null-environment null?
          number->string number? numerator odd? open-input-file open-output-file or output-port? pair?
          peek-char positive? procedure? quasiquote quote quotient rational? rationalize read read-char
          real-part real? remainder reverse round scheme-report-environment set! set-car! set-cdr! sin sqrt
          string string->list string->number string->symbol string-append string-ci<=? string-ci<? string-ci=?
          string-ci>=? string-ci>? string-copy string-fill! string-length string-ref string-set! string<=?
          string<? string=? string>=? string>? string? substring symbol->string symbol? syntax-rules tan
          truncate unquote unquote-splicing values vector vector->list vector-fill! vector-length vector-ref
          vector-set! vector? with-input-from-file with-output-to-file write write-char zero?))

(define-library (srfi 1)
  (export alist-cons alist-copy alist-delete alist-delete! any append append! append-map append-map!
          append-reverse append-reverse! assoc assq assv break break! caaaar caaadr caaar caadar caaddr caadr
          caar cadaar cadadr cadar caddar cadddr caddr cadr car car+cdr cdaaar cdaadr cdaar cdadar cdaddr
          cdadr cdar cddaar cddadr cddar cdddar cddddr cdddr cddr cdr circular-list circular-list? concatenate
          concatenate! cons cons* count delete delete! delete-duplicates delete-duplicates! dotted-list? drop
          drop-right drop-right! drop-while eighth every fifth filter filter! filter-map find find-tail first
          fold fold-right for-each fourth iota last last-pair length length+ list list-copy list-index
          list-ref list-tabulate list= lset-adjoin lset-diff+intersection lset-diff+intersection!
          lset-difference lset-difference! lset-intersection lset-intersection! lset-union lset-union!
          lset-xor lset-xor! lset<= lset= make-list map map! map-in-order member memq memv ninth not-pair?
          null-list? null? pair-fold pair-fold-right pair-for-each pair? partition partition! proper-list?
          reduce reduce-right remove remove! reverse reverse! second set-car! set-cdr! seventh sixth span
          span! split-at split-at! take take! take-right take-while take-while! tenth third unfold
          unfold-right unzip1 unzip2 unzip3 unzip4 unzip5 xcons zip))

(define-library (srfi 18)
  (export abandoned-mutex-exception? call-with-current-continuation condition-variable-broadcast!
          condition-variable-name condition-variable-signal! condition-variable-specific
          condition-variable-specific-set! condition-variable? current-exception-handler current-thread
          current-time dynamic-wind join-timeout-exception? make-condition-variable make-mutex make-thread
          mutex-lock! mutex-name mutex-specific mutex-specific-set! mutex-state mutex-unlock! mutex? raise
          seconds->time terminated-thread-exception? thread-join! thread-name thread-sleep! thread-specific
          thread-specific-set! thread-start! thread-terminate! thread-yield! thread? time->seconds time?
          uncaught-exception-reason uncaught-exception? with-exception-handler))

(define-library (srfi 64)
  (export test-apply test-approximate test-assert test-begin test-end test-eq test-equal test-eqv test-error
          test-expect-fail test-group test-group-with-cleanup test-match-all test-match-any test-match-name
          test-match-nth test-on-bad-count-simple test-on-bad-end-name-simple test-on-final-simple
          test-on-group-begin-simple test-on-group-end-simple test-on-test-begin-simple
          test-on-test-end-simple test-passed? test-read-eval-string test-result-alist test-result-clear
          test-result-kind test-result-ref test-result-remove test-result-set! test-runner-aux-value
          test-runner-aux-value! test-runner-create test-runner-current test-runner-factory
          test-runner-fail-count test-runner-get test-runner-group-path test-runner-group-stack
          test-runner-null test-runner-on-bad-count test-runner-on-bad-count! test-runner-on-bad-end-name
          test-runner-on-bad-end-name! test-runner-on-final test-runner-on-final! test-runner-on-group-begin
          test-runner-on-group-begin! test-runner-on-group-end test-runner-on-group-end!
          test-runner-on-test-begin test-runner-on-test-begin! test-runner-on-test-end
          test-runner-on-test-end! test-runner-pass-count test-runner-reset test-runner-simple
          test-runner-skip-count test-runner-test-name test-runner-xfail-count test-runner-xpass-count
          test-runner? test-skip test-with-runner))

(define-library (srfi 69)
  (export alist->hash-table hash hash-by-identity hash-table->alist hash-table-copy hash-table-delete!
          hash-table-equivalence-function hash-table-exists? hash-table-fold hash-table-hash-function
          hash-table-keys hash-table-merge! hash-table-ref hash-table-ref/default hash-table-set!
          hash-table-size hash-table-update! hash-table-update!/default hash-table-values hash-table-walk
          hash-table? make-hash-table string-ci-hash string-hash))

(define-library (srfi 124)
  (export ephemeron-broken? ephemeron-datum ephemeron-key ephemeron? make-ephemeron reference-barrier))

(define-library (srfi 151)
  (export any-bit-set? arithmetic-shift bit-count bit-field bit-field-any? bit-field-clear bit-field-every?
          bit-field-replace bit-field-replace-same bit-field-reverse bit-field-rotate bit-field-set bit-set?
          bit-swap bits bits->list bits->vector bitwise-and bitwise-andc1 bitwise-andc2 bitwise-eqv
          bitwise-fold bitwise-for-each bitwise-if bitwise-ior bitwise-nand bitwise-nor bitwise-not
          bitwise-orc1 bitwise-orc2 bitwise-unfold bitwise-xor copy-bit every-bit-set? first-set-bit
          integer-length list->bits make-bitwise-generator vector->bits))

(define-library (jackdaw gc)
  (export collect gc-stats heap-census register-finalizer! run-finalizers! write-heap-snapshot))
