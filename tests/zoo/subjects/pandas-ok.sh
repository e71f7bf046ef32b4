# shellcheck shell=bash disable=SC2034
# Healthy: a pandas worker gathers frames for 8 minutes, joins them and lets them go. It makes its own load.

LIMIT=384M

install() {
  conda_programs pandas python=3.13 pandas
  cat > worker.py << 'END'
import itertools, time, numpy as np, pandas as pd
class Scorer:
    def __init__(self): self.history, self.rng = [], np.random.default_rng(1)
    def batch(self, rows):
        frame = pd.DataFrame({"shop": self.rng.integers(0, 50, rows), "price": self.rng.random(rows), "count": self.rng.random(rows)})
        frame["total"] = frame.price * frame["count"]
        self.history.append(frame)
    def flush(self):
        result = pd.concat(self.history).groupby("shop").total.sum(); self.history.clear(); return result
def main():
    scorer = Scorer()
    for n in itertools.count(1):
        scorer.batch(6000); time.sleep(2)
        if n % 240 == 0: print(scorer.flush().sum())
main()
END
}
serve() { OPENBLAS_NUM_THREADS=1 exec "$CACHE/conda/pandas/bin/python" -u worker.py; }
load() { :; }
