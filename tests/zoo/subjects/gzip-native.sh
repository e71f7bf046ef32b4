# shellcheck shell=bash disable=SC2034
# A GZIPOutputStream is finished but never closed. The heap is too quiet to be collected, so zlib's state piles up.

LIMIT=512M CAUSE='Deflater|deflateInit'

install() {
  from_debian openjdk-17-jdk-headless
  cat > Export.java << 'END'
import com.sun.net.httpserver.*; import java.util.zip.*;
public class Export {
  public static void main(String[] a) throws Exception {
    byte[] report = new byte[100_000]; var random = new java.util.Random(1);
    for (int i = 0; i < report.length; i++) report[i] = (byte) ('a' + random.nextInt(16));
    var server = HttpServer.create(new java.net.InetSocketAddress("127.0.0.1", Integer.parseInt(a[0])), 0);
    server.createContext("/", x -> {
      x.sendResponseHeaders(200, 0);
      var zip = new GZIPOutputStream(x.getResponseBody()); zip.write(report); zip.finish();  // the bug: no close()
      x.close();
    });
    server.start();
  }
}
END
  javac -cp . Export.java
}
serve() { exec java -XX:+UseSerialGC -Xms256m -Xmx256m -cp . Export "$PORT"; }
load() { request 20 '/export?n='; }
