// Keeps about 2 MB of strings a second, and makes ten times as much garbage.

var sessions = new System.Collections.Generic.Dictionary<int, string>();
for (int tick = 0; tick < 10_000; ++tick) {
  for (int request = 0; request < 100; ++request) {
    sessions[sessions.Count] = new string('x', 500);
    System.GC.KeepAlive(new string('y', 5000));
  }
  System.Console.WriteLine(sessions.Count);
  System.Threading.Thread.Sleep(50);
}
