package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/skyledger/skyledger/events"
)

type logCommand struct {
	Copy logCopyCommand `cmd:"" help:"Copy the embedded log of a stopped server to MySQL or EventStoreDB. Run again, it resumes."`
}

type logCopyCommand struct {
	Data string `default:"data" type:"path" placeholder:"DIR" help:"The server's data folder (${default})."`
	To   string `required:"" placeholder:"URL" help:"An empty log, as --log takes it."`
}

// Run is called by kong.
func (c *logCopyCommand) Run(ctx context.Context) (err error) {
	if _, err := os.Stat(filepath.Join(c.Data, "log")); err != nil {
		return fmt.Errorf("%s holds no log: %w", c.Data, err)
	} else if c.To == "" {
		return errors.New("--to needs a URL")
	}
	from, err := openLog(ctx, "", c.Data)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, from.Close()) }()
	to, err := openLog(ctx, c.To, "")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, to.Close()) }()

	total, told := 0, time.Now()
	err = events.Copy(ctx, from, to, func(copied int) {
		if total = copied; time.Since(told) > 2*time.Second {
			fmt.Printf("%d events so far\n", total)
			told = time.Now()
		}
	})
	if err == nil {
		fmt.Printf("Copied and verified %d events. Start the server with --log; its views rebuild themselves.\n", total)
	}
	return err
}
