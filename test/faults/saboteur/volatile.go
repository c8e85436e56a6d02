package saboteur

import (
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// volatileDisk keeps each open database in memory. What reaches the real disk in the end is all that
// was synced and a random part of the rest, which leaves torn writes and files that never appeared.
type volatileDisk struct {
	*vfs.MemFS
	real vfs.FS

	power  sync.Mutex // held for good once it is cut
	chance *rand.Rand
	open   map[string]bool // by folder
}

func newVolatileDisk(disk vfs.FS, seed uint64) *volatileDisk {
	return &volatileDisk{MemFS: vfs.NewCrashableMem(), real: disk, chance: rand.New(rand.NewPCG(seed, 0)), open: map[string]bool{}}
}

func (d *volatileDisk) cutPower() error {
	d.power.Lock()
	for dir := range d.open {
		d.persist(dir)
	}
	must(syscall.Kill(os.Getpid(), syscall.SIGKILL))
	select {}
}

func (d *volatileDisk) persist(dir string) {
	survivors := d.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: d.chance.IntN(100), RNG: d.chance})
	must(os.RemoveAll(dir))
	_, err := vfs.Clone(survivors, d.real, dir, dir)
	must(err)
}

// Lock is where Pebble opens a database, and closing the lock is where it has done with it.
func (d *volatileDisk) Lock(name string) (io.Closer, error) {
	d.power.Lock()
	defer d.power.Unlock()
	dir := filepath.Dir(name)
	_, err := vfs.Clone(d.real, d.MemFS, dir, dir, vfs.CloneSync)
	must(err)
	d.open[dir] = true
	return tenancy{d, dir}, nil
}

type tenancy struct {
	disk *volatileDisk
	dir  string
}

func (t tenancy) Close() error {
	t.disk.power.Lock()
	defer t.disk.power.Unlock()
	t.disk.persist(t.dir)
	delete(t.disk.open, t.dir)
	return nil
}

// Create implements vfs.FS.
func (d *volatileDisk) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	f, err := d.MemFS.Create(name, category)
	return poweredFile{f, &d.power}, err
}

// ReuseForWrite implements vfs.FS.
func (d *volatileDisk) ReuseForWrite(from, to string, category vfs.DiskWriteCategory) (vfs.File, error) {
	f, err := d.MemFS.ReuseForWrite(from, to, category)
	return poweredFile{f, &d.power}, err
}

// poweredFile never reports a sync that ends after the power is cut.
type poweredFile struct {
	vfs.File
	power *sync.Mutex
}

func (f poweredFile) Sync() error {
	f.power.Lock()
	defer f.power.Unlock()
	return f.File.Sync()
}

func (f poweredFile) SyncData() error { return f.Sync() }
