// The buckets of lab/latency.hpp.
final class Latencies {
  private static final int BITS = 4;
  private final long[] counts = new long[64 << BITS];
  private long worst;

  void add(long ns) {
    int shift = Math.max(0, 64 - Long.numberOfLeadingZeros(ns) - BITS - 1);
    counts[(shift << BITS) + (int) (ns >> shift)]++;
    worst = Math.max(worst, ns);
  }

  void print() {
    for (int bucket = 0; bucket < counts.length; bucket++) {
      int shift = Math.max(0, (bucket >> BITS) - 1);
      long bound = Math.min(((long) (bucket + 1 - (shift << BITS)) << shift) - 1, worst);
      if (counts[bucket] > 0)
        System.out.println("@latency " + bound + " " + counts[bucket]);
    }
  }
}
