;;; SRFI 18, on OS threads. One monitor guards the state of every thread and condition variable, and of each
;;; mutex that threads contend for. A thread waits by joining a queue and sleeping; whoever changes what it
;;; waits for wakes it.

;;; Time

(define-record-type <time> (%make-time seconds) time? (seconds time->seconds))

(define (current-time) (%make-time (current-second)))
(define (seconds->time seconds)
  (%make-time (%checked real? seconds "seconds->time: expected a real number, but got")))

(define (%deadline timeout)
  (cond ((not timeout) #f)
        ((time? timeout) (time->seconds timeout))
        (else (+ (current-second) (%checked real? timeout "expected a timeout, but got")))))

;;; Queues of waiting threads: a pair of lists, the oldest in order and the newest in reverse.

(define (%make-queue) (cons '() '()))
(define (%queue-empty? queue) (and (null? (car queue)) (null? (cdr queue))))

;; Two interrupts in a row may have left the thread in another queue.
(define (%enqueue! queue thread)
  (unless (eq? (%thread-queue thread) queue) (%dequeue! thread))
  (unless (%thread-queued? thread)
    (%set-thread-queued! thread #t)
    (%set-thread-queue! thread queue)
    (set-cdr! queue (cons thread (cdr queue)))))

(define (%dequeue! thread)
  (when (%thread-queued? thread)
    (let ((queue (%thread-queue thread)))
      (%set-thread-queued! thread #f)
      (set-car! queue (%without thread (car queue)))
      (set-cdr! queue (%without thread (cdr queue))))))

;; A thread that has been terminated may still join a queue before it stops.
(define (%wake-one! queue)
  (when (null? (car queue))
    (set-car! queue (reverse (cdr queue)))
    (set-cdr! queue '()))
  (when (pair? (car queue))
    (let ((thread (caar queue)))
      (set-car! queue (cdar queue))
      (%set-thread-queued! thread #f)
      (if (%ended? thread) (%wake-one! queue) (%wake (%thread-os-id thread))))))

(define (%wake-all! queue) (do () ((%queue-empty? queue)) (%wake-one! queue)))

;; An interrupt leaves the monitor, and then the queue. A wake-up that the thread has not used is passed on.
(define (%wait-in queue self deadline)
  (%enqueue! queue self)
  (with-exception-handler
   (lambda (interrupt)
     (%atomically (if (%thread-queued? self) (%dequeue! self) (%wake-one! queue))
                  (%set-thread-queue! self #f))
     (raise-continuable interrupt))
   (lambda () (%wait deadline))))

;; In the monitor: waits in the queue until (ready?) or the deadline, and says which.
(define (%await queue ready? deadline)
  (let ((self (current-thread)))
    (let retry ()
      (let ((ready (ready?)))
        (cond ((or ready (and deadline (not (< (current-second) deadline))))
               (%dequeue! self)
               (%set-thread-queue! self #f)
               ready)
              (else
               (%wait-in queue self deadline)
               (retry)))))))

;;; Exceptions

(define-record-type join-timeout-exception (%make-join-timeout) join-timeout-exception?)
(define-record-type abandoned-mutex-exception (%make-abandoned-mutex) abandoned-mutex-exception?)
(define-record-type terminated-thread-exception (%make-terminated-thread) terminated-thread-exception?)
(define-record-type uncaught-exception (%make-uncaught reason report) uncaught-exception?
  (reason uncaught-exception-reason)
  (report %uncaught-reporter))  ; a procedure, so that writing the exception leaves it out

;; The message and backtrace of the thread that failed.
(define (%uncaught-report exception) ((%uncaught-reporter exception)))

(define (current-exception-handler) (if (null? (%handlers)) raise (car (%handlers))))

;;; Threads

(define-record-type thread (%make-thread thunk name state mutexes joiners) thread?
  (thunk %thread-thunk %set-thread-thunk!)
  (name thread-name)
  (specific thread-specific thread-specific-set!)
  (state %thread-state %set-thread-state!)        ; new, running, returned or failed
  (result %thread-result %set-thread-result!)
  (os-id %thread-os-id %set-thread-os-id!)
  (mutexes %thread-mutexes %set-thread-mutexes!)  ; that it owns, and the monitor guards
  (queue %thread-queue %set-thread-queue!)        ; that it waits in, or has just been woken from
  (queued? %thread-queued? %set-thread-queued!)
  (joiners %thread-joiners))

;; The thread inherits the parameters of the one that makes it.
(define (make-thread thunk . name)
  (%checked procedure? thunk "make-thread: expected a procedure, but got")
  (let ((parameters (%parameters)))
    (%make-thread (lambda () (%set-parameters! parameters) (thunk))
                  (%optional name 0 #f) 'new '() (%make-queue))))

(define (%become! thread)
  (%set-thread-os-id! thread (%thread-id))
  (%set-state@ 5 thread)
  thread)

(define (current-thread) (or (%state@ 5) (%become-primordial!)))
(define (%become-primordial!) (%become! (%make-thread #f 'primordial 'running '() (%make-queue))))

(define (%ended? thread) (memq (%thread-state thread) '(returned failed)))

;; In the monitor. If the thread was woken in place of another, the wake-up is passed on.
(define (%end! thread state result)
  (unless (%ended? thread)
    (%set-thread-state! thread state)
    (%set-thread-result! thread result)
    (%set-thread-thunk! thread #f)
    (for-each (lambda (mutex) (%release! mutex 'abandoned)) (%thread-mutexes thread))
    (when (%thread-queue thread) (%wake-all! (%thread-queue thread)))
    (%wake-all! (%thread-joiners thread))))

(define (%fail-thread object)
  (let ((report (%describe object)))
    (%atomically
     (unless (%ended? (current-thread)) (%post-failure report))
     (%end! (current-thread) 'failed (%make-uncaught object (lambda () report))))
    (%end-thread)))

;; Its end is outside its frames, which it may swap for those of another thread's continuation.
(define (%spawn-thread thread)
  (define (start)
    (let ((thunk (%atomically (%thread-thunk (%become! thread)))))
      (%set-thread-thunk! thread #f)
      (%set-handlers! (list %fail-thread))
      (when thunk (thunk))))
  (define steps (cons start (lambda () (%atomically (%end! thread 'returned (car steps))))))
  (%spawn steps))

(define (thread-start! thread)
  (unless (%atomically
           (and (eq? (%thread-state thread) 'new)
                (%set-thread-os-id! thread (%spawn-thread thread))
                (%set-thread-state! thread 'running)))
    (error "thread-start!: the thread is not new" (thread-name thread)))
  thread)

(define (thread-sleep! timeout)
  (let ((deadline (%deadline (%checked values timeout "thread-sleep!: expected a timeout, but got"))))
    (%atomically (%await (%make-queue) (lambda () #f) deadline) (if #f #f))))

(define (thread-terminate! thread)
  (%atomically
   (when (eq? (%thread-state thread) 'running) (%terminate (%thread-os-id thread)))
   (%end! thread 'failed (%make-terminated-thread)))
  (when (eq? thread (current-thread)) (%end-thread)))

(define (thread-join! thread . optional)
  (let ((deadline (%deadline (%optional optional 0 #f))))
    (cond ((not (%atomically (%await (%thread-joiners thread) (lambda () (%ended? thread)) deadline)))
           (if (= (length optional) 2) (cadr optional) (raise-continuable (%make-join-timeout))))
          ((eq? (%thread-state thread) 'returned) (%thread-result thread))
          (else (%withdraw-failure (%thread-os-id thread))
                (raise-continuable (%thread-result thread))))))

;;; Mutexes
;;;
;;; A mutex's first field is #f or its owner, so a plain lock or unlock is one atomic step. For anything else
;;; the field becomes #t: then the monitor guards the mutex, until it is unlocked with no thread waiting.

(define-record-type mutex (%make-mutex name waiters) mutex?
  owner
  (name mutex-name)
  (specific mutex-specific mutex-specific-set!)
  (state %mutex-state %set-mutex-state!)  ; while it is guarded
  (waiters %mutex-waiters))

(define (make-mutex . name) (%make-mutex (%optional name 0 #f) (%make-queue)))

(define (%checked-mutex mutex) (%checked mutex? mutex "expected a mutex, but got"))

;; In the monitor, like the next two.
(define (%own! mutex owner)
  (cond ((not owner) (%set-mutex-state! mutex 'not-owned))
        ((%ended? owner) (%release! mutex 'abandoned))
        (else (%set-mutex-state! mutex owner)
              (%set-thread-mutexes! owner (cons mutex (%thread-mutexes owner))))))

(define (%release! mutex state)
  (let ((owner (%mutex-state mutex)))
    (when (thread? owner) (%set-thread-mutexes! owner (%without mutex (%thread-mutexes owner))))
    (%set-mutex-state! mutex state)
    (%wake-one! (%mutex-waiters mutex))))

;; Puts the mutex under the monitor's guard, and gives its state.
(define (%guard-mutex! mutex)
  (let retry ((guess #f))
    (let ((owner (%swap-first-field! mutex guess #t)))
      (cond ((eq? owner #t))
            ((not (eq? owner guess)) (retry owner))
            (owner (%own! mutex owner))
            (else (%set-mutex-state! mutex 'not-abandoned)))))
  (%mutex-state mutex))

(define (mutex-state mutex) (%checked-mutex mutex) (%atomically (%guard-mutex! mutex)))

(define mutex-lock!
  (case-lambda
    ((mutex)
     (or (not (%swap-first-field! (%checked-mutex mutex) #f (current-thread))) (mutex-lock! mutex #f)))
    ((mutex timeout) (mutex-lock! mutex timeout (current-thread)))
    ((mutex timeout owner)
     (define (unlocked?) (memq (%guard-mutex! mutex) '(abandoned not-abandoned)))
     (%checked-mutex mutex)
     (let* ((deadline (%deadline timeout))
            (before (%atomically
                     (let ((unlocked (%await (%mutex-waiters mutex) unlocked? deadline)))
                       (when unlocked (%own! mutex owner))
                       (and unlocked (car unlocked))))))
       (if (eq? before 'abandoned) (raise-continuable (%make-abandoned-mutex)) (and before #t))))))

;; In the monitor.
(define (%unlock! mutex)
  (%guard-mutex! mutex)
  (%release! mutex 'not-abandoned)
  (when (%queue-empty? (%mutex-waiters mutex)) (%swap-first-field! mutex #t #f))
  #t)

(define mutex-unlock!
  (case-lambda
    ((mutex)
     (let ((self (current-thread)))
       (or (eq? (%swap-first-field! (%checked-mutex mutex) self #f) self) (%atomically (%unlock! mutex)))))
    ((mutex condition) (mutex-unlock! mutex condition #f))
    ((mutex condition timeout)
     (let ((queue (%condition-waiters condition)) (deadline (%deadline timeout)) (self (current-thread)))
       (%checked-mutex mutex)
       (%atomically
        (%unlock! mutex)
        (%enqueue! queue self)
        (%await queue (lambda () (not (%thread-queued? self))) deadline))))))

;;; Condition variables

(define-record-type condition-variable (%make-condition-variable name waiters) condition-variable?
  (name condition-variable-name)
  (specific condition-variable-specific condition-variable-specific-set!)
  (waiters %condition-waiters))

(define (make-condition-variable . name) (%make-condition-variable (%optional name 0 #f) (%make-queue)))
(define (condition-variable-signal! condition) (%atomically (%wake-one! (%condition-waiters condition))))
(define (condition-variable-broadcast! condition) (%atomically (%wake-all! (%condition-waiters condition))))
