package secret

import (
	"strings"
	"testing"
)

func TestIs(t *testing.T) {
	for want, settings := range map[bool][]string{
		true: {
			"spark.hadoop.fs.s3a.secret.key=x", "spark.hadoop.fs.s3a.access.key=x", "spark.hadoop.fs.s3a.session.token=x",
			"spark.hadoop.fs.azure.account.key.acme.dfs.core.windows.net=x", "fs.azure.sas.box.acme.blob.core.windows.net=x",
			"spark.ssl.keyStorePassword=123", "spark.executorEnv.OPENAI_API_KEY=x", "spark.executorEnv.DB_PWD=x",
			"spark.my.apikey=x",
			"spark.hadoop.fs.s3a.encryption.key=x", "spark.hadoop.fs.gs.auth.service.account.private.key=x",
			"spark.kafka.sasl.jaas.config=x",
			"spark.db=postgres://me:p/w@host/db", "spark.db=jdbc:mysql://host/db?user=me&password=x",
			"spark.db=jdbc:sqlserver://h;user=me;PWD=x",
			"spark.db=jdbc:oracle:thin:me/pw@host", "spark.jars=https://a.blob.core.windows.net/a.jar?sv=2020&sig=x",
			"spark.driver.extraJavaOptions=-Xss4m -Djavax.net.ssl.trustStorePassword=x", "spark.args=--verbose --api-key x",
			`spark.options={"user": "me", "password": "x"}`, "spark.header=Bearer abcdefghijklmnop", "spark.master=" + Mask,
			"spark.a=my-secret-1", "spark.a=-----BEGIN RSA PRIVATE KEY-----",
			"spark.a=DefaultEndpointsProtocol=https;AccountKey=x", "spark.token.type=s3cr3t!x9",
		},
		false: {
			"spark.sql.shuffle.partitions=200", "spark.master=spark://host:7077", "spark.shuffle.sort.bypassMergeThreshold=200",
			"spark.hadoop.fs.s3a.aws.credentials.provider=com.amazonaws.auth.DefaultAWSCredentialsProviderChain",
			"spark.security.credentials.hive.enabled=false", "spark.io.encryption.keySizeBits=128", "spark.app.name=tokenizer",
			"spark.eventLog.dir=abfss://logs@acme.dfs.core.windows.net/spark", "spark.kerberos.principal=me@ACME.COM",
			"spark.driver.extraJavaOptions=-XX:+UseG1GC -Xlog:gc*:file=gc.log:time " +
				"--add-opens=java.base/sun.security.action=ALL-UNNAMED",
			"spark.sql.sources.partitionOverwriteMode=dynamic", "spark.sql.mapKeyDedupPolicy=LAST_WIN", "spark.ssl.keyPassword=",
			"spark.redaction.regex=(?i)secret|password", "spark.jars=http://host:80/a.jar,abfss://b@acme.net/b.jar",
			"spark.sql.requireAllClusterKeysForCoPartition=true", "spark.ml.tokenizer=bert",
		},
	} {
		for _, setting := range settings {
			if key, value, _ := strings.Cut(setting, "="); Is(key, value) != want {
				t.Errorf("%s: want %v", setting, want)
			}
		}
	}
}
