;;; The standard character sets, over all of Unicode.
(import (scheme base) (scheme char) (srfi 14) (check))

(check (char-set-size (char-set-intersection char-set:letter char-set:ascii)) => 52)
(check (char-set= char-set:letter (char-set-filter char-alphabetic? char-set:full)) => #t)
(check (char-set= char-set:letter+digit (char-set-union char-set:letter char-set:digit)) => #t)
(check (char-set-size char-set:whitespace) => 25)
(finish)
