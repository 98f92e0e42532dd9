// HotSpot's side of `jackdaw-bench pauses`: builds a blueprint (see pauses/blueprint.hpp), lets it survive
// AGE minor collections, causes one more collection between two walks, and checks the survivors. The pause
// itself is read from the JVM's log.
//
//   java Shapes minor|full AGE WARM_UP_BLUEPRINT BLUEPRINT

import java.io.IOException;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

final class Shapes {
  private static final int PAIR = 0, OTHER_PAIR = 1, ENTRY = 2, VECTOR = 3, KIND_BITS = 3, NULL = -1;

  // The table of nodes is cut up so that it is young, and dies with no card to scan, in G1 too.
  private static final int CHUNK = 4096;
  private static final int FILLER_BYTES = 32 * 1024;
  private static final int WARM_UP_WALKS = 8;

  private static final List<GarbageCollectorMXBean> COLLECTORS =
      ManagementFactory.getGarbageCollectorMXBeans();

  // Garbage is stored here, so that the compiler cannot leave out its allocation.
  static Object sink;

  private static final class Pair {
    Object first, second;
  }

  private static final class OtherPair {
    Object first, second;
  }

  private static final class Entry {
    Object key, value, next;
    long hash;
  }

  private final IntBuffer forms, firstLink, links, allocations, rootIds;
  private final Object[] roots;
  private final int[] slotOrder;
  private final IntBuffer followed;
  private final int walked;
  private int met;

  private Shapes(String path) throws IOException {
    try (FileChannel file = FileChannel.open(Path.of(path))) {
      forms = nextArray(file);
      firstLink = nextArray(file);
      links = nextArray(file);
      allocations = nextArray(file);
      rootIds = nextArray(file);
      IntBuffer order = nextArray(file);
      order.get(slotOrder = new int[order.limit()]);
      followed = nextArray(file);
      walked = nextInts(file, 1).get(0);
    }
    roots = new Object[rootIds.limit()];
    long before = collections();
    build();
    if (collections() != before)
      throw new IllegalStateException("a collection ran while building");
  }

  public static void main(String[] arguments) throws IOException {
    boolean minor = arguments[0].equals("minor");
    warmUp(minor, arguments[2]);
    System.gc();

    Shapes shape = new Shapes(arguments[3]);
    for (int age = Integer.parseInt(arguments[1]); age > 0; age--) collect(true);
    double walkBefore = shape.timeWalk();
    long start = System.nanoTime();
    collect(minor);
    long end = System.nanoTime();
    double walkAfter = shape.timeWalk();
    shape.check();
    System.out.println("@window " + start + " " + end);
    System.out.println("@figure walk_before_ms " + walkBefore);
    System.out.println("@figure walk_ms " + walkAfter);
    Transcript.printConditions();
  }

  private static void warmUp(boolean minor, String path) throws IOException {
    Shapes shape = new Shapes(path);
    collect(minor);
    for (int i = 0; i < WARM_UP_WALKS; i++) shape.timeWalk();
    shape.check();
  }

  // Java cannot ask for a young collection, so this fills eden with garbage, which costs the pause nothing.
  private static void collect(boolean minor) {
    long before = collections();
    if (!minor)
      System.gc();
    while (collections() == before) sink = new byte[FILLER_BYTES];
  }

  private static long collections() {
    long count = 0;
    for (GarbageCollectorMXBean collector : COLLECTORS) count += collector.getCollectionCount();
    return count;
  }

  private static IntBuffer nextArray(FileChannel file) throws IOException {
    return nextInts(file, nextInts(file, 1).get(0));
  }

  private static IntBuffer nextInts(FileChannel file, long count) throws IOException {
    long start = file.position();
    file.position(start + 4 * count);
    return file.map(FileChannel.MapMode.READ_ONLY, start, 4 * count)
        .order(ByteOrder.nativeOrder())
        .asIntBuffer();
  }

  private void build() {
    Object[][] table = new Object[forms.limit() / CHUNK + 1][CHUNK];
    for (int i = 0; i < allocations.limit(); i++) {
      int node = allocations.get(i);
      if (node < 0)
        sink = allocate(~node);
      else
        table[node / CHUNK][node % CHUNK] = allocate(node);
    }
    sink = null;
    for (int node = 0; node < forms.limit(); node++) {
      Object object = table[node / CHUNK][node % CHUNK];
      for (int slot = 0, slots = slotCount(node); slot < slots; slot++) {
        int target = links.get(firstLink.get(node) + slot);
        if (target != NULL)
          store(node, object, slot, table[target / CHUNK][target % CHUNK]);
      }
    }
    for (int i = 0; i < roots.length; i++) roots[i] = table[rootIds.get(i) / CHUNK][rootIds.get(i) % CHUNK];
  }

  private double timeWalk() {
    met = 0;
    int visited = 0;
    long start = System.nanoTime();
    for (Object root : roots) visited += walk(root);
    long end = System.nanoTime();
    if (visited != walked)
      throw new IllegalStateException("a walk lost its way");
    return (end - start) / 1e6;
  }

  // As in pauses/walk.hpp.
  private int walk(Object object) {
    int visited = 0;
    for (; object != null; visited++) {
      Object last = null;
      int slots = slotsOf(object);
      for (int turn = 0; turn < slots; turn++) {
        Object child = load(object, slots == slotOrder.length ? slotOrder[turn] : turn);
        if (child == null || (followed.get(met >>> 5) >>> met++ & 1) == 0)
          continue;
        if (last != null)
          visited += walk(last);
        last = child;
      }
      object = last;
    }
    return visited;
  }

  private static int slotsOf(Object object) {
    if (object instanceof Pair || object instanceof OtherPair)
      return 2;
    return object instanceof Entry ? 3 : object instanceof Object[] vector ? vector.length : 0;
  }

  private void check() {
    Object[] found = new Object[forms.limit()];
    int[] reached = new int[forms.limit()];
    int count = 0;
    for (int i = 0; i < roots.length; i++) count = reach(found, reached, count, roots[i], rootIds.get(i));
    for (int next = 0; next < count; next++) {
      int node = reached[next];
      if (slotsOf(found[node]) != slotCount(node))
        throw new IllegalStateException("node " + node + " has a wrong size");
      for (int slot = 0, slots = slotCount(node); slot < slots; slot++)
        count = reach(
            found, reached, count, load(found[node], slot), links.get(firstLink.get(node) + slot));
    }
  }

  private static int reach(Object[] found, int[] reached, int count, Object object, int node) {
    if (node != NULL && object != null && found[node] == null) {
      found[node] = object;
      reached[count++] = node;
    }
    if (node == NULL ? object != null : object == null || found[node] != object)
      throw new IllegalStateException("a wrong link to node " + node);
    return count;
  }

  private int kind(int node) { return forms.get(node) & ((1 << KIND_BITS) - 1); }

  private int length(int node) { return forms.get(node) >> KIND_BITS; }

  private int slotCount(int node) {
    return switch (kind(node)) {
      case PAIR, OTHER_PAIR -> 2;
      case ENTRY -> 3;
      case VECTOR -> length(node);
      default -> 0;
    };
  }

  private Object allocate(int node) {
    switch (kind(node)) {
      case PAIR:
        return new Pair();
      case OTHER_PAIR:
        return new OtherPair();
      case ENTRY:
        return new Entry();
      case VECTOR:
        return new Object[length(node)];
      default:
        byte[] bytes = new byte[length(node)];
        Arrays.fill(bytes, (byte) node);
        return bytes;
    }
  }

  private static Object load(Object object, int slot) {
    if (object instanceof Pair pair)
      return slot == 0 ? pair.first : pair.second;
    if (object instanceof OtherPair pair)
      return slot == 0 ? pair.first : pair.second;
    if (object instanceof Entry entry)
      return slot == 0 ? entry.key : slot == 1 ? entry.value : entry.next;
    return ((Object[]) object)[slot];
  }

  private void store(int node, Object object, int slot, Object value) {
    switch (kind(node)) {
      case PAIR -> {
        if (slot == 0)
          ((Pair) object).first = value;
        else
          ((Pair) object).second = value;
      }
      case OTHER_PAIR -> {
        if (slot == 0)
          ((OtherPair) object).first = value;
        else
          ((OtherPair) object).second = value;
      }
      case ENTRY -> {
        if (slot == 0)
          ((Entry) object).key = value;
        else if (slot == 1)
          ((Entry) object).value = value;
        else
          ((Entry) object).next = value;
      }
      default -> ((Object[]) object)[slot] = value;
    }
  }
}
