;;; SRFI 18, on OS threads. One monitor guards the state of every thread, mutex and condition variable.
;;; A thread waits by joining a queue and sleeping; whoever changes what it waits for wakes it.

(define-syntax %atomically
  (syntax-rules ()
    ((_ body ...) (begin (%enter-monitor) (let ((result (begin body ...))) (%leave-monitor) result)))))

;;; Time

(define-record-type time (%make-time seconds) time? (seconds time->seconds))

(define (current-time) (%make-time (current-second)))
(define (seconds->time seconds)
  (%make-time (%checked real? seconds "seconds->time: expected a real number, but got")))

(define (%deadline timeout)
  (cond ((not timeout) #f)
        ((time? timeout) (time->seconds timeout))
        (else (+ (current-second) (%checked real? timeout "expected a timeout, but got")))))

(define (%optional arguments index default)
  (if (< index (length arguments)) (list-ref arguments index) default))

;;; Queues of waiting threads: a pair whose car is a list, newest first.

(define (%make-queue) (list '()))
(define (%enqueue! queue thread)
  (unless (memq thread (car queue)) (set-car! queue (cons thread (car queue)))))
(define (%dequeue! queue thread) (set-car! queue (delete thread (car queue) eq?)))

(define (%wake-one! queue)
  (unless (null? (car queue))
    (let ((thread (last (car queue))))
      (%dequeue! queue thread)
      (%wake (%thread-os-id thread)))))

(define (%wake-all! queue)
  (for-each (lambda (thread) (%wake (%thread-os-id thread))) (car queue))
  (set-car! queue '()))

;; In the monitor: waits in the queue until (ready?) or the deadline, and says which.
(define (%await queue ready? deadline)
  (let ((self (current-thread)))
    (let retry ()
      (let ((ready (ready?)))
        (cond ((or ready (and deadline (not (< (current-second) deadline))))
               (%dequeue! queue self)
               (%set-thread-queue! self #f)
               ready)
              (else
               (%enqueue! queue self)
               (%set-thread-queue! self queue)
               (%wait deadline)
               (retry)))))))

;;; Exceptions

(define-record-type join-timeout-exception (%make-join-timeout) join-timeout-exception?)
(define-record-type abandoned-mutex-exception (%make-abandoned-mutex) abandoned-mutex-exception?)
(define-record-type terminated-thread-exception (%make-terminated-thread) terminated-thread-exception?)
(define-record-type uncaught-exception (%make-uncaught reason describe) uncaught-exception?
  (reason uncaught-exception-reason)
  (describe %uncaught-describe))  ; gives the message and backtrace of the thread that failed

(define (current-exception-handler) (if (null? (%handlers)) raise (car (%handlers))))

;;; Threads

(define-record-type thread (%make-thread thunk name state mutexes joiners) thread?
  (thunk %thread-thunk %set-thread-thunk!)
  (name thread-name)
  (specific thread-specific thread-specific-set!)
  (state %thread-state %set-thread-state!)        ; new, running, returned or failed
  (result %thread-result %set-thread-result!)
  (os-id %thread-os-id %set-thread-os-id!)
  (mutexes %thread-mutexes %set-thread-mutexes!)  ; that it owns
  (queue %thread-queue %set-thread-queue!)        ; that it waits in
  (joiners %thread-joiners))

;; The thread inherits the parameters of the one that makes it.
(define (make-thread thunk . name)
  (%checked procedure? thunk "make-thread: expected a procedure, but got")
  (let ((parameters (%parameters)))
    (%make-thread (lambda () (%set-parameters! parameters) (thunk))
                  (%optional name 0 #f) 'new '() (%make-queue))))

(define (%become! thread)
  (%set-thread-os-id! thread (%thread-id))
  (%set-state@ 3 thread)
  thread)

(define (current-thread)
  (or (%state@ 3) (%become! (%make-thread #f 'primordial 'running '() (%make-queue)))))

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

(define (%end-self! state result) (%atomically (%end! (current-thread) state result)))

(define (%fail-thread object)
  (let ((description (%describe object)))
    (%end-self! 'failed (%make-uncaught object (lambda () description)))
    (%end-thread)))

;; Its end is outside its frames, which it may swap for those of another thread's continuation.
(define (%spawn-thread thread)
  (define (start)
    (let ((thunk (%atomically (%thread-thunk (%become! thread)))))
      (%set-handlers! (list %fail-thread))
      (when thunk (thunk))))
  (define steps (cons start (lambda () (%end-self! 'returned (car steps)))))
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
          (else (raise-continuable (%thread-result thread))))))

;;; Mutexes

(define-record-type mutex (%make-mutex name state waiters) mutex?
  (name mutex-name)
  (specific mutex-specific mutex-specific-set!)
  (state mutex-state %set-mutex-state!)
  (waiters %mutex-waiters))

(define (make-mutex . name) (%make-mutex (%optional name 0 #f) 'not-abandoned (%make-queue)))

(define (%release! mutex state)
  (let ((owner (mutex-state mutex)))
    (when (thread? owner) (%set-thread-mutexes! owner (delete mutex (%thread-mutexes owner) eq?)))
    (%set-mutex-state! mutex state)
    (%wake-one! (%mutex-waiters mutex))))

(define (mutex-lock! mutex . optional)
  (define (unlocked?) (memq (mutex-state mutex) '(abandoned not-abandoned)))
  (define (acquire! owner)
    (let ((before (mutex-state mutex)))
      (cond ((not owner) (%set-mutex-state! mutex 'not-owned))
            ((%ended? owner) (%release! mutex 'abandoned))
            (else (%set-mutex-state! mutex owner)
                  (%set-thread-mutexes! owner (cons mutex (%thread-mutexes owner)))))
      before))
  (let* ((deadline (%deadline (%optional optional 0 #f)))
         (owner (%optional optional 1 (current-thread)))
         (before (%atomically
                  (and (or (unlocked?) (%await (%mutex-waiters mutex) unlocked? deadline))
                       (acquire! owner)))))
    (if (eq? before 'abandoned) (raise-continuable (%make-abandoned-mutex)) (and before #t))))

(define (mutex-unlock! mutex . optional)
  (let ((queue (and (pair? optional) (%condition-waiters (car optional))))
        (deadline (%deadline (%optional optional 1 #f))))
    (%atomically
     (%release! mutex 'not-abandoned)
     (or (not queue)
         (let ((self (current-thread)))
           (%enqueue! queue self)
           (%await queue (lambda () (not (memq self (car queue)))) deadline))))))

;;; Condition variables

(define-record-type condition-variable (%make-condition-variable name waiters) condition-variable?
  (name condition-variable-name)
  (specific condition-variable-specific condition-variable-specific-set!)
  (waiters %condition-waiters))

(define (make-condition-variable . name) (%make-condition-variable (%optional name 0 #f) (%make-queue)))
(define (condition-variable-signal! condition) (%atomically (%wake-one! (%condition-waiters condition))))
(define (condition-variable-broadcast! condition) (%atomically (%wake-all! (%condition-waiters condition))))
