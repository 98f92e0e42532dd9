;;; What each standard library exports: from the scope that this folder's files share, or from that of the file
;;; that it includes. One that only imports another is a second name for it.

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
          test-runner? test-skip test-with-runner)
  (include "srfi/64.scm"))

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
  (export collect gc-stats heap-census register-finalizer! run-finalizers! time write-heap-snapshot))

;;; SRFIs that R7RS took in

(define-library (srfi 0) (export cond-expand))
(define-library (srfi 6) (export open-input-string open-output-string get-output-string))
(define-library (srfi 9) (export define-record-type))
(define-library (srfi 11) (export let-values let*-values))
(define-library (srfi 16) (export case-lambda))
(define-library (srfi 23) (export error))
(define-library (srfi 30) (export))
(define-library (srfi 34) (export guard raise with-exception-handler))
(define-library (srfi 39) (export make-parameter parameterize))
(define-library (srfi 46) (export syntax-rules))
(define-library (srfi 62) (export))
(define-library (srfi 87) (export => case else))
(define-library (srfi 98) (export get-environment-variable get-environment-variables))

;;; The further libraries

(define-library (srfi 2) (export and-let*) (include "srfi/syntax.scm"))
(define-library (srfi 8) (export receive) (include "srfi/syntax.scm"))
(define-library (srfi 26) (export cut cute) (include "srfi/syntax.scm"))
(define-library (srfi 31) (export rec) (include "srfi/syntax.scm"))
(define-library (srfi 145) (export assume) (include "srfi/syntax.scm"))

(define-library (srfi 13)
  (export check-substring-spec kmp-step let-string-start+end list->string make-kmp-restart-vector make-string
          reverse-list->string string string->list string-any string-append string-append/shared string-ci<
          string-ci<= string-ci<> string-ci= string-ci> string-ci>= string-compare string-compare-ci
          string-concatenate string-concatenate-reverse string-concatenate-reverse/shared
          string-concatenate/shared string-contains string-contains-ci string-copy string-copy! string-count
          string-delete string-downcase string-downcase! string-drop string-drop-right string-every
          string-fill! string-filter string-fold string-fold-right string-for-each string-for-each-index
          string-hash string-hash-ci string-index string-index-right string-join string-kmp-partial-search
          string-length string-map string-map! string-null? string-pad string-pad-right
          string-parse-final-start+end string-parse-start+end string-prefix-ci? string-prefix-length
          string-prefix-length-ci string-prefix? string-ref string-replace string-reverse string-reverse!
          string-set! string-skip string-skip-right string-suffix-ci? string-suffix-length
          string-suffix-length-ci string-suffix? string-tabulate string-take string-take-right
          string-titlecase string-titlecase! string-tokenize string-trim string-trim-both string-trim-right
          string-unfold string-unfold-right string-upcase string-upcase! string-xcopy! string< string<=
          string<> string= string> string>= string? substring-spec-ok? substring/shared xsubstring)
  (include "srfi/13.scm"))

(define-library (srfi 14)
  (export ->char-set char-set char-set->list char-set->string char-set-adjoin char-set-adjoin! char-set-any
          char-set-complement char-set-complement! char-set-contains? char-set-copy char-set-count
          char-set-cursor char-set-cursor-next char-set-delete char-set-delete! char-set-diff+intersection
          char-set-diff+intersection! char-set-difference char-set-difference! char-set-every char-set-filter
          char-set-filter! char-set-fold char-set-for-each char-set-hash char-set-intersection
          char-set-intersection! char-set-map char-set-ref char-set-size char-set-unfold char-set-unfold!
          char-set-union char-set-union! char-set-xor char-set-xor! char-set:ascii char-set:blank
          char-set:digit char-set:empty char-set:full char-set:graphic char-set:hex-digit char-set:iso-control
          char-set:letter char-set:letter+digit char-set:lower-case char-set:printing char-set:punctuation
          char-set:symbol char-set:title-case char-set:upper-case char-set:whitespace char-set<= char-set=
          char-set? end-of-char-set? list->char-set list->char-set! string->char-set string->char-set!
          ucs-range->char-set ucs-range->char-set!)
  (include "srfi/14.scm"))

(define-library (srfi 27)
  (export default-random-source make-random-source random-integer random-real random-source-make-integers
          random-source-make-reals random-source-pseudo-randomize! random-source-randomize!
          random-source-state-ref random-source-state-set! random-source?)
  (include "srfi/27.scm"))

(define-library (srfi 28)
  (export format)
  (include "srfi/28.scm"))

(define-library (srfi 41)
  (export define-stream list->stream port->stream stream stream->list stream-append stream-car stream-cdr
          stream-concat stream-cons stream-constant stream-drop stream-drop-while stream-filter stream-fold
          stream-for-each stream-from stream-iterate stream-lambda stream-length stream-let stream-map
          stream-match stream-null stream-null? stream-of stream-pair? stream-range stream-ref stream-reverse
          stream-scan stream-take stream-take-while stream-unfold stream-unfolds stream-zip stream?)
  (include "srfi/41.scm"))

(define-library (srfi 60)
  (export any-bits-set? arithmetic-shift ash bit-count bit-field bit-set? bitwise-and bitwise-if bitwise-ior
          bitwise-merge bitwise-not bitwise-xor booleans->integer copy-bit copy-bit-field first-set-bit
          integer->list integer-length list->integer log2-binary-factors logand logbit? logcount logior lognot
          logtest logxor reverse-bit-field rotate-bit-field)
  (include "srfi/60.scm"))

(define-library (srfi 95)
  (export merge merge! sort sort! sorted?)
  (include "srfi/95.scm"))

(define-library (srfi 111)
  (export box box? set-box! unbox)
  (include "srfi/111.scm"))

(define-library (srfi 125)
  (export alist->hash-table hash hash-by-identity hash-table hash-table->alist hash-table-clear!
          hash-table-contains? hash-table-copy hash-table-count hash-table-delete! hash-table-difference!
          hash-table-empty-copy hash-table-empty? hash-table-entries hash-table-equivalence-function
          hash-table-exists? hash-table-find hash-table-fold hash-table-for-each hash-table-hash-function
          hash-table-intern! hash-table-intersection! hash-table-keys hash-table-map hash-table-map!
          hash-table-map->list hash-table-merge! hash-table-mutable? hash-table-pop! hash-table-prune!
          hash-table-ref hash-table-ref/default hash-table-set! hash-table-size hash-table-unfold
          hash-table-union! hash-table-update! hash-table-update!/default hash-table-values hash-table-walk
          hash-table-xor! hash-table=? hash-table? make-hash-table string-ci-hash string-hash)
  (include "srfi/125.scm"))

(define-library (srfi 128)
  (export <=? <? =? >=? >? boolean-comparator boolean-hash char-ci-comparator char-ci-hash char-comparator
          char-hash comparator-check-type comparator-equality-predicate comparator-hash
          comparator-hash-function comparator-hashable? comparator-if<=> comparator-max comparator-max-in-list
          comparator-min comparator-min-in-list comparator-ordered? comparator-ordering-predicate
          comparator-register-default! comparator-test-type comparator-type-test-predicate comparator?
          default-comparator default-hash eq-comparator equal-comparator eqv-comparator hash-bound hash-salt
          list-comparator make-comparator make-default-comparator make-eq-comparator make-equal-comparator
          make-eqv-comparator make-list-comparator make-pair-comparator make-vector-comparator number-hash
          pair-comparator real-comparator string-ci-comparator string-ci-hash string-comparator string-hash
          symbol-hash vector-comparator)
  (include "srfi/128.scm"))

(define-library (srfi 132)
  (export list-delete-neighbor-dups list-delete-neighbor-dups! list-merge list-merge! list-sort list-sort!
          list-sorted? list-stable-sort list-stable-sort! vector-delete-neighbor-dups
          vector-delete-neighbor-dups! vector-find-median vector-find-median! vector-merge vector-merge!
          vector-select! vector-separate! vector-sort vector-sort! vector-sorted? vector-stable-sort
          vector-stable-sort!)
  (include "srfi/132.scm"))

(define-library (srfi 133)
  (export list->vector make-vector reverse-list->vector reverse-vector->list string->vector vector
          vector->list vector->string vector-any vector-append vector-append-subvectors vector-binary-search
          vector-concatenate vector-copy vector-copy! vector-count vector-cumulate vector-empty? vector-every
          vector-fill! vector-fold vector-fold-right vector-for-each vector-index vector-index-right
          vector-length vector-map vector-map! vector-partition vector-ref vector-reverse! vector-reverse-copy
          vector-reverse-copy! vector-set! vector-skip vector-skip-right vector-swap! vector-unfold
          vector-unfold! vector-unfold-right vector-unfold-right! vector= vector?)
  (include "srfi/133.scm"))

(define-library (srfi 158)
  (export bytevector->generator bytevector-accumulator bytevector-accumulator! circular-generator
          count-accumulator gappend gcombine gcons* gdelete gdelete-neighbor-dups gdrop gdrop-while generator
          generator->list generator->reverse-list generator->string generator->vector generator->vector!
          generator-any generator-count generator-every generator-find generator-fold generator-for-each
          generator-map->list generator-unfold gfilter gflatten ggroup gindex gmap gmerge gremove gselect
          gstate-filter gtake gtake-while list->generator list-accumulator make-accumulator
          make-coroutine-generator make-for-each-generator make-iota-generator make-range-generator
          make-unfold-generator product-accumulator reverse-list-accumulator reverse-vector->generator
          reverse-vector-accumulator string->generator string-accumulator sum-accumulator vector->generator
          vector-accumulator vector-accumulator!)
  (include "srfi/158.scm"))

;;; Other names, most from R7RS-large

(define-library (srfi 162) (import (srfi 128)))
(define-library (scheme bitwise) (import (srfi 151)))
(define-library (scheme box) (import (srfi 111)))
(define-library (scheme charset) (import (srfi 14)))
(define-library (scheme comparator) (import (srfi 128)))
(define-library (scheme ephemeron) (import (srfi 124)))
(define-library (scheme generator) (import (srfi 158)))
(define-library (scheme hash-table) (import (srfi 125)))
(define-library (scheme list) (import (srfi 1)))
(define-library (scheme sort) (import (srfi 132)))
(define-library (scheme stream) (import (srfi 41)))
(define-library (scheme vector) (import (srfi 133)))

;; With the names of SRFI 97.
(define-library (srfi 1 lists) (import (srfi 1)))
(define-library (srfi 2 and-let*) (import (srfi 2)))
(define-library (srfi 6 basic-string-ports) (import (srfi 6)))
(define-library (srfi 8 receive) (import (srfi 8)))
(define-library (srfi 9 records) (import (srfi 9)))
(define-library (srfi 11 let-values) (import (srfi 11)))
(define-library (srfi 13 strings) (import (srfi 13)))
(define-library (srfi 14 char-sets) (import (srfi 14)))
(define-library (srfi 16 case-lambda) (import (srfi 16)))
(define-library (srfi 18 multithreading) (import (srfi 18)))
(define-library (srfi 23 error) (import (srfi 23)))
(define-library (srfi 26 cut) (import (srfi 26)))
(define-library (srfi 27 random-bits) (import (srfi 27)))
(define-library (srfi 28 basic-format-strings) (import (srfi 28)))
(define-library (srfi 31 rec) (import (srfi 31)))
(define-library (srfi 39 parameters) (import (srfi 39)))
(define-library (srfi 41 streams) (import (srfi 41)))
(define-library (srfi 46 syntax-rules) (import (srfi 46)))
(define-library (srfi 60 integer-bits) (import (srfi 60)))
(define-library (srfi 64 testing) (import (srfi 64)))
(define-library (srfi 69 basic-hash-tables) (import (srfi 69)))
(define-library (srfi 87 case) (import (srfi 87)))
(define-library (srfi 95 sorting-and-merging) (import (srfi 95)))
(define-library (srfi 98 os-environment-variables) (import (srfi 98)))
