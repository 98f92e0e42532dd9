// The servers of latency/servers/, with the same sizes, random numbers and checks.

import java.util.Arrays;

abstract class Server {
  private static final int VALUE_CELLS = 4, RESPONSE_CELLS = 32;

  abstract long serve(Random random);

  abstract void check();

  static Server make(String name, int items) {
    return switch (name) {
      case "cache" -> new Cache(items);
      case "tree" -> new Tree(items);
      case "queue" -> new Queue(items);
      case "buffers" -> new Buffers(items);
      default -> throw new IllegalArgumentException(name);
    };
  }

  private static void require(boolean isRight) {
    if (!isRight)
      throw new IllegalStateException("the server's result is wrong");
  }

  private record Cell(Cell next, long a, long b, long c, long d) {}

  private static Cell makeChain(long stamp, int cells) {
    Cell chain = null;
    while (cells-- > 0) {
      long first = stamp + 4 * cells;
      chain = new Cell(chain, first, first + 1, first + 2, first + 3);
    }
    return chain;
  }

  private static void checkChain(Cell cell, long stamp, int cells) {
    for (; cell != null; cell = cell.next, cells--, stamp += 4)
      require(cell.a == stamp && cell.b == stamp + 1 && cell.c == stamp + 2 && cell.d == stamp + 3);
    require(cells == 0);
  }

  private static long respond(long answer) {
    checkChain(makeChain(answer, RESPONSE_CELLS), answer, RESPONSE_CELLS);
    return answer;
  }

  private static final class Cache extends Server {
    static final int LOOKUPS = 4;
    static final long KEYS_PER_ENTRY = 4;

    static final class Entry {
      Cell value;
      Entry nextInBucket, newer, older;
      long key;
    }

    final Entry[] table;
    final Entry ring = new Entry();

    Cache(int entries) {
      table = new Entry[entries];
      link(ring, ring);
      for (long key = 0; key < entries; key++) add(key);
    }

    @Override
    long serve(Random random) {
      long hits = 0;
      for (int i = 0; i < LOOKUPS; i++) {
        long key = random.below(KEYS_PER_ENTRY * table.length);
        Entry entry = table[bucketOf(key)];
        while (entry != null && entry.key != key) entry = entry.nextInBucket;
        if (entry != null) {
          checkChain(entry.value, key, VALUE_CELLS);
          link(entry.newer, entry.older);
          makeNewest(entry);
          hits += key;
        } else {
          evict();
          add(key);
        }
      }
      return respond(hits);
    }

    @Override
    void check() {
      int count = 0;
      for (int bucket = 0; bucket < table.length; bucket++) {
        for (Entry entry = table[bucket]; entry != null; entry = entry.nextInBucket, count++) {
          require(bucketOf(entry.key) == bucket && entry.older.newer == entry);
          checkChain(entry.value, entry.key, VALUE_CELLS);
        }
      }
      require(count == table.length);
    }

    int bucketOf(long key) { return (int) (key % table.length); }

    void add(long key) {
      Cell value = makeChain(key, VALUE_CELLS);
      Entry entry = new Entry();
      entry.key = key;
      entry.value = value;
      entry.nextInBucket = table[bucketOf(key)];
      table[bucketOf(key)] = entry;
      makeNewest(entry);
    }

    void evict() {
      Entry oldest = ring.newer;
      link(oldest.newer, oldest.older);
      Entry holder = table[bucketOf(oldest.key)];
      if (holder == oldest) {
        table[bucketOf(oldest.key)] = oldest.nextInBucket;
        return;
      }
      while (holder.nextInBucket != oldest) holder = holder.nextInBucket;
      holder.nextInBucket = oldest.nextInBucket;
    }

    static void link(Entry newer, Entry older) {
      newer.older = older;
      older.newer = newer;
    }

    void makeNewest(Entry entry) {
      link(entry, ring.older);
      link(ring, entry);
    }
  }

  private static final class Tree extends Server {
    static final int UPDATES = 2, VERSIONS = 64;

    record Node(Node left, Node right, Cell value, long sum) {}

    final Node[] versions = new Node[VERSIONS];
    final long[] totals = new long[VERSIONS];
    final long leaves;
    long serial;

    Tree(long leaves) {
      this.leaves = leaves;
      Arrays.fill(versions, build(0, leaves));
      Arrays.fill(totals, leaves * (leaves - 1) / 2);
    }

    @Override
    long serve(Random random) {
      for (int i = 0; i < UPDATES; i++) {
        long index = random.below(leaves);
        int last = newest();
        long stamp = ++serial << 32 | index;
        long change = stamp - read(last, index);
        versions[newest()] = update(versions[last], leaves, index, change);
        totals[newest()] = totals[last] + change;
      }
      int version = (int) random.below(VERSIONS);
      return respond(read(version, random.below(leaves)));
    }

    @Override
    void check() {
      require(checkedSum(versions[newest()]) == totals[newest()]);
    }

    int newest() { return (int) (serial % VERSIONS); }

    static Node makeLeaf(long stamp) { return new Node(null, null, makeChain(stamp, VALUE_CELLS), stamp); }

    static Node build(long first, long count) {
      if (count == 1)
        return makeLeaf(first);
      Node left = build(first, count / 2), right = build(first + count / 2, count - count / 2);
      return new Node(left, right, null, left.sum + right.sum);
    }

    static Node update(Node node, long count, long index, long change) {
      long sum = node.sum + change, half = count / 2;
      if (count == 1)
        return makeLeaf(sum);
      Node left = node.left, right = node.right;
      if (index < half)
        left = update(left, half, index, change);
      else
        right = update(right, count - half, index - half, change);
      return new Node(left, right, null, sum);
    }

    long read(int version, long index) {
      Node node = versions[version];
      require(node.sum == totals[version]);
      for (long count = leaves, rest = index; count > 1;) {
        long half = count / 2;
        if (rest < half) {
          node = node.left;
          count = half;
        } else {
          node = node.right;
          count -= half;
          rest -= half;
        }
      }
      require((int) node.sum == index);
      return checkedSum(node);
    }

    static long checkedSum(Node node) {
      if (node.value != null)
        checkChain(node.value, node.sum, VALUE_CELLS);
      else
        require(checkedSum(node.left) + checkedSum(node.right) == node.sum);
      return node.sum;
    }
  }

  private static final class Queue extends Server {
    static final int MESSAGES = 4;

    static final class Message {
      Message next;
      Cell body;
      long number;
    }

    Message head, tail;
    long pushed, popped;

    Queue(int messages) {
      head = tail = makeMessage();
      while (pushed < messages) push();
    }

    @Override
    long serve(Random random) {
      for (int i = 0; i < MESSAGES; i++) {
        push();
        Message message = head;
        checkMessage(message, popped++);
        head = message.next;
        message.next = null;
      }
      return head.number;
    }

    @Override
    void check() {
      long number = popped;
      for (Message message = head; message != null; message = message.next) checkMessage(message, number++);
      require(number == pushed);
    }

    Message makeMessage() {
      Cell body = makeChain(pushed, VALUE_CELLS);
      Message message = new Message();
      message.body = body;
      message.number = pushed++;
      return message;
    }

    void push() { tail = tail.next = makeMessage(); }

    static void checkMessage(Message message, long number) {
      require(message.number == number);
      checkChain(message.body, number, VALUE_CELLS);
    }
  }

  private static final class Buffers extends Server {
    static final int REPLACEMENTS = 3, DOUBLINGS = 14;

    record Item(byte[] buffer, long stamp) {}

    final Item[] table;
    long total;

    Buffers(int records) {
      table = new Item[records];
      Random random = new Random(0);
      for (int index = 0; index < records; index++) replace(index, random.next());
    }

    @Override
    long serve(Random random) {
      long sum = 0;
      for (int i = 0; i < REPLACEMENTS; i++) {
        int index = (int) random.below(table.length);
        sum += read(index);
        replace(index, random.next());
      }
      return respond(sum);
    }

    @Override
    void check() {
      long sum = 0;
      for (int index = 0; index < table.length; index++) sum += read(index);
      require(sum == total);
    }

    static int sizeFor(long stamp) {
      int least = 32 << Long.numberOfTrailingZeros(stamp | 1 << DOUBLINGS);
      return least + ((int) (stamp >>> 32) & (least - 1));
    }

    static byte byteFor(long stamp) { return (byte) (stamp >>> 56); }

    void replace(int index, long stamp) {
      byte[] buffer = new byte[sizeFor(stamp)];
      Arrays.fill(buffer, byteFor(stamp));
      total += stamp - (table[index] == null ? 0 : table[index].stamp);
      table[index] = new Item(buffer, stamp);
    }

    long read(int index) {
      byte[] bytes = table[index].buffer;
      long stamp = table[index].stamp;
      require(bytes[0] == byteFor(stamp) && bytes[sizeFor(stamp) - 1] == byteFor(stamp));
      return stamp;
    }
  }
}
