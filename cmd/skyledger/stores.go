package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/backup"
	"github.com/skyledger/skyledger/events/esdblog"
	"github.com/skyledger/skyledger/events/mysqllog"
	"github.com/skyledger/skyledger/events/pebblelog"
	"github.com/skyledger/skyledger/internal/kafkaconn"
)

// The roles that a process can have.
const (
	roleAPI         = "api"
	roleIntake      = "intake"
	roleRelay       = "relay"
	roleProjections = "projections"
)

// stores is the flags that replace embedded parts with servers.
type stores struct {
	Log    string `group:"Stores" placeholder:"URL" help:"Event log: esdb://…, esdb+discover://… or mysql://…."`
	Redis  string `group:"Stores" placeholder:"URL" help:"Latest state: redis://…, rediss://… or redis+cluster://…."`
	Mongo  string `group:"Stores" placeholder:"URL" help:"Tracks: mongodb://…."`
	MySQL  string `group:"Stores" name:"mysql" placeholder:"URL" help:"Reports: mysql://…."`
	Prefix string `group:"Stores" default:"skyledger" help:"Starts every Kafka topic and group, every Redis key, and our MQTT topics."`

	Kafka           []string `group:"Kafka" placeholder:"HOST:PORT" help:"Brokers, for intake and the bus."`
	KafkaTLS        bool     `group:"Kafka" name:"kafka-tls" help:"Use TLS."`
	KafkaCA         string   `group:"Kafka" name:"kafka-ca" placeholder:"FILE" help:"Use TLS, and trust the certificates in this PEM file."`
	KafkaSASL       string   `group:"Kafka" name:"kafka-sasl" default:"" enum:",plain,scram-sha-256,scram-sha-512" placeholder:"MECHANISM" help:"plain, scram-sha-256 or scram-sha-512."`
	KafkaUser       string   `group:"Kafka" help:"User for SASL."`
	KafkaPassword   string   `group:"Kafka" help:"Password for SASL. Set it by its variable."`
	KafkaPartitions int32    `group:"Kafka" default:"4" help:"Partitions of new topics, and so the most intake processes that can share the work."`
	KafkaReplicas   int16    `group:"Kafka" placeholder:"N" help:"Replicas of new topics. By default three, or as many as there are brokers."`
	PublishPoints   bool     `group:"Kafka" help:"Also publish every point as JSON, for other systems."`
}

func (c *serveCommand) has(role string) bool { return slices.Contains(c.Roles, role) }

// checkMix refuses the combinations that could not work.
func (c *serveCommand) checkMix() error {
	split := !c.has(roleAPI) || !c.has(roleIntake) || !c.has(roleRelay) || !c.has(roleProjections)
	kafka := len(c.Kafka) > 0
	switch {
	case len(c.Roles) == 0:
		return errors.New("--roles needs at least one role")
	case split && (c.Log == "" || !kafka || c.Redis == "" || c.Mongo == "" || c.MySQL == ""):
		return errors.New("--roles needs --log, --kafka, --redis, --mongo and --mysql: no other process can reach an embedded part")
	case c.Slices < 1 || slices.ContainsFunc(c.Slice, func(n int) bool { return n < 1 || n > c.Slices }):
		return errors.New("--slices must be at least 1, and each --slice from 1 to that number")
	case (c.Slices > 1 || len(c.Slice) > 0) && (c.Log == "" || !kafka || c.Redis == "" || c.Mongo == ""):
		return errors.New("--slices needs --log, --kafka, --redis and --mongo: slices are for sharing those views between processes")
	case len(c.Slice) > 0 && !c.has(roleProjections):
		return errors.New("--slice needs the role projections")
	case !kafka && (c.PublishPoints || c.KafkaTLS || cmp.Or(c.KafkaCA, c.KafkaSASL, c.KafkaUser, c.KafkaPassword) != "" || c.KafkaUser != "" || c.KafkaPassword != ""):
		return errors.New("--publish-points and the --kafka-* flags need --kafka")
	case c.KafkaPartitions < 1 || c.KafkaReplicas < 0:
		return errors.New("--kafka-partitions must be at least 1, and --kafka-replicas not negative")
	case domain.CheckID("prefix", c.Prefix) != nil || strings.Contains(c.Prefix, ":"):
		return errors.New("--prefix must be 1 to 64 letters, digits or ._-")
	}
	return nil
}

// openLog opens the log at a URL, or without one the embedded log in a data folder.
func openLog(ctx context.Context, url, dataDir string) (events.Log, error) {
	if url == "" {
		if err := errors.Join(backup.CheckWhole(dataDir), os.MkdirAll(dataDir, 0o700)); err != nil {
			return nil, err
		}
		return pebblelog.Open(filepath.Join(dataDir, backup.LogFolder))
	}
	switch scheme, _, _ := strings.Cut(url, "://"); scheme {
	case "mysql":
		return mysqllog.Open(ctx, url)
	case "esdb", "esdb+discover":
		return esdblog.Open(ctx, url)
	}
	return nil, errors.New("a log's URL must start with esdb://, esdb+discover:// or mysql://")
}

// cluster returns nil when there is no Kafka.
func (s *stores) cluster() (*kafkaconn.Cluster, error) {
	if len(s.Kafka) == 0 {
		return nil, nil
	}
	return kafkaconn.New(kafkaconn.Settings{
		Brokers: s.Kafka, Prefix: s.Prefix, Partitions: s.KafkaPartitions, Replicas: s.KafkaReplicas,
		TLS: s.KafkaTLS, CAFile: s.KafkaCA, SASL: s.KafkaSASL, User: s.KafkaUser, Password: s.KafkaPassword,
	})
}
