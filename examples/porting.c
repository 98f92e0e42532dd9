/* One program at each step of docs/porting.md. Compile it with -DSTEP=0, 1, 2 or 3. */
#include "checked.h"

typedef struct Node {
#if STEP >= 1
  uint64_t header;
#endif
  struct Node *left, *right; /* slots */
  long key;                  /* raw bytes */
} Node;

static Node* tree;

#if STEP == 0
static Node* new_node(void) { return checked(calloc(1, sizeof(Node))); }
#else
static jd_mutator* m;
static jd_type node_type;
#endif

#if STEP == 1 || STEP == 2
static Node* new_node(void) { return checked(jd_allocate_pinned(m, node_type, 2, sizeof(long))); }
#elif STEP == 3
static Node* new_node(void) { return checked(jd_allocate(m, node_type, 2, sizeof(long))); }
#endif

#if STEP <= 1
static void set(Node* node, Node** field, Node* value) {
  (void)node;
  *field = value;
}
#else
static void set(Node* node, Node** field, Node* value) {
  jd_store(m, (jd_object*)node, field - &node->left, (uintptr_t)value);
}

static void list_globals(jd_root_list* list, void* context) {
  (void)context;
  jd_list_roots(list, (jd_value*)&tree, 1);
}
#endif

static void start(void) {
#if STEP >= 1
  jd_heap* heap = checked(jd_heap_create("stacks=conservative"));
  node_type = jd_define_type(heap, "node");
  m = checked(jd_attach(heap));
#endif
#if STEP == 1
  jd_disable_collection(m);
#elif STEP >= 2
  jd_on_roots(m, list_globals, NULL);
#endif
}

/* ---- The rest is the same at every step ---- */

static Node* insert(Node* node, long key) {
  if (!node) {
    node = new_node();
    node->key = key;
  } else if (key != node->key) {
    Node** child = key < node->key ? &node->left : &node->right;
    set(node, child, insert(*child, key));
  }
  return node;
}

static long sum(const Node* node) { return node ? sum(node->left) + node->key + sum(node->right) : 0; }

int main(void) {
  start();
  for (long i = 0; i < 1000; ++i) tree = insert(tree, i * 617 % 1000);
  printf("%ld\n", sum(tree));
  return 0;
}
