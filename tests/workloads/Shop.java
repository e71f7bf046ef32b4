// java Shop LEAK[,LEAK...] PER_SECOND SECONDS [AT_ONCE]: a service that leaks PER_SECOND things a second in each of the
// ways named, after AT_ONCE at its start. "none" is its healthy twin. Either way each request makes far more garbage
// than it could leak, and passes through two bounded caches, whose entries die in the old generation.
// With -Dresponses=N, each request makes N times that garbage.
// It prints the time and the number leaked five times a second, and exits with 3 when it runs out of memory.

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.*;
import java.util.concurrent.*;
import java.util.function.LongConsumer;

public class Shop {
  static final int TICKS_PER_SECOND = 50;
  static final double MOST_SECONDS_BEHIND = 0.5;
  static final double REPORT_SECONDS = 0.2;
  static final int CACHED_QUOTES = 6000;
  static final int RESPONSES = Integer.getInteger("responses", 1);

  static final class Customer {
    final byte[] address = new byte[200];
  }

  static class Figures {
    long a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z;
  }

  /** 232 bytes with compressed pointers. */
  static final class Order extends Figures {
    final Customer customer;
    final List<String> notes = new ArrayList<>(0);
    Order earlier;

    Order(long id) {
      a = id;
      customer = Catalogue.customers.get((int) (id * 7919 % Catalogue.customers.size()));
    }
  }

  static final class Quote {
    final char[] text = new char[120];
    long key;
    Quote older, newer;
  }

  /** Large and level. Orders share its entries. */
  static final class Catalogue {
    static final Map<Integer, Customer> customers = new HashMap<>();
  }

  /** A cache in the manner of Caffeine: a map, and a list in the order of use through the same objects. */
  static final class QuoteCache {
    final Map<Long, Quote> byKey = new ConcurrentHashMap<>();
    Quote oldest, newest;

    void put(long key) {
      Quote quote = new Quote();
      quote.key = key;
      quote.older = newest;
      if (newest == null) oldest = quote; else newest.newer = quote;
      byKey.put(key, newest = quote);
      if (byKey.size() <= CACHED_QUOTES) return;
      Quote evicted = byKey.remove(oldest.key);
      oldest = evicted.newer;
      oldest.older = evicted.newer = null;
    }
  }

  static final class Checkout {
    static final Map<Long, Order> orders = new HashMap<>();
    static final Map<String, String> sessions = new HashMap<>();
    static final List<Order> history = new ArrayList<>();
    static final Queue<Order> outbox = new ConcurrentLinkedQueue<>();
    static final Map<Integer, List<Order>> byRegion = Collections.synchronizedMap(new TreeMap<>());
    static final Set<Object> plugins = new HashSet<>();
    static final Deque<ByteBuffer> frames = new ArrayDeque<>();
    static Order latest;
  }

  static final class Billing {
    static final Billing INSTANCE = new Billing();
    final Ledger ledger = new Ledger();
  }

  static final class Ledger {
    final Map<Long, Order> unpaid = new ConcurrentHashMap<>();
    final BlockingQueue<Order> retries = new LinkedBlockingQueue<>();
    final NavigableMap<Long, Order> byTime = new TreeMap<>();
  }

  public static final class Plugin {
    static final long[] settings = new long[16];
  }

  static final class PluginLoader extends ClassLoader {
    static byte[] code;

    static Object newPlugin() {
      try (InputStream file = code == null ? Shop.class.getResourceAsStream("Shop$Plugin.class") : null) {
        if (file != null) code = file.readAllBytes();
        return new PluginLoader().defineClass(null, code, 0, code.length).getConstructor().newInstance();
      } catch (IOException | ReflectiveOperationException error) {
        throw new IllegalStateException(error);
      }
    }
  }

  static final QuoteCache quotes = new QuoteCache();
  static final Map<Long, Quote> recent = new LinkedHashMap<>() {
    @Override
    protected boolean removeEldestEntry(Map.Entry<Long, Quote> eldest) {
      return size() > CACHED_QUOTES;
    }
  };
  static volatile Object response;
  static byte[] reserve = new byte[400_000]; // exiting takes memory too

  final List<Order> audit = new LinkedList<>(); // only main's variable leads here

  LongConsumer leak(String way) {
    Ledger ledger = Billing.INSTANCE.ledger;
    switch (way) {
      case "none": return id -> response = new Order(id);
      case "map": return id -> Checkout.orders.put(id, new Order(id));
      case "strings": return id -> Checkout.sessions.put("secret-key-" + id, "secret-value-".repeat(16) + id);
      case "list": return id -> Checkout.history.add(new Order(id));
      case "queue": return id -> Checkout.outbox.add(new Order(id));
      case "nested": return id -> Checkout.byRegion.computeIfAbsent((int) (id % 40), k -> new ArrayList<>()).add(new Order(id));
      case "singleton": return id -> Billing.INSTANCE.ledger.unpaid.put(id, new Order(id));
      case "blocking": return id -> ledger.retries.add(new Order(id));
      case "tree": return id -> ledger.byTime.put(id, new Order(id));
      case "local": return id -> audit.add(new Order(id));
      case "loaders": return id -> Checkout.plugins.add(PluginLoader.newPlugin());
      case "no-loaders": return id -> response = PluginLoader.newPlugin();
      case "direct": return id -> Checkout.frames.add(ByteBuffer.allocateDirect(16 << 10));
      case "chain":
        return id -> {
          Order order = new Order(id);
          order.earlier = Checkout.latest;
          Checkout.latest = order;
        };
      default: throw new IllegalArgumentException("no leak is called " + way);
    }
  }

  static void serve(long id) {
    for (int made = 0; made < RESPONSES; ++made) response = new byte[3000];
    response = "{\"order\": " + id + "}";
    if (id % 4 == 0) quotes.put(id);
    if (id % 4 == 1) recent.put(id, new Quote());
  }

  static void report(long leaked) {
    long now = System.currentTimeMillis();
    System.out.println(now / 1000 + "." + now % 1000 / 100 + " " + leaked);
  }

  public static void main(String[] arguments) throws InterruptedException {
    List<LongConsumer> leaks = new ArrayList<>();
    Shop shop = new Shop();
    for (String way : arguments[0].split(",")) leaks.add(shop.leak(way));
    double perSecond = Double.parseDouble(arguments[1]);
    long atOnce = arguments.length > 3 ? Long.parseLong(arguments[3]) : 0;
    for (int id = 0; id < 20_000; ++id) Catalogue.customers.put(id, new Customer());
    for (long id = -4L * CACHED_QUOTES; id < 0; ++id) serve(id & Long.MAX_VALUE);

    Runtime runtime = Runtime.getRuntime();
    long started = System.nanoTime();
    long done = 0;
    try {
      for (long reports = 0; ; ) {
        double seconds = (System.nanoTime() - started) / 1e9;
        if (seconds > Double.parseDouble(arguments[2])) return;
        for (; done < atOnce + seconds * perSecond; ++done) {
          // Once its collector cannot keep up it sheds work, so that it leaks at the same pace to the very end.
          boolean isBehind = System.nanoTime() - started > 1e9 * ((done - atOnce) / perSecond + MOST_SECONDS_BEHIND);
          if (done >= atOnce && !isBehind) serve(done);
          for (LongConsumer leak : leaks) leak.accept(done);
        }
        if (seconds >= reports * REPORT_SECONDS) {
          report(done);
          reports = (long) (seconds / REPORT_SECONDS) + 1;
        }
        Thread.sleep(1000 / TICKS_PER_SECOND);
      }
    } catch (OutOfMemoryError error) {
      reserve = null;
      runtime.halt(3);
    }
  }
}
