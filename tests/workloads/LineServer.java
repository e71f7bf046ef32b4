import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** line_server.cpp in Java. */
public class LineServer {
  static final byte[][] CATALOGUE = makeObjects(200_000);
  static final List<byte[]> LEAKED = new ArrayList<>();
  static volatile byte[][] passing;

  static byte[][] makeObjects(int count) {
    byte[][] objects = new byte[count][];
    for (int index = 0; index < count; ++index) objects[index] = new byte[24 + index % 7 * 16];
    return objects;
  }

  public static void main(String[] arguments) throws IOException {
    int every = Integer.parseInt(arguments[0]);
    for (int request = 1; System.in.read() >= 0; ++request) {
      passing = makeObjects(2000);
      if (request % every == 0) LEAKED.add(new byte[every * 256]);
      System.out.println();
    }
  }
}
