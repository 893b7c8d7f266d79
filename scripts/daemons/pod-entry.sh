# The entry point of the pods of `scripts/cluster with kubernetes`. pip's Spark has none.
role=${1:-}
if [ "$role" = driver ]; then
  shift
  exec bash "$SPARK_HOME/bin/spark-submit" --deploy-mode client --conf "spark.driver.bindAddress=$SPARK_DRIVER_BIND_ADDRESS" "$@"
elif [ "$role" = executor ]; then
  set --
  while option=$(printenv "SPARK_JAVA_OPT_$#"); do set -- "$@" "$option"; done
  exec "$JAVA_HOME/bin/java" "$@" "-Xmx$SPARK_EXECUTOR_MEMORY" -cp "$SPARK_HOME/jars/*" \
    org.apache.spark.scheduler.cluster.k8s.KubernetesExecutorBackend \
    --app-id "$SPARK_APPLICATION_ID" --executor-id "$SPARK_EXECUTOR_ID" --resourceProfileId "$SPARK_RESOURCE_PROFILE_ID" \
    --driver-url "$SPARK_DRIVER_URL" --hostname "$SPARK_EXECUTOR_POD_IP" --podName "$SPARK_EXECUTOR_POD_NAME" \
    --cores "$SPARK_EXECUTOR_CORES"
fi
# Any other pod only stays until it is told to go.
trap exit TERM
sleep 86400 &
wait
