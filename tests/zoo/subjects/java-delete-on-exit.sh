# shellcheck shell=bash disable=SC2034
# File.deleteOnExit keeps each path until the JVM ends, even once the file is gone (JDK-4513817).

LIMIT=512M CAUSE='DeleteOnExitHook'

install() {
  from_debian openjdk-17-jdk-headless
  cat > Uploads.java << 'END'
import com.sun.net.httpserver.HttpServer;
import java.io.File;
public class Uploads {
  public static void main(String[] arguments) throws Exception {
    var server = HttpServer.create(new java.net.InetSocketAddress("127.0.0.1", Integer.parseInt(arguments[0])), 0);
    server.createContext("/", exchange -> {
      for (int part = 0; part < 50; part++) new File("spool/" + java.util.UUID.randomUUID() + ".upload").deleteOnExit();
      exchange.sendResponseHeaders(204, -1);
      exchange.close();
    });
    server.start();
  }
}
END
  javac -cp . Uploads.java
}
serve() { exec java -XX:+UseG1GC -Xmx256m -cp . Uploads "$PORT"; }
load() { request 360 '/upload?n='; }
