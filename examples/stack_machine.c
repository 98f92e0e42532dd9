/* A tiny interpreter with NaN-boxed values, a weak symbol table, files that close themselves, and threads.
 *
 *     stack-machine ['PROGRAM']...
 *
 * Each program runs on a thread of its own, and its result is what it leaves on top of its stack.
 *
 *     1.5  'name       push a number or a symbol         nil  cons  car  cdr   lists
 *     dup  drop  swap                                    +  *                  arithmetic
 *     gensym           push a new symbol                 N times ... end       repeat
 *     file             push a new temporary file         FILE VALUE write      leaves the file */
#include <ctype.h>
#include <jackdaw/jackdaw.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* ---- Values ---- */

/* A number is its own bits. Everything else is a NaN that arithmetic never makes. */
#define TAG_MASK 0xffff000000000000
#define REF_TAG 0xfffc000000000000
#define NIL 0xfffd000000000000
#define HEAP_OPTIONS "ref-mask=0xffff000000000000,ref-tag=0xfffc000000000000"

static jd_value box(jd_object* object) { return jd_ref(object) | REF_TAG; }
static jd_object* unbox(jd_value value) { return jd_deref(value & ~TAG_MASK); }

typedef union {
  double number;
  jd_value bits;
} Number;

static jd_value from_number(double number) { return (Number){.number = isnan(number) ? NAN : number}.bits; }
static double to_number(jd_value value) { return (Number){.bits = value}.number; }
static bool is_number(jd_value value) { return value < REF_TAG; }
static bool is_a(jd_type type, jd_value value) {
  return (value & TAG_MASK) == REF_TAG && jd_type_of(unbox(value)) == type;
}

enum { STACK_SLOTS = 256, BUCKETS = 1024, MAX_WORD = 63, MAX_OPEN_FILES = 100 };

typedef struct {
  jd_heap* heap;
  jd_type pair, symbol, file;
  jd_value* symbols; /* a handle on an array of buckets, each a list of weak references */
  pthread_mutex_t symbols_lock;
  atomic_long gensyms, open_files;
} Runtime;

typedef struct {
  Runtime* runtime;
  const char* program;
  jd_value* result; /* a handle, since it outlives the thread */
  pthread_t thread;
  jd_mutator* m;
  jd_stack stack;
  jd_value slots[STACK_SLOTS];
} Machine;

_Noreturn static void fail(const char* message) {
  fprintf(stderr, "stack-machine: %s\n", message);
  _Exit(1);
}

static void* checked(void* made) {
  if (!made) fail(jd_last_error());
  return made;
}

/* ---- The stack, which holds every value that is needed after a call that collects ---- */

static void push(Machine* vm, jd_value value) {
  if (vm->stack.top == vm->slots + STACK_SLOTS) fail("the stack is full");
  if (vm->stack.clean > vm->stack.top) vm->stack.clean = vm->stack.top;
  *vm->stack.top++ = value;
}

static jd_value pop(Machine* vm) {
  if (vm->stack.top == vm->stack.base) fail("the stack is empty");
  return *--vm->stack.top;
}

static double pop_number(Machine* vm) {
  jd_value value = pop(vm);
  if (!is_number(value)) fail("a number is needed");
  return to_number(value);
}

static jd_object* pop_object(Machine* vm, jd_type type) {
  jd_value value = pop(vm);
  if (!is_a(type, value)) fail("a value has the wrong type");
  return unbox(value);
}

/* The operands stay on the stack until the allocation is over. */
static void cons(Machine* vm) {
  jd_object* pair = checked(jd_allocate(vm->m, vm->runtime->pair, 2, 0));
  jd_store(vm->m, pair, 0, pop(vm));
  jd_store(vm->m, pair, 1, pop(vm));
  push(vm, box(pair));
}

/* ---- Symbols ---- */

/* The thread that holds the lock may collect, so one that waits for it must park. */
static void lock_symbols(Machine* vm) {
  jd_park(vm->m);
  pthread_mutex_lock(&vm->runtime->symbols_lock);
  jd_unpark(vm->m);
}

/* Unlinks the dead entries that it passes. NIL if the name is absent. */
static jd_value find_symbol(Machine* vm, size_t bucket, const char* name) {
  jd_object* previous = unbox(*vm->runtime->symbols);
  size_t link = bucket;
  for (jd_value entry; (entry = jd_load(previous, link)) != NIL;) {
    jd_value symbol;
    if (!jd_ephemeron_get(unbox(jd_load(unbox(entry), 0)), &symbol, NULL)) {
      jd_store(vm->m, previous, link, jd_load(unbox(entry), 1));
      continue;
    }
    if (strcmp(jd_raw(unbox(symbol)), name) == 0) return symbol;
    previous = unbox(entry);
    link = 1;
  }
  return NIL;
}

static void intern(Machine* vm, const char* name) {
  Runtime* runtime = vm->runtime;
  size_t bucket = 0, size = strlen(name) + 1;
  for (const char* c = name; *c; ++c) bucket = (bucket * 31 + (unsigned char)*c) % BUCKETS;

  lock_symbols(vm);
  jd_value symbol = find_symbol(vm, bucket, name);
  if (symbol != NIL) {
    push(vm, symbol);
  } else {
    symbol = box(checked(jd_allocate(vm->m, runtime->symbol, 0, size)));
    memcpy(jd_raw(unbox(symbol)), name, size);
    push(vm, symbol);
    push(vm, jd_load(unbox(*runtime->symbols), bucket));
    push(vm, box(checked(jd_ephemeron(vm->m, symbol, symbol))));
    cons(vm);
    jd_store(vm->m, unbox(*runtime->symbols), bucket, pop(vm));
  }
  pthread_mutex_unlock(&runtime->symbols_lock);
}

/* ---- Files ---- */

static void close_dead_files(Runtime* runtime, jd_mutator* m) {
  for (jd_object* dead; (dead = jd_next_finalizable(m));) {
    fclose(*(FILE**)jd_raw(dead));
    --runtime->open_files;
  }
}

static void open_file(Machine* vm) {
  Runtime* runtime = vm->runtime;
  if (runtime->open_files >= MAX_OPEN_FILES) jd_collect(vm->m, JD_FULL);
  close_dead_files(runtime, vm->m);

  jd_object* file = checked(jd_allocate(vm->m, runtime->file, 0, sizeof(FILE*)));
  FILE* stream = tmpfile();
  if (!stream) fail("cannot open a file");
  *(FILE**)jd_raw(file) = stream;
  jd_finalize_later(vm->m, file);
  ++runtime->open_files;
  push(vm, box(file));
}

/* A list inside a list is shown as (...). */
static void print_atom(const Runtime* runtime, FILE* to, jd_value value) {
  if (is_number(value))
    fprintf(to, "%.15g", to_number(value));
  else if (is_a(runtime->symbol, value))
    fputs(jd_raw(unbox(value)), to);
  else
    fputs(value == NIL ? "nil" : is_a(runtime->file, value) ? "<file>" : "(...)", to);
}

static void print(const Runtime* runtime, FILE* to, jd_value value) {
  for (; is_a(runtime->pair, value); value = jd_load(unbox(value), 1)) {
    print_atom(runtime, to, jd_load(unbox(value), 0));
    fputc(' ', to);
  }
  print_atom(runtime, to, value);
  fputc('\n', to);
}

/* ---- The interpreter ---- */

static void execute(Machine* vm, const char* word) {
  Runtime* runtime = vm->runtime;
  char* rest;
  double number = strtod(word, &rest);
  if (!*rest) {
    push(vm, from_number(number));
  } else if (word[0] == '\'') {
    intern(vm, word + 1);
  } else if (strcmp(word, "gensym") == 0) {
    char name[MAX_WORD];
    snprintf(name, sizeof name, "g %ld", ++runtime->gensyms);
    intern(vm, name);
  } else if (strcmp(word, "nil") == 0) {
    push(vm, NIL);
  } else if (strcmp(word, "cons") == 0) {
    cons(vm);
  } else if (strcmp(word, "car") == 0 || strcmp(word, "cdr") == 0) {
    push(vm, jd_load(pop_object(vm, runtime->pair), word[1] == 'd'));
  } else if (strcmp(word, "drop") == 0) {
    pop(vm);
  } else if (strcmp(word, "dup") == 0 || strcmp(word, "swap") == 0) {
    jd_value top = pop(vm), next = word[0] == 'd' ? top : pop(vm);
    push(vm, top);
    push(vm, next);
  } else if (strcmp(word, "+") == 0 || strcmp(word, "*") == 0) {
    double right = pop_number(vm), left = pop_number(vm);
    push(vm, from_number(word[0] == '+' ? left + right : left * right));
  } else if (strcmp(word, "file") == 0) {
    open_file(vm);
  } else if (strcmp(word, "write") == 0) {
    jd_value value = pop(vm);
    jd_object* file = pop_object(vm, runtime->file);
    print(runtime, *(FILE**)jd_raw(file), value);
    push(vm, box(file));
  } else {
    fail("unknown word");
  }
}

/* Goes through `text` up to its `end`, and returns what follows. It only reads unless `running`. */
static const char* interpret(Machine* vm, const char* text, bool running) {
  char word[MAX_WORD + 1];
  for (int length; sscanf(text, "%63s%n", word, &length) == 1;) {
    text += length;
    if (*text && !isspace((unsigned char)*text)) fail("a word is too long");
    if (strcmp(word, "end") == 0) break;
    if (strcmp(word, "times") == 0) {
      double count = running ? pop_number(vm) : 0;
      for (long done = 0; (double)done < count; ++done) {
        interpret(vm, text, true);
        jd_poll(vm->m); /* the loop may allocate nothing */
      }
      text = interpret(vm, text, false);
    } else if (running) {
      execute(vm, word);
    }
  }
  return text;
}

static void* run_machine(void* argument) {
  Machine* vm = argument;
  vm->m = checked(jd_attach(vm->runtime->heap));
  vm->stack = (jd_stack){vm->slots, vm->slots, vm->slots};
  jd_add_stack(vm->m, &vm->stack);
  interpret(vm, vm->program, true);
  vm->result = checked(jd_handle_new(vm->m, pop(vm)));
  jd_detach(vm->m);
  return NULL;
}

static uint64_t count_live(jd_mutator* m, jd_type type) {
  jd_census_row rows[8];
  size_t count = jd_census(m, rows, 8);
  for (size_t i = 0; i < count; ++i)
    if (rows[i].type == type) return rows[i].objects;
  return 0;
}

int main(int argc, char** argv) {
  static char* demonstration[] = {"nil 'shared cons 0 3000 times 0.5 + gensym drop end cons",
                                  "300 times file gensym write drop end nil 'shared cons file cons"};
  char** programs = argc > 1 ? argv + 1 : demonstration;
  size_t count = argc > 1 ? (size_t)argc - 1 : 2;

  Runtime runtime = {.heap = checked(jd_heap_create(HEAP_OPTIONS)),
                     .symbols_lock = PTHREAD_MUTEX_INITIALIZER};
  runtime.pair = jd_define_type(runtime.heap, "pair");
  runtime.symbol = jd_define_type(runtime.heap, "symbol");
  runtime.file = jd_define_type(runtime.heap, "file");
  jd_mutator* m = checked(jd_attach(runtime.heap));
  jd_object* table = checked(jd_allocate(m, jd_define_type(runtime.heap, "table"), BUCKETS, 0));
  for (size_t bucket = 0; bucket < BUCKETS; ++bucket) jd_store(m, table, bucket, NIL);
  runtime.symbols = checked(jd_handle_new(m, box(table)));

  Machine* machines = calloc(count, sizeof *machines);
  if (!machines) fail("out of memory");
  jd_park(m);
  for (size_t i = 0; i < count; ++i) {
    machines[i].runtime = &runtime;
    machines[i].program = programs[i];
    if (pthread_create(&machines[i].thread, NULL, run_machine, &machines[i])) fail("cannot start a thread");
  }
  for (size_t i = 0; i < count; ++i) pthread_join(machines[i].thread, NULL);
  jd_unpark(m);

  for (size_t i = 0; i < count; ++i) print(&runtime, stdout, *machines[i].result);
  printf("symbols alive: %lu\n", (unsigned long)count_live(m, runtime.symbol));
  close_dead_files(&runtime, m);
  printf("files open: %ld\n", (long)runtime.open_files);

  free(machines);
  jd_heap_destroy(runtime.heap);
  return 0;
}
