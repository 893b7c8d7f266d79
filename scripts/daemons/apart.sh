# Sourced by scripts/cluster. Runs a cluster and a command in Linux namespaces of their own, with no route out.
# Nothing of the machine's is changed, and all ends with the command. It needs unshare, ip, and micromamba or conda.
# Kubernetes also needs root, openssl and Debian's apt-get. Where namespaces are not allowed, it exits with 77.

with() {
  [[ $# -gt 0 && " kerberos kubernetes yarn " == *" $kind "* ]] || usage
  local apart=(unshare --user --net --mount --uts --ipc --pid --fork --kill-child --mount-proc)
  if ! "${apart[@]}" --map-root-user ip link add probe type bridge || [[ $kind == kubernetes && $EUID != 0 ]]; then
    echo "This machine does not allow the namespaces that $kind needs." >&2 && exit 77
  fi
  find_spark
  "install_$kind"
  dir=$(mktemp -d)
  trap 'rm -rf "$dir"' EXIT
  export SPARK_HOME servers from=$caller
  (
    [ $kind = kubernetes ] || exec setpriv --pdeathsig KILL "${apart[@]}" --map-root-user scripts/cluster inside "$dir" $kind "$@"
    local self=$BASHPID
    map_ids $self &
    exec setpriv --pdeathsig KILL "${apart[@]}" sh -c 'until [ "$(id -u)" = 0 ]; do sleep 0.05; done; exec "$@"' - \
      scripts/cluster inside "$dir" $kind "$@"
  )
}

# map_ids gives a process' new namespace more than one user and group, which pods need.
map_ids() {
  while [ "/proc/$1/ns/user" -ef "/proc/$$/ns/user" ]; do sleep 0.05; done
  echo "0 0 65536" >"/proc/$1/gid_map"
  echo "0 0 65536" >"/proc/$1/uid_map"
}

inside() {
  at=192.0.2.1 host=node1 on_node=$dir/on-node parts="" weed=""
  mkdir -p "$dir"/{conf,logs,pids,data,edge,etc/{upper,work}}
  mount -t overlay overlay -o "lowerdir=/etc,upperdir=$dir/etc/upper,workdir=$dir/etc/work" /etc
  mount -t tmpfs tmpfs /run
  rm -f /etc/hosts
  printf '%s\n' "127.0.0.1 localhost" "$at node1" "192.0.2.2 node2" >/etc/hosts
  hostname $host
  ip link set lo up
  ip link add br0 type bridge
  ip address add $at/24 dev br0
  ip link set br0 address 02:00:00:00:00:01 up
  unset {http,https}_proxy {HTTP,HTTPS}_PROXY PYSPARK_DRIVER_PYTHON

  # As at a real site, the nodes have a Python of their own, and cannot see the user's.
  python_home=$("${PYSPARK_PYTHON:-python3}" -c 'import sys; print(sys.base_prefix)')
  ln -s "$python_home/bin/python3" "$dir/edge/python"
  export PYSPARK_PYTHON=$dir/edge/python
  cat >"$on_node" <<END
#!/bin/bash
[ \$1 = node1 ] || [ \$HOSTNAME = \$1 ] || exec nsenter --net=/run/netns/\$1 unshare --uts sh -c 'hostname \$1; exec "\$0" "\$@"' "\$0" "\$@"
exec unshare --mount sh -c 'mount -t tmpfs tmpfs "$dir/edge" && exec "\$@"' - \\
  env -u PYSPARK_PYTHON SPARK_LOCAL_IP=\$1 PATH="$python_home/bin:\$PATH" "\${@:2}"
END
  chmod +x "$on_node"

  "start_$1"
  # Jobs here are small, and end before the slower compiler pays.
  printf '%s -XX:TieredStopAtLevel=1\n' spark.{driver.default,executor.default,yarn.am.extra}JavaOptions >>"$dir/conf/spark-defaults.conf"
  export CLUSTER_FILE=$dir/cluster.yaml
  cd "$from"
  "${@:2}" # this shell stays, to reap what the daemons leave
  exit
}
