;;; SRFI 111: boxes.

(define-record-type <box> (box value) box? (value unbox set-box!))
