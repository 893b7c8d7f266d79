# Sourced by scripts/cluster. Writes the site's settings, and the files that users take.
port=${SKEWLAB_CLUSTER_PORT:-21400}
at=127.0.0.1 host=localhost
s3_key=loopback # SeaweedFS takes no request without one

# site FILE turns lines of `name value` into Hadoop's XML. Those of a later call are added, and win.
site() {
  local name value
  cat >>"$dir/conf/$1.lines"
  {
    echo "<configuration>"
    while read -r name value; do
      echo "  <property><name>$name</name><value><![CDATA[$value]]></value></property>"
    done <"$dir/conf/$1.lines"
    echo "</configuration>"
  } >"$dir/conf/$1"
}

write_settings() {
  local queue=yarn.scheduler.capacity.root
  site core-site.xml <<END
fs.defaultFS hdfs://$at:$port
hadoop.tmp.dir $dir/data/hadoop
hadoop.proxyuser.$(id -un).hosts $at
hadoop.proxyuser.$(id -un).users guest
fs.s3a.endpoint http://$at:$((port + 30))
fs.s3a.endpoint.region us-east-1
fs.s3a.path.style.access true
fs.s3a.aws.credentials.provider org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider
fs.s3a.access.key $s3_key
fs.s3a.secret.key $s3_key
END
  site hdfs-site.xml <<END
dfs.replication 1
dfs.namenode.http-address $at:$((port + 1))
dfs.datanode.address $at:$((port + 2))
dfs.datanode.ipc.address $at:$((port + 3))
dfs.datanode.http.address $at:$((port + 4))
dfs.datanode.hostname $host
END
  site yarn-site.xml <<END
yarn.resourcemanager.hostname $at
yarn.resourcemanager.address $at:$((port + 10))
yarn.resourcemanager.scheduler.address $at:$((port + 11))
yarn.resourcemanager.resource-tracker.address $at:$((port + 12))
yarn.resourcemanager.admin.address $at:$((port + 13))
yarn.resourcemanager.webapp.address $at:$((port + 14))
yarn.resourcemanager.connect.retry-interval.ms 1000
yarn.resourcemanager.nodemanagers.heartbeat-interval-ms 200
yarn.scheduler.minimum-allocation-mb 128
yarn.scheduler.maximum-allocation-mb 12288
yarn.scheduler.maximum-allocation-vcores 8
yarn.nodemanager.hostname $host
yarn.nodemanager.address $host:$((port + 15))
yarn.nodemanager.localizer.address $at:$((port + 16))
yarn.nodemanager.webapp.address $at:$((port + 17))
yarn.nodemanager.resource.memory-mb 12288
yarn.nodemanager.resource.cpu-vcores 8
yarn.nodemanager.log-dirs $dir/logs/containers
yarn.nodemanager.resource.memory.enforced false
yarn.nodemanager.vmem-check-enabled false
yarn.nodemanager.resource-monitor.interval-ms 1000
yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage 100
yarn.nodemanager.env-whitelist JAVA_HOME,PATH,LANG,SPARK_HOME,SPARK_LOCAL_IP,HADOOP_CONF_DIR,PYSPARK_PYTHON
END
  site capacity-scheduler.xml <<END
$queue.queues default,bench
$queue.default.capacity 25
$queue.bench.capacity 75
$queue.default.user-limit-factor 4
$queue.bench.user-limit-factor 2
yarn.scheduler.capacity.maximum-am-resource-percent 0.8
yarn.scheduler.capacity.queue-mappings u:moved:default
yarn.scheduler.capacity.queue-mappings-override.enable true
yarn.scheduler.capacity.node-locality-delay -1
yarn.scheduler.capacity.resource-calculator org.apache.hadoop.yarn.util.resource.DominantResourceCalculator
END
  [[ $parts != *" hive "* ]] || site hive-site.xml <<END
javax.jdo.option.ConnectionURL jdbc:derby:;databaseName=$dir/data/metastore;create=true
hive.metastore.warehouse.dir hdfs://$at:$port/warehouse
hive.exec.scratchdir /tmp/hive
END
  cat >"$dir/conf/spark-defaults.conf" <<END
spark.yarn.jars local:$SPARK_HOME/jars/*
spark.eventLog.enabled true
spark.eventLog.dir hdfs://$at:$port/history
spark.ui.enabled false
spark.shuffle.service.port $((port + 24))
spark.driver.defaultJavaOptions -Dderby.stream.error.file=$dir/logs/derby.log
END
  printf '%s\n' "rootLogger.level=info" "rootLogger.appenderRef.out.ref=out" "appender.out.type=Console" "appender.out.name=out" \
    "appender.out.layout.type=PatternLayout" "appender.out.layout.pattern=%d %p %c{1}: %m%n" >"$dir/conf/daemons.properties"
  printf '%s=%q\n' servers "$servers" weed "$weed" port "$port" on_node "${on_node:-}" >"$dir/conf/daemons"
  printf 'export %s=%q\n' SPARK_HOME "$SPARK_HOME" SPARK_CONF_DIR "$dir/conf" HADOOP_CONF_DIR "$dir/conf" SPARK_LOCAL_IP $at \
    ${JAVA_HOME:+JAVA_HOME "$JAVA_HOME"} ${PYSPARK_PYTHON:+PYSPARK_PYTHON "$PYSPARK_PYTHON"} ${s3_path:+SPARK_DIST_CLASSPATH "$s3_path"} >"$dir/env"

  local small="  spark.executor.cores: 2
  spark.executor.memory: 1g"
  cat >"$dir/cluster.yaml" <<END
master: yarn
deploy_mode: cluster
queue: bench
staging: hdfs:///tmp/skewlab
conf:
  spark.executor.instances: 1
$small
END
  [[ $parts != *" standalone "* ]] || cat >"$dir/standalone.yaml" <<END
master: spark://$at:$((port + 20))
staging: hdfs:///tmp/skewlab
conf:
  spark.cores.max: 2
$small
END
}
