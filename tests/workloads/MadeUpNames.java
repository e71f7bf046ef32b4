import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

/** made_up_names.py in Java: it defines a copy of a class, with the secret written over its name and its field's. */
public class MadeUpNames extends ClassLoader {
  static final List<Runnable> RULES = new ArrayList<>();

  public static class Rule {}

  public static class Xxxxxxxxxxxxxxxxxxxxxxxx extends Rule implements Runnable {
    final List<Object> Xxxxxxxxxxxxxxxxxxxxxxxx = new ArrayList<>();

    public void run() {
      for (int count = 0; count < 2000; ++count) Xxxxxxxxxxxxxxxxxxxxxxxx.add(new Xxxxxxxxxxxxxxxxxxxxxxxx());
    }
  }

  public static void main(String[] arguments) throws Exception {
    String placeholder = "X" + "x".repeat(23);
    String secret = (System.getenv("SECRET") + placeholder).substring(0, placeholder.length());
    byte[] template = getSystemResourceAsStream("MadeUpNames$" + placeholder + ".class").readAllBytes();
    byte[] copy = new String(template, StandardCharsets.ISO_8859_1).replace(placeholder, secret)
        .getBytes(StandardCharsets.ISO_8859_1);
    RULES.add((Runnable) new MadeUpNames().defineClass(null, copy, 0, copy.length).getConstructor().newInstance());
    for (int round = 0; round < 6000; ++round) {
      RULES.get(0).run();
      System.out.println(System.currentTimeMillis() / 1000);
      Thread.sleep(100);
    }
  }
}
