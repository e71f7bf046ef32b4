# shellcheck shell=bash disable=SC2034
# lru_cache on a method keeps every instance that it was called on (bpo-19859).

LIMIT=384M CAUSE='total'

install() {
  from_debian python3-flask gunicorn
  cat > carts.py << 'END'
import functools, flask
app = flask.Flask(__name__)
class Cart:
    def __init__(self, number): self.lines = [{"sku": f"sku-{number}-{n}", "price": n * 1.5} for n in range(40)]
    @functools.lru_cache(maxsize=None)
    def total(self): return sum(line["price"] for line in self.lines)
@app.get("/total")
def total(): return str(Cart(flask.request.args["n"]).total())
END
}
serve() { exec /usr/bin/gunicorn --bind "127.0.0.1:$PORT" carts:app; }
load() { request 300 '/total?n='; }
