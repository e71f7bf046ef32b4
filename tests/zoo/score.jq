# Scores one subject. The input is what was seen of it at each look, in order; $subject is what it says of itself.

def first_minute(condition): first(.[] | select(condition).minute) // null;
def is_right: .cause // "" | test($subject.cause);

first_minute(.state == "suspect" or .state == "leaking") as $suspect
| first_minute(.state == "leaking") as $alarm
| map(select($suspect != null and .minute >= $suspect)) as $since
| ($since | first_minute(is_right)) as $named
# The amount is the growth that the cause is blamed for, over what the subject counts itself or else the verdict measures.
| ($since | map(select(.live)) | if length > 1 then (last.live - first.live) / (last.minute - first.minute) / 60 else null end) as $live_rate
| {
    name: $subject.name, leaks: $subject.leaks, $suspect, $alarm, $named,
    all_clears: ($since | map(select(.advice | test("Nothing needs doing"))) | length),
    # A type says only what to look for, so it is no wrong answer before the right one.
    wrong: ($since | map(select((is_right | not) and (($named != null and .minute > $named) or .kind == "holder" or .kind == "function"))) | length),
    amount: ($since | map(select(is_right) | try (.blamed_per_second / ($live_rate // .grows_per_second))) | last),
    cause: (last.cause // "")
  }
| .passed = if .leaks then .alarm != null and .named != null and .named <= .alarm and .all_clears == 0 and .wrong == 0
            else .alarm == null end
