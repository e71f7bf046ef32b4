// A busy service that leaks in one of several shapes, and makes ten times as much garbage, of which some grows old.
//   Sessions [SHAPE [KIB_A_SECOND [SECONDS [ENTRIES]]]]
// With ENTRIES it is a healthy twin: it starts with that many, and drops one for each that it adds. Ten times a second
// it prints the time, and the bytes that it has leaked of the type that piles up.

using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Threading;

namespace Shop;

/// Its objects take 1 KiB each, and so does each text.
class Order {
  [System.Runtime.CompilerServices.InlineArray(125)]
  struct Amounts {
    long first;
  }

  public string Customer = Program.Secret;
  Amounts amounts;

  public void OnPriceChanged(object sender, EventArgs change) => amounts[0]++;
  public void Expire(object state) => amounts[1]++;
}

class Ledger {
  public List<string> Lines { get; } = new();
}

static class Prices {
  public static event EventHandler Changed;

  public static void Publish() => Changed?.Invoke(null, EventArgs.Empty);
}

static class Cache<T> {
  public static readonly List<T> Items = new();
}

static class Store {
  public static readonly Dictionary<long, Order> Orders = new();
  public static readonly ConcurrentDictionary<long, string> Sessions = new();
  public static readonly ConcurrentQueue<Order> Outbox = new();
  public static readonly SortedDictionary<long, Order> ByTime = new();
  public static readonly LinkedList<Order> Recent = new();
  public static readonly Ledger Audit = new();
  public static readonly Queue<byte[]> Uploads = new();
}

static class Program {
  const int EntryBytes = 1024, UploadBytes = 100 * 1024, GarbagePerEntry = 10, TicksPerSecond = 10;
  public static readonly string Secret = Environment.GetEnvironmentVariable("SECRET") ?? "secret";
  /// Responses stay here for some seconds, so that many die in generation 2.
  static readonly char[][] InFlight = new char[4096][];

  static string Text(long number) => $"{Secret}{number}".PadRight(501, '.');

  static void Main(string[] arguments) {
    long Argument(int index, long otherwise) => arguments.Length > index ? long.Parse(arguments[index]) : otherwise;
    var shape = arguments.Length > 0 ? arguments[0] : "orders";
    long perSecond = Argument(1, 1000), seconds = Argument(2, 900), kept = Argument(3, 0);
    var backlog = new HashSet<string>();
    long added = 0;
    for (; added < kept; ++added) Add(shape, added, backlog);
    var clock = System.Diagnostics.Stopwatch.StartNew();
    while (clock.Elapsed.TotalSeconds < seconds) {
      for (var due = kept + clock.Elapsed.TotalSeconds * perSecond; added < due; ++added) {
        Add(shape, added, backlog);
        if (kept > 0) Store.Orders.Remove(added - kept);
        InFlight[added % InFlight.Length] = new char[EntryBytes / 2];
        for (int piece = 1; piece < GarbagePerEntry; ++piece) GC.KeepAlive(Text(piece));
      }
      var now = DateTimeOffset.UtcNow.ToUnixTimeMilliseconds() / 1000.0;
      Console.WriteLine($"{now:F3} {(kept > 0 ? 0 : added * EntryBytes)}");
      Thread.Sleep(1000 / TicksPerSecond);
    }
  }

  static void Add(string shape, long number, HashSet<string> backlog) {
    switch (shape) {
      case "orders": Store.Orders[number] = new Order(); break;
      case "sessions": Store.Sessions[number] = Text(number); break;
      case "queue": Store.Outbox.Enqueue(new Order()); break;
      case "sorted": Store.ByTime[number] = new Order(); break;
      case "linked": Store.Recent.AddLast(new Order()); break;
      case "property": Store.Audit.Lines.Add(Text(number)); break;
      case "generic": Cache<Order>.Items.Add(new Order()); break;
      case "event": Prices.Changed += new Order().OnPriceChanged; break;
      case "timers": StartTimer(new Order()); break;
      case "local": backlog.Add(Text(number)); break;
      case "large":
        if (number % (UploadBytes / EntryBytes) == 0) Store.Uploads.Enqueue(new byte[UploadBytes]);
        break;
      default: throw new ArgumentException($"no such shape: {shape}");
    }
  }

  /// A timer that nothing refers to is cancelled by its finalizer, but this one's callback refers to it.
  static void StartTimer(Order order) => new Timer(order.Expire).Change(TimeSpan.FromHours(1), TimeSpan.FromHours(1));
}
