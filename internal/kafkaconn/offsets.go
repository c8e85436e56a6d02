package kafkaconn

import "github.com/IBM/sarama"

// DropStaleOffset must begin every ConsumeClaim. When a group's offset lies beyond the end, as after its
// topic was made anew, sarama reads on from the initial offset, but ignores all marks below the stale one.
// The group would seem to stand still, and a later owner might skip ahead to that offset.
func DropStaleOffset(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) {
	if claim.InitialOffset() < 0 {
		session.ResetOffset(claim.Topic(), claim.Partition(), 0, "")
	}
}
