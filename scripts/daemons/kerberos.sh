# Sourced by scripts/cluster, for `with kerberos`: HDFS and YARN in a realm that is made for this one run.
# The command has a ticket of alice, who may act as bob. Her keytab is beside the cluster file.

install_kerberos() {
  local kinit
  servers=$(hadoop_jars)
  kinit=$(conda_tool krb5=1.22.2 kinit)
  PATH=$PATH:${kinit%/*}:${kinit%/bin/*}/sbin
}

start_kerberos() {
  local realm=SKEWLAB.TEST user daemon
  local service=hadoop/$host@$realm
  export KRB5_CONFIG=/etc/krb5.conf KRB5_KDC_PROFILE=/etc/krb5.conf KRB5CCNAME=FILE:$dir/ticket
  cat >/etc/krb5.conf <<END
[libdefaults]
  default_realm = $realm
  udp_preference_limit = 1
  clockskew = 2
[realms]
  $realm = {
    kdc = $at
    database_name = $dir/data/principals
    key_stash_file = $dir/data/stash
  }
[logging]
  kdc = STDERR
END
  {
    kdb5_util create -s -P "$SRANDOM$SRANDOM"
    for user in hadoop/$host alice; do
      kadmin.local addprinc -randkey $user
      kadmin.local ktadd -k "$dir/${user%/*}.keytab" $user
    done
  } >"$dir/logs/realm.log"
  start kdc
  await kdc

  write_settings
  site core-site.xml <<END
hadoop.security.authentication kerberos
hadoop.proxyuser.alice.hosts *
hadoop.proxyuser.alice.users bob
END
  for daemon in {name,data}node; do
    site hdfs-site.xml <<END
dfs.$daemon.kerberos.principal $service
dfs.$daemon.keytab.file $dir/hadoop.keytab
END
  done
  # Without the last of these, a DataNode wants privileged ports or TLS.
  site hdfs-site.xml <<END
dfs.web.authentication.kerberos.principal $service
dfs.block.access.token.enable true
dfs.data.transfer.protection authentication
ignore.secure.ports.for.testing true
END
  for daemon in {resource,node}manager; do
    site yarn-site.xml <<END
yarn.$daemon.principal $service
yarn.$daemon.keytab $dir/hadoop.keytab
END
  done
  . "$dir/env"
  kinit -k -t "$dir/hadoop.keytab" "$service"
  start_hadoop
  kinit -k -t "$dir/alice.keytab" alice
}
