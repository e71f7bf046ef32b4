// Keeps a large map and does nothing but replace its values. For each line of input it prints a round's CPU time.

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.HashMap;
import java.util.Map;

public class AllocationStorm {
  static final int ENTRIES = 400_000;
  static final int ROUND = 100_000;
  static final Map<Long, String> kept = new HashMap<>();

  public static void main(String[] arguments) throws IOException {
    ThreadMXBean threads = ManagementFactory.getThreadMXBean();
    for (long number = 0; System.in.read() >= 0; ) {
      long started = threads.getCurrentThreadCpuTime();
      for (long end = number + ROUND; number < end; ++number) kept.put(number % ENTRIES, Long.toString(number));
      System.out.println((threads.getCurrentThreadCpuTime() - started) / 1e9);
    }
  }
}
