package readapi

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/backup"
	"github.com/skyledger/skyledger/events/merkle"
	"github.com/skyledger/skyledger/rest"
)

// BackupBytesHeader gives the size of a backup's log, which is nearly that of the backup.
const BackupBytesHeader = "Log-Bytes"

func (p *proofs) routeBackup(api *rest.API, source *backup.Source) {
	rest.Register(api, get("getBackup", "/backup", "Download the embedded log and its keys, as a signed zip", events.Operator).Heavy().Sending(zipType),
		func(ctx context.Context, caller *domain.Caller, in *Fresh) (*huma.StreamResponse, error) {
			if source == nil {
				return nil, domain.Refuse(domain.NotFound, "log_not_embedded", "the log is on a server; back it up with that server's tools, and keep the secret key")
			}
			var snapshot *backup.Snapshot
			if err := p.sealed(ctx, *in, func(_ context.Context, tree *merkle.Sealed) (err error) {
				snapshot, err = source.Take(tree)
				return err
			}); err != nil {
				return nil, err
			}
			slog.Info("handing out a backup, which holds the secret key", "actor", caller.Actor())
			download := rest.Download("skyledger-"+time.Now().UTC().Format("20060102-150405")+".zip", zipType, func(w io.Writer) error {
				return errors.Join(snapshot.Write(w), snapshot.Close())
			})
			return &huma.StreamResponse{Body: func(ctx huma.Context) {
				ctx.SetHeader(BackupBytesHeader, strconv.FormatInt(snapshot.Bytes, 10))
				ctx.SetHeader("Cache-Control", "no-store")
				download.Body(ctx)
			}}, nil
		})
}

const zipType = "application/zip"
