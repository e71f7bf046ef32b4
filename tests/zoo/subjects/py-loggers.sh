# shellcheck shell=bash disable=SC2034
# The logging module keeps every logger, and each job gets one of its own (bpo-34199).

LIMIT=384M CAUSE='loggerDict'

install() {
  from_debian python3-flask gunicorn
  cat > jobs.py << 'END'
import logging, flask
app = flask.Flask(__name__)
@app.get("/run")
def run():
    for step in range(20):
        logging.getLogger(f"job-{flask.request.args['n']}-step-{step}").info("done")
    return "ok"
END
}
serve() { exec /usr/bin/gunicorn --bind "127.0.0.1:$PORT" jobs:app; }
load() { request 300 '/run?n='; }
