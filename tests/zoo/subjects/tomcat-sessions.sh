# shellcheck shell=bash disable=SC2034
# Tomcat's sessions never expire, and its clients send no cookie.

LIMIT=512M CAUSE='\.sessions'

source "$ROOT/tests/zoo/tomcat.sh"

install() { install_shop -1; }
serve() { run_tomcat -XX:+UseG1GC -Xmx320m; }
load() { request 300 '/index.jsp?n='; }
