package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/skyledger/skyledger/commands/process/sky"
	"github.com/skyledger/skyledger/events/merkle"
	"github.com/skyledger/skyledger/events/store"
	"github.com/skyledger/skyledger/internal/node"
	"github.com/skyledger/skyledger/outbox/webhooks"
	"github.com/skyledger/skyledger/protocols/jt808"
	"github.com/skyledger/skyledger/registry"
)

type logCommand struct {
	Copy logCopyCommand `cmd:"" help:"Copy the embedded log of a stopped server to MySQL or EventStoreDB. Run again, it resumes."`
}

type logCopyCommand struct {
	Data    string `default:"data" type:"path" placeholder:"DIR" help:"The server's data folder (${default})."`
	Archive string `placeholder:"PLACE" help:"Its archive, unless that is in the data folder."`
	To      string `required:"" placeholder:"URL" help:"An empty log, as --log takes it."`
}

// Run is called by kong.
func (c *logCopyCommand) Run(ctx context.Context) error {
	if c.To == "" {
		return errors.New("--to needs a URL")
	}
	source := &storedLog{Data: c.Data, Archive: c.Archive}
	return source.with(ctx, func(from store.Store) error {
		checkpoints, err := source.checkpoints(ctx, from)
		if err != nil {
			return err
		}
		to, err := node.OpenBackend(ctx, c.To, "")
		if err != nil {
			return err
		}
		return errors.Join(copyLog(ctx, from, to, checkpoints), to.Close())
	})
}

// copyLog takes the checkpoints along, so that the new log's tree must match them and keeps its key,
// and the values whose loss people, terminals and webhooks would notice.
func copyLog(ctx context.Context, from, to store.Store, checkpoints []merkle.Checkpoint) error {
	total, told := 0, time.Now()
	err := store.Copy(ctx, from, to, func(copied int) {
		if total = copied; time.Since(told) > 2*time.Second {
			fmt.Printf("%d events so far\n", total)
			told = time.Now()
		}
	})
	if err == nil {
		err = errors.Join(merkle.SetCheckpoints(ctx, to, checkpoints), merkle.CopyCuts(ctx, from, to),
			registry.CopyPersonKeys(ctx, from, to), jt808.CopyCodeKey(ctx, from, to), webhooks.CopyProgress(ctx, from, to), sky.CopyState(ctx, from, to))
	}
	if err == nil {
		fmt.Printf("Copied and verified %d events. Start the server with --log and the same secret key; its views rebuild themselves.\n", total)
	}
	return err
}
