// Prints the parts of a transcript (see lab/transcript.hpp) that the Java programs share.

import com.sun.management.HotSpotDiagnosticMXBean;
import com.sun.management.OperatingSystemMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;

final class Transcript {
  private static final OperatingSystemMXBean SYSTEM =
      (OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();

  interface Work {
    void run() throws Exception;
  }

  static long cpuNs() { return SYSTEM.getProcessCpuTime(); }

  static void printWindow(long start, long end, long cpuNs) {
    System.out.println("@window " + start + " " + end);
    System.out.println("@figure cpu_ms " + cpuNs / 1e6);
  }

  // The threads and the pages that the JVM really has.
  static void printConditions() throws IOException {
    var options = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
    for (String name : new String[] {"ParallelGCThreads", "ConcGCThreads"})
      System.out.println("@got " + name + " " + options.getVMOption(name).getValue());
    for (String line : Files.readAllLines(Path.of("/proc/self/smaps_rollup")))
      System.out.println("@memory " + line);
  }

  // The work, made to end the JVM at once if it fails.
  static Runnable exitingOnError(Work work) {
    byte[] exhausted = "@exhausted\n".getBytes();
    Runtime runtime = Runtime.getRuntime();
    return () -> {
      try {
        work.run();
      } catch (OutOfMemoryError error) {
        System.out.write(exhausted, 0, exhausted.length);
        runtime.halt(0);
      } catch (Exception error) {
        System.out.println(error);
        runtime.halt(1);
      }
    };
  }
}
