// SplitMix64, as in workloads/programs/runner.hpp.
final class Random {
  private long state;

  Random(long seed) { state = seed; }

  long next() {
    long bits = state += 0x9e3779b97f4a7c15L;
    bits = (bits ^ bits >>> 30) * 0xbf58476d1ce4e5b9L;
    bits = (bits ^ bits >>> 27) * 0x94d049bb133111ebL;
    return bits ^ bits >>> 31;
  }

  long below(long limit) { return (next() >>> 32) * limit >>> 32; }
}
