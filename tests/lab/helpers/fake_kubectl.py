#!/usr/bin/env python3
"""As much of kubectl as the plugin uses, for the cluster that the folder $FAKE_CLUSTER describes.

pods.json   the pods. An agent's annotation "behind" is a real agent's port, a folder of answers, "silent" or "refused"
nodes       their names
calls       gets each call's arguments, as a line of JSON
jobs/       gets each Job for as long as it exists; its pod is $MEMSCOUT, run here with the Job's arguments
NAME.log    gets the log of a Job's pod, NAME.pid its process group, and NAME.code its exit code
waiting     if it is there, the reason for which a Job's pod does not start
"""

import argparse
import http.server
import json
import os
import signal
import subprocess
import sys
import urllib.error
import urllib.request
from pathlib import Path
from typing import Any

Object = dict[str, Any]
CLUSTER = Path(os.environ["FAKE_CLUSTER"])


def run_in_background(name: str, arguments: list[str]) -> None:
    script = '"$@" > "$0.log" 2>&1; echo $? > "$0.new" && mv "$0.new" "$0.code"'
    command = ["sh", "-c", script, str(CLUSTER / name), os.environ["MEMSCOUT"], *arguments]
    (CLUSTER / f"{name}.log").touch()
    quiet = subprocess.DEVNULL
    process = subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)
    (CLUSTER / f"{name}.pid").write_text(str(process.pid))


def delete_job(name: str) -> None:
    (CLUSTER / "jobs" / name).unlink(missing_ok=True)
    if (CLUSTER / f"{name}.pid").exists() and not (CLUSTER / f"{name}.code").exists():
        os.killpg(int((CLUSTER / f"{name}.pid").read_text()), signal.SIGKILL)


def job_pod(job: Object) -> Object:
    name = job["metadata"]["name"]
    code = CLUSTER / f"{name}.code"
    status: Object = {"phase": "Pending"}
    if (CLUSTER / "waiting").exists():
        status["containerStatuses"] = [{"state": {"waiting": {"reason": (CLUSTER / "waiting").read_text().strip()}}}]
    elif code.exists():
        status["phase"] = "Failed" if int(code.read_text()) else "Succeeded"
    else:
        status["phase"] = "Running"
        if not (CLUSTER / f"{name}.pid").exists():
            arguments = job["spec"]["template"]["spec"]["containers"][0]["args"]
            arguments = [each.replace("/etc/memscout", str(CLUSTER)).replace("$$", "$") for each in arguments]
            run_in_background(name, arguments)
    metadata = job["spec"]["template"]["metadata"] | {"name": name, "namespace": job["metadata"]["namespace"]}
    return {"metadata": metadata, "spec": job["spec"]["template"]["spec"], "status": status}


def pods_in_view(flags: argparse.Namespace) -> list[Object]:
    pods = json.loads((CLUSTER / "pods.json").read_text())
    pods += [job_pod(json.loads(path.read_text())) for path in (CLUSTER / "jobs").iterdir()]
    if not flags.all_namespaces:
        pods = [pod for pod in pods if pod["metadata"]["namespace"] == flags.namespace]
    if flags.selector:
        label, value = flags.selector.split("=")
        pods = [pod for pod in pods if pod["metadata"].get("labels", {}).get(label) == value]
    if flags.field_selector:
        pods = [pod for pod in pods if flags.field_selector == "spec.nodeName=" + pod["spec"].get("nodeName", "")]
    return list(pods)


def pod_named(name: str, flags: argparse.Namespace) -> Object:
    for pod in pods_in_view(flags):
        if pod["metadata"]["name"] == name:
            return pod
    sys.exit(f'Error from server (NotFound): pods "{name}" not found')


def forward(pod: Object, ports: str) -> None:
    is_a_job = (CLUSTER / "jobs" / pod["metadata"]["name"]).exists()
    behind = ports[1:] if is_a_job else pod["metadata"]["annotations"]["behind"]
    if behind == "silent":
        signal.pause()
    is_open = is_a_job or ports == f":{pod['spec']['containers'][0]['ports'][0]['containerPort']}"
    if behind == "refused" or not is_open:
        sys.exit("error: error upgrading connection: the kubelet does not answer")

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            if behind.isdigit():
                direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
                try:
                    answer = direct.open(f"http://127.0.0.1:{behind}{self.path}")
                except urllib.error.HTTPError as refusal:
                    answer = refusal
                status, body = answer.status, answer.read()
            else:
                status, body = 200, Path(behind, self.path.split("?")[0].split("/")[-1] + ".json").read_bytes()
            self.send_response_only(status)
            self.end_headers()
            self.wfile.write(body)

    server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
    print(f"Warning: a remark\nForwarding from 127.0.0.1:{server.server_port} -> {ports[1:]}", flush=True)
    server.serve_forever()


def main() -> None:
    with (CLUSTER / "calls").open("a") as calls:
        calls.write(json.dumps(sys.argv[1:]) + "\n")
    parser = argparse.ArgumentParser("kubectl")
    parser.add_argument("words", nargs="+")
    parser.add_argument("-n", "--namespace", default="shop")  # the context's
    parser.add_argument("-l", "--selector")
    parser.add_argument("-o")
    for flag in "kubeconfig context field-selector address filename container wait request-timeout".split():
        parser.add_argument(f"--{flag}")
    for flag in ("all-namespaces", "ignore-not-found"):
        parser.add_argument(f"--{flag}", action="store_true")
    flags = parser.parse_intermixed_args()

    match flags.words:
        case ["get", "nodes"]:
            print("\n".join(f"node/{name}" for name in (CLUSTER / "nodes").read_text().split()))
        case ["get", "pods"]:
            print(json.dumps({"items": pods_in_view(flags)}))
        case ["get", "pod", name]:
            print(json.dumps(pod_named(name, flags)))
        case ["port-forward", pod, ports]:
            forward(pod_named(pod.removeprefix("pod/"), flags), ports)
        case ["create"]:
            job = sys.stdin.read()
            (CLUSTER / "last-job.json").write_text(job)
            (CLUSTER / "jobs" / json.loads(job)["metadata"]["name"]).write_text(job)
        case ["logs", name]:
            print((CLUSTER / f"{name}.log").read_text(), end="")
        case ["delete", "job", name]:
            delete_job(name)
        case _:
            sys.exit(f"error: unknown command {flags.words}")


if __name__ == "__main__":
    main()
