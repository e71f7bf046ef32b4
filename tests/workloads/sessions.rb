# Keeps about 2 MB of strings a second, and makes ten times as much garbage.

$stdout.sync = true
sessions = {}
10_000.times do
  100.times do
    sessions[sessions.size] = 'x' * 1000
    10.times { 'y' * 1000 }
  end
  puts sessions.size
  sleep 0.05
end
