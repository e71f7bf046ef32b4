# shellcheck shell=bash disable=SC2034
# pyplot's figures are never closed.

LIMIT=448M CAUSE='figs'

install() {
  from_debian python3-flask python3-matplotlib gunicorn
  cat > charts.py << 'END'
import io, flask, matplotlib
matplotlib.use("Agg")
import matplotlib.pyplot as plt
app = flask.Flask(__name__)
@app.get("/chart")
def chart():
    fig, ax = plt.subplots(); ax.plot(range(200))
    png = io.BytesIO(); fig.savefig(png, format="png")  # the bug: no plt.close(fig)
    return png.getvalue()
END
}
serve() { OPENBLAS_NUM_THREADS=1 MPLCONFIGDIR=$PWD exec /usr/bin/gunicorn --bind "127.0.0.1:$PORT" --timeout 120 charts:app; }
load() { request 2 '/chart?n='; }
