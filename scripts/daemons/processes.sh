# Sourced by scripts/cluster. Starts and stops the daemons.

# The daemons share the cores with what is measured, so they compile and collect as little as they can.
light="-Xmx512m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -Djava.net.preferIPv4Stack=true"

java_command() {
  # shellcheck disable=SC2206
  command=("${JAVA_HOME:+$JAVA_HOME/bin/}java" $light --add-opens=java.base/java.lang=ALL-UNNAMED
    "-Dlog4j2.configurationFile=$dir/conf/daemons.properties" -cp "$dir/conf:$servers:$SPARK_HOME/jars/*" "$@")
}

hadoop_java() {
  local command
  java_command "$@"
  "${command[@]}"
}

# node_manager NODE FLAG... makes the command of one. Only `with` has nodes apart from this machine.
node_manager() {
  java_command org.apache.hadoop.yarn.server.nodemanager.NodeManager "${@:2}"
  [ -z "${on_node:-}" ] || command=("$on_node" "$1" "${command[@]}")
}

start() {
  local command
  case $1 in
    namenode) java_command org.apache.hadoop.hdfs.server.namenode.NameNode ;;
    datanode) java_command org.apache.hadoop.hdfs.server.datanode.DataNode ;;
    resourcemanager) java_command org.apache.hadoop.yarn.server.resourcemanager.ResourceManager ;;
    nodemanager) node_manager node1 ;;
    nodemanager2) node_manager node2 -Dyarn.nodemanager.{hostname=node2,address=node2:0,localizer.address=node2:0,webapp.address=node2:0} \
      "-Dhadoop.tmp.dir=$dir/data/hadoop2" ;;
    kdc) command=(krb5kdc -n) ;;
    master) command=("$SPARK_HOME/bin/spark-class" org.apache.spark.deploy.master.Master
      --host 127.0.0.1 --port $((port + 20)) --webui-port $((port + 21))) ;;
    worker) command=("$SPARK_HOME/bin/spark-class" org.apache.spark.deploy.worker.Worker --host 127.0.0.1 --port $((port + 22))
      --webui-port $((port + 23)) --cores 8 --memory 12g --work-dir "$dir/data/worker" "spark://127.0.0.1:$((port + 20))") ;;
    shuffle) java_command "$PWD/scripts/daemons/ShuffleService.java" $((port + 24)) ;;
    seaweedfs) command=(env AWS_ACCESS_KEY_ID=$s3_key AWS_SECRET_ACCESS_KEY=$s3_key "$weed" server
      -ip 127.0.0.1 -ip.bind 127.0.0.1 -dir "$dir/data/s3" -master.volumeSizeLimitMB 256 -volume.max 64
      -master.telemetry=false -s3 -s3.ip.bind 127.0.0.1 -s3.port $((port + 30)) -s3.port.grpc $((port + 31)) -s3.port.iceberg 0
      -master.port $((port + 32)) -master.port.grpc $((port + 33)) -volume.port $((port + 34)) -volume.port.grpc $((port + 35))
      -filer.port $((port + 36)) -filer.port.grpc $((port + 37))) ;;
    *) echo "There is no daemon $1." >&2 && return 2 ;;
  esac
  (
    cd "$dir/data"
    export SPARK_DAEMON_JAVA_OPTS="${light#-Xmx512m } -Dspark.master.rest.enabled=false"
    # The variable marks the process as this cluster's, since an id can be used again.
    SKEWLAB_CLUSTER=$dir nohup "${command[@]}" >"$dir/logs/$1.log" 2>&1 </dev/null &
    echo $! >"$dir/pids/$1"
  )
}

running() { [ -e "$dir/pids/$1" ] && ps eww -o command= -p "$(cat "$dir/pids/$1")" | grep -qF "SKEWLAB_CLUSTER=$dir"; }

await() {
  local ready
  case $1 in
    namenode) ready="RPC up at" ;;
    datanode) ready="Successfully sent block report" ;;
    resourcemanager) ready="Transitioned to active state" ;;
    kdc) ready="commencing operation" ;;
    nodemanager*) ready="Registered with ResourceManager" ;;
    master) ready="I have been elected leader" ;;
    worker) ready="Successfully registered with master" ;;
    shuffle) ready="The shuffle service is up" ;;
    seaweedfs) ready="Start Seaweed S3 API Server" ;;
  esac
  for _ in $(seq 600); do
    ! grep -qF "$ready" "$dir/logs/$1.log" || return 0
    running "$1" || break
    sleep 0.3
  done
  echo "The $1 did not start. Its log ends:" >&2
  tail -n 30 "$dir/logs/$1.log" >&2
  return 1
}

stop() {
  local signal
  for signal in TERM KILL; do
    ! running "$1" || kill -"$signal" "$(cat "$dir/pids/$1")"
    for _ in $(seq 50); do
      running "$1" || break
      sleep 0.2
    done
  done
  rm -f "$dir/pids/$1"
}
