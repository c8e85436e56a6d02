package store

import (
	"context"
	"io"
)

// KV keeps small values beside the log. All methods are safe for concurrent use.
//
// Snapshots, time indexes, the audit tree's nodes and digests, leases and the nodes' announcements are worked out again when
// they are lost. These cannot be derived from the log, and so belong in every backup:
//   - jt808/code-key, without which every terminal's authentication code is void;
//   - the signed checkpoints in tree/edge, without which an earlier alteration may go unnoticed;
//   - tree/cuts/, without which each older event that is redacted keeps a hash of its own;
//   - mavlink/stamps/, without which a signed frame can be replayed;
//   - delivery/ and cursor/export/, without which webhooks and public topics get everything again;
//   - sky/, without which late fixes are not compared with those that came before, and open encounters do not end;
//   - gateway/, the lists of refused frames and unknown senders.
type KV interface {
	// Get returns the value of a key, or nil.
	Get(ctx context.Context, key string) ([]byte, error)

	// Put stores entries, in any order. A crash may lose the most recent ones.
	Put(ctx context.Context, entries ...Entry) error

	// Delete removes keys, of which some may have no value. A crash may bring the most recent ones back.
	Delete(ctx context.Context, keys ...string) error

	// CompareAndSwap sets a key only if it holds from, where nil is none, and reports whether it did.
	// Of several that race, one wins, and its value is durable. A key is written either by CompareAndSwap or by Put, never both.
	CompareAndSwap(ctx context.Context, key string, from, to []byte) (bool, error)
}

// Entry is a key and its value.
type Entry struct {
	Key   string
	Value []byte
}

// Store is what a backend provides. Code that needs only the log, or only the values, takes only that.
type Store interface {
	Log
	KV
	io.Closer
}
