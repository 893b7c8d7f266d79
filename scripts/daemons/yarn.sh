# Sourced by scripts/cluster, for `with yarn`: two nodes of 4 GiB that preempt, each with YARN's shuffle service.
# Containers come in whole GiB, and a user sees no other's applications.

install_yarn() {
  # Like many a site's, the shuffle service is older than Spark.
  servers=$(hadoop_jars):$(maven_jars org.apache.spark:spark-network-yarn_2.12:3.5.5)
}

start_yarn() {
  ip netns add node2
  ip link add wire type veth peer name eth0 netns node2
  ip link set wire master br0 up
  nsenter --net=/run/netns/node2 sh -ec 'ip link set lo up; ip address add 192.0.2.2/24 dev eth0; ip link set eth0 up'
  write_settings
  local preemption=yarn.resourcemanager.monitor.capacity.preemption
  site yarn-site.xml <<END
yarn.scheduler.minimum-allocation-mb 1024
yarn.scheduler.maximum-allocation-mb 4096
yarn.nodemanager.resource.memory-mb 4096
yarn.resourcemanager.scheduler.monitor.enable true
$preemption.monitoring_interval 500
$preemption.max_wait_before_kill 500
$preemption.total_preemption_per_round 1
$preemption.natural_termination_factor 1
yarn.nodemanager.aux-services spark_shuffle
yarn.nodemanager.aux-services.spark_shuffle.class org.apache.spark.network.yarn.YarnShuffleService
spark.shuffle.service.port $((port + 24))
yarn.acl.enable true
yarn.admin.acl root
yarn.webapp.filter-entity-list-by-user true
END
  site capacity-scheduler.xml <<END
yarn.scheduler.capacity.root.acl_administer_queue root
END
  . "$dir/env"
  start_hadoop nodemanager2
}
