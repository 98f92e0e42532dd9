/* Spin's model of the end of a cycle's marking: the barrier's buffer, the grey objects, two threads that do
 * steps from two seats and go on during pauses, and the pause that decides that marking is over.
 *
 * The snapshot is a chain 1 -> 2 -> 3, and the mutator rewires it. Once marking is over, every object of the
 * snapshot must be marked. Each PLANT_ macro leaves out a step, and must make the check fail. */

#define OBJECTS 4 /* 0 is no object */
#define SEATS 2
#define STORES 2
#define ATTEMPTS 2

byte slot[OBJECTS];
bool marked[OBJECTS];
byte greys = 2; /* a bit for each object; the roots count as grey */
byte buffer;    /* the mutator's, likewise */
byte tasks[SEATS];
bool taken[SEATS], has_tasks[SEATS];
bool over;

#define BIT(object) ((1 << (object)) & 14)
#define LOWEST(set) ((set) & 2 -> 1 : ((set) & 4 -> 2 : 3))

inline flush() {
  atomic { greys = greys | buffer; buffer = 0 }
}

/* The flag is raised only when the step ends, which is weaker than the code: it is a mere hint. */
inline turn(seat) {
  if
  :: tasks[seat] != 0 ->
     atomic { object = LOWEST(tasks[seat]); tasks[seat] = tasks[seat] & ~BIT(object) };
     if
     :: !marked[object] -> marked[object] = true; tasks[seat] = tasks[seat] | BIT(slot[object])
     :: else
     fi;
     object = 0
  :: else -> atomic { tasks[seat] = greys; greys = 0 }
  fi
}

proctype stepper() {
  byte seat, object;
end:
  do
  :: atomic { !over && !taken[0] -> taken[0] = true; seat = 0 }; goto step
  :: atomic { !over && !taken[1] -> taken[1] = true; seat = 1 };
step:
     turn(seat);
     has_tasks[seat] = tasks[seat] != 0;
     atomic { taken[seat] = false; seat = 0 }
  od
}

inline store() {
  select (holder : 1 .. OBJECTS - 1);
  select (value : 0 .. OBJECTS - 1);
#ifndef PLANT_NO_BARRIER
  buffer = buffer | BIT(slot[holder]);
#endif
  atomic { slot[holder] = value; holder = 0; value = 0 }
}

inline decide() {
  over = greys == 0 && !has_tasks[0] && !has_tasks[1];
  assert(!over || (marked[1] && marked[2] && marked[3]))
}

inline pause() {
#ifndef PLANT_NO_FLUSH
  flush();
#endif
#ifdef PLANT_NO_SEATS
  decide()
#else
  if
  :: atomic { !taken[0] -> taken[0] = true };
     if
     :: atomic { !taken[1] -> taken[1] = true }; decide(); taken[1] = false
     :: skip /* it has waited long enough */
     fi;
     taken[0] = false
  :: skip
  fi
#endif
}

init {
  byte stores, attempts, holder, value;
  atomic { slot[1] = 2; slot[2] = 3; run stepper(); run stepper() };
  do
  :: atomic { !over && stores < STORES -> stores++ }; store()
  :: !over && buffer != 0 -> flush()
  :: atomic { !over && attempts < ATTEMPTS -> attempts++ }; pause()
  :: break
  od
}
