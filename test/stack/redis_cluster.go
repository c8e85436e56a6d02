package stack

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
)

const (
	clusterNodes = 3
	clusterSlots = 16384
)

var redisClusterKind = kind{
	program: redisProgram,
	ports:   2 * clusterNodes, // those for clients, then those for gossip
	prepare: formCluster,
	commands: func(s *server) []*exec.Cmd {
		commands := make([]*exec.Cmd, clusterNodes)
		for node := range commands {
			commands[node] = redisCommand(s, node,
				"--cluster-enabled", "yes", "--cluster-port", gossipPort(s, node), "--cluster-config-file", clusterFile(node))
		}
		return commands
	},
	ready: func(ctx context.Context, s *server) bool {
		for node := range clusterNodes {
			if !redisSays(ctx, s.addr(node), "cluster_state:ok", "CLUSTER", "INFO") {
				return false
			}
		}
		return true
	},
	url: func(s *server) string {
		return fmt.Sprintf("redis+cluster://%s?addr=%s&addr=%s", s.addr(0), s.addr(1), s.addr(2))
	},
}

// formCluster writes the file in which each node remembers the cluster, so a first start is like any other.
func formCluster(_ context.Context, s *server) error {
	for self := range clusterNodes {
		var members []string
		for node := range clusterNodes {
			role := "master"
			if node == self {
				role = "myself,master"
			}
			first, last := node*clusterSlots/clusterNodes, (node+1)*clusterSlots/clusterNodes-1
			members = append(members, fmt.Sprintf("%040d %s@%s %s - 0 0 %d connected %d-%d\n",
				node+1, s.addr(node), gossipPort(s, node), role, node+1, first, last))
		}
		if err := s.write(clusterFile(self), strings.Join(members, "")); err != nil {
			return err
		}
	}
	return nil
}

func gossipPort(s *server, node int) string { return s.Ports[clusterNodes+node] }

func clusterFile(node int) string { return fmt.Sprintf("node%d.conf", node) }
