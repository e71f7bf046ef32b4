// LargeHeap MIB: keeps that much in a catalogue, and then leaks 2 MiB a second. Each second it prints the longest that a
// thread which only ticks was held up, in microseconds.

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

public class LargeHeap {
  record Item(long id, byte[] text) {}

  record Order(long id, byte[] text) {}

  static final int TEXT_BYTES = 216, ENTRIES_PER_MIB = 4096;
  static final List<Item> catalogue = new ArrayList<>();
  static final Map<Long, Order> orders = new HashMap<>();

  public static void main(String[] arguments) throws InterruptedException {
    for (long id = 0; id < Long.parseLong(arguments[0]) * ENTRIES_PER_MIB; id++) {
      catalogue.add(new Item(id, new byte[TEXT_BYTES]));
    }
    System.gc();
    long id = 0;
    while (true) {
      long longest = 0;
      for (int tick = 0; tick < 1000; tick++) {
        final long before = System.nanoTime();
        Thread.sleep(1);
        longest = Math.max(longest, System.nanoTime() - before - 1_000_000);
        for (int order = 0; order < 8; order++, id++) orders.put(id, new Order(id, new byte[TEXT_BYTES]));
      }
      System.out.println(longest / 1000);
    }
  }
}
