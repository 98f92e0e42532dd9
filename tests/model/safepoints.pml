/* Spin's model of gc/mutator/safepoints.cpp: two mutators that park, poll and lead pauses, and the idle timer.
 * That code's accesses to a mutator's status are sequentially consistent, as Spin's are.
 *
 * In every interleaving, no mutator may touch the heap during another thread's pause, and none may wait for ever.
 * Each PLANT_ macro leaves out a step, and must make the check fail. */

#define MUTATORS 2
#define ACTIONS 3 /* of each, before it parks for good */
#define PARKED 1
#define HELD 2

byte status[MUTATORS];
bool locked, stopping, counted;
byte running, ended, collecting;

inline lock() { atomic { !locked -> locked = true } }

inline report_stopped() {
  if
  :: stopping -> assert(running > 0); running--
  :: else
  fi
}

inline sit_out_pause() {
  if
  :: stopping -> seen = ended; locked = false; ended != seen; seen = 0
  :: else -> locked = false
  fi
}

inline collect_and_resume() {
  collecting++;
  assert(collecting == 1);
  collecting--;
  lock();
  stopping = false;
  counted = false;
  for (i : 0 .. MUTATORS - 1) { status[i] = status[i] & PARKED };
  i = 0;
  ended++;
  locked = false
}

inline park() {
  if
  :: atomic { status[_pid] == 0 -> status[_pid] = PARKED }
  :: else ->
     lock();
     status[_pid] = status[_pid] | PARKED;
#ifndef PLANT_PARK_WITHOUT_REPORTING
     report_stopped();
#endif
     locked = false
  fi
}

inline unpark() {
#ifdef PLANT_UNPARK_WITHOUT_LOOKING
  status[_pid] = status[_pid] & HELD
#else
  if
  :: atomic { status[_pid] == PARKED -> status[_pid] = 0 }
  :: else -> lock(); status[_pid] = status[_pid] & HELD; sit_out_pause()
  fi
#endif
}

inline poll() {
  if
  :: (status[_pid] & HELD) != 0 -> counted; seen = ended; assert(running > 0); running--; ended != seen; seen = 0
  :: lock(); report_stopped(); sit_out_pause() /* it has no mark, or has tired of waiting */
  fi
}

inline lead() {
  lock();
  if
  :: stopping -> report_stopped(); sit_out_pause()
  :: else ->
     stopping = true;
     for (i : 0 .. MUTATORS - 1) {
       atomic { count = count + ((status[i] & PARKED) == 0); status[i] = status[i] | HELD }
     };
     running = count - 1;
     count = 0;
     counted = true;
     locked = false;
     running == 0;
     collect_and_resume()
  fi
}

active [MUTATORS] proctype mutator() {
  byte actions, seen, count, i;
  for (actions : 1 .. ACTIONS) {
    assert(collecting == 0); /* it touches the heap */
    if
    :: park(); unpark()
    :: poll()
    :: lead()
    fi
  };
  assert(collecting == 0);
  park()
}

active proctype timer() {
  byte i;
  bool all = true;
  lock();
  if
  :: stopping -> locked = false
  :: else ->
     for (i : 0 .. MUTATORS - 1) {
       if
#ifdef PLANT_TIMER_LEAVES_NO_MARK
       :: all && status[i] == PARKED
#else
       :: atomic { all && status[i] == PARKED -> status[i] = PARKED | HELD }
#endif
       :: else -> all = false
       fi
     };
     stopping = all;
     if
     :: all -> locked = false; collect_and_resume()
     :: else -> for (i : 0 .. MUTATORS - 1) { status[i] = status[i] & PARKED }; locked = false
     fi
  fi
}
