# shellcheck shell=bash disable=SC2034
# A client of ZooKeeper never deletes its jobs' nodes.

LIMIT=512M CAUSE='dataTree\.nodes'

install() { from_debian zookeeper; }
serve() {
  rm -rf data
  printf '%s\n' dataDir=data "clientPort=$PORT" clientPortAddress=127.0.0.1 admin.enableServer=false forceSync=no \
    preAllocSize=1024 > zoo.cfg
  exec java -XX:+UseZGC -Xmx320m -cp /usr/share/java/zookeeper.jar:/usr/share/java/slf4j-nop.jar \
    org.apache.zookeeper.server.ZooKeeperServerMain zoo.cfg
}
# The client remembers every command, so each creates only a few thousand nodes.
load() {
  local job payload
  await_port
  payload=$(printf 'j%.0s' {1..2500})
  while :; do
    for ((job = 1; job <= 4000; ++job)); do
      echo "create -s /job- $payload"
      ((job % (20 * PACE))) || sleep 1
    done | java -cp /usr/share/java/zookeeper.jar:/usr/share/java/commons-cli.jar:/usr/share/java/slf4j-nop.jar \
      org.apache.zookeeper.ZooKeeperMain -server "127.0.0.1:$PORT" &> /dev/null
  done
}
