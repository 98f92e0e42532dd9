// HotSpot's side of `jackdaw-bench latency`: the load of latency/servers/main.cpp, which explains the
// arguments. The property gc.log names the JVM's log, which tells of its old collections.
//
//   java Servers NAME ITEMS MUTATORS RATE spin|sleep LEAST_MS MOST_MS OLD_COLLECTIONS

import java.io.FileInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.Phaser;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;

final class Servers {
  private static final int WARM_UP_REQUESTS = 100_000, SETTLING_MS = 1000, WATCH_INTERVAL_MS = 100;
  private static final int SETTLING = 0, TIMED = 1, OVER = 2;

  private static String name;
  private static int items, mutators;
  private static double rate;
  private static boolean sleeps;
  private static Phaser everyone;
  private static volatile int stage = SETTLING;
  private static long start, end; // each is written before `stage` says so

  public static void main(String[] arguments) { Transcript.exitingOnError(() -> run(arguments)).run(); }

  private static void run(String[] arguments) throws IOException, InterruptedException {
    name = arguments[0];
    items = Integer.parseInt(arguments[1]);
    mutators = Integer.parseInt(arguments[2]);
    rate = Double.parseDouble(arguments[3]);
    sleeps = arguments[4].equals("sleep");
    long leastMs = Long.parseLong(arguments[5]), mostMs = Long.parseLong(arguments[6]);
    long wantedCollections = Long.parseLong(arguments[7]);
    everyone = new Phaser(mutators + 1);
    Log log = new Log();
    Transcript.cpuNs(); // loads its classes now

    Mutator[] all = new Mutator[mutators];
    Thread[] threads = new Thread[mutators];
    for (int i = 0; i < mutators; i++) {
      all[i] = new Mutator(i);
      (threads[i] = new Thread(Transcript.exitingOnError(all[i]::run))).start();
    }
    everyone.arriveAndAwaitAdvance();
    log.oldCollections();
    Thread.sleep(Math.min(SETTLING_MS, leastMs));

    long collectionsBefore = log.oldCollections();
    long cpuStart = Transcript.cpuNs();
    start = System.nanoTime();
    stage = TIMED;
    Thread.sleep(leastMs);
    while (wantedCollections > 0 && log.oldCollections() - collectionsBefore < wantedCollections
        && System.nanoTime() - start < mostMs * 1_000_000)
      Thread.sleep(WATCH_INTERVAL_MS);
    end = System.nanoTime();
    stage = OVER;
    everyone.arriveAndAwaitAdvance();
    long collections = log.oldCollections() - collectionsBefore;
    Transcript.printWindow(start, end, Transcript.cpuNs() - cpuStart);
    System.out.println("@figure old_collections " + collections);

    long served = 0, digest = 0;
    for (int i = 0; i < mutators; i++) {
      threads[i].join();
      all[i].latencies.print();
      served += all[i].served;
      digest += all[i].digest;
    }
    System.out.println("@figure requests_per_s " + served * 1e9 / (end - start));
    System.out.println("@got answers " + Long.toHexString(digest));
    Transcript.printConditions();
  }

  // The management beans do not tell Shenandoah's old cycles from its young ones, and the log does.
  private static final class Log {
    static final Pattern OLD_COLLECTION = Pattern.compile("Pause Full.*->|Pause Remark.*->|Major Collection.*->"
        + "|Pause Final Mark(?! \\(Young).*ms$|Pause Degenerated GC(?! \\(Young).*\\((Outside of Cycle|Roots|Mark)\\).*->",
        Pattern.MULTILINE);

    final FileInputStream file = new FileInputStream(System.getProperty("gc.log"));
    String unread = "";
    long count;

    Log() throws IOException {}

    long oldCollections() throws IOException {
      if (file.available() == 0)
        return count;
      String text = unread.concat(new String(file.readAllBytes(), StandardCharsets.ISO_8859_1));
      int whole = text.lastIndexOf('\n') + 1;
      for (var lines = OLD_COLLECTION.matcher(text).region(0, whole); lines.find();) count++;
      unread = text.substring(whole);
      return count;
    }
  }

  private static final class Mutator {
    final int index;
    final double interval = rate > 0 ? mutators * 1e9 / rate : 0;
    Random random;
    Server server;
    Latencies latencies;
    long served, digest, first, now;

    Mutator(int index) { this.index = index; }

    void run() {
      random = new Random(index + 1);
      server = Server.make(name, items);
      for (int i = 0; i < WARM_UP_REQUESTS; i++) digest = digest * 31 + server.serve(random);
      everyone.arriveAndAwaitAdvance();
      serveDuring(SETTLING, System.nanoTime());
      serveDuring(TIMED, start + (long) (index * interval / mutators));
      for (long request = served; interval > 0 && arrivalOf(request) < end; request++)
        latencies.add(end - arrivalOf(request));
      everyone.arriveAndAwaitAdvance();
      server.check();
    }

    long arrivalOf(long request) { return first + (long) (request * interval); }

    void serveDuring(int wanted, long firstArrival) {
      latencies = new Latencies();
      served = 0;
      first = firstArrival;
      now = System.nanoTime();
      while (stage == wanted) serveNext();
    }

    // A method of its own, so that it stays compiled when the loop around it ends.
    void serveNext() {
      long arrival = interval > 0 ? arrivalOf(served) : now;
      for (; now < arrival; now = System.nanoTime())
        if (sleeps)
          LockSupport.parkNanos(arrival - now);
      server.serve(random);
      now = System.nanoTime();
      latencies.add(now - arrival);
      served++;
    }
  }
}
