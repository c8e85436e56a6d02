package stack_test

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"os"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/xdg-go/scram"

	"github.com/skyledger/skyledger/test/servers"
)

func TestKafkaCarriesAMessage(t *testing.T) {
	t.Run("plaintext", func(t *testing.T) {
		roundTrip(t, servers.URL(t, "KAFKA"), sarama.NewConfig())
	})
	for mechanism, hash := range map[sarama.SASLMechanism]scram.HashGeneratorFcn{
		sarama.SASLTypePlaintext:   nil,
		sarama.SASLTypeSCRAMSHA256: scram.SHA256,
		sarama.SASLTypeSCRAMSHA512: scram.SHA512,
	} {
		t.Run(string(mechanism), func(t *testing.T) {
			authority, err := os.ReadFile(servers.URL(t, "KAFKA_CA"))
			check(t, err)
			config := sarama.NewConfig()
			config.Net.TLS.Enable, config.Net.TLS.Config = true, &tls.Config{RootCAs: x509.NewCertPool()}
			config.Net.TLS.Config.RootCAs.AppendCertsFromPEM(authority)
			sasl := &config.Net.SASL
			sasl.Enable, sasl.Mechanism = true, mechanism
			sasl.User, sasl.Password = servers.URL(t, "KAFKA_USER"), servers.URL(t, "KAFKA_PASSWORD")
			sasl.SCRAMClientGeneratorFunc = func() sarama.SCRAMClient { return &scramClient{hash: hash} }
			roundTrip(t, servers.URL(t, "KAFKA_SASL"), config)
		})
	}
}

func roundTrip(t *testing.T, addr string, config *sarama.Config) {
	brokers, topic := []string{addr}, servers.Name()
	config.Producer.Return.Successes = true
	config.Producer.Retry.Max = 50 // a new topic takes a moment to get its leader

	admin, err := sarama.NewClusterAdmin(brokers, config)
	closeLater(t, admin, err)
	check(t, admin.CreateTopic(topic, &sarama.TopicDetail{NumPartitions: 1, ReplicationFactor: 1}, false))
	t.Cleanup(func() { check(t, admin.DeleteTopic(topic)) })

	producer, err := sarama.NewSyncProducer(brokers, config)
	closeLater(t, producer, err)
	_, _, err = producer.SendMessage(&sarama.ProducerMessage{Topic: topic, Value: sarama.StringEncoder("hello")})
	check(t, err)

	consumer, err := sarama.NewConsumer(brokers, config)
	closeLater(t, consumer, err)
	partition, err := consumer.ConsumePartition(topic, 0, sarama.OffsetOldest)
	closeLater(t, partition, err)
	select {
	case message := <-partition.Messages():
		if got := string(message.Value); got != "hello" {
			t.Fatalf("got %q, want hello", got)
		}
	case <-time.After(time.Minute):
		t.Fatal("no message arrived")
	}
}

func closeLater(t *testing.T, opened io.Closer, err error) {
	t.Helper()
	check(t, err)
	t.Cleanup(func() { check(t, opened.Close()) })
}

type scramClient struct {
	*scram.ClientConversation
	hash scram.HashGeneratorFcn
}

func (c *scramClient) Begin(user, password, authzID string) error {
	client, err := c.hash.NewClient(user, password, authzID)
	if err != nil {
		return err
	}
	c.ClientConversation = client.NewConversation()
	return nil
}
