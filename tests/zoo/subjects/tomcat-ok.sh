# shellcheck shell=bash disable=SC2034
# Healthy: Tomcat's sessions expire after 12 minutes. It has the collector that a small pod gets.

LIMIT=448M

source "$ROOT/tests/zoo/tomcat.sh"

install() { install_shop 12; }
serve() { run_tomcat -XX:+UseSerialGC -Xmx256m; }
load() { request 300 '/index.jsp?n='; }
