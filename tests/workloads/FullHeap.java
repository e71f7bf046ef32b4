import java.util.ArrayList;
import java.util.List;

/** FullHeap level|loaders: a level heap with no room to spare, or class loaders that pile up. */
public class FullHeap {
  static final List<Object> KEPT = new ArrayList<>();
  static volatile Object garbage;

  public static class Script {}

  static class ScriptLoader extends ClassLoader {
    Class<?> define(byte[] code) {
      return defineClass("FullHeap$Script", code, 0, code.length);
    }
  }

  static void fillAllButAMebibyte() {
    try {
      while (true) KEPT.add(new byte[4096]);
    } catch (OutOfMemoryError full) {
      for (int freed = 0; freed < 256; freed++) KEPT.remove(KEPT.size() - 1);
    }
  }

  public static void main(String[] arguments) throws Exception {
    boolean level = arguments[0].equals("level");
    byte[] code = FullHeap.class.getResourceAsStream("FullHeap$Script.class").readAllBytes();
    if (level) fillAllButAMebibyte();
    while (true) {
      for (int i = 0; i < 20; i++) {
        garbage = new byte[8192];
        if (!level) KEPT.add(new ScriptLoader().define(code));
      }
      Thread.sleep(100);
    }
  }
}
