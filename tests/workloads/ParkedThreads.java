import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;

/** Parks virtual threads for ever, at two places. Each that awaits a reply keeps a buffer in a local variable. */
public class ParkedThreads {
  static final CountDownLatch NEVER = new CountDownLatch(1);

  static int awaitReply(int bytes) throws InterruptedException {
    byte[] request = new byte[bytes];
    NEVER.await(); // awaits a reply
    return request.length + request[bytes / 2];
  }

  static int idle() throws InterruptedException {
    Thread.sleep(Long.MAX_VALUE); // idles
    return 0;
  }

  public static void main(String[] arguments) throws InterruptedException {
    var executor = Executors.newVirtualThreadPerTaskExecutor();
    for (int thread = 0; thread < 20_000; thread++) executor.submit(ParkedThreads::idle);
    for (int thread = 0; thread < 10_000; thread++) executor.submit(() -> awaitReply(4000));
    executor.submit(() -> System.out.println("parked"));
    NEVER.await();
  }
}
