package basestation

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/skyledger/skyledger/commands/telemetry/intake"
	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/await"
)

const (
	maxLineBytes = 4096
	// A receiver sends an empty line each minute when the sky is empty. One that sends nothing for this long is dialled again.
	longestSilence = 5 * time.Minute
	pointsPerBatch = 1000
)

// Feed brings one receiver's aircraft to a tenant.
type Feed struct {
	Address, Tenant string
	Intake          *intake.Intake
}

// Run keeps a connection to the receiver until ctx ends.
func (f Feed) Run(ctx context.Context) {
	await.Forever(ctx, "read the ADS-B receiver", func(ctx context.Context) error {
		conn, err := (&net.Dialer{Timeout: 10 * time.Second}).DialContext(ctx, "tcp", f.Address)
		if err != nil {
			return err
		}
		defer context.AfterFunc(ctx, func() { _ = conn.Close() })() // it only ends the read
		return errors.Join(f.read(ctx, conn), conn.Close())
	})
}

// read submits all the lines that have come together, so a slow log makes larger batches and no queue.
func (f Feed) read(ctx context.Context, conn net.Conn) error {
	var decoder Decoder
	in, batch := bufio.NewReaderSize(conn, 16*maxLineBytes), intake.NewBatch()
	defer batch.Release()
	for {
		if err := conn.SetReadDeadline(time.Now().Add(longestSilence)); err != nil {
			return err
		}
		line, err := in.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			return fmt.Errorf("%s sends no lines; BaseStation is usually on port 30003", f.Address)
		}
		if address, decoded, positioned := decoder.Decode(string(line[:min(len(line), maxLineBytes)]), time.Now().UnixMilli()); positioned && err == nil {
			p, claim := batch.Add()
			*p, claim.DeviceID = decoded, []byte(address)
		}
		if batch.Len() >= pointsPerBatch || batch.Len() > 0 && (err != nil || !hasLine(in)) {
			_, failure := f.Intake.SubmitTraffic(ctx, &domain.Caller{Tenant: f.Tenant}, events.NewOrigin("@basestation", time.Now()), batch)
			batch.Reset()
			err = cmp.Or(failure, err)
		}
		if errors.Is(err, io.EOF) {
			return fmt.Errorf("%s has closed the connection", f.Address)
		} else if err != nil {
			return err
		}
	}
}

func hasLine(in *bufio.Reader) bool {
	buffered, _ := in.Peek(in.Buffered()) // it fails only for more than there is
	return bytes.IndexByte(buffered, '\n') >= 0
}
