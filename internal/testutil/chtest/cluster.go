//go:build integration

package chtest

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"
)

const (
	serverConfig = `<yandex>
<logger><level>warning</level><console>1</console></logger>
<listen_host>127.0.0.1</listen_host><tcp_port>%d</tcp_port>
<interserver_http_host>127.0.0.1</interserver_http_host><interserver_http_port>%d</interserver_http_port>
<path>%s/</path><timezone>UTC</timezone><mark_cache_size>268435456</mark_cache_size><users_config>users.xml</users_config>
<remote_servers><team>%s</team></remote_servers><macros><shard>%d</shard><replica>%d</replica></macros>
<zookeeper><node><host>127.0.0.1</host><port>%d</port></node></zookeeper><distributed_ddl><path>/ddl</path></distributed_ddl>
</yandex>`
	usersConfig = `<yandex><profiles><default/></profiles><quotas><default/></quotas><users><default>
<password/><networks><ip>127.0.0.1</ip></networks><profile>default</profile><quota>default</quota>
</default></users></yandex>`
	keeperConfig = "dataDir=%s\nclientPortAddress=127.0.0.1\nclientPort=%d\nforceSync=no\n"
)

// Cluster starts ZooKeeper and a cluster named team of Debian's ClickHouse 18.16,
// which speaks native TCP. The servers are listed shard by shard.
func Cluster(t testing.TB, shards, replicas int) (servers []*Server) {
	debian := tool(t, "debian")
	count := shards * replicas
	ports := freePorts(t, 2*count+1)
	write := func(folder, name, text string) string {
		must(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
		return filepath.Join(folder, name)
	}
	folder := t.TempDir()
	keeper := ports[2*count]
	zooKeeper := start(t, keeper, "java", "-Xmx256m", "-XX:TieredStopAtLevel=1",
		"-Dzookeeper.admin.enableServer=false", "-Dzookeeper.jmx.log4j.disable=true",
		"-cp", debian+"/usr/share/java/*:/usr/share/java/*", "org.apache.zookeeper.server.ZooKeeperServerMain",
		write(folder, "zoo.cfg", fmt.Sprintf(keeperConfig, folder, keeper)))

	// It listens before it serves, and a ClickHouse that meets it then crashes.
	deadline := time.Now().Add(2 * time.Minute)
	for !serving(zooKeeper) {
		if time.Now().After(deadline) {
			t.Fatal("ZooKeeper does not serve")
		}
		time.Sleep(50 * time.Millisecond)
	}

	layout := ""
	for shard := range shards {
		layout += "<shard><internal_replication>true</internal_replication>"
		for _, port := range ports[shard*replicas:][:replicas] {
			layout += "<replica><host>127.0.0.1</host><port>" + strconv.Itoa(port) + "</port></replica>"
		}
		layout += "</shard>"
	}

	libraries := fmt.Sprintf("LD_LIBRARY_PATH=%s/usr/lib/clickhouse:%[1]s/usr/lib/x86_64-linux-gnu:"+
		"%[1]s/lib/x86_64-linux-gnu:%[1]s/usr/lib", debian)
	for i := range count {
		folder := t.TempDir()
		write(folder, "users.xml", usersConfig)
		text := fmt.Sprintf(serverConfig, ports[i], ports[count+i], folder, layout, i/replicas, i%replicas, keeper)
		config := write(folder, "config.xml", text)
		program := debian + "/usr/sbin/clickhouse-server"
		servers = append(servers, start(t, ports[i], "env", libraries, program, "--config-file="+config))
	}
	return servers
}

func serving(zooKeeper *Server) bool {
	connection, err := net.Dial("tcp", zooKeeper.Address())
	if err != nil {
		return false
	}
	defer connection.Close()
	_ = connection.SetDeadline(time.Now().Add(10 * time.Second))
	_, _ = io.WriteString(connection, "srvr")
	answer, _ := io.ReadAll(connection)
	return bytes.Contains(answer, []byte("Mode: standalone"))
}
