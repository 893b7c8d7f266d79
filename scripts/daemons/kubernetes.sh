# Sourced by scripts/cluster, for `with kubernetes`: one node with real pods, which borrow this machine's Java and Spark.
# The machine's cgroups and kernel settings are read-only here, so no limit on a pod's CPU or memory is enforced.

install_kubernetes() {
  local program
  for program in kubernetes-server:kube-apiserver kubernetes-node:kubelet kubernetes-client:kubectl; do
    program=$(conda_tool "${program%:*}=1.34.3" "${program#*:}")
    PATH=$PATH:${program%/*}
  done
  etcd=$(conda_tool etcd=3.4.16 etcd)
  program=$(debian_tool containerd usr/bin)
  PATH=$program:$PATH
  runc=$(debian_tool runc usr/sbin/runc)
  plugins=$(debian_tool containernetworking-plugins usr/lib/cni)
  busybox=$(debian_tool busybox-static bin/busybox)
  export etcd runc plugins busybox
}

start_kubernetes() {
  local folder api=https://$at:6443 entry=$PWD/scripts/daemons/pod-entry.sh
  for folder in $(findmnt -Rlno TARGET /sys/fs/cgroup); do mount -o remount,bind,ro "$folder"; done
  for folder in /proc/sys/{kernel,vm,fs}; do
    mount --bind $folder $folder
    mount -o remount,bind,ro $folder
  done
  for folder in /var/lib /var/log /usr/libexec; do mount -t tmpfs tmpfs $folder; done
  mount --make-rshared /
  cd "$dir/data"
  export KUBECONFIG=$dir/kubeconfig KUBECACHEDIR=$dir/data/cache
  start_api
  start_node
  write_spark_settings
}

behind() { "$@" >"$dir/logs/${1##*/}.log" 2>&1 </dev/null & }

until_done() {
  for _ in $(seq 200); do
    ! "$@" >/dev/null 2>&1 || return 0
    sleep 0.3
  done
  echo "Kubernetes did not get as far as: $*" >&2
  tail -n 10 "$dir"/logs/*.log >&2
  return 1
}

start_api() {
  local token
  token=$(openssl rand -hex 16)
  echo "$token,admin,admin,system:masters" >tokens.csv
  openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=$host -addext subjectAltName=IP:$at -keyout key.pem -out cert.pem 2>/dev/null
  {
    kubectl config set-cluster here --server "$api" --certificate-authority "$PWD/cert.pem" --embed-certs
    kubectl config set-credentials admin --token "$token"
    kubectl config set-context here --cluster here --user admin
    kubectl config use-context here
  } >/dev/null
  behind "$etcd" --data-dir /var/lib/etcd
  # This etcd cannot stream a list, and spark-submit would then never hear that its pod has ended.
  behind kube-apiserver --etcd-servers http://localhost:2379 --feature-gates WatchList=false \
    --bind-address $at --advertise-address $at --tls-cert-file cert.pem --tls-private-key-file key.pem \
    --token-auth-file tokens.csv --authorization-mode RBAC --kubelet-preferred-address-types InternalIP \
    --service-account-issuer "$api" --service-account-{key,signing-key}-file=key.pem --service-cluster-ip-range 198.51.100.0/24
  until_done kubectl get --raw /readyz
  local alone=(--kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0)
  behind kube-scheduler "${alone[@]}"
  behind kube-controller-manager "${alone[@]}" --root-ca-file cert.pem --service-account-private-key-file key.pem
}

start_node() {
  mkdir networks
  printf '#!/bin/sh\nexec "%s" --rootless=true "$@"\n' "$runc" >runc
  chmod +x runc
  cat >networks/pods.conf <<END
{"cniVersion": "0.4.0", "name": "pods", "type": "bridge", "bridge": "br0",
 "ipam": {"type": "host-local", "subnet": "192.0.2.0/24", "rangeStart": "192.0.2.16"}}
END
  cat >containerd.toml <<END
version = 2
plugins."io.containerd.internal.v1.opt".path = "/var/lib/opt"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "localhost/spark:1"
disable_apparmor = true
disable_cgroup = true
restrict_oom_score_adj = true
cni = {conf_dir = "$PWD/networks", bin_dir = "$plugins"}
[plugins."io.containerd.grpc.v1.cri".containerd]
snapshotter = "native"
runtimes.runc = {runtime_type = "io.containerd.runc.v2", options = {BinaryName = "$PWD/runc"}}
END
  cat >kubelet.yaml <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
featureGates: {KubeletInUserNamespace: true}
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
cgroupsPerQOS: false
enforceNodeAllocatable: []
oomScoreAdj: 0
failSwapOn: false
makeIPTablesUtilChains: false
resolvConf: ""
imageGCHighThresholdPercent: 100
evictionHard: {nodefs.available: 0%, imagefs.available: 0%}
volumeStatsAggPeriod: 5s
END
  behind containerd --config containerd.toml
  make_image
  until_done ctr --namespace k8s.io images import --snapshotter native image.tar
  behind kubelet --kubeconfig "$KUBECONFIG" --config kubelet.yaml --node-ip $at
  until_done kubectl wait --for condition=Ready node/$host --timeout 1s
  until_done kubectl get serviceaccount default
  kubectl create rolebinding spark --clusterrole edit --serviceaccount default:default >/dev/null
}

# make_image packs a shell and an entry point. A pod mounts all else.
make_image() {
  mkdir -p root/{bin,etc,tmp,usr}
  cp "$busybox" root/bin/sh
  cp "$entry" root/entry
  ln -s sh root/bin/sleep
  ln -s usr/lib usr/lib64 root/
  chmod 1777 root/tmp
  echo root:x:0:0::/tmp:/bin/sh >root/etc/passwd
  tar -C root -cf layer.tar .
  cat >config.json <<END
{"os": "linux", "architecture": "$(dpkg --print-architecture)", "config": {"Entrypoint": ["/bin/sh", "/entry"], "WorkingDir": "/tmp"},
 "rootfs": {"type": "layers", "diff_ids": ["sha256:$(sha256sum layer.tar | cut -d' ' -f1)"]}}
END
  echo '[{"RepoTags": ["localhost/spark:1"], "Config": "config.json", "Layers": ["layer.tar"]}]' >manifest.json
  tar -cf image.tar manifest.json config.json layer.tar
}

write_spark_settings() {
  local mounts="" volumes="" number=0
  mkdir "$dir/staging"
  for folder in $(printf '%s\n' /usr "$JAVA_HOME" "$SPARK_HOME" "$python_home" "$dir/staging" | sort -u); do
    number=$((number + 1))
    mounts+="{name: v$number, mountPath: $folder, readOnly: $([ "$folder" = "$dir/staging" ] && echo false || echo true)},"
    volumes+="{name: v$number, hostPath: {path: $folder}},"
  done
  cat >"$dir/pod.yaml" <<END
apiVersion: v1
kind: Pod
spec:
  volumes: [$volumes]
  containers:
  - name: spark
    volumeMounts: [$mounts]
    env:
    - {name: JAVA_HOME, value: $JAVA_HOME}
    - {name: SPARK_HOME, value: $SPARK_HOME}
    - {name: PATH, value: "$python_home/bin:/usr/bin:/bin"}
END
  # There is no DNS, and the node has few cores to promise.
  cat >"$dir/conf/spark-defaults.conf" <<END
spark.kubernetes.container.image localhost/spark:1
spark.kubernetes.container.image.pullPolicy Never
spark.kubernetes.driver.podTemplateFile $dir/pod.yaml
spark.kubernetes.executor.podTemplateFile $dir/pod.yaml
spark.kubernetes.driver.master $api
spark.kubernetes.executor.useDriverPodIP true
spark.kubernetes.driver.request.cores 100m
spark.kubernetes.executor.request.cores 100m
spark.ui.enabled false
END
  cat >"$dir/cluster.yaml" <<END
master: k8s://$api
deploy_mode: cluster
staging: file://$dir/staging
conf:
  spark.executor.instances: 1
  spark.executor.cores: 2
  spark.executor.memory: 1g
END
  export SPARK_CONF_DIR=$dir/conf SPARK_LOCAL_IP=$at
}
