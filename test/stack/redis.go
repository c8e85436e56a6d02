package stack

import (
	"context"
	"os/exec"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"
)

const redisProgram = "servers/bin/redis-server"

var redisKind = kind{
	program:    redisProgram,
	ports:      1,
	prepare:    func(context.Context, *server) error { return nil },
	commands:   func(s *server) []*exec.Cmd { return []*exec.Cmd{redisCommand(s, 0)} },
	ready:      func(ctx context.Context, s *server) bool { return redisSays(ctx, s.addr(0), "PONG", "PING") },
	url:        redisURL,
	productEnv: func(s *server) []string { return []string{"SKYLEDGER_REDIS=" + redisURL(s)} },
}

func redisURL(s *server) string { return "redis://" + s.addr(0) }

func redisCommand(s *server, node int, more ...string) *exec.Cmd {
	port := s.Ports[node]
	return exec.Command(s.program(), slices.Concat(
		[]string{"--bind", loopback, "--port", port, "--save", ""},
		s.unlessBenchmark("--appendonly", "yes", "--appenddirname", "data-"+port),
		more,
	)...)
}

// redisSays reports whether the answer to a command contains want.
func redisSays(ctx context.Context, addr, want string, command ...any) bool {
	client := redis.NewClient(&redis.Options{Addr: addr, MaxRetries: -1})
	answer, err := client.Do(ctx, command...).Text()
	return client.Close() == nil && err == nil && strings.Contains(answer, want)
}
