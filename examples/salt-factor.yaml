# Does salting help a join whose key is hot on both sides, and how much salt is enough?
name: salt-factor
dataset:
  seed: 7
  tables:
    orders:
      rows: 200k
      columns:
        order_id: {type: int64, sequence: 0}
        user_id: {type: int64, keys: 20k, hot: [{key: 0, share: 60%}]}
        amount: {type: int64, min: 1, max: 100000}
    visits:
      rows: 60k
      columns:
        visit_id: {type: int64, sequence: 0}
        user_id: {type: int64, keys: 20k, hot: [{key: 0, rows: 300}]}
workload: {kind: join, left: orders, right: visits, key: user_id, type: inner}
baseline:
  salt: 1
  spark.sql.adaptive.enabled: false
  spark.sql.autoBroadcastJoinThreshold: -1
  spark.sql.shuffle.partitions: 16
vary:
  salt: [2, 8, 32]
  aqe:
    # Byte thresholds are lowered to suit data this small.
    - name: skew-join
      set:
        spark.sql.adaptive.enabled: true
        spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes: 256k
        spark.sql.adaptive.advisoryPartitionSizeInBytes: 128k
measure: {budget: 10m}
