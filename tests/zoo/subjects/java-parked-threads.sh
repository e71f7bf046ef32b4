# shellcheck shell=bash disable=SC2034
# The JDK's HTTP server hands each order to a virtual thread, which waits with no timeout for a reply that may be lost.

LIMIT=448M CAUSE='awaitPayment'

programs() { conda_programs jdk21 openjdk=21; }

install() {
  cat > Orders.java << 'END'
import com.sun.net.httpserver.*; import java.net.*; import java.util.concurrent.*;
public class Orders {
  static int awaitPayment(String order) throws Exception {
    var receipt = order.repeat(1500);
    var paid = new CompletableFuture<Integer>();
    if (order.hashCode() % 2 == 0) paid.complete(1);
    return paid.get() + receipt.hashCode();  // the bug
  }
  public static void main(String[] a) throws Exception {
    var threads = Executors.newVirtualThreadPerTaskExecutor();
    var server = HttpServer.create(new InetSocketAddress("127.0.0.1", Integer.parseInt(a[0])), 0);
    server.setExecutor(threads);
    server.createContext("/", exchange -> {
      var order = exchange.getRequestURI().toString();
      threads.submit(() -> awaitPayment(order));
      exchange.sendResponseHeaders(202, -1);
      exchange.close();
    });
    server.start();
  }
}
END
  "$(programs)/javac" Orders.java
}
serve() { exec "$(programs)/java" -XX:+UseG1GC -Xmx256m -cp . Orders "$PORT"; }
load() { request 240 /orders/; }
