/* Spin's model of gc/scheduler/'s termination and sleeping: find_work, Termination, and the Scheduler's offer,
 * rest and sleep. That code's accesses to the counts and the alarm are sequentially consistent, as Spin's are;
 * orderings.cpp checks the weaker ones.
 *
 * In every interleaving, no worker may leave while a task is left, and none may sleep for ever.
 * WORKERS is their number. Each PLANT_ macro swaps two steps, and must make the check fail. */

#define TASKS 4 /* made in all, after the first */

byte busy = 1;
byte sleepers, alarm;
byte queue[WORKERS];
bool asleep[WORKERS];
byte unfinished = 1, unmade = TASKS;

inline wake_all() {
  if
  :: sleepers > 0 -> alarm++; d_step { for (i : 0 .. WORKERS - 1) { asleep[i] = false }; i = 0 }
  :: else
  fi
}

/* An offer's wake is left out: the protocol must end even if every sleeper misses the offer. */
inline work() {
  do
  :: atomic { held > 0 && unmade > 0 -> unmade--; unfinished++; held++ }
  :: atomic { held > 1 -> held--; queue[_pid]++ }
  :: atomic { held > 0 -> held--; unfinished-- }
  :: atomic { held == 0 && queue[_pid] > 0 -> take(_pid) }
  :: held == 0 && queue[_pid] == 0 -> break
  od
}

inline take(from) {
  held = (queue[from] + 1) / 2;
  queue[from] = queue[from] - held
}

inline rest() {
  atomic { busy--; flag = busy == 0 };
  if
  :: flag -> flag = false; wake_all()
  :: else
  fi
}

inline resume() {
  atomic { flag = busy > 0; busy = busy + flag }
}

inline steal() {
#ifdef PLANT_STEAL_BEFORE_COUNTING_BUSY
  atomic { take(victim) };
  resume();
#else
  resume();
  if
  :: atomic { flag -> take(victim) }
  :: skip /* beaten to the tasks, or the trace is over */
  fi;
#endif
  victim = 0;
  if
  :: flag -> flag = false; work(); rest()
  :: else
  fi
}

inline sleep() {
  seen = alarm;
#ifdef PLANT_LOOK_BEFORE_COUNTING_ASLEEP
  flag = busy > 0;
  sleepers++;
#else
  sleepers++;
  flag = busy > 0;
#endif
  atomic { asleep[_pid] = flag && alarm == seen; flag = false; seen = 0 };
  !asleep[_pid];
  sleepers--
}

active [WORKERS] proctype worker() {
  byte held, victim, seen, i;
  bool flag;
  if
  :: _pid == 0 -> held = 1; work(); rest()
  :: else
  fi;
  do
  :: busy == 0 -> break
  :: busy > 0 ->
     atomic { select (victim : 0 .. WORKERS - 1) };
     if
     :: queue[victim] > 0 -> steal()
     :: victim = 0; sleep()
     :: victim = 0
     fi
  od;
  assert(unfinished == 0)
}
