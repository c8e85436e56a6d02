package main

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
)

// disk weighs the whole data folder, log and views together, against the baseline's collection.
func (b *bench) disk(ctx context.Context) error {
	base, err := b.measureBaselineHistory(ctx)
	if err != nil {
		return err
	}
	large, err := b.large(ctx)
	if err != nil {
		return err
	}
	b.report.add(figure{
		name: fmt.Sprintf("Disk, %d points", large.points), value: large.bytesPerPoint, unit: "bytes/point",
		baseline: base.bytesPerPoint, against: "MongoDB", target: atMost(0.5),
	})
	return nil
}

func folderSize(dir string) (int64, error) {
	var size int64
	err := filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		size += info.Size()
		return nil
	})
	return size, err
}
