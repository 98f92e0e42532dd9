// HotSpot's side of `jackdaw-bench workloads`: the programs of workloads/programs/, with the same sizes,
// random numbers and checks. It prints a transcript (see lab/transcript.hpp); the pauses are read from the
// JVM's log.
//
//   java Workloads NAME SHRINK WARM_UP_SHRINK THREADS

import java.io.IOException;
import java.lang.ref.WeakReference;
import java.util.Arrays;
import java.util.function.IntPredicate;

final class Workloads {
  // Dead objects pass through here, so that the compiler cannot leave out their allocation.
  static Object sink;

  private static Latencies latencies = new Latencies();

  public static void main(String[] arguments) throws IOException, InterruptedException {
    IntPredicate workload = switch (arguments[0]) {
      case "gcbench" -> GcBench::run;
      case "binary-trees" -> BinaryTrees::run;
      case "splay" -> Splay::run;
      case "message-ring" -> MessageRing::run;
      case "lru-cache" -> LruCache::run;
      case "ephemerons" -> Ephemerons::run;
      default -> throw new IllegalArgumentException(arguments[0]);
    };
    int threads = Integer.parseInt(arguments[3]);
    runCopies(workload, Integer.parseInt(arguments[2]), threads);
    System.gc();
    latencies = new Latencies();

    long cpuStart = Transcript.cpuNs();
    long start = System.nanoTime();
    runCopies(workload, Integer.parseInt(arguments[1]), threads);
    long end = System.nanoTime();
    Transcript.printWindow(start, end, Transcript.cpuNs() - cpuStart);
    latencies.print();
    Transcript.printConditions();
  }

  private static void runCopies(IntPredicate workload, int shrink, int threads) throws InterruptedException {
    Runnable copy = Transcript.exitingOnError(() -> {
      if (!workload.test(shrink))
        throw new IllegalStateException("the workload's result is wrong");
    });
    Thread[] others = new Thread[threads - 1];
    for (int i = 0; i < others.length; i++) (others[i] = new Thread(copy)).start();
    copy.run();
    for (Thread other : others) other.join();
  }

  private static long treeSize(int depth) { return (2L << depth) - 1; }

  private static final class GcBench {
    static final class Node {
      Node left, right;
      int i, j;

      Node(Node left, Node right) {
        this.left = left;
        this.right = right;
      }

      long count() { return left == null ? 1 : 1 + left.count() + right.count(); }
    }

    static Node bottomUp(int depth) {
      if (depth == 0)
        return new Node(null, null);
      Node left = bottomUp(depth - 1), right = bottomUp(depth - 1);
      return new Node(left, right);
    }

    static Node populate(int depth, Node node) {
      node.left = new Node(null, null);
      node.right = new Node(null, null);
      if (depth > 1) {
        populate(depth - 1, node.left);
        populate(depth - 1, node.right);
      }
      return node;
    }

    static boolean buildAndDrop(int depth, boolean topDown, boolean count) {
      Node tree = topDown ? populate(depth, new Node(null, null)) : bottomUp(depth);
      return !count || tree.count() == treeSize(depth);
    }

    static boolean run(int shrink) {
      int stretchDepth = 18 - shrink, keptDepth = 16 - shrink;
      boolean right = buildAndDrop(stretchDepth, false, true);
      Node kept = populate(keptDepth, new Node(null, null));
      double[] numbers = new double[500_000 >> shrink];
      for (int i = 0; i < numbers.length; i++) numbers[i] = 0.5 * i;
      for (int depth = 4; depth <= keptDepth; depth += 2) {
        long trees = 2 * treeSize(stretchDepth) / treeSize(depth);
        for (long i = 0; i < 2 * trees; i++) right &= buildAndDrop(depth, i < trees, i == 0 || i == trees);
      }
      for (int i = 0; i < numbers.length; i++) right &= numbers[i] == 0.5 * i;
      return right && kept.count() == treeSize(keptDepth);
    }
  }

  private static final class BinaryTrees {
    record Tree(Tree left, Tree right) {
      long count() { return left == null ? 1 : 1 + left.count() + right.count(); }
    }

    static Tree bottomUp(int depth) {
      if (depth == 0)
        return new Tree(null, null);
      Tree left = bottomUp(depth - 1), right = bottomUp(depth - 1);
      return new Tree(left, right);
    }

    static boolean run(int shrink) {
      int maxDepth = 20 - shrink;
      boolean right = bottomUp(maxDepth + 1).count() == treeSize(maxDepth + 1);
      Tree kept = bottomUp(maxDepth);
      for (int depth = 4; depth <= maxDepth; depth += 4)
        for (long trees = 1L << (maxDepth - depth + 4); trees > 0; trees--)
          right &= bottomUp(depth).count() == treeSize(depth);
      return right && kept.count() == treeSize(maxDepth);
    }
  }

  private static final class Splay {
    static final int PAYLOAD_DEPTH = 5;

    record Pair(Object first, Object second) {}

    static final class Node {
      Node left, right;
      Pair payload;
      long key;

      Node child(boolean onLeft) { return onLeft ? left : right; }

      void setChild(boolean onLeft, Node child) {
        if (onLeft)
          left = child;
        else
          right = child;
      }
    }

    Node root;

    static Pair payload(int depth, long key) {
      if (depth > 0) {
        Pair first = payload(depth - 1, key), second = payload(depth - 1, key);
        return new Pair(first, second);
      }
      int[] integers = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
      byte[] text = new byte[32];
      Arrays.fill(text, (byte) ('a' + key % 26));
      return new Pair(integers, text);
    }

    static boolean isPayloadOf(Pair pair, int depth, long key) {
      if (depth == 0)
        return ((int[]) pair.first)[9] == 9 && ((byte[]) pair.second)[31] == 'a' + key % 26;
      return isPayloadOf((Pair) pair.first, depth - 1, key)
          && isPayloadOf((Pair) pair.second, depth - 1, key);
    }

    static Node splay(Node node, long key) {
      Node heads = new Node(), lessTail = heads, greaterTail = heads;
      while (key != node.key) {
        boolean left = key < node.key;
        Node child = node.child(left);
        if (child == null)
          break;
        if (left ? key < child.key : key > child.key) {
          node.setChild(left, child.child(!left));
          child.setChild(!left, node);
          node = child;
          if (node.child(left) == null)
            break;
        }
        if (left)
          greaterTail = greaterTail.left = node;
        else
          lessTail = lessTail.right = node;
        node = node.child(left);
      }
      lessTail.right = node.left;
      greaterTail.left = node.right;
      node.left = heads.right;
      node.right = heads.left;
      return node;
    }

    void insert(long key) {
      Pair payload = payload(PAYLOAD_DEPTH, key);
      Node node = new Node();
      node.key = key;
      node.payload = payload;
      if (root != null) {
        Node near = splay(root, key);
        boolean left = key < near.key;
        node.setChild(left, near.child(left));
        node.setChild(!left, near);
        near.setChild(left, null);
      }
      root = node;
    }

    void removeNear(long key) {
      Node node = splay(root, key);
      if (node.left == null) {
        root = node.right;
      } else {
        root = splay(node.left, node.key);
        root.right = node.right;
      }
    }

    int drain() {
      int count = 0;
      for (long previous = -1; root != null; count++) {
        root = splay(root, -1);
        if (root.key <= previous || !isPayloadOf(root.payload, PAYLOAD_DEPTH, root.key))
          return -1;
        previous = root.key;
        removeNear(previous);
      }
      return count;
    }

    static boolean run(int shrink) {
      Random random = new Random(0);
      Splay tree = new Splay();
      for (int i = 0; i < 8000 >> shrink; i++) tree.insert(random.next() >>> 1);
      for (int step = 0; step < 2000 >> shrink; step++) {
        long start = System.nanoTime();
        for (int i = 0; i < 80; i++) {
          tree.insert(random.next() >>> 1);
          tree.removeNear(random.next() >>> 1);
        }
        latencies.add(System.nanoTime() - start);
      }
      return tree.drain() == 8000 >> shrink;
    }
  }

  private static final class MessageRing {
    static void push(byte[][] ring, int push) {
      byte[] message = new byte[1024];
      Arrays.fill(message, (byte) push);
      ring[push % ring.length] = message;
    }

    static boolean run(int shrink) {
      byte[][] ring = new byte[200_000 >> shrink][];
      int pushes = 5_000_000 >> shrink;
      long previous = System.nanoTime();
      for (int push = 0; push < pushes; push++) {
        push(ring, push);
        long now = System.nanoTime();
        latencies.add(now - previous);
        previous = now;
      }
      boolean right = true;
      for (int push = pushes - ring.length; push < pushes; push++) {
        byte[] message = ring[push % ring.length];
        right &= message[0] == (byte) push && message[1023] == message[0];
      }
      return right;
    }
  }

  private static final class LruCache {
    static final int VALUE_BYTES = 96;

    static final class Entry {
      byte[] key, value;
      Entry nextInBucket, newer, older;
      int hash;
    }

    final Entry[] table;
    final Entry ring = new Entry();
    final int capacity;
    int size;

    LruCache(int shrink) {
      table = new Entry[1 << 20 >> shrink];
      capacity = 1_000_000 >> shrink;
      link(ring, ring);
    }

    static void link(Entry newer, Entry older) {
      newer.older = older;
      older.newer = newer;
    }

    byte[] get(int number) {
      byte[] key = new byte[16];
      int hash = 0;
      for (int i = 0; i < key.length; i++) {
        key[i] = (byte) ('a' + (number >>> (4 * i % 32) & 15));
        hash = (hash ^ key[i]) * 16777619;
      }
      hash ^= hash >>> 16;

      Entry entry = table[hash & table.length - 1];
      while (entry != null && (entry.hash != hash || !Arrays.equals(entry.key, key)))
        entry = entry.nextInBucket;
      if (entry != null)
        link(entry.newer, entry.older);
      else
        entry = add(key, hash, number);
      link(entry, ring.older);
      link(ring, entry);
      if (size > capacity)
        evict();
      return entry.value;
    }

    Entry add(byte[] key, int hash, int number) {
      byte[] value = new byte[VALUE_BYTES];
      Arrays.fill(value, (byte) number);
      Entry entry = new Entry();
      entry.key = key;
      entry.value = value;
      entry.hash = hash;
      entry.nextInBucket = table[hash & table.length - 1];
      size++;
      return table[hash & table.length - 1] = entry;
    }

    void evict() {
      Entry oldest = ring.newer;
      link(oldest.newer, oldest.older);
      Entry holder = table[oldest.hash & table.length - 1];
      if (holder == oldest) {
        table[oldest.hash & table.length - 1] = oldest.nextInBucket;
      } else {
        while (holder.nextInBucket != oldest) holder = holder.nextInBucket;
        holder.nextInBucket = oldest.nextInBucket;
      }
      size--;
    }

    boolean serve(int number) {
      byte[] response = Arrays.copyOf(get(number), 1024);
      Arrays.fill(response, VALUE_BYTES, response.length, (byte) ' ');
      sink = response;
      return response[number % VALUE_BYTES] == (byte) number;
    }

    static boolean run(int shrink) {
      LruCache cache = new LruCache(shrink);
      for (int number = cache.capacity - 1; number >= 0; number--) cache.get(number);

      Random random = new Random(0);
      boolean right = true;
      long arrival = System.nanoTime();
      for (int request = 0; request < 1_000_000 >> shrink; request++, arrival += 2000) {
        double uniform = (random.next() >>> 11) * 0x1p-53;
        double skewed = (uniform * uniform) * (uniform * uniform);
        while (System.nanoTime() < arrival) continue;
        right &= cache.serve((int) (skewed * (4 * cache.capacity)));
        latencies.add(System.nanoTime() - arrival);
      }
      int listed = 0;
      for (Entry entry = cache.ring.older; entry != cache.ring; entry = entry.older) listed++;
      return right && listed == cache.capacity;
    }
  }

  // Java has no ephemerons. Here each key holds its value and the table refers to keys weakly, which gives
  // the same survivors for less work by the collector.
  private static final class Ephemerons {
    record Key(Value value) {}

    record Value(Key next) {}

    static Key first;

    static int countSurvivors(WeakReference<?>[] table) {
      System.gc();
      int alive = 0;
      for (WeakReference<?> reference : table) alive += reference.refersTo(null) ? 0 : 1;
      return alive;
    }

    static boolean buildAndBreakChain(int length) {
      WeakReference<?>[] table = new WeakReference<?>[length];
      for (int i = 0; i < length; i++) table[i] = new WeakReference<>(first = new Key(new Value(first)));
      if (countSurvivors(table) != length)
        return false;
      first = null;
      return countSurvivors(table) == 0;
    }

    static boolean run(int shrink) {
      for (int round = 0; round < 4; round++)
        if (!buildAndBreakChain(500_000 >> shrink))
          return false;
      return true;
    }
  }
}
